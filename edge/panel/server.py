"""Runs the panel's HTTP server inside the daemon."""

import asyncio
import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from edge.common.config.schema import Config
from edge.panel.app import create_panel_app
from edge.panel.context import CommandSubmitter, PanelContext, StatusGetter
from edge.panel.password import load_required_password

log = logging.getLogger(__name__)

_MAX_CONNECTIONS = 200
_SHUTDOWN_TIMEOUT_S = 2
_REFRESH_INTERVAL_S = 5
# Long enough for a page to be served between two batches of rates.
_BACKLOG_INTERVAL_S = 0.05


class _EvictingProtocol(H11Protocol):
    """At the connection limit, closes the connection that has waited longest for its client.

    uvicorn has no timeout for a request that never arrives or ends, so idle connections would
    otherwise fill the limit for ever.
    """

    _last_data_time = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        waiting = [
            other
            for other in self.connections
            if isinstance(other, _EvictingProtocol)
            and (other.cycle is None or other.cycle.response_complete or other.cycle.more_body)
        ]
        super().connection_made(transport)
        self._last_data_time = time.monotonic()
        if waiting and len(self.connections) >= _MAX_CONNECTIONS:
            oldest = min(waiting, key=lambda other: other._last_data_time)
            self.connections.discard(oldest)
            oldest.transport.abort()

    def data_received(self, data: bytes) -> None:
        self._last_data_time = time.monotonic()
        super().data_received(data)


@contextmanager
def serve_panel(
    config: Config,
    submit_command: CommandSubmitter,
    get_status: StatusGetter,
    get_time: Callable[[], float] = time.time,
) -> Iterator[PanelContext]:
    """Serve the panel from background threads, with separate store connections.

    If the port cannot be bound, log a warning and continue without the panel.
    """
    load_required_password(config)
    panel_context = PanelContext(config, submit_command, get_status, get_time)
    # Load the herd first, so that the panel is ready as soon as it accepts a connection.
    _refresh_cache(panel_context)
    host, port = config.panel.host, config.panel.port
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        log.warning("running without the panel: %s. Change panel.port or panel.host.", error)
        yield panel_context
        return

    server_config = uvicorn.Config(
        create_panel_app(panel_context),
        log_config=None,
        log_level="warning",
        access_log=False,
        lifespan="off",
        http=_EvictingProtocol,
        ws="none",
        server_header=False,
        limit_concurrency=_MAX_CONNECTIONS,
        timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_S,
    )
    server, stop_event = uvicorn.Server(server_config), threading.Event()
    threads = (
        threading.Thread(target=server.run, args=([listener],), name="panel", daemon=True),
        threading.Thread(
            target=_refresh_cache_periodically,
            args=(panel_context, stop_event),
            name="panel-cache",
            daemon=True,
        ),
    )
    for thread in threads:
        thread.start()
    log.info("the panel is at %s", config.panel.url)
    try:
        yield panel_context
    finally:
        server.should_exit = True
        stop_event.set()
        for thread in threads:
            thread.join(2 * _SHUTDOWN_TIMEOUT_S)
        listener.close()


def _refresh_cache_periodically(panel_context: PanelContext, stop_event: threading.Event) -> None:
    interval_s = _BACKLOG_INTERVAL_S
    while not stop_event.wait(interval_s):
        interval_s = _BACKLOG_INTERVAL_S if _refresh_cache(panel_context) else _REFRESH_INTERVAL_S


def _refresh_cache(panel_context: PanelContext) -> bool:
    """Update the herd cache and one batch of its rates. Returns whether more batches remain."""
    try:
        with panel_context.open_page_context() as context:
            return context.herd_cache.update_rates(context.db, context.worklist_context)
    except Exception as error:  # noqa: BLE001 - the next request reports it
        log.debug("the panel could not read the store: %s", error)
        return False
