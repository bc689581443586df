from dataclasses import replace

import pytest

from edge.common.types.times import HOUR, MINUTE
from edge.simulator.cows import SimulatedHeat, simulate_cows
from tests.support.cows import ONSET, START, detect_heats, make_cow_names, run_detector


def simulate_counter(minutes, steps_per_count=1):
    heats = [SimulatedHeat("Bella", ONSET)]
    columns = simulate_cows(
        ["Bella"], START, 10, heats=heats, measures=("steps",), interval_s=minutes * MINUTE
    ).columns
    counts = columns.values["steps"].cumsum() // steps_per_count % 256
    return replace(columns, values={"steps": counts})


@pytest.mark.parametrize(("minutes", "steps_per_count"), [(5, 1), (15, 1), (30, 1), (60, 3)])
def test_heat_is_detected_from_8_bit_counter(minutes, steps_per_count):
    [heat] = detect_heats(simulate_counter(minutes, steps_per_count))
    assert abs(heat["onset"].timestamp() - ONSET) <= 4 * HOUR


def test_counter_state_survives_restarts(box):
    device, columns = box(), simulate_counter(15)
    readings = columns.to_readings()
    for start in range(0, len(readings), 97):
        device.process_readings(readings[start : start + 97])
        device.restart()
    [alert], [heat] = device.get_alerts("cow_heat"), detect_heats(columns)
    assert (alert["text"], alert["details"]["score"]) == (heat["text"], heat["score"])


@pytest.mark.parametrize("minutes", [10, 60])
def test_amounts_below_256_are_left_unchanged(minutes):
    columns = simulate_cows(
        make_cow_names(40), START, 3, measures=("steps",), interval_s=minutes * MINUTE
    ).columns
    columns.values["steps"].clip(max=255, out=columns.values["steps"])
    first_day = int(START // (24 * HOUR))
    bins = run_detector(columns).detector.bins.get_hourly_bins(
        "steps", range(first_day, first_day + 3)
    )
    assert bins.total.sum() == columns.values["steps"].sum()
