"""Activity belongs to the cow that wore the tag, whenever that is recorded."""

import sqlite3
from contextlib import closing
from importlib.resources import files

import pytest
from msgspec.structs import replace

from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.cow import detector
from edge.features.cow.identity import eviction, maintenance
from edge.features.cow.queries import load_cow_activity
from edge.features.cow.store import load_watermarks
from edge.features.herd.commands import ImportHerd, RecordEvents
from edge.features.herd.events import UNDATED, Left, Tag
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

END = ONSET + 12 * HOUR
OTHER_COWS = make_cow_names(2)


def simulate_tagged(tag_of_bella=lambda _time: "T1", **options):
    """Simulate until Bella's heat is under way. The other cows report under their own names."""
    readings = simulate_readings(["Bella", *OTHER_COWS], **options)
    return [
        replace(r, animal=None, tag=tag_of_bella(r.time)) if r.animal == "Bella" else r
        for r in select_between(readings, end=END)
    ]


def make_tag(animal, tag, at=START):
    return Tag(animal=animal, time=to_datetime(at), tag=tag)


def list_open_alerts(device):
    device.engine.run_maintenance()
    alerts = ((a["kind"], a["subject"]) for a in device.get_alerts() if a["state"] == "open")
    # The simulated noise of this cow reaches the illness threshold by chance.
    return sorted(alert for alert in alerts if alert != ("cow_illness", "cow 0"))


@pytest.mark.parametrize("recorded_at", [get_day_start(7), ONSET + 10 * HOUR])
@pytest.mark.parametrize("is_imported", [True, False])
def test_history_follows_tag_that_is_recorded_later(box, recorded_at, is_imported):
    device, readings = box(), simulate_tagged()
    device.process_readings(select_between(readings, end=recorded_at))
    if is_imported:
        command = ImportHerd(undated=(Tag(animal="Bella", time=UNDATED, tag="T1"),))
        assert device.engine.apply_command(command).ok
    else:
        record_events(device, make_tag("Bella", "T1", recorded_at))
    device.restart()
    device.process_readings(select_between(readings, start=recorded_at))

    assert list_open_alerts(device) == [("cow_heat", "Bella")]
    assert load_watermarks(device.db).keys() == {"Bella", *OTHER_COWS}
    activity = load_cow_activity(device.db, device.config, "Bella")
    assert (activity.state, activity.all_series[0].times[0] - START <= HOUR) == ("watched", True)


def test_swap_that_is_recorded_late_moves_alert_to_right_cow(box):
    device, swapped_at = box(), get_day_start(7)
    record_events(device, make_tag("Bella", "T1"), make_tag("Daisy", "T2"))
    tags = {"Bella": ("T1", "T2"), "Daisy": ("T2", "T1")}
    device.process_readings(
        replace(r, animal=None, tag=tags[r.animal][r.time >= swapped_at])
        for r in select_between(simulate_readings(list(tags)), end=END)
    )
    assert ("cow_heat", "Daisy") in list_open_alerts(device)

    record_events(device, make_tag("Bella", "T2", swapped_at), make_tag("Daisy", "T1", swapped_at))
    assert list_open_alerts(device) == [("cow_heat", "Bella")]


@pytest.mark.parametrize("is_recorded_late", [False, True])
def test_new_tag_counts_while_old_tag_sends_zeros(box, is_recorded_late):
    device, changed_at = box(), get_day_start(6)
    readings = simulate_tagged(lambda time: "new" if time >= changed_at else "old")
    zeros = [Activity(r.time, tag="old", steps=0) for r in readings if r.tag == "new"]
    readings = sorted(zeros + readings, key=lambda reading: reading.time)
    recorded_at = END if is_recorded_late else changed_at
    record_events(device, make_tag("Bella", "old"))

    device.process_readings(select_between(readings, end=recorded_at))
    record_events(device, make_tag("Bella", "new", changed_at))
    device.process_readings(select_between(readings, start=recorded_at))
    assert list_open_alerts(device) == [("cow_heat", "Bella")]


def test_newer_tag_replaces_only_its_own_measures(box):
    device = box()
    record_events(device, make_tag("Bella", "leg"), make_tag("Bella", "neck", START + HOUR))
    readings = simulate_tagged(lambda _time: "leg")
    device.process_readings(
        [replace(r, rumination_s=0) for r in readings]
        + [Activity(r.time, tag="neck", rumination_s=1200) for r in readings if r.tag]
    )
    assert list_open_alerts(device) == [("cow_heat", "Bella")]


def test_tag_of_sold_cow_gets_tag_alert_and_no_heat_alert(box):
    device, sold_at = box(), get_day_start(2)
    record_events(device, make_tag("Bella", "T1"), Left(animal="Bella", time=to_datetime(sold_at)))
    device.process_readings(simulate_tagged())
    assert list_open_alerts(device) == [("cow_tag_unassigned", "T1")]

    record_events(device, make_tag("Daisy", "T1", sold_at))
    assert list_open_alerts(device) == [("cow_heat", "Daisy")]


def test_mistyped_tag_is_questioned_until_corrected(box):
    device, mistyped = box(), make_tag("Bella", "t1")
    record_events(device, mistyped)
    device.process_readings(select_between(simulate_tagged(), end=get_day_start(1)))
    assert list_open_alerts(device) == [("cow_tag_unassigned", "T1")]
    assert "Did you mean T1?" in device.get_alerts()[0]["text"]

    record_events(device, make_tag("Bella", "T1"), withdraw=(mistyped.id,))
    assert list_open_alerts(device) == []
    typed_later = RecordEvents(events=(make_tag("Daisy", "t1"),))
    assert "Did you mean T1?" in device.engine.apply_command(typed_later).error


def test_tag_and_cow_with_same_id_stay_apart(box):
    device = box()
    record_events(device, make_tag("Bella", OTHER_COWS[0]))
    device.process_readings(simulate_tagged(lambda _time: OTHER_COWS[0]))
    assert list_open_alerts(device) == [("cow_heat", "Bella")]
    assert device.engine.get_status()["readings"]["activity"]["dropped"] == {}


def test_unrecorded_stall_is_not_the_cow_that_sensors_report(box):
    device = box()
    device.process_readings([Activity(START, "7", steps=1)])
    device.restart()
    assert device.herd.resolve_stall("7", START) == "stall 7"


def make_junk(time, count=10_000):
    return [Activity(time, tag=f"junk {number}", steps=1) for number in range(count)]


def test_junk_ids_never_displace_a_cow(box):
    device, readings = box(), simulate_tagged()
    device.process_readings([r for r in readings if r.animal and r.time < START + 3 * HOUR])
    device.process_readings(make_junk(START))
    device.process_readings(readings)
    assert list_open_alerts(device) == [("cow_heat", "T1")]
    assert load_watermarks(device.db).keys() == device.herd.reporting_ids == {"T1", *OTHER_COWS}


def test_recorded_cow_displaces_junk_that_keeps_reporting(box, monkeypatch):
    for module in (detector, eviction, maintenance):
        monkeypatch.setattr(module, "MAX_ANIMALS", 20)
    device = box()
    record_events(device, make_tag("Bella", "T1"))
    for hour in range(5):
        time = START + hour * HOUR
        device.process_readings(
            make_junk(time, 20) + [Activity(time, tag="T1", steps=1)] * (hour > 3)
        )
    assert "Bella" in load_watermarks(device.db)


def test_junk_ids_expire_without_alert(box):
    device = box()
    device.process_readings(make_junk(START, 30) + simulate_readings(OTHER_COWS, 6, heats=()))
    assert list_open_alerts(device) == []
    assert load_watermarks(device.db).keys() == set(OTHER_COWS)


def test_version_1_history_follows_tag_and_recovers_from_stray(tmp_path):
    """That version stored an id as it came, and let one reading set `first` or `last`."""
    readings, upgraded_at = simulate_tagged(lambda _time: "201"), get_day_start(7)
    with closing(sqlite3.connect(tmp_path / "penside.db")) as db, db:
        for sql_file in files("edge.engine.store").joinpath("schema/1").iterdir():
            db.executescript(sql_file.read_text(encoding="utf-8"))
        db.execute("PRAGMA user_version = 1")
        db.executemany(
            "INSERT INTO activity_bins VALUES (?, '201.0', 'steps', ?, 1)",
            [(r.time // HOUR, r.steps) for r in readings if r.tag and r.time < upgraded_at],
        )
        times = (START - 9000 * DAY, upgraded_at - HOUR, upgraded_at - HOUR)
        db.execute("INSERT INTO cows VALUES ('201.0', ?, ?, ?)", times)

    device = EngineHarness(tmp_path)
    record_events(device, make_tag("Bella", "201"))
    device.process_readings([r for r in readings if r.tag and r.time >= upgraded_at])
    assert list_open_alerts(device) == [("cow_heat", "Bella")]
    assert get_alert_states(device, "cow_no_heat") == {}
    device.db.close()
