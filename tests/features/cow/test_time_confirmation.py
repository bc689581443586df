"""A wrong timestamp costs at most its own reading, without any help from the wall clock."""

from datetime import datetime, timezone

import pytest
from msgspec.structs import replace

from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR
from edge.features.cow.store import load_watermarks
from tests.support.cows import (
    ONSET,
    START,
    get_alert_states,
    get_day_start,
    make_cow_names,
    run_detector,
    select_between,
    simulate_readings,
)

NAMES = ["Bella", *make_cow_names(5)]
YEAR_2000 = datetime(2000, 1, 1, tzinfo=timezone.utc).timestamp()
YEAR_2036 = datetime(2036, 1, 1, tzinfo=timezone.utc).timestamp()


@pytest.fixture
def device(box):
    """A box whose wall clock rejects no reading."""
    device = box()
    device.now = YEAR_2036 + 100 * DAY
    return device


def process_and_maintain(device, readings):
    device.process_readings(readings)
    device.engine.run_maintenance()


def make_rounds(start, names, round_count=1):
    return [
        Activity(start + hour * HOUR, name, steps=50)
        for hour in range(round_count)
        for name in names
    ]


def count_bins(device):
    return device.db.execute("SELECT count(*) FROM activity_bins").fetchone()[0]


@pytest.mark.parametrize(
    "strays",
    [
        make_rounds(YEAR_2036, NAMES[:2]),
        make_rounds(YEAR_2036, NAMES, 2),
        make_rounds(YEAR_2000, NAMES),
        # These last long enough to be confirmed, and the watermarks have to recover.
        make_rounds(YEAR_2036, NAMES[:2], 30),
        make_rounds(YEAR_2036, NAMES, 6),
        make_rounds(YEAR_2000, NAMES, 6),
    ],
    ids=["two", "rounds", "round-2000", "two-sensors", "gateway", "gateway-2000"],
)
def test_wrong_times_keep_history_and_next_heat(device, strays):
    readings = simulate_readings(NAMES)
    process_and_maintain(device, select_between(readings, end=get_day_start(7)))
    bin_count = count_bins(device)

    process_and_maintain(device, strays)
    device.restart()
    assert count_bins(device) == bin_count + len(strays)

    process_and_maintain(device, select_between(readings, get_day_start(7), ONSET + 12 * HOUR))
    assert [(a["kind"], a["subject"], a["state"]) for a in device.get_alerts()] == [
        ("cow_heat", "Bella", "open")
    ]
    watermark = load_watermarks(device.db)["Bella"]
    assert (watermark.run_start, watermark.last) == (START, ONSET + 11 * HOUR)


@pytest.mark.parametrize(
    ("offset_s", "names", "round_count"),
    [
        (22 * HOUR, NAMES, 1),
        (22 * HOUR, ["Bella"], 5),
        (5 * DAY, ["Bella"], 5),
        (3650 * DAY, ["Bella"], 5),
        (3650 * DAY, NAMES, 5),
        (3650 * DAY, NAMES[1:], 5),
        (-3650 * DAY, ["Bella"], 5),
    ],
)
def test_wrong_clock_does_not_close_open_heat(device, offset_s, names, round_count):
    readings, wrong_from = simulate_readings(NAMES), ONSET + 12 * HOUR
    process_and_maintain(device, select_between(readings, end=wrong_from))
    process_and_maintain(device, make_rounds(wrong_from + offset_s, names, round_count))
    device.restart()
    process_and_maintain(device, select_between(readings, wrong_from, ONSET + 20 * HOUR))
    assert get_alert_states(device, "cow_heat") == {"Bella": "open"}

    process_and_maintain(device, select_between(readings, ONSET + 20 * HOUR, ONSET + 35 * HOUR))
    assert get_alert_states(device, "cow_heat") == {"Bella": "closed"}


def test_wall_clock_confirms_outage_and_closes_heat(device):
    process_and_maintain(device, select_between(simulate_readings(NAMES), end=ONSET + 12 * HOUR))
    device.now = ONSET + 10 * DAY
    process_and_maintain(device, make_rounds(device.now - 3 * HOUR, NAMES, 3))
    assert get_alert_states(device, "cow_heat") == {"Bella": "closed"}


@pytest.mark.parametrize("round_count", [1, 6])
def test_unset_clock_at_first_start_raises_no_alert(device, round_count):
    process_and_maintain(device, make_rounds(YEAR_2000, NAMES, round_count))
    process_and_maintain(device, simulate_readings(NAMES, days=2, heats=()))
    assert device.get_alerts() == []


def test_strays_in_file_change_no_result():
    readings = simulate_readings(NAMES)
    strays = make_rounds(YEAR_2000, NAMES) + make_rounds(YEAR_2036, NAMES[:2])
    expected, actual = run_detector(readings), run_detector(readings + strays)
    assert actual.list_heats() == expected.list_heats() != []
    assert actual.get_sensor_states() == expected.get_sensor_states()
    assert actual.build_inactivity_findings() == []


def test_daily_totals_advance_watermark_at_each_reading(device):
    for day in (0, 1, 2, 3, 5, 6):
        device.process_readings([Activity(get_day_start(day), "Bella", steps=2000)])
        assert load_watermarks(device.db)["Bella"].last == get_day_start(day)


def test_daily_totals_are_not_silent_during_upload(device):
    for day in range(5):
        for name in NAMES:
            process_and_maintain(device, [Activity(get_day_start(day), name, steps=2000)])
    assert device.get_alerts() == []


def test_minority_that_resumes_after_outage_takes_over_herd_time(device):
    process_and_maintain(device, simulate_readings(NAMES, days=2, heats=()))
    for reading in simulate_readings(NAMES[:2], days=5, heats=(), interval_s=2 * HOUR):
        device.process_readings([replace(reading, time=reading.time + 40 * DAY)])
    device.engine.run_maintenance()
    assert get_alert_states(device, "cow_sensor_silent") == dict.fromkeys(NAMES[2:], "open")


def test_history_import_does_not_rewind_watermark(device):
    readings = simulate_readings(days=12, heats=())
    device.process_readings(select_between(readings, start=get_day_start(11)))
    device.process_readings(select_between(readings, end=get_day_start(6)), history=True)
    watermark = load_watermarks(device.db)["Bella"]
    assert (watermark.first, watermark.run_start, watermark.last) == (
        START,
        START,
        readings[-1].time,
    )
