"""Social network metrics. Only this package imports igraph, which the daemon never loads."""

import sys

# igraph imports pyplot for drawing that is unused here. That takes longer than analysing a week,
# and holds memory for the lifetime of the sync service. igraph tolerates an ImportError, so
# matplotlib is blocked during its import, which runs here before any submodule's.
if "matplotlib" not in sys.modules:
    sys.modules["matplotlib"] = None  # type: ignore[assignment]
    try:
        import igraph  # noqa: F401
    finally:
        del sys.modules["matplotlib"]
