"""The deviation of a 24-hour window from the same window on the cow's preceding days."""

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray
from edge.features.cow import nan_stats
from edge.features.cow.baseline import CUMULATIVE_RISE_RATIO, MIN_BASELINE_DAYS, Deviation
from edge.features.cow.daily.windows import WindowSummary
from edge.features.cow.measures import Measure

DAILY_BASELINE_DAYS = 14
# The weight of the herd's median variance against a cow's own, which rests on few values.
HERD_VARIANCE_WEIGHT = 0.8
# A window is scored if it has this fraction of the cow's typical hours, so that the missing part
# of the daily rhythm shifts its mean little.
MIN_COVERAGE = 0.75
# If the readings per hour changed by more than this factor, so did the interval that each covers.
MAX_READING_RATE_RATIO = 1.6
# Lower bound of the standard deviation as a fraction of the baseline, by sign.
MIN_RELATIVE_STD = {"activity": 0.07, "temperature": 0.004}
DEFAULT_MIN_RELATIVE_STD = 0.05
# Few readings can rise many times in a row by chance.
_MIN_EXCESS_RISES = 6


def is_running_total(measure: Measure, windows: WindowSummary) -> BoolArray:
    """Return a (cows, 1) mask of the cows whose values of `measure` seldom fall."""
    rises, falls = (
        counts.sum(axis=1, keepdims=True) for counts in (windows.rise_count, windows.fall_count)
    )
    is_rising: BoolArray = rises > CUMULATIVE_RISE_RATIO * falls + _MIN_EXCESS_RISES
    return is_rising & (measure.sign != "temperature")


def compute_daily_values(
    measure: Measure, windows: WindowSummary, is_worn: BoolArray
) -> FloatArray:
    """Return each window's total, or its mean for a level. NaN is a window that is not comparable.

    The arrays have one column per day. The last is the evaluated day, and the others its history.
    """
    is_usable = is_worn & (windows.hour_count > 0)
    typical_hours, typical_readings = (
        nan_stats.compute_median(np.where(is_usable, counts, np.nan))
        for counts in (windows.hour_count, windows.reading_count)
    )
    # Two daily readings share a window if the second came early, as after a change to summer time.
    is_single = (typical_hours == 1) & ~np.isnan(windows.last_level)
    levels = np.where(is_single, windows.last_level, windows.level)
    if not measure.is_level:
        levels *= typical_readings
    rate_ratio = nan_stats.compute_ratio(
        windows.reading_count * typical_hours, windows.hour_count * typical_readings
    )
    is_usable &= (
        (windows.hour_count >= MIN_COVERAGE * typical_hours)
        & (rate_ratio <= MAX_READING_RATE_RATIO)
        & (rate_ratio >= 1 / MAX_READING_RATE_RATIO)
    )
    values = np.where(is_running_total(measure, windows), 24 * windows.rate, levels)
    return np.where(is_usable, values, np.nan)


def compute_daily_deviation(measure: Measure, values: FloatArray) -> Deviation:
    """Compare the last column of `values` with the others. The result has shape (cows, 1)."""
    history = values[:, :-1]
    baseline = nan_stats.compute_median(history, min_count=MIN_BASELINE_DAYS)
    # Clipped, so that one heat or illness in the history inflates the estimate little.
    absolute_deviations = np.abs(history - baseline)
    std = nan_stats.estimate_std(
        np.minimum(absolute_deviations, 3 * nan_stats.compute_median(absolute_deviations))
    )
    min_std = baseline * MIN_RELATIVE_STD.get(measure.sign, DEFAULT_MIN_RELATIVE_STD)
    std = np.maximum(nan_stats.shrink_std(std, HERD_VARIANCE_WEIGHT), min_std)
    change = values[:, -1:] - baseline
    has_true_zero = ~(values < 0).any(axis=1, keepdims=True)
    return Deviation(
        score=nan_stats.compute_ratio(measure.direction * change, std),
        relative_change=nan_stats.compute_ratio(change, baseline * has_true_zero),
        amount=change,
    )
