"""Supervise the embedded broker and the sync service, so that one command runs everything."""

import logging
import os
import pkgutil
import signal
import sys
import threading
import time
from contextlib import AbstractContextManager

from edge.common.config.schema import Config
from edge.common.system.runtime import create_signal_stop_event, run_in_thread
from edge.common.system.subprocesses import spawn_process
from edge.common.types.errors import UnavailableError, UserError

log = logging.getLogger(__name__)

_MIN_RESTART_DELAY_S, _MAX_RESTART_DELAY_S = 1.0, 60.0
_TERMINATE_TIMEOUT_S = 15.0


def run_supervised(program: str, config: Config) -> AbstractContextManager[None]:
    """Run `program(config, stop)` in a child process, and restart it with exponential backoff.

    `program` is a "module:name" reference, so that the daemon does not import it.
    """
    stop_event = threading.Event()
    return run_in_thread(
        program, lambda: _restart_until_stopped(program, config, stop_event), stop_event
    )


def _restart_until_stopped(program: str, config: Config, stop_event: threading.Event) -> None:
    delay_s = _MIN_RESTART_DELAY_S
    while not stop_event.is_set():
        process, start_time = (
            spawn_process(_run_service, program, config, daemon=False),
            time.monotonic(),
        )
        while process.is_alive() and not stop_event.wait(0.5):
            pass
        process.terminate()
        process.join(_TERMINATE_TIMEOUT_S)
        process.kill()
        if time.monotonic() - start_time > _MAX_RESTART_DELAY_S:
            delay_s = _MIN_RESTART_DELAY_S
        if not stop_event.wait(delay_s):
            log.warning("%s exited with code %s; restarting it", program, process.exitcode)
        delay_s = min(2 * delay_s, _MAX_RESTART_DELAY_S)


def _run_service(program: str, config: Config) -> None:
    # Ctrl-C signals the terminal's process group, but the broker must stay up for the daemon's
    # final status message.
    os.setpgrp()
    # A background process group may be suspended by SIGTTOU when it writes to the terminal.
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    stop = create_signal_stop_event()
    try:
        pkgutil.resolve_name(program)(config, stop)
    except (UserError, UnavailableError) as error:
        log.error("%s", error)
        sys.exit(1)
