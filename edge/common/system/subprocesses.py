"""Child processes: spawned interpreters that inherit the log level and exit with the parent.

Work runs in a child if it can hang, or if it needs a library that would use too much of the
daemon's memory.
"""

import logging
import multiprocessing
import os
import pkgutil
import signal
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from math import inf
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from edge.common.system.runtime import configure_logging
from edge.common.types.errors import UnavailableError, UserError

T = TypeVar("T")
# A function, or a "module:name" reference if the parent must not import the module.
Program = Callable[..., object] | str

SPAWN_CONTEXT = multiprocessing.get_context("spawn")


class ChildDiedError(UnavailableError):
    """The child was killed or crashed without sending an exception."""


def spawn_process(
    program: Callable[..., object], *arguments: object, daemon: bool = True
) -> BaseProcess:
    """Start `program(*arguments)`. A `daemon` is not joined at exit, and cannot have children."""
    process = SPAWN_CONTEXT.Process(
        target=_run_child, args=(program, arguments, get_log_level()), daemon=daemon
    )
    process.start()
    return process


class WorkerProcess:
    """A child that runs `program(connection, *arguments)`, and the parent's end of the pipe."""

    def __init__(self, program: Program, *arguments: object) -> None:
        self._connection, child_connection = SPAWN_CONTEXT.Pipe()
        with child_connection:
            self._process = spawn_process(_run_worker, program, child_connection, arguments)

    def send_message(self, message: object) -> None:
        self._connection.send(message)

    def receive_message(self, timeout_s: float, stop_event: threading.Event | None = None) -> Any:
        """Return the child's next message, or raise the exception that the child sent.

        Raises ChildDiedError if it exited, and TimeoutError after `timeout_s` or on `stop_event`.
        """
        deadline = time.monotonic() + timeout_s
        while time.monotonic() < deadline and not (stop_event and stop_event.is_set()):
            if self._connection.poll(0.2):
                if isinstance(message := self._read_message(), Exception):
                    raise message
                return message
        raise TimeoutError(f"no message from process {self._process.pid} (timeout_s={timeout_s})")

    @property
    def exit_code(self) -> int | None:
        return self._process.exitcode

    def close(self) -> None:
        self._process.kill()
        # A process that is blocked in a kernel driver does not exit immediately.
        self._process.join(5)
        self._connection.close()

    def _read_message(self) -> object:
        try:
            return self._connection.recv()
        except (EOFError, OSError):
            self._process.join(1)
            raise ChildDiedError(
                f"a child process ended with {self.exit_code}. Memory may have run out."
            ) from None


def call_in_child(
    function: Callable[..., T] | str, *arguments: object, timeout_s: float = inf
) -> T:
    """Return `function(*arguments)`, computed in a child process.

    Re-raises its UserError or UnavailableError. Raises TimeoutError after `timeout_s`.
    """
    with closing(WorkerProcess(_call_and_send_result, function, arguments)) as worker:
        result: T = worker.receive_message(timeout_s)
    return result


def get_log_level() -> int:
    return logging.getLogger("edge").getEffectiveLevel()


def initialize_worker(log_level: int) -> None:
    """Set up a process pool's worker: log at `log_level`, ignore SIGINT, exit with the parent."""
    _initialize_child(log_level)
    _disable_sigint()


def _call_and_send_result(
    parent: Connection, function: Program, arguments: tuple[Any, ...]
) -> None:
    parent.send(_resolve_program(function)(*arguments))


def _resolve_program(program: Program) -> Callable[..., object]:
    return pkgutil.resolve_name(program) if isinstance(program, str) else program


def _run_worker(program: Program, parent: Connection, arguments: tuple[Any, ...]) -> None:
    _disable_sigint()
    function = _resolve_program(program)
    with suppress(EOFError, ConnectionError):
        try:
            function(parent, *arguments)
        except (UserError, UnavailableError) as error:
            parent.send(error)


def _run_child(program: Callable[..., object], arguments: tuple[Any, ...], log_level: int) -> None:
    _initialize_child(log_level)
    program(*arguments)


def _initialize_child(log_level: int) -> None:
    configure_logging(log_level)
    threading.Thread(target=_wait_for_parent_exit, daemon=True).start()


def _disable_sigint() -> None:
    # Ctrl-C signals the whole process group, but the parent terminates its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _wait_for_parent_exit() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    # Use SIGTERM, so that a child with an open database can handle it and close the database.
    os.kill(os.getpid(), signal.SIGTERM)
