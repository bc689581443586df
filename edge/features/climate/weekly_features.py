"""Resample the week before a midnight to hours, and extract the features that rules use."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from edge.adapters.tables.columns import normalize_name
from edge.common.config.climate import ClimateSettings
from edge.common.types.arrays import FloatArray, IntArray
from edge.common.types.times import HOUR, MINUTE
from edge.features.climate.intervals import INTERVAL_S, IntervalAggregates, to_interval_id
from edge.features.climate.types import Interval, Statistic

HOURS_PER_WEEK = 7 * 24
MAX_SENSORS = 64
_INTERVALS_PER_HOUR = HOUR // INTERVAL_S
# A day or a week with a smaller fraction of its hours present is NaN.
_MIN_COVERAGE = 0.5
# Stricter, because missing hours bias a total downwards.
_MIN_COVERAGE_FOR_TOTALS = 0.9


class FeatureSeries(NamedTuple):
    """One statistic of a factor per hour, day or week, newest first along the last axis."""

    factor: str
    interval: Interval
    statistic: Statistic
    values: FloatArray


def list_week_intervals(midnight: float, settings: ClimateSettings) -> IntArray:
    """Return the week's interval ids, and the earlier ones that can forward-fill its start."""
    stop = int(to_interval_id(midnight))
    return np.arange(stop - HOURS_PER_WEEK * _INTERVALS_PER_HOUR - _get_fill_limit(settings), stop)


class WeeklyFeatureExtractor:
    """Converts the interval aggregates of `sensors` to hourly values, and those to features."""

    def __init__(self, sensors: Sequence[str], settings: ClimateSettings) -> None:
        self._settings = settings
        self._sensors = list(sensors)
        self._is_amount = np.array(
            [bool(settings.get_sensor_settings(name).amount) for name in sensors], bool
        )
        self.heating_sensors = _find_heating_sensors(
            [s for s in sensors if not settings.get_sensor_settings(s).amount], settings
        )

    def resample_hourly(self, aggregates: IntervalAggregates, midnight: float) -> FloatArray:
        """Return each sensor's hourly means or totals, newest first, with NaN for gaps."""
        interval_ids = list_week_intervals(midnight, self._settings)
        cells = aggregates.get_range(interval_ids[0], interval_ids[-1] + 1).T
        measured = cells["count"] > 0
        indices = np.arange(len(interval_ids))
        latest = np.maximum.accumulate(np.where(measured, indices, 0), axis=1)
        filled = np.take_along_axis(cells, latest, axis=1)
        is_fresh = (filled["count"] > 0) & (indices - latest <= _get_fill_limit(self._settings))
        level = np.where(measured, cells["total"] / cells["count"].clip(min=1), filled["last"])

        def group_by_hour(values: Any) -> Any:
            return values[:, ::-1][:, : HOURS_PER_WEEK * _INTERVALS_PER_HOUR].reshape(
                -1, HOURS_PER_WEEK, _INTERVALS_PER_HOUR
            )

        means = _compute_nan_mean(group_by_hour(np.where(is_fresh, level.astype(float), np.nan)))
        # A feeder reports only when it runs. An hour without readings counts as zero if the feeder
        # ran that day and the pen's other sensors reported in that hour.
        is_pen_reporting = ~np.isnan(means[~self._is_amount]).all(axis=0) | self._is_amount.all()
        ran_that_day = (
            group_by_hour(measured)
            .reshape(-1, 7, 24 * _INTERVALS_PER_HOUR)
            .any(axis=2)
            .repeat(24, axis=1)
        )
        known = group_by_hour(measured).any(axis=2) | (ran_that_day & is_pen_reporting)
        totals = np.where(known, group_by_hour(cells["total"]).sum(axis=2, dtype=float), np.nan)
        return np.where(self._is_amount[:, None], totals, means)

    def extract_features(self, hourly_values: FloatArray) -> Iterator[FeatureSeries]:
        """Yield all features of `hourly_values`, which has shape (..., sensors, hours)."""
        by_sensor = dict(zip(self._sensors, np.moveaxis(hourly_values, -2, 0), strict=True))
        series_by_sensor = [
            (_extract_amount_features if amount else _extract_level_features)(name, by_sensor[name])
            for name, amount in zip(self._sensors, self._is_amount, strict=True)
        ]
        if self.heating_sensors:
            flow, return_flow = self.heating_sensors
            series_by_sensor.append(
                _extract_level_features(
                    f"{flow} - {return_flow}", by_sensor[flow] - by_sensor[return_flow]
                )
            )
        for sensor_series in series_by_sensor:
            # Round, so that floating-point error does not put a constant 21.0 below 21.
            yield from (series._replace(values=series.values.round(4)) for series in sensor_series)


def _extract_level_features(name: str, hourly_values: FloatArray) -> Iterator[FeatureSeries]:
    yield FeatureSeries(name, "hourly", "mean", hourly_values)
    spans: tuple[tuple[Interval, int], ...] = (("daily", 24), ("weekly", HOURS_PER_WEEK))
    for interval, length in spans:
        spanned = hourly_values.reshape(*hourly_values.shape[:-1], -1, length)
        has_coverage = (~np.isnan(spanned)).mean(axis=-1) >= _MIN_COVERAGE
        for statistic, reduce in _STATISTICS.items():
            yield FeatureSeries(
                name, interval, statistic, np.where(has_coverage, reduce(spanned), np.nan)
            )


def _extract_amount_features(name: str, hourly_values: FloatArray) -> Iterator[FeatureSeries]:
    by_day = hourly_values.reshape(*hourly_values.shape[:-1], 7, 24)
    has_coverage = (~np.isnan(by_day)).mean(axis=-1) >= _MIN_COVERAGE_FOR_TOTALS
    days = np.where(has_coverage, np.nansum(by_day, axis=-1), np.nan)
    has_week_coverage = has_coverage.mean(axis=-1) >= _MIN_COVERAGE
    yield FeatureSeries(name, "hourly", "total", hourly_values)
    yield FeatureSeries(name, "daily", "total", days)
    yield FeatureSeries(
        name,
        "weekly",
        "total",
        np.where(has_week_coverage, 7 * _compute_nan_mean(days), np.nan)[..., None],
    )
    yield FeatureSeries(
        name,
        "weekly",
        "change",
        np.where(has_week_coverage, _compute_max_step(days), np.nan)[..., None],
    )


def _compute_nan_mean(values: FloatArray) -> FloatArray:
    count = (~np.isnan(values)).sum(axis=-1)
    return np.where(count > 0, np.nansum(values, axis=-1) / count.clip(min=1), np.nan)


def _compute_max_step(values: FloatArray) -> FloatArray:
    return np.asarray(np.fmax.reduce(np.abs(np.diff(values)), axis=-1))


_STATISTICS: dict[Statistic, Callable[[FloatArray], FloatArray]] = {
    "mean": _compute_nan_mean,
    "min": lambda values: np.fmin.reduce(values, axis=-1),
    "max": lambda values: np.fmax.reduce(values, axis=-1),
    "change": _compute_max_step,
}


def _get_fill_limit(settings: ClimateSettings) -> int:
    """Return the maximum number of intervals over which a reading is forward-filled."""
    return settings.fill_minutes * MINUTE // INTERVAL_S


def _find_heating_sensors(
    sensors: Sequence[str], settings: ClimateSettings
) -> tuple[str, str] | None:
    """Return the flow and return temperature sensors, if each has exactly one match."""

    def match_sensors(configured_name: str | None, pattern: str) -> list[str]:
        if configured_name:
            return [
                name for name in sensors if normalize_name(name) == normalize_name(configured_name)
            ]
        return [name for name in sensors if re.search(pattern, normalize_name(name))]

    flow = match_sensors(settings.flow, r"^(?!.*(return|air)).*(flow|supply)")
    return_flow = match_sensors(settings.return_flow, r"^(?!.*air).*return")
    return (flow[0], return_flow[0]) if len(flow) == len(return_flow) == 1 else None
