import numpy as np
import pytest

from edge.common.types.alerts import COW_CALVING, COW_ILLNESS
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.herd.events import Calving, Insemination, PenMove, PregnancyCheck, Weaning
from edge.simulator.cows import SimulatedHeat, simulate_cows, sum_readings
from tests.support.cows import (
    START,
    get_alert_states,
    get_day_start,
    make_cow_names,
    record_events,
    run_detector,
    select_between,
)

ONSET = get_day_start(8)
NAMES = make_cow_names(12)
MEASURES = ("steps", "rumination_s", "feeding_s", "temperature_c")
DUE_EVENTS = (
    Insemination(animal="cow 0", time=to_datetime(ONSET - 279 * DAY)),
    PregnancyCheck(animal="cow 0", time=to_datetime(ONSET - 240 * DAY), pregnant=True),
)


def simulate_change(factors, cow_count=1, days=11, onset=ONSET, measures=MEASURES, heats=()):
    """Multiply measures by `factors` for two days from `onset`, in the first `cow_count` cows."""
    columns = simulate_cows(NAMES, START, days, heats=heats, measures=measures).columns
    is_changed = (columns.animal_index < cow_count) & (np.abs(columns.time - onset - DAY) <= DAY)
    for measure, factor in factors.items():
        columns.values[measure][is_changed] *= factor
    return columns


def list_illnesses(readings, events=(), **options):
    return list(run_detector(readings, events).describe_episodes(COW_ILLNESS, **options))


@pytest.mark.parametrize("interval_hours", [1, 24])
@pytest.mark.parametrize(
    ("measure", "factor", "reason"),
    [
        ("rumination_s", 0.5, "Rumination"),
        ("feeding_s", 0.4, "Feeding"),
        ("steps", 0.3, "Steps"),
        ("temperature_c", 1.06, "Temperature"),
    ],
)
def test_one_sign_raises_one_illness_with_its_reason(interval_hours, measure, factor, reason):
    run = run_detector(sum_readings(simulate_change({measure: factor}), interval_hours * HOUR))
    [illness] = run.describe_episodes(COW_ILLNESS)
    assert illness["text"].startswith("cow 0 may be unwell: check her.")
    assert any(each.startswith(reason) for each in illness["reasons"])
    assert ONSET <= illness["onset"].timestamp() < illness["detected"].timestamp() <= ONSET + DAY
    assert run.list_heats() == []


def test_fever_needs_no_baseline():
    readings = simulate_change({"temperature_c": 1.06}, days=3, onset=START)
    [illness] = list_illnesses(readings)
    assert illness["reasons"] == ["Fever of 40.9 °C"]


def test_heat_is_not_an_illness():
    assert list_illnesses(simulate_change({}, heats=[SimulatedHeat("cow 0", ONSET)])) == []


def test_threshold_is_lower_for_a_fresh_cow():
    readings = simulate_change({}, measures=("rumination_s",))
    is_changed = (readings.animal_index == 0) & (readings.time >= ONSET)
    readings.values["rumination_s"][:] = np.where(is_changed, 850, 1000)
    assert list_illnesses(readings) == []
    [illness] = list_illnesses(readings, [Calving(animal="cow 0", time=to_datetime(START))])
    assert illness["reasons"] == ["Rumination 15% below her usual", "She calved recently"]


def test_fall_in_a_whole_group_is_one_alert():
    readings = simulate_change({"rumination_s": 0.6}, cow_count=6)
    moves = [
        PenMove(animal=name, time=to_datetime(START), group="north" if index < 6 else "south")
        for index, name in enumerate(NAMES)
    ]
    [illness] = list_illnesses(readings, moves, is_group=True)
    assert illness["group"] == "north"
    assert illness["reasons"][0].endswith("below their usual")
    assert list_illnesses(readings, moves) == []


def test_sow_gets_no_cow_alert():
    readings = simulate_change({"rumination_s": 0.1}, heats=[SimulatedHeat("cow 0", ONSET - DAY)])
    run = run_detector(readings, [Weaning(animal="cow 0", time=to_datetime(START))])
    assert (run.list_heats(), list(run.describe_episodes(COW_ILLNESS))) == ([], [])


@pytest.mark.parametrize("factors", [{"steps": 3}, {"rumination_s": 0.5}])
def test_change_near_due_date_is_calving_and_neither_heat_nor_illness(factors):
    run = run_detector(simulate_change(factors), DUE_EVENTS)
    [calving] = run.describe_episodes(COW_CALVING)
    assert calving["text"].startswith("cow 0 may be calving")
    assert (run.list_heats(), list(run.describe_episodes(COW_ILLNESS))) == ([], [])


def test_calving_alert_closes_when_the_calving_is_recorded(box):
    device, readings = box(), simulate_change({"steps": 3}).to_readings()
    record_events(device, *DUE_EVENTS)
    device.process_readings(select_between(readings, end=ONSET + DAY))
    assert get_alert_states(device, COW_CALVING) == {"cow 0": "open"}

    record_events(device, Calving(animal="cow 0", time=to_datetime(ONSET + 20 * HOUR)))
    device.engine.flush()
    assert get_alert_states(device, COW_CALVING) == {"cow 0": "closed"}


def test_engine_matches_file_across_restarts_and_closes_the_alert(box):
    columns = simulate_change({"rumination_s": 0.1, "temperature_c": 1.06}, days=15)
    device, readings = box(), columns.to_readings()
    for start in range(0, len(readings), 499):
        device.process_readings(readings[start : start + 499])
        device.restart()

    [alert], [illness] = device.get_alerts(COW_ILLNESS), list_illnesses(columns)
    assert (alert["text"], alert["details"]["score"]) == (illness["text"], illness["score"])
    assert (alert["urgency"], alert["state"]) == ("high", "closed")
