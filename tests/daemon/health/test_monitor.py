import time
from types import SimpleNamespace

import pytest

from edge.common.types.readings import Batch, Climate, Fix
from edge.common.types.times import DAY, HOUR
from edge.daemon.health import clock as clock_module
from edge.daemon.health import monitor as health_module
from edge.daemon.health.alerts import HealthAlertTracker, HealthIssue
from edge.daemon.health.clock import WallClockMonitor, get_clock_sync_error
from edge.daemon.health.monitor import HealthMonitor
from edge.daemon.publishing.connection import OutputPublisher
from edge.daemon.state import DaemonState
from edge.daemon.subscriptions import create_input_connections
from edge.daemon.work_queue import WorkQueue
from edge.engine.store.epochs import begin_epoch
from edge.features.pipeline import create_engine

OVERHEATING = HealthIssue("box_hot", "Too hot", alert_delay_s=600)


def update_alert_states(harness, tracker, uptime, *issues):
    harness.now += 60
    with harness.engine.open_transaction() as context:
        tracker.update_alerts(context, issues, uptime)
    return [alert["state"] for alert in harness.get_alerts()]


def test_health_alert_opens_after_delay_and_closes_when_issue_clears(box):
    harness, tracker = box(), HealthAlertTracker()

    assert update_alert_states(harness, tracker, 0, OVERHEATING) == []
    assert update_alert_states(harness, tracker, 500) == []
    assert update_alert_states(harness, tracker, 700, OVERHEATING) == []
    assert update_alert_states(harness, tracker, 1300, OVERHEATING) == ["open"]
    assert update_alert_states(harness, tracker, 1400) == ["closed"]
    update_alert_states(harness, tracker, 1500, OVERHEATING)
    assert update_alert_states(harness, tracker, 2100, OVERHEATING) == ["closed", "open"]


def test_health_alert_onset_is_when_the_issue_began(box):
    harness, tracker = box(), HealthAlertTracker()
    issue = HealthIssue("box_broker", "No broker", alert_delay_s=60, since=harness.now - 30)

    for uptime in (0, 60):
        update_alert_states(harness, tracker, uptime, issue)

    (alert,) = harness.engine.context.alerts.list_open_alerts()
    assert alert.onset.timestamp() == round(issue.since)


def test_health_alert_is_unchanged_by_restart(box):
    harness, tracker = box(), HealthAlertTracker()
    update_alert_states(harness, tracker, 0, OVERHEATING)
    update_alert_states(harness, tracker, 600, OVERHEATING)
    harness.restart()

    assert update_alert_states(harness, HealthAlertTracker(), 0, OVERHEATING) == ["open"]
    assert harness.get_alerts()[0]["version"] == 1


def test_clock_has_sync_error_until_time_server_confirms(tmp_path, monkeypatch):
    timesync, now = tmp_path / "timesync", time.time()
    monkeypatch.setattr(clock_module, "_TIMESYNC_DIRECTORY", timesync)
    assert get_clock_sync_error(now) is None
    assert get_clock_sync_error(0) == "is not set"
    assert get_clock_sync_error(now, latest_seen=now + DAY) == "has gone back"

    timesync.mkdir()
    assert "time server" in get_clock_sync_error(now)

    (timesync / "synchronized").touch()
    assert get_clock_sync_error(now, latest_seen=now + DAY) is None


@pytest.mark.parametrize(("trusted", "dropped"), [(True, {"future": 1}), (False, {})])
def test_engine_drops_future_readings_only_with_trusted_clock(box, trusted, dropped):
    harness = box()
    engine = create_engine(harness.config, harness.db, is_clock_trusted=lambda: trusted)
    future_readings = [
        Climate(time.time() + hours * HOUR, "pen", {"co2": 900}) for hours in (0.9, 1.1)
    ]

    engine.process_batches(Batch(future_readings))

    assert engine.get_status()["readings"]["climate"]["dropped"] == dropped


def test_no_readings_alert_opens_for_invalid_input_but_not_for_old_replay(box, monkeypatch):
    harness, uptime = box(), iter(range(0, 10**9, HOUR))
    monkeypatch.setattr(health_module, "time", SimpleNamespace(monotonic=lambda: next(uptime)))
    harness.process_readings(
        [Fix(harness.now, "101", 1, 1), Climate(harness.now - 400 * DAY, "pen", {"co2": 900})]
    )
    work_queue = WorkQueue()
    epochs = begin_epoch(harness.db)
    publisher = OutputPublisher(
        harness.config,
        harness.engine,
        epochs,
        work_queue,
        DaemonState(),
        create_input_connections(harness.config, work_queue),
    )
    health_monitor = HealthMonitor(harness.engine, WallClockMonitor(harness.db), publisher)

    for _ in range(4):
        harness.process_readings([Fix(harness.now + DAY, "101", 1, 1)])
        health_monitor.run_checks()
    kinds = {alert["kind"] for alert in harness.get_alerts()}
    assert {"box_no_position", "box_broker"} <= kinds
    assert "box_no_climate" not in kinds

    harness.process_readings([Fix(harness.now + 1, "101", 1, 1)])
    health_monitor.run_checks()
    assert harness.get_alerts("box_no_position")[0]["state"] == "closed"
