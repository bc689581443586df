"""Serves the daemon's status as Prometheus metrics."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from edge.common.config.integrations import MetricsSettings
from edge.common.types.status import Status

log = logging.getLogger(__name__)


@contextmanager
def serve_metrics(
    settings: MetricsSettings, get_status: Callable[[], dict[str, Any]]
) -> Iterator[None]:
    """Serve metrics from a thread. If the port cannot be bound, only log a warning."""
    registry = CollectorRegistry()
    registry.register(_StatusCollector(get_status))
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(settings.port, str(settings.host), registry)
    except OSError as error:
        log.warning("cannot serve metrics on port %d: %s", settings.port, error.strerror)
        yield
        return
    with server:
        try:
            yield
        finally:
            server.shutdown()


class _StatusCollector(Collector):
    def __init__(self, get_status: Callable[[], dict[str, Any]]) -> None:
        self._get_status = get_status

    def collect(self) -> Iterator[Metric]:
        status = msgspec.convert(self._get_status(), Status)
        received = CounterMetricFamily("penside_readings", "Received", labels=["kind"])
        dropped = CounterMetricFamily("penside_dropped", "Not used", labels=["kind", "reason"])
        for kind, counts in status.readings.items():
            received.add_metric([kind], counts.received)
            for reason, count in counts.dropped.items():
                dropped.add_metric([kind, reason], count)
        alerts = GaugeMetricFamily("penside_open_alerts", "Open now", labels=["kind"])
        for kind, count in status.open_alerts.items():
            alerts.add_metric([kind], count)
        brokers = GaugeMetricFamily("penside_broker_connected", "1 or 0", labels=["broker"])
        for broker, state in status.brokers.items():
            brokers.add_metric([broker], state == "connected")
        cameras = GaugeMetricFamily("penside_camera", "Always 1", labels=["camera", "state"])
        for name, camera in status.cameras.items():
            cameras.add_metric([name, camera["state"]], 1)
        yield from (received, dropped, alerts, brokers, cameras)

        health = status.health
        gauges = {
            "unsynced_records": ("Not confirmed by the graph", status.unsynced),
            "store_writable": ("1 or 0", status.trouble is None),
            "clock_trusted": ("1 or 0", health.clock == "trusted"),
            "disk_free_bytes": ("Under the data directory", health.disk_free_mb * 1_000_000),
            "temperature_celsius": ("Of the processor", health.temperature_c),
        }
        for name, (help_text, value) in gauges.items():
            if value is not None:
                yield GaugeMetricFamily(f"penside_{name}", help_text, value)
