"""Live input with repeats, strays, delays and restarts, against `heats` on the ordered file."""

from itertools import pairwise

import numpy as np
import pytest
from msgspec.structs import replace

from edge.common.types.times import DAY, HOUR, MINUTE, to_datetime
from edge.features.herd.events import Tag
from edge.simulator.cows import SimulatedHeat, simulate_cows
from tests.support.cows import (
    START,
    get_day_start,
    make_cow_names,
    parse_timestamp,
    record_events,
    run_detector,
)

MAX_DELAY_S = 48 * HOUR
STRAY_OFFSETS_S = (-9000 * DAY, -400 * DAY, 30 * DAY, 4000 * DAY)


def simulate_barn(rng):
    names = make_cow_names(rng.integers(6, 10))
    heats = [
        SimulatedHeat(name, get_day_start(rng.uniform(7, 9)), multiple=rng.uniform(3.5, 5))
        for name in names[:2]
    ]
    interval_s = rng.choice([30 * MINUTE, HOUR, 2 * HOUR])
    recording = simulate_cows(
        names, START, 11, heats=heats, interval_s=interval_s, seed=rng.integers(1000)
    )
    return recording.to_readings()


def build_arrivals(rng, readings, arrival_times):
    """Return `readings` by `arrival_times`, with late repeats and with two strays per offset."""
    arrivals = list(zip(arrival_times, readings, strict=True))
    arrivals += [
        (time + rng.uniform(1, MAX_DELAY_S), reading)
        for time, reading in arrivals
        if rng.random() < 0.1
    ]
    for offset_s in 2 * STRAY_OFFSETS_S:
        time, reading = arrivals[rng.integers(len(readings))]
        arrivals.append((time, replace(reading, time=reading.time + offset_s)))
    return [reading for _, reading in sorted(arrivals, key=lambda arrival: arrival[0])]


def run_live(rng, device, arrivals):
    """Process `arrivals` by tag in random batches. No alert may close before its heat has ended."""
    device.now = START + 5000 * DAY
    names = {reading.animal for reading in arrivals}
    record_events(device, *(Tag(animal=n, time=to_datetime(START), tag=f"T {n}") for n in names))
    latest_time, onsets = START, {}
    for start, end in pairwise([0, *sorted(rng.integers(0, len(arrivals), 25)), len(arrivals)]):
        batch = arrivals[start:end]
        device.process_readings(replace(r, animal=None, tag=f"T {r.animal}") for r in batch)
        if rng.random() < 0.15:
            device.restart()
        device.engine.run_maintenance()
        latest_time = max([latest_time, *(r.time for r in batch if r.time < get_day_start(11))])
        for alert in device.get_alerts("cow_heat"):
            assert onsets.setdefault(alert["id"], alert["onset"]) == alert["onset"]
            has_ended = latest_time >= parse_timestamp(alert["onset"]) + 30 * HOUR
            assert alert["state"] == "open" or has_ended
    return sorted(device.get_alerts("cow_heat"), key=lambda a: (a["onset"], a["animal"]))


@pytest.mark.parametrize("seed", range(2))
def test_disorder_within_each_hour_gives_exactly_the_file_heats(box, seed):
    rng = np.random.default_rng(seed)
    readings = simulate_barn(rng)
    arrival_times = [(reading.time // HOUR + rng.random()) * HOUR for reading in readings]

    alerts = run_live(rng, box(), build_arrivals(rng, readings, arrival_times))

    expected = [
        (heat["animal"], heat["onset"].timestamp(), heat["score"], heat["text"])
        for heat in run_detector(readings).describe_heats()
    ]
    actual = [
        (alert["animal"], parse_timestamp(alert["onset"]), alert["details"]["score"], alert["text"])
        for alert in alerts
    ]
    assert actual == expected != []


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("is_bulk", [False, True], ids=["each-reading", "bulk-uploads"])
def test_any_delay_within_limit_finds_the_file_heats(box, seed, is_bulk):
    """An alert's onset is fixed by the readings that had arrived, so it may differ within a day."""
    rng = np.random.default_rng(seed)
    readings = simulate_barn(rng)
    periods = {reading.animal: rng.uniform(HOUR, MAX_DELAY_S) for reading in readings}
    arrival_times = [
        r.time + (-r.time % periods[r.animal] if is_bulk else rng.uniform(0, MAX_DELAY_S))
        for r in readings
    ]

    alerts = run_live(rng, box(), build_arrivals(rng, readings, arrival_times))

    expected = sorted((heat.animal, heat.onset) for heat in run_detector(readings).list_heats())
    actual = sorted((alert["animal"], parse_timestamp(alert["onset"])) for alert in alerts)
    assert [animal for animal, _ in actual] == [animal for animal, _ in expected] != []
    assert [onset for _, onset in actual] == pytest.approx(
        [onset for _, onset in expected], abs=DAY
    )
