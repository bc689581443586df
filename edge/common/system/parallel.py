"""Parallel map over processes, for work that holds the GIL, such as igraph's."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import TypeVar

from edge.common.system.subprocesses import (
    SPAWN_CONTEXT,
    ChildDiedError,
    get_log_level,
    initialize_worker,
)

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_on_cores(
    function: Callable[[Item], Result], items: Sequence[Item], core_count: int
) -> Iterator[Result]:
    """Yield `function(item)` for each item in order, computed in `core_count` processes.

    Raises ChildDiedError if a worker process is killed or crashes.
    """
    if core_count == 1:
        yield from map(function, items)
        return
    executor = ProcessPoolExecutor(core_count, SPAWN_CONTEXT, initialize_worker, (get_log_level(),))
    try:
        yield from executor.map(function, items)
    except BrokenProcessPool:
        raise ChildDiedError("a child process ended unexpectedly, possibly out of memory") from None
    finally:
        executor.shutdown(cancel_futures=True)
