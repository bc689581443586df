"""Start the daemon's components in order, and stop them in reverse order."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

import msgspec

from edge.common.config.schema import Config
from edge.common.system.single_writer import SingleWriterLock, create_store_lock
from edge.common.types.commands import Response
from edge.common.types.errors import UnavailableError
from edge.daemon.cameras.scheduler import run_cameras
from edge.daemon.command_client import open_writable_store
from edge.daemon.event_loop import EventLoop
from edge.daemon.file_watcher.watcher import run_file_watcher
from edge.daemon.health.clock import WallClockMonitor
from edge.daemon.health.disk_full import open_when_writable
from edge.daemon.health.monitor import HealthMonitor
from edge.daemon.publishing.connection import OutputPublisher
from edge.daemon.publishing.worklist import run_worklist_publisher
from edge.daemon.state import DaemonState
from edge.daemon.subscriptions import create_input_connections
from edge.daemon.supervisor import run_supervised
from edge.daemon.work_queue import WorkQueue
from edge.engine.engine import Engine
from edge.engine.store.database import DamagedStoreError
from edge.engine.store.epochs import Epochs
from edge.engine.store.recovery import replace_damaged_store
from edge.features.pipeline import RECOVERABLE_TABLES, create_engine
from edge.integrations.home_assistant import publish_discovery
from edge.integrations.notify import run_notifier
from edge.panel.server import serve_panel

log = logging.getLogger(__name__)


def run_daemon(
    config: Config, stop: threading.Event, notify_watchdog: Callable[[], None] = lambda: None
) -> None:
    """Run until `stop` is set. `notify_watchdog` is called repeatedly while work progresses."""
    store_lock = create_store_lock(config.data_dir)
    with store_lock.hold_lock(), ExitStack() as services:
        if config.broker is None:
            services.enter_context(
                run_supervised("edge.adapters.mqtt.embedded_broker:serve_broker", config)
            )
            services.enter_context(run_supervised("edge.sync.service:run_sync", config))
        try:
            _run_components(config, store_lock, stop, notify_watchdog)
        except DamagedStoreError:
            replace_damaged_store(config.data_dir, RECOVERABLE_TABLES)
            _run_components(config, store_lock, stop, notify_watchdog)
    log.info("stopped")


def _run_components(
    config: Config,
    store_lock: SingleWriterLock,
    stop: threading.Event,
    notify_watchdog: Callable[[], None],
) -> None:
    work_queue, state = WorkQueue(), DaemonState()
    # The work queue closes first, so that no component stays blocked on the event loop.
    with ExitStack() as exit_stack, closing(work_queue):
        start = exit_stack.enter_context
        input_connections = [
            start(connection) for connection in create_input_connections(config, work_queue)
        ]
        open_store = partial(_open_store, config, exit_stack)
        engine, epochs, clock = open_when_writable(
            open_store, config, input_connections, stop, notify_watchdog
        )
        publisher = OutputPublisher(config, engine, epochs, work_queue, state, input_connections)
        start(publisher.connection)
        start(store_lock.serve_requests(partial(_handle_cli_request, work_queue)))
        start(run_cameras(config, work_queue, state))
        start(run_file_watcher(config, work_queue, state))
        panel_context = start(serve_panel(config, work_queue.run_command, state.get_status))
        start(run_worklist_publisher(panel_context, publisher))
        if config.notify:
            start(run_notifier(config, config.notify))
        if config.metrics:
            from edge.integrations.metrics import serve_metrics

            start(serve_metrics(config.metrics, state.get_status))

        log.info("%s of %s runs on %s", config.device, config.farm, config.data_dir)
        EventLoop(
            engine,
            work_queue,
            publisher,
            HealthMonitor(engine, clock, publisher),
            stop,
            notify_watchdog,
        ).run()


def _handle_cli_request(work_queue: WorkQueue, request: bytes) -> bytes:
    try:
        response = work_queue.run_command(request)
    except UnavailableError as error:
        if work_queue.is_closed:
            # No response makes the client retry, and then apply the command itself.
            return b""
        response = Response(None, ok=False, error=str(error))
    return msgspec.json.encode(response)


def _open_store(config: Config, exit_stack: ExitStack) -> tuple[Engine, Epochs, WallClockMonitor]:
    """Open the store and create the engine. On success, `exit_stack` closes the store."""
    with ExitStack() as attempt_stack:
        db, epochs = attempt_stack.enter_context(open_writable_store(config))
        clock = WallClockMonitor(db)
        engine = create_engine(config, db, is_clock_trusted=clock.is_trusted)
        with engine.open_transaction() as context:
            publish_discovery(context)
        exit_stack.push(attempt_stack.pop_all())
    return engine, epochs, clock
