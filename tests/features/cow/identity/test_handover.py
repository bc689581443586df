"""A cow's history goes with her to the other box, through the real replication protocol."""

from collections import deque
from contextlib import closing

import pytest

from edge.common.types.readings import Activity
from edge.common.types.times import HOUR, to_datetime
from edge.daemon.publishing.herd_replication import HerdReplicator
from edge.engine.store.epochs import begin_epoch
from edge.features.herd.events import PenMove, Tag
from tests.support.box import EngineHarness
from tests.support.cows import (
    ONSET,
    START,
    get_alert_states,
    get_day_start,
    make_cow_names,
    record_events,
    select_between,
    simulate_readings,
)
from tests.support.publisher import run_publisher

MOVED_AT = get_day_start(7)
OLD_BARN_COWS = make_cow_names(3)


class LinkedBoxes:
    """Two boxes whose replicators exchange messages through a queue."""

    def __init__(self, *boxes):
        self.boxes = boxes
        self._messages = deque()

    def publish(self, topic, payload, qos):
        self._messages.append((topic, payload))

    def exchange_records(self):
        replicators = {
            box.config.device: HerdReplicator(
                box.config.topics, box.db, begin_epoch(box.db), box.engine
            )
            for box in self.boxes
        }
        for _ in range(6):
            for box in self.boxes:
                box.engine.run_maintenance()
                device = box.config.device
                replicators[device].send_pending(self, replicators.keys() - {device})
            while self._messages:
                topic, payload = self._messages.popleft()
                *_, sender, kind, receiver = topic.split("/")
                if kind == "herd":
                    replicators[receiver].handle_shipment(self, sender, payload)
                else:
                    replicators[receiver].handle_ack(sender, payload)


@pytest.fixture
def farm(tmp_path):
    old_box, new_box = (EngineHarness(tmp_path / name, device=name) for name in ("old", "new"))
    with closing(old_box.db), closing(new_box.db):
        yield LinkedBoxes(old_box, new_box)


def run_move(farm, sync_times, is_heard_after_move=True):
    old_box, new_box = farm.boxes
    readings = simulate_readings(["Bella", *OLD_BARN_COWS])
    record_events(old_box, PenMove(animal="Bella", time=to_datetime(MOVED_AT), group="North"))
    start = 0
    for end in (*sync_times, ONSET + 12 * HOUR):
        period = select_between(readings, start, start := end)
        moved = [r for r in period if r.animal == "Bella" and r.time >= MOVED_AT]
        old_box.process_readings(r for r in period if r not in moved)
        new_box.process_readings(moved if is_heard_after_move else [])
        farm.exchange_records()
    return old_box, new_box


def test_baseline_moves_to_new_box_and_old_box_stays_quiet(farm):
    old_box, new_box = run_move(farm, [MOVED_AT + 4 * HOUR])
    assert get_alert_states(new_box, "cow_heat") == {"Bella": "open"}
    assert old_box.get_alerts() == []


def test_heat_is_found_when_history_arrives_after_it_began(farm):
    old_box, new_box = run_move(farm, [])
    assert get_alert_states(new_box, "cow_heat") == {"Bella": "open"}
    assert get_alert_states(old_box, "cow_sensor_silent") == {"Bella": "closed"}


def test_sensor_that_no_box_hears_after_move_is_reported(farm):
    old_box, _ = run_move(farm, [MOVED_AT + 4 * HOUR], is_heard_after_move=False)
    assert get_alert_states(old_box, "cow_sensor_silent") == {"Bella": "open"}


def test_daily_totals_by_tag_move_through_broker_after_old_box_was_off(mosquitto, tmp_path):
    old_box, new_box = (
        EngineHarness(tmp_path / name, device=name, broker=mosquitto.settings)
        for name in ("old", "new")
    )
    readings = [
        Activity(
            get_day_start(day), tag=tag, steps=9000 if (tag, day) == ("T1", 10) else 3000 + day
        )
        for day in range(11)
        for tag in ("T1", "T2", "T3")
    ]
    moved = [r for r in readings if r.tag == "T1" and r.time >= MOVED_AT]
    old_box.process_readings(r for r in readings if r not in moved)
    new_box.process_readings(moved)
    record_events(old_box, Tag(animal="Bella", time=to_datetime(START), tag="T1"))
    record_events(new_box, PenMove(animal="Bella", time=to_datetime(MOVED_AT), group="North"))

    def list_open_alerts():
        for box in (old_box, new_box):
            box.engine.run_maintenance()
        return [
            (box.config.device, alert["kind"], alert["subject"])
            for box in (old_box, new_box)
            for alert in box.get_alerts()
            if alert["state"] == "open"
        ]

    expected = [("new", "cow_heat", "Bella")]
    with closing(old_box.db), closing(new_box.db), run_publisher(new_box) as run_new_until:
        assert list_open_alerts() == [("old", "cow_sensor_silent", "Bella")]
        with run_publisher(old_box) as run_old_until:
            run_old_until(lambda _: run_new_until(bool) and list_open_alerts() == expected)
