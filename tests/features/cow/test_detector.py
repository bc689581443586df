from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.features.cow.activity_columns import ActivityColumns
from edge.simulator.cows import GroupDisturbance, SimulatedHeat, simulate_cows
from tests.support.cows import START, detect_heats, get_day_start, make_cow_names, run_detector

ONSET = get_day_start(9) + 20 * HOUR


def simulate_one_cow(multiple=3.5, onset=ONSET, days=12, **options):
    heats = [SimulatedHeat("Bella", onset, multiple=multiple)]
    return simulate_cows(["Bella"], START, days, heats=heats, **options).columns


def make_noiseless_readings(*rises):
    """Return constant steps, with a 12-hour increase for each (day, multiple) in `rises`."""
    steps = np.full(24 * int(rises[-1][0] + 3), 100.0)
    for number, multiple in rises:
        steps[int(24 * number) :][:12] *= multiple
    return [
        Activity(START + hour * HOUR, "Bella", steps=step_count)
        for hour, step_count in enumerate(steps)
    ]


def assert_single_heat(heats, onset=ONSET):
    [heat] = heats
    assert abs(heat["onset"].timestamp() - onset) <= 3 * HOUR
    return heat


def mask_time_range(columns, onset=ONSET, hours=14):
    return (columns.time >= onset) & (columns.time < onset + hours * HOUR)


@pytest.mark.parametrize("minutes", [1, 10, 15, 45, 60, 90, 120])
@pytest.mark.parametrize("measures", [("steps", "lying_s"), ("activity",), ("lying_s",)])
def test_defaults_detect_heat_for_each_measure_and_interval(minutes, measures):
    assert_single_heat(
        detect_heats(simulate_one_cow(interval_s=minutes * MINUTE, measures=measures))
    )


def test_alert_contains_action_window_and_reasons():
    heat = assert_single_heat(detect_heats(simulate_one_cow(), timezone="Europe/Berlin"))

    assert heat["action"] == "inseminate"
    assert (heat["inseminate_from"] - heat["onset"]).total_seconds() == 7 * HOUR
    assert (heat["inseminate_to"] - heat["onset"]).total_seconds() == 24 * HOUR
    assert heat["detected"] < heat["inseminate_from"]
    start = heat["inseminate_from"].astimezone(ZoneInfo("Europe/Berlin"))
    assert heat["text"].startswith(f"Inseminate Bella between {start:%a %H:%M} and ")
    assert heat["signs"] == ("activity", "lying")
    assert "times her usual" in heat["reasons"][0]
    assert "below her usual" in heat["reasons"][1]
    assert "standing to be mounted" in heat["look_for"]


def test_weak_evidence_advises_watch():
    heat = assert_single_heat(detect_heats(make_noiseless_readings((9, 1.27))), get_day_start(9))
    assert heat["action"] == "watch"
    assert heat["text"].startswith("Watch Bella")


def test_supporting_signs_increase_score():
    activity_only = assert_single_heat(detect_heats(simulate_one_cow(measures=("steps",))))
    with_other_signs = assert_single_heat(
        detect_heats(simulate_one_cow(measures=("steps", "rumination_s", "temperature_c")))
    )

    assert with_other_signs["score"] > activity_only["score"] + 1
    assert with_other_signs["signs"] == ("activity", "rumination", "temperature")
    assert "(temperature and activity) or swelling" in with_other_signs["rules"]


def test_twice_daily_milk_yield_counts_as_sign():
    readings = simulate_one_cow(measures=("steps",)).to_readings()
    for time in np.arange(START + 5 * HOUR, get_day_start(12), 12 * HOUR):
        drop = 0.75 if ONSET - 6 * HOUR <= time < ONSET + DAY else 1
        readings.append(Activity(float(time), "Bella", milk_kg=(14 + time % DAY / DAY * 4) * drop))
    assert "milk" in assert_single_heat(detect_heats(readings))["signs"]


def test_supporting_signs_without_activity_raise_no_heat():
    columns = simulate_one_cow(measures=("feeding_s", "rumination_s", "temperature_c"))
    columns.values.update(simulate_one_cow(multiple=0.6).values)
    assert detect_heats(columns) == []


def test_configured_rule_alone_raises_alert():
    bolus = simulate_one_cow(measures=("rumination_s", "temperature_c"))
    [heat] = detect_heats(bolus, knowledge={"rules": ["temperature and rumination"]})
    assert (heat["action"], heat["rules"]) == ("watch", ["temperature and rumination"])
    assert detect_heats(bolus) == []


def test_baseline_accounts_for_hour_of_day():
    columns = simulate_one_cow(multiple=1, measures=("steps",))
    columns.values["steps"][columns.time % DAY < 10 * HOUR] *= 5
    assert detect_heats(columns) == []


@pytest.mark.parametrize("multiple", [1.8, 3, 6])
@pytest.mark.parametrize("size", [8, 60])
def test_group_disturbance_raises_no_alert(size, multiple):
    recording = simulate_cows(
        make_cow_names(size),
        START,
        12,
        heats=[],
        disturbances=[GroupDisturbance(ONSET, 12, multiple)],
    )
    assert detect_heats(recording.columns) == []


def test_simultaneous_heats_in_large_group_are_all_detected():
    names = make_cow_names(60)
    recording = simulate_cows(
        names, START, 12, heats=[SimulatedHeat(cow, ONSET) for cow in names[:3]]
    )
    assert sorted(heat["animal"] for heat in detect_heats(recording.columns)) == names[:3]


def test_missing_readings_are_not_treated_as_zero():
    columns = simulate_one_cow()
    missing = mask_time_range(columns, get_day_start(5), 30) | (
        np.random.default_rng(0).random(len(columns)) < 0.2
    )
    assert_single_heat(detect_heats(columns[~missing]))


def test_all_zero_days_are_excluded_from_baseline():
    columns = simulate_one_cow(multiple=1, measures=("steps",))
    columns.values["steps"][columns.time < get_day_start(7)] = 0
    assert detect_heats(columns) == []


def test_longer_reporting_interval_raises_no_heat():
    frequent = simulate_one_cow(multiple=1, days=24, measures=("steps",), interval_s=15 * MINUTE)
    infrequent = simulate_one_cow(multiple=1, days=24, measures=("steps",))
    readings = (
        frequent[frequent.time < get_day_start(9)].to_readings()
        + infrequent[infrequent.time >= get_day_start(9)].to_readings()
    )
    assert detect_heats(readings) == []


def test_heat_is_detected_after_reporting_phase_shift():
    columns = simulate_one_cow(interval_s=2 * HOUR)
    columns.time[columns.time >= get_day_start(9)] += HOUR
    assert_single_heat(detect_heats(columns))


def test_duplicate_readings_are_dropped_and_counted():
    readings = simulate_one_cow(interval_s=15 * MINUTE).to_readings()
    run = run_detector(readings + readings[::3])
    assert list(run.describe_heats()) == detect_heats(readings)
    assert run.dropped == {"repeat": len(readings[::3])}


@pytest.mark.parametrize("minutes", [5, 60, 120])
@pytest.mark.parametrize("restart", ["never", "at 4096", "at midnight"])
def test_heat_is_detected_from_cumulative_counter(minutes, restart):
    columns = simulate_one_cow(measures=("steps",), interval_s=minutes * MINUTE)
    steps = columns.values["steps"]
    totals = {
        "never": steps.cumsum(),
        "at 4096": steps.cumsum() % 4096,
        "at midnight": steps.reshape(12, -1).cumsum(axis=1).ravel(),
    }
    assert_single_heat(detect_heats(replace(columns, values={"steps": totals[restart]})))


def test_out_of_range_values_are_dropped_and_counted():
    columns = simulate_one_cow(multiple=1, measures=("steps",))
    columns.values["steps"][mask_time_range(columns, hours=4)] = [-5, 1e300, np.inf, np.nan]
    run = run_detector(columns)
    assert (run.list_heats(), run.dropped) == ([], {"impossible": 4})


def test_single_outlier_raises_no_heat():
    columns = simulate_one_cow(multiple=1, measures=("steps",))
    columns.values["steps"][mask_time_range(columns, hours=1)] = 65535
    assert detect_heats(columns) == []


def test_small_increase_raises_no_heat_with_zero_variance():
    assert detect_heats(make_noiseless_readings((9, 1.15))) == []


def test_stronger_evidence_after_update_window_opens_new_heat():
    weak, strong = detect_heats(make_noiseless_readings((9, 1.27), (10.25, 3)))
    assert (weak["action"], strong["action"]) == ("watch", "inseminate")
    assert strong["onset"].timestamp() == get_day_start(10.25)


def test_prolonged_activity_is_one_heat():
    assert_single_heat(
        detect_heats(make_noiseless_readings((9, 3), (9.5, 3), (10, 3))), get_day_start(9)
    )


def test_no_heat_is_raised_before_baseline_exists():
    run = run_detector(simulate_one_cow(onset=get_day_start(2), days=3.5))
    assert (run.list_heats(), run.get_sensor_states()) == ([], {"Bella": "learning"})


def test_threshold_is_lower_one_cycle_after_heat():
    assert len(detect_heats(make_noiseless_readings((14, 3), (28, 1.22)))) == 1
    _, weak = detect_heats(make_noiseless_readings((7, 3), (28, 1.22)))
    assert "21 days after an earlier heat" in weak["reasons"]


def test_simulated_herd_heats_are_detected_with_few_false_positives():
    recording = simulate_cows(make_cow_names(25), START, 32, seed=3)
    detected = detect_heats(recording.columns)
    for simulated in recording.heats:
        onsets = [
            heat["onset"].timestamp() for heat in detected if heat["animal"] == simulated.animal
        ]
        assert min(abs(onset - simulated.onset) for onset in onsets) <= 8 * HOUR
    assert len(detected) <= 1.1 * len(recording.heats)


def simulate_hourly_steps(sigmas, seed=0):
    """Return 12 days of hourly steps, with one column per element of `sigmas`."""
    rhythm = 1 + 0.5 * np.sin(np.arange(12 * 24) * np.pi / 12)[:, None]
    return 100 * rhythm * np.random.default_rng(seed).lognormal(0, sigmas, (288, len(sigmas)))


def to_columns(levels, measure="steps"):
    hours, cows = np.indices(levels.shape).reshape(2, -1)
    names = make_cow_names(levels.shape[1])
    return ActivityColumns(names, cows, START + hours * float(HOUR), {measure: levels.ravel()})


@pytest.mark.parametrize("seed", range(3))
def test_group_disturbance_raises_no_alert_for_low_variance_cows(seed):
    steps = simulate_hourly_steps([0.05] * 10 + [0.3] * 30, seed)
    steps[240:252] *= 2
    assert detect_heats(to_columns(steps)) == []


def test_low_outliers_in_standardised_index_do_not_hide_heat():
    index = np.log(simulate_hourly_steps([0.25] * 3) / 100)
    index[240:252, 0] += 0.9
    index[[100, 130, 160], 0] = -4
    assert_single_heat(detect_heats(to_columns(index, "activity")), get_day_start(10))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (0.01, -1), (1, 1000), (10, -5000)])
def test_detection_is_invariant_to_index_scale_and_offset(scale, offset):
    index = simulate_hourly_steps([0.25] * 30)
    index[240:252, 0] *= 2.5
    heat = assert_single_heat(
        detect_heats(to_columns(index * scale + offset, "activity")), get_day_start(10)
    )
    assert heat["animal"] == "cow 0"
