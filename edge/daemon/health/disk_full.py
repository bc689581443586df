"""Start the daemon on a disk that is already full."""

import logging
import os
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from msgspec import to_builtins

from edge.adapters.mqtt.connection import MqttConnection
from edge.common.config.schema import Config
from edge.common.types.commands import Command, Response
from edge.common.types.errors import UnavailableError
from edge.common.types.status import Vitals
from edge.daemon.health import monitor
from edge.daemon.publishing.status import StatusPublisher
from edge.engine.store.backup import RESERVE_FILE_NAME, SCRATCH_PREFIX
from edge.engine.store.database import DamagedStoreError
from edge.engine.store.epochs import Epochs
from edge.panel.server import serve_panel

log = logging.getLogger(__name__)

T = TypeVar("T")

# Enough for the write-ahead log, so that the daemon can start and publish its disk alert.
_RESERVE_MB = 8
_RETRY_INTERVAL_S = 1.0


def open_when_writable(
    open_store: Callable[[], T],
    config: Config,
    input_connections: Sequence[MqttConnection],
    stop_event: threading.Event,
    notify_watchdog: Callable[[], None],
) -> T:
    """Return `open_store()`, retrying until the store is writable.

    After the first failure, releases the reserved disk space. If that is not enough, reports the
    error on the status topic and the panel while it retries.
    """
    result = _try_open(open_store)
    if isinstance(result, UnavailableError):
        log.warning("%s. Releasing reserved space; input stays queued meanwhile.", result)
        _release_reserve(config.data_dir)
        result = _try_open(open_store)
    if isinstance(result, UnavailableError):
        with _serve_error_status(config, input_connections) as report_error:
            while isinstance(result, UnavailableError):
                report_error(result)
                notify_watchdog()
                if stop_event.wait(_RETRY_INTERVAL_S):
                    raise result
                result = _try_open(open_store)
    _allocate_reserve(config.data_dir)
    return result


def _try_open(open_store: Callable[[], T]) -> T | UnavailableError:
    try:
        return open_store()
    except DamagedStoreError:
        raise
    except UnavailableError as error:
        return error


def _allocate_reserve(data_dir: Path) -> None:
    if monitor.get_disk_free_mb(data_dir) > 2 * _RESERVE_MB:
        with suppress(OSError), (data_dir / RESERVE_FILE_NAME).open("ab") as reserve_file:
            os.posix_fallocate(reserve_file.fileno(), 0, _RESERVE_MB * 1_000_000)


def _release_reserve(data_dir: Path) -> None:
    """Delete the reserve file and the leftovers of an interrupted restore, but no farm data."""
    with suppress(OSError):
        (data_dir / RESERVE_FILE_NAME).unlink()
    for scratch in data_dir.glob(f"{SCRATCH_PREFIX}*"):
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _serve_error_status(
    config: Config, input_connections: Sequence[MqttConnection]
) -> Iterator[Callable[[UnavailableError], None]]:
    """Run the status topic and the panel without a store. Yields a function to report errors."""
    status_publisher = StatusPublisher(config, Epochs("", {}), input_connections)
    status: dict[str, Any] = {}

    def reject_command(command: Command) -> Response:
        return Response(command.id, ok=False, error=status.get("trouble"))

    def report_error(error: UnavailableError) -> None:
        health = Vitals(disk_free_mb=monitor.get_disk_free_mb(config.data_dir))
        status_publisher.engine_status = {"trouble": str(error), "health": to_builtins(health)}
        status.update(status_publisher.build_status(unsynced_count=0))
        status_publisher.publish_if_changed(connection.session, dict(status))

    with (
        MqttConnection(config.main_broker, status_publisher.build_client_options()) as connection,
        serve_panel(config, reject_command, lambda: status),
    ):
        yield report_error
