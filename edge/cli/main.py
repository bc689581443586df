"""Entry point of the `penside` command."""

import atexit
import gc
import importlib
import os
import sys
from typing import TYPE_CHECKING

from edge.common.types.errors import UnavailableError, UserError

if TYPE_CHECKING:
    from typer import Typer

# The commands of each module in this package, in the order of `--help`.
COMMANDS_BY_MODULE = {
    "demo": ("demo", "replay"),
    "setup": ("init", "check", "backup", "restore", "rights"),
    "services": ("run", "sync", "query"),
    "watch": ("watch",),
    "today": ("today",),
    "panel": ("panel",),
    "herd": ("herd",),
    "export": ("export",),
    "schemas": ("schemas",),
    "calibrate": ("calibrate",),
    "measure": ("measure",),
    "label": ("label",),
    "train": ("train", "evaluate"),
    "model": ("model",),
    "heats": ("heats",),
    "knowledge": ("knowledge",),
    "rules": ("rules",),
    "contacts": ("contacts",),
    "network": ("network",),
    "companions": ("companions", "trace"),
    "causes": ("causes",),
    "mating": ("mating",),
}


def build_app(command: str | None = None) -> "Typer":
    """Build the app. For a known `command`, import only its module, to start faster."""
    # Imported here because child processes import this module too, and do not need Typer.
    from typer import Typer

    app = Typer(
        help="Heat detection and herd social networks on a small box in the barn.",
        callback=lambda: None,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    matching_modules = [name for name, names in COMMANDS_BY_MODULE.items() if command in names]
    for module_name in matching_modules or COMMANDS_BY_MODULE:
        app.add_typer(importlib.import_module(f"edge.cli.{module_name}").app)
    return app


def main() -> None:
    # Imports allocate many objects but no garbage, and a collection at exit only costs time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # The matrices are small, and idle OpenBLAS threads would busy-wait on cores that are in use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pydantic's search for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    try:
        build_app(next(iter(sys.argv[1:]), None))()
    except (UserError, UnavailableError) as error:
        sys.stderr.write(f"penside: {error}\n")
        sys.exit(2 if isinstance(error, UserError) else 1)
