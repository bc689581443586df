"""Heats from sensors that report less often than every two hours."""

import json
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from edge.common.types.times import DAY, HOUR
from edge.simulator.cows import GroupDisturbance, SimulatedHeat, simulate_cows, sum_readings
from tests.support.cows import START, detect_heats, get_day_start, make_cow_names

ONSET = get_day_start(16) + 4 * HOUR
NAMES = make_cow_names(12)


def simulate_totals(interval_hours=24, days=19, **options):
    options.setdefault("heats", [SimulatedHeat("cow 0", ONSET)])
    return sum_readings(simulate_cows(NAMES, START, days, **options).columns, interval_hours * HOUR)


@pytest.mark.parametrize("interval_hours", [3, 4, 6, 8, 12, 24])
def test_heat_is_detected_at_each_interval_and_states_its_accuracy(interval_hours):
    [heat] = detect_heats(simulate_totals(interval_hours))
    assert (heat["animal"], heat["interval_hours"]) == ("cow 0", interval_hours)
    assert abs(heat["onset"].timestamp() - ONSET) <= max(interval_hours, 4) * HOUR
    assert f"Her sensor reports every {interval_hours} hours" in heat["text"]


def test_last_daily_total_is_judged_and_dates_onset_to_its_day():
    [heat] = detect_heats(simulate_totals(days=17))
    assert heat["onset"].timestamp() == get_day_start(16.5)
    assert heat["detected"].timestamp() == get_day_start(17)


def test_group_disturbance_in_daily_totals_raises_no_heat():
    disturbances = [GroupDisturbance(ONSET, 14)]
    assert detect_heats(simulate_totals(heats=[], disturbances=disturbances)) == []


def test_daily_totals_survive_a_change_to_summer_time():
    totals = simulate_totals()
    totals.time[:] -= HOUR * (1 + (totals.time >= get_day_start(16)))
    assert [heat["animal"] for heat in detect_heats(totals)] == ["cow 0"]


def test_daily_running_total_dates_onset_to_the_day_before_its_reading():
    totals = simulate_totals(measures=("steps",))
    steps = totals.values["steps"].reshape(-1, len(NAMES)).cumsum(axis=0).ravel()
    [heat] = detect_heats(replace(totals, time=totals.time + DAY, values={"steps": steps}))
    assert heat["onset"].timestamp() // DAY == ONSET // DAY


@pytest.mark.parametrize("interval_hours", [8, 24])
def test_engine_matches_file_for_staggered_sensors_across_restarts(box, interval_hours):
    totals = simulate_totals(interval_hours, days=18)
    totals.time[:] += totals.animal_index % 3 * 2 * HOUR
    totals = totals[np.argsort(totals.time, kind="stable")]
    device, readings = box(), totals.to_readings()
    for index, start in enumerate(range(0, len(readings), 29)):
        device.process_readings(readings[start : start + 29])
        if index % 3 == 0:
            device.restart()
    device.engine.flush()

    [alert] = device.get_alerts("cow_heat")
    [heat] = json.loads(msgspec.json.encode(detect_heats(totals)))
    assert (alert["text"], alert["detected"]) == (heat["text"], heat["detected"])
    assert alert["details"]["score"] == heat["score"]


def test_first_daily_totals_wait_for_the_herd_until_a_timeout(box):
    device, readings = box(), simulate_totals(days=17).to_readings()
    device.process_readings(readings[: 1 - len(NAMES)])
    device.engine.flush()
    assert device.get_alerts("cow_heat") == []

    device.now += HOUR
    device.engine.run_maintenance()
    assert [alert["animal"] for alert in device.get_alerts("cow_heat")] == ["cow 0"]


def test_imported_daily_totals_raise_no_alert(box):
    device = box()
    device.process_readings(simulate_totals(days=17).to_readings(), history=True)
    device.restart()
    device.engine.flush()
    assert device.get_alerts("cow_heat") == []
