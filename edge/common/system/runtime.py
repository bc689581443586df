"""Logging, signal handling and background threads for long-running processes."""

import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def configure_logging(level: int = logging.INFO) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("edge").setLevel(level)


def create_signal_stop_event() -> threading.Event:
    """Return an event that is set on SIGTERM or SIGINT."""
    stop_event = threading.Event()

    def handle_signal(*_: object) -> None:
        # A signal handler interrupts the main thread, which may hold the event's lock: setting the
        # event there could deadlock.
        threading.Thread(target=stop_event.set).start()

    signal.signal(signal.SIGTERM, handle_signal)
    signal.signal(signal.SIGINT, handle_signal)
    return stop_event


@contextmanager
def run_in_thread(
    name: str, target: Callable[[], None], stop_event: threading.Event
) -> Iterator[None]:
    """Run `target` in a thread during the block. On exit, set `stop_event` and join it."""
    thread = threading.Thread(target=target, name=name)
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()


def block_import(module_name: str) -> None:
    """Make `import module_name` fail in this process, as if the package were not installed."""

    # None in `sys.modules` would block it too, but libraries take that entry for the module.
    class ImportBlocker:
        def find_spec(self, name: str, *_: object) -> None:
            if name == module_name:
                raise ModuleNotFoundError(f"import of {name} is blocked", name=name)

    sys.meta_path.insert(0, ImportBlocker())
