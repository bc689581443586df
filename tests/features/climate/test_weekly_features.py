import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.common.config.climate import ClimateSettings
from edge.common.types.times import DAY, HOUR
from edge.features.climate.conditions import describe_conditions
from edge.features.climate.intervals import IntervalAggregates, drop_outliers
from edge.features.climate.types import Condition
from edge.features.climate.weekly_features import WeeklyFeatureExtractor, list_week_intervals

MIDNIGHT = 20_000 * DAY
HOURLY_TIMES = MIDNIGHT - HOUR * np.arange(1.0, 169)
DEFAULT_SETTINGS = ClimateSettings()


def compute_features(times, settings=DEFAULT_SETTINGS, **sensors):
    aggregates = IntervalAggregates(list_week_intervals(MIDNIGHT, settings), list(sensors))
    values = np.column_stack([np.broadcast_to(v, len(times)) for v in sensors.values()])
    aggregates.add_readings(np.array(times, dtype=float), values.astype(float))
    extractor = WeeklyFeatureExtractor(list(sensors), settings)
    return {
        s[:3]: s.values.tolist()
        for s in extractor.extract_features(extractor.resample_hourly(aggregates, MIDNIGHT))
    }


def test_extractor_computes_hourly_daily_and_weekly_features():
    air = np.full(168, 24.0)
    air[30] = 18
    features = compute_features(
        HOURLY_TIMES, air_temp=air, flow_temp=40, return_flow_temp=37.5, water_l=2
    )
    assert features["air_temp", "hourly", "mean"] == air.tolist()
    assert features["air_temp", "daily", "min"] == [24, 18, 24, 24, 24, 24, 24]
    assert features["air_temp", "daily", "mean"][1] == 23.75
    assert features["air_temp", "weekly", "change"] == [6]
    assert features["flow_temp - return_flow_temp", "weekly", "max"] == [2.5]
    assert features["water_l", "daily", "total"] == [48] * 7
    assert features["water_l", "weekly", "total"] == [336]


def test_forward_fill_stops_after_fill_minutes():
    times = MIDNIGHT - 5 * HOUR + np.array([0, 60, 5 * HOUR])
    hours = compute_features(times, ClimateSettings(fill_minutes=105), air_temp=[30, 20, 99])
    assert hours["air_temp", "hourly", "mean"][3:5] == [20, (25 + 3 * 20) / 4]
    assert np.isnan(hours["air_temp", "hourly", "mean"][:3]).all()
    assert np.isnan(hours["air_temp", "weekly", "mean"]).all()


def test_daily_total_sums_sparse_readings_and_is_nan_during_outage():
    feed = np.where(np.arange(168) % 24 == 16, 12.0, np.nan)
    is_reported = np.arange(168) >= 12
    days = compute_features(HOURLY_TIMES[is_reported], air_temp=24, feed_kg=feed[is_reported])[
        "feed_kg", "daily", "total"
    ]
    assert np.isnan(days[0])
    assert days[1:] == [12] * 6


def test_sensor_limits_come_from_config_or_sensor_name():
    settings = ClimateSettings(sensors={"AIR*": {"limits": [10, 40]}})
    values = np.array([[5.0, 3000, 3000], [20, 60, -5]])
    sensors = list(map(settings.get_sensor_settings, ("air_temp", "Water temp", "ammonia")))
    assert drop_outliers(values, sensors).tolist() == [1, 1, 0]
    assert not sensors[1].amount


@given(st.dictionaries(st.integers(0, 2699), st.integers(0, 40), min_size=1), st.randoms())
def test_aggregates_are_independent_of_order_and_chunking(readings, rng):
    expected, chunked = (IntervalAggregates(np.arange(3), ["air"]) for _ in range(2))
    rows = np.array(sorted(readings.items()), dtype=float)
    expected.add_readings(rows[:, 0], rows[:, 1:])
    for chunk in np.array_split(rows[rng.sample(range(len(rows)), len(rows))], 3):
        chunked.add_readings(chunk[:, 0], chunk[:, 1:])
    assert chunked.to_rows() == expected.to_rows()


@pytest.mark.parametrize(
    ("interval", "before", "expected_text"),
    [
        ("weekly", 1, "the week's mean air"),
        ("daily", 1, "the mean air the day before"),
        ("hourly", 27, "the mean air from 21:00 to 22:00 2 days before"),
    ],
)
def test_describe_conditions_formats_each_interval(interval, before, expected_text):
    condition = Condition(factor="air", statistic="mean", before=before, low=18, high=21)
    assert describe_conditions([condition], interval) == f"{expected_text} is 18 to 21"
