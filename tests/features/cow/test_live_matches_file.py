"""The daemon and `penside heats` give equal results, which never depend on later input."""

import json
import tempfile
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.common.types.times import DAY, HOUR, MINUTE
from edge.simulator.cows import GroupDisturbance, SimulatedHeat, simulate_cows
from tests.support.box import EngineHarness
from tests.support.cows import START, detect_heats, get_day_start, make_cow_names

# Low enough that noise raises alerts too, which exposes small differences in scores.
LOW_THRESHOLD = {"watch_score": 2}


def simulate_noisy_recording(seed, interval_s, days=9):
    """Simulate heats with a group disturbance, lost readings, a long gap and time offsets."""
    rng = np.random.default_rng(seed)
    names = make_cow_names(7)
    heats = [
        SimulatedHeat(name, get_day_start(rng.uniform(5, days - 0.5)), multiple=rng.uniform(2, 5))
        for name in names[:4]
    ]
    columns = simulate_cows(
        names,
        START,
        days,
        heats=heats,
        disturbances=[GroupDisturbance(heats[0].onset + rng.uniform(-9, 9) * HOUR, multiple=1.5)],
        measures=("steps", "lying_s", "temperature_c"),
        interval_s=interval_s,
        seed=seed,
    ).columns
    columns.time[:] += rng.choice([0, 0, 7 * MINUTE, 50 * MINUTE], len(names))[columns.animal_index]
    gap = heats[1].onset + 5 * HOUR
    is_missing = (
        (columns.animal_index == 1)
        & (columns.time > gap)
        & (columns.time < gap + rng.uniform(0, 3) * DAY)
    )
    # For some seeds the other cows stop early, so the first two are ahead of their group.
    is_missing |= (columns.animal_index > 1) & (
        columns.time > heats[0].onset + rng.choice([-4, 999]) * HOUR
    )
    columns = columns[~is_missing & (rng.random(len(columns)) > 0.05)]
    return columns[np.argsort(columns.time, kind="stable")]


recordings = st.builds(
    simulate_noisy_recording, st.integers(0, 999), st.sampled_from([30 * MINUTE, HOUR, 2 * HOUR])
)


def to_heat_rows(alerts):
    common_keys = ("animal", "onset", "detected", "signs", "text")
    heats = [{name: alert[name] for name in common_keys} | alert["details"] for alert in alerts]
    return sorted(heats, key=lambda heat: (heat["onset"], heat["animal"]))


def run_engine(readings, batch_boundaries, actions):
    with tempfile.TemporaryDirectory() as directory:
        box = EngineHarness(Path(directory), cows=LOW_THRESHOLD)
        for start, end in pairwise([0, *sorted(batch_boundaries), len(readings)]):
            # Skip fsync, since there are hundreds of commits.
            box.db.execute("PRAGMA synchronous = OFF")
            box.process_readings(readings[start:end])
            if actions.get(end) == "restart":
                box.restart()
            elif actions.get(end) == "settle":
                box.engine.flush()
        # Let the timeout of any held alert expire.
        box.engine.run_maintenance()
        box.now += HOUR
        box.engine.run_maintenance()
        alerts = box.get_alerts("cow_heat")
        box.db.close()
    return sorted(alerts, key=lambda alert: alert["id"])


@settings(max_examples=12)
@given(recordings, st.integers(0, 999))
def test_engine_matches_file_detection_for_any_batching(recording, seed):
    rng = np.random.default_rng(seed)
    readings = recording.to_readings()
    batch_boundaries = rng.integers(0, len(readings), rng.choice([3, 40])).tolist()
    actions = {
        boundary: rng.choice(["restart", "settle", "none"], p=[0.15, 0.5, 0.35])
        for boundary in batch_boundaries
    }

    alerts = run_engine(readings, batch_boundaries, actions)

    assert alerts
    assert to_heat_rows(alerts) == json.loads(
        msgspec.json.encode(detect_heats(recording, cows=LOW_THRESHOLD))
    )
    # Ids, states and versions are also independent of the batching.
    assert alerts == run_engine(readings, [], {})


def test_flush_after_each_reading_gives_same_alerts():
    recording = simulate_noisy_recording(seed=2, interval_s=2 * HOUR, days=8)
    readings = recording.to_readings()
    batch_boundaries = range(int(np.searchsorted(recording.time, get_day_start(4))), len(readings))

    alerts = run_engine(readings, batch_boundaries, dict.fromkeys(batch_boundaries, "settle"))

    assert len(alerts) >= 2
    assert alerts == run_engine(readings, [], {})


def test_anomaly_flags_match_file_detection_across_restarts():
    recording = simulate_cows(
        make_cow_names(45), START, 75, interval_s=2 * HOUR, measures=("steps",)
    ).columns
    batch_boundaries = range(0, len(recording), 9001)

    alerts = run_engine(
        recording.to_readings(), batch_boundaries, dict.fromkeys(batch_boundaries, "restart")
    )

    assert any(alert["details"]["abnormal"] for alert in alerts)
    assert to_heat_rows(alerts) == json.loads(
        msgspec.json.encode(detect_heats(recording, cows=LOW_THRESHOLD))
    )


@settings(max_examples=25)
@given(recordings, st.floats(0.55, 1))
def test_truncating_input_changes_no_earlier_alert(recording, fraction):
    truncated = recording[: int(len(recording) * fraction)]
    end = truncated.time[-1]
    full_heats = {
        (heat["animal"], heat["onset"]): heat
        for heat in detect_heats(recording, cows=LOW_THRESHOLD)
    }
    truncated_heats = {
        (heat["animal"], heat["onset"]): heat
        for heat in detect_heats(truncated, cows=LOW_THRESHOLD)
    }

    assert {key for key, heat in full_heats.items() if heat["detected"].timestamp() < end} <= set(
        truncated_heats
    )
    for (animal, onset), heat in truncated_heats.items():
        later = full_heats[animal, onset]
        fixed = ("detected", "inseminate_from", "inseminate_to")
        assert [heat[name] for name in fixed] == [later[name] for name in fixed]
        # The score of a heat that was still open may have increased.
        assert heat["score"] <= later["score"]
        last_reading_time = truncated.time[truncated.animal_index == truncated.names.index(animal)][
            -1
        ]
        if last_reading_time - onset.timestamp() >= 30 * HOUR:
            assert heat == later
