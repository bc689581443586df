"""Illness, calving and heats in daily totals, under wrong clocks and late tag records."""

from itertools import product

import numpy as np
import pytest
from msgspec.structs import replace

from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.herd.events import Insemination, Left, PregnancyCheck, Tag
from tests.support.cows import (
    START,
    get_day_start,
    make_cow_names,
    parse_timestamp,
    record_events,
    select_between,
)

NAMES = ["Bella", "Daisy", *make_cow_names(5)]
CHANGED_AT = get_day_start(10)
END = CHANGED_AT + DAY
# The factors on Bella's steps and rumination from CHANGED_AT on.
FACTORS = {"cow_illness": (0.5, 0.4), "cow_heat": (3, 1)}
CASES = pytest.mark.parametrize(
    ("kind", "interval_s"), [("cow_illness", 2 * HOUR), ("cow_illness", DAY), ("cow_heat", DAY)]
)


@pytest.fixture
def device(box):
    """A box whose wall clock rejects no reading, and confirms none."""
    device = box()
    device.now = START + 9000 * DAY
    return device


def simulate_herd(kind, interval_s, days=11):
    step_factor, rumination_factor = FACTORS[kind]
    rng = np.random.default_rng(0)
    readings = []
    for time, name in product(range(int(START), int(get_day_start(days)), interval_s), NAMES):
        steps, rumination_s = rng.uniform(0.97, 1.03, 2) * (0.03 * interval_s, 0.3 * interval_s)
        if name == "Bella" and CHANGED_AT <= time < END:
            steps, rumination_s = steps * step_factor, rumination_s * rumination_factor
        readings.append(Activity(time, name, steps=int(steps), rumination_s=int(rumination_s)))
    return readings


def report_by_tag(readings, swapped_at=END):
    tags = {"Bella": ("T1", "T2"), "Daisy": ("T2", "T1")}
    return [
        replace(r, animal=None, tag=tags[r.animal][r.time >= swapped_at]) if r.animal in tags else r
        for r in readings
    ]


def make_tags(at, **tags):
    return [Tag(animal=animal, time=to_datetime(at), tag=tag) for animal, tag in tags.items()]


def shift_times(readings, offset_s, names=NAMES):
    return [replace(r, time=r.time + offset_s) for r in readings if r.animal in names]


def process_and_list_open(device, readings=()):
    """Return the open alerts after `readings` and after the timeouts for the rest of the herd."""
    device.process_readings(readings)
    device.engine.flush()
    device.now += 2 * HOUR
    device.engine.run_maintenance()
    return sorted((a["kind"], a["subject"]) for a in device.get_alerts() if a["state"] == "open")


def process_until_alert(device, readings):
    """Process `readings`, and the next round if it is needed to complete an hourly window."""
    is_daily = len({reading.time % DAY for reading in readings}) == 1
    return process_and_list_open(device, select_between(readings, end=END + (not is_daily)))


@CASES
def test_alert_follows_tag_that_is_recorded_later(device, kind, interval_s):
    readings = report_by_tag(simulate_herd(kind, interval_s, 12), swapped_at=END + DAY)
    assert process_until_alert(device, readings) == [(kind, "T1")]
    record_events(device, *make_tags(END, Bella="T1"))
    device.restart()
    assert process_and_list_open(device) == [(kind, "Bella")]


@CASES
def test_swap_that_is_recorded_late_moves_alert(device, kind, interval_s):
    swapped_at = get_day_start(9)
    record_events(device, *make_tags(START, Bella="T1", Daisy="T2"))
    readings = report_by_tag(simulate_herd(kind, interval_s, 12), swapped_at)
    assert (kind, "Daisy") in process_until_alert(device, readings)
    record_events(device, *make_tags(swapped_at, Bella="T2", Daisy="T1"))
    assert process_and_list_open(device) == [(kind, "Bella")]


@CASES
def test_released_tag_raises_no_alert_until_it_has_a_wearer(device, kind, interval_s):
    sold_at = get_day_start(1)
    record_events(device, *make_tags(START, Rosa="T1"))
    record_events(device, Left(animal="Rosa", time=to_datetime(sold_at)))
    readings = report_by_tag(simulate_herd(kind, interval_s, 12), swapped_at=END + DAY)
    assert process_until_alert(device, readings) == [("cow_tag_unassigned", "T1")]
    record_events(device, *make_tags(sold_at, Bella="T1"))
    assert process_and_list_open(device) == [(kind, "Bella")]


@CASES
def test_alert_survives_wrong_tag_record_and_its_correction(device, kind, interval_s):
    right_tag, wrong_tag = make_tags(START, Bella="T1") + make_tags(START + HOUR, Rosa="T1")
    record_events(device, right_tag)
    readings = report_by_tag(simulate_herd(kind, interval_s, 12), swapped_at=END + DAY)
    assert process_until_alert(device, readings) == [(kind, "Bella")]
    record_events(device, wrong_tag)
    assert (kind, "Rosa") in process_and_list_open(device)
    record_events(device, withdraw=(wrong_tag.id,))
    assert process_and_list_open(device) == [(kind, "Bella")]


@CASES
@pytest.mark.parametrize("recorded_at", [get_day_start(9), END], ids=["its-date", "today"])
def test_replacement_tag_counts_from_its_first_reading(device, kind, interval_s, recorded_at):
    record_events(device, *make_tags(START, Bella="old"))
    readings = [
        replace(r, animal=None, tag="old" if r.time < get_day_start(9) else "new")
        if r.animal == "Bella"
        else r
        for r in simulate_herd(kind, interval_s, 12)
    ]
    process_until_alert(device, readings)
    record_events(device, *make_tags(recorded_at, Bella="new"))
    assert process_and_list_open(device) == [(kind, "Bella")]


@pytest.mark.parametrize("is_recorded_late", [False, True])
def test_cow_that_has_left_is_not_unwell(device, is_recorded_late):
    readings = simulate_herd("cow_illness", DAY)
    if is_recorded_late:
        assert process_until_alert(device, readings) == [("cow_illness", "Bella")]
    record_events(device, Left(animal="Bella", time=to_datetime(CHANGED_AT)))
    assert process_until_alert(device, readings) == []
    assert len(device.get_alerts()) == is_recorded_late


@CASES
@pytest.mark.parametrize("names", [["Bella"], NAMES], ids=["sensor", "gateway"])
def test_clock_that_jumps_closes_no_alert(device, kind, interval_s, names):
    readings = simulate_herd(kind, interval_s, 16)
    assert process_until_alert(device, readings) == [(kind, "Bella")]
    # Three rounds are enough to be confirmed. They are an hour apart also for daily totals.
    last_round = select_between(readings, END, END + 1)
    for hour in range(3):
        strays = shift_times(last_round, 4000 * DAY + hour * HOUR, names)
        assert (kind, "Bella") in process_and_list_open(device, strays)
    assert process_and_list_open(device, select_between(readings, END + 1)) == []


@CASES
def test_backlog_of_whole_herd_closes_no_alert(device, kind, interval_s):
    readings = simulate_herd(kind, interval_s, 12)
    backlog_end = get_day_start(5)
    assert process_until_alert(device, select_between(readings, backlog_end)) == [(kind, "Bella")]
    backlog = select_between(readings, end=backlog_end)
    assert process_and_list_open(device, backlog) == [(kind, "Bella")]


@pytest.mark.parametrize("kind", ["cow_illness", "cow_heat"])
def test_daily_total_with_wrong_date_opens_no_alert_and_hides_none(device, kind):
    readings = simulate_herd(kind, DAY)
    strays = shift_times(select_between(readings, CHANGED_AT), 3 * DAY, ["Bella"])
    assert process_and_list_open(device, select_between(readings, end=CHANGED_AT) + strays) == []
    assert process_until_alert(device, readings) == [(kind, "Bella")]
    assert CHANGED_AT <= parse_timestamp(device.get_alerts(kind)[0]["onset"]) < END


def test_first_daily_totals_after_outage_of_whole_herd_are_evaluated(device):
    readings = [r for r in simulate_herd("cow_heat", DAY) if not 0 < CHANGED_AT - r.time <= 2 * DAY]
    assert process_until_alert(device, readings) == [("cow_heat", "Bella")]


def test_episode_that_wrong_clock_dated_hides_no_later_one(device):
    readings = simulate_herd("cow_illness", DAY)
    process_and_list_open(device, select_between(readings, end=get_day_start(7)))
    fever = [replace(r, temperature_c=41) for r in select_between(readings, end=get_day_start(4))]
    assert process_and_list_open(device, shift_times(fever, 400 * DAY, ["Bella"])) == [
        ("cow_illness", "Bella")
    ]
    device.restart()
    process_and_list_open(device, select_between(readings, get_day_start(7), CHANGED_AT))
    assert process_until_alert(device, readings) == [("cow_illness", "Bella")]


def test_calving_follows_tag_to_cow_that_is_due(device):
    served_at = to_datetime(CHANGED_AT - 280 * DAY)
    checked_at = to_datetime(CHANGED_AT - 200 * DAY)
    record_events(
        device,
        Insemination(animal="Bella", time=served_at),
        PregnancyCheck(animal="Bella", time=checked_at, pregnant=True),
    )
    readings = [
        replace(r, steps=r.steps * 4) if r.animal == "Bella" and r.time >= CHANGED_AT else r
        for r in simulate_herd("cow_illness", DAY)
    ]
    process_until_alert(device, report_by_tag(readings))
    record_events(device, *make_tags(START, Bella="T1"))
    assert ("cow_calving", "Bella") in process_and_list_open(device)
