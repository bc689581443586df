"""Runs the demo scenario through the real daemon, models, broker, sync and graph."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from edge.cli.demo_farm.replay import ReplayPublisher, open_publisher
from edge.cli.demo_farm.scenario import DemoScenario, get_send_time
from edge.common.config.schema import Config
from edge.common.system.runtime import run_in_thread
from edge.common.types.alerts import Alert
from edge.common.types.readings import Batch
from edge.common.types.status import Status
from edge.common.types.times import HOUR
from edge.daemon.command_client import submit_command
from edge.daemon.supervisor import run_supervised
from edge.integrations.alert_monitor import AlertMonitor, open_alert_monitor
from edge.sync.queries import query_graph

_CATCH_UP_STEP_S = 6 * HOUR
_LIVE_INTERVAL_S = 5

ChangeCallback = Callable[[str, Alert | Status], None]


class GraphSize(Struct):
    """Node and relationship counts, as `penside demo --json` prints them."""

    nodes: int
    relationships: int
    by_label: dict[str, int]
    by_type: dict[str, int]


class DemoRunner:
    """Publishes the scenario's readings to a running daemon."""

    def __init__(
        self,
        scenario: DemoScenario,
        config: Config,
        publisher: ReplayPublisher,
        monitor: AlertMonitor,
    ) -> None:
        self.scenario = scenario
        self.config = config
        self._publisher = publisher
        self._monitor = monitor
        self._readings = scenario.iter_readings()
        self._next_reading = next(self._readings, None)

    def replay_history(self) -> None:
        """Publish the readings up to `scenario.now`, and wait until the graph has the results."""
        while self._next_reading and get_send_time(self._next_reading) <= self.scenario.now:
            self._send_readings_until(
                min(get_send_time(self._next_reading) + _CATCH_UP_STEP_S, self.scenario.now)
            )
        self._publisher.wait_until_stored()
        submit_command(self.config, self.scenario.records.services)
        self._publisher.wait_for_status(
            _is_fully_processed, "the camera's recording to reach the graph"
        )

    def stream_live_readings(self, stop_event: threading.Event) -> None:
        """Publish the remaining readings in real time until `stop_event` is set."""
        while not stop_event.wait(_LIVE_INTERVAL_S):
            self._send_readings_until(time.time())

    def get_alerts(self) -> list[Alert]:
        return sorted(self._monitor.alerts.values(), key=lambda alert: alert.detected)

    def query_graph_size(self) -> GraphSize:
        def count_by_label(pattern: str) -> dict[str, int]:
            cypher = f"MATCH {pattern} RETURN label(it) AS name, count(*) AS n ORDER BY name"
            return {row["name"]: row["n"] for row in query_graph(self.config, cypher)}

        nodes, edges = count_by_label("(it)"), count_by_label("()-[it]->()")
        return GraphSize(sum(nodes.values()), sum(edges.values()), nodes, edges)

    def _send_readings_until(self, end_time: float) -> None:
        batch = Batch()
        while self._next_reading and get_send_time(self._next_reading) <= end_time:
            batch.add_readings([self._next_reading])
            self._next_reading = next(self._readings, None)
        for readings in batch.by_type.values():
            self._publisher.send_readings(readings)


@contextmanager
def start_demo(on_change: ChangeCallback) -> Iterator[DemoRunner]:
    """Start a daemon in a temporary directory. `on_change` gets each alert and status change."""
    with ExitStack() as stack:
        enter_context = stack.enter_context
        directory = Path(enter_context(tempfile.TemporaryDirectory(prefix="penside-demo-")))
        scenario = DemoScenario(directory, now=time.time() // HOUR * HOUR)
        config = scenario.write_config()
        submit_command(config, scenario.records.initial)
        enter_context(run_supervised("edge.daemon.run:run_daemon", config))
        monitor = enter_context(open_alert_monitor(config))
        publisher = enter_context(open_publisher(config))
        monitor.connection.wait_for_session(timeout_s=30)
        enter_context(_start_monitor_thread(monitor, on_change))
        yield DemoRunner(scenario, config, publisher, monitor)


def _start_monitor_thread(
    monitor: AlertMonitor, on_change: ChangeCallback
) -> AbstractContextManager[None]:
    stop_event = threading.Event()

    def forward_changes() -> None:
        while not stop_event.is_set():
            for device, change in monitor.iter_changes(idle_timeout_s=0.1):
                on_change(device, change)

    return run_in_thread("alerts", forward_changes, stop_event)


def _is_fully_processed(status: Status) -> bool:
    have_cameras_ended = all(camera["state"] == "ended" for camera in status.cameras.values())
    return have_cameras_ended and status.settled and not status.unsynced
