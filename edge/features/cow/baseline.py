"""Each cow's baseline by hour of day, and the deviation of new readings from it."""

from dataclasses import dataclass, replace

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray
from edge.features.cow import nan_stats
from edge.features.cow.bins import HourlyBins
from edge.features.cow.measures import SUPPORTING_SIGNS, Measure

# Half an oestrous cycle: the baseline follows the lactation, and one heat leaves the window before
# the next begins.
BASELINE_DAYS = 10
MIN_BASELINE_DAYS = 4
# A sensor with a longer interval has too few readings per window, and is judged by 24-hour windows.
MAX_HOURLY_INTERVAL_HOURS = 4
# A window with less than this fraction of the cow's typical bin count is not scored.
MIN_COVERAGE = 0.55
# Lower bound of the standard deviation, as a fraction of a typical heat's change.
MIN_STD_FRACTION = 0.12
# Ten days give a noisy estimate of a cow's variance. This is the weight of the herd's median.
HERD_VARIANCE_WEIGHT = 0.25
# The herd's variability by hour of day gets half its weight with this many cows.
VARIABILITY_PRIOR_COWS = 5
VARIABILITY_RANGE = (0.5, 2)
# Largest accepted increase from one hour to the next, in standard deviations.
MAX_JUMP_SIGMAS = 3
# Per-interval amounts fall as often as they rise. A series with more rises per fall than this is a
# cumulative counter.
CUMULATIVE_RISE_RATIO = 3
# An activity index has an arbitrary zero. Its estimated zero satisfies (mean - zero) <= this ratio
# * (mean - lowest level).
MAX_INDEX_HEIGHT_RATIO = 3


@dataclass(frozen=True)
class ReportingPattern:
    """How each cow's sensor reports a measure. Each array has shape (cows, 1)."""

    is_cumulative: BoolArray
    readings_per_bin: FloatArray

    @classmethod
    def from_bins(cls, measure: Measure, hourly_bins: HourlyBins) -> "ReportingPattern":
        increments = _compute_increments(nan_stats.compute_ratio(*hourly_bins))
        rises = (increments > 0).sum(axis=1, keepdims=True)
        falls = (increments < 0).sum(axis=1, keepdims=True)
        return cls(
            (rises > CUMULATIVE_RISE_RATIO * (falls + MIN_BASELINE_DAYS))
            & (measure.sign != "temperature"),
            nan_stats.compute_median(
                np.where(hourly_bins.reading_count > 0, hourly_bins.reading_count, np.nan)
            ),
        )

    def compute_levels(self, hourly_bins: HourlyBins) -> FloatArray:
        """Return each hour's mean reading, or its increment for a cumulative counter.

        The mean is used because a lost reading is not a zero. An hour with at most half the typical
        reading count is NaN, because those readings may each cover a longer interval.
        """
        levels = nan_stats.compute_ratio(*hourly_bins)
        levels[hourly_bins.reading_count <= self.readings_per_bin / 2] = np.nan
        if self.is_cumulative.any():
            increments = _compute_increments(levels)
            # A counter that decreased has wrapped or was reset, so its increment is unknown.
            increments[increments < 0] = np.nan
            return np.where(self.is_cumulative, increments, levels)
        return levels


@dataclass(frozen=True)
class Deviation:
    """The deviation from the baseline over the trailing window that ends at each hour."""

    # A z-score, positive in the direction of heat.
    score: FloatArray
    # See `MeasureChange`.
    relative_change: FloatArray
    amount: FloatArray
    # The other two are None for 24-hour windows.
    # The z-score that the window would have if all its hours equalled this one.
    hourly_score: FloatArray | None = None
    # The change in the direction of heat, as a multiple of `Measure.typical_heat_change`.
    effect_size: FloatArray | None = None


@dataclass(frozen=True)
class Baseline:
    """The expected level and variability of one measure, with one row per cow."""

    measure: Measure
    reporting: ReportingPattern
    # Shape (cows, 24); NaN with fewer than MIN_BASELINE_DAYS. The other arrays are (cows, 1).
    expected: FloatArray
    std: FloatArray
    bins_per_window: FloatArray
    # The level that corresponds to no activity: 0, except for some activity indexes.
    zero_offset: FloatArray
    # Shape (cows, 24): the variability at each hour of the day, as a multiple of its mean.
    variability: FloatArray
    # The weight of `variability` in the z-scores. One cow's own estimate is too noisy to use.
    variability_weight: float = 0

    @classmethod
    def from_bins(cls, measure: Measure, hourly_bins: HourlyBins) -> "Baseline":
        """Estimate the baseline from `hourly_bins`, which must cover whole days."""
        reporting = ReportingPattern.from_bins(measure, hourly_bins)
        levels = reporting.compute_levels(hourly_bins)
        by_day = levels.reshape(len(levels), -1, 24)
        # A day with only zeros means that the sensor was not worn.
        is_worn = (np.abs(by_day) > 0).any(axis=2)
        by_day[~is_worn] = np.nan
        day_count = is_worn.sum(axis=1, keepdims=True)
        profile = np.where(day_count >= MIN_BASELINE_DAYS, _compute_daily_profile(by_day), np.nan)

        deviations = _clip_extremes((by_day - profile[:, None]).reshape(levels.shape))
        hourly_std = nan_stats.estimate_std(deviations)
        # Activity is right-skewed, so a typical window sums to more than its hourly medians.
        skew = nan_stats.compute_mean(np.clip(deviations, -3 * hourly_std, 3 * hourly_std))
        sums = nan_stats.compute_trailing_sums(deviations - skew, measure.window_hours)
        bin_counts = nan_stats.count_trailing_values(deviations, measure.window_hours)
        window_std = nan_stats.estimate_std(nan_stats.compute_ratio(sums, np.sqrt(bin_counts)))
        # The history has few independent windows but many hours, so the hourly estimate stabilises
        # the window estimate. The day_count factor corrects for in-sample residuals being smaller
        # than those of a new day, and for the heavy tails of a z-score from few days.
        std = np.sqrt(
            1.1 * hourly_std * window_std * nan_stats.compute_ratio(day_count + 1.0, day_count - 2)
        )

        mean = nan_stats.compute_mean(profile + skew)
        zero_offset = (
            _estimate_zero_offset(by_day, mean) if measure.min_value < 0 else np.zeros_like(mean)
        )
        min_std = MIN_STD_FRACTION * measure.typical_heat_change * (mean - zero_offset)
        return cls(
            measure,
            reporting,
            profile + skew,
            np.maximum(std, min_std),
            nan_stats.compute_median(np.where(bin_counts > 0, bin_counts, np.nan)),
            zero_offset,
            nan_stats.compute_ratio(
                nan_stats.estimate_std(deviations.reshape(by_day.shape), axis=1)[:, 0], hourly_std
            ),
        )

    def pool_variance(self) -> "Baseline":
        """Shrink each row's relative variance towards the herd's, and share its daily pattern."""
        level = nan_stats.compute_mean(self.expected) - self.zero_offset
        relative_std = nan_stats.compute_ratio(self.std, level)
        pooled_std = level * nan_stats.shrink_std(relative_std, HERD_VARIANCE_WEIGHT)
        cow_count = int(np.count_nonzero(self.std > 0))
        variability = nan_stats.compute_mean(self.variability, axis=0)
        return replace(
            self,
            std=np.where(np.isnan(pooled_std), self.std, pooled_std),
            variability=np.nan_to_num(variability, nan=1).clip(*VARIABILITY_RANGE),
            variability_weight=cow_count / (cow_count + VARIABILITY_PRIOR_COWS),
        )

    def compute_deviation(self, hourly_bins: HourlyBins) -> Deviation:
        """Score `hourly_bins`, which must cover whole days. No hour depends on a later one."""
        measure = self.measure
        levels = self.reporting.compute_levels(hourly_bins)
        day_count = levels.shape[1] // 24
        profile = np.tile(self.expected, day_count)
        deviation = levels - profile
        sums = nan_stats.compute_trailing_sums(deviation, measure.window_hours)
        bin_counts = nan_stats.count_trailing_values(deviation, measure.window_hours)
        bin_counts[~(bin_counts >= MIN_COVERAGE * self.bins_per_window)] = np.nan
        expected = nan_stats.compute_trailing_sums(profile + 0 * levels, measure.window_hours)
        expected_above_zero = expected - self.zero_offset * bin_counts
        signed_deviation = measure.direction * deviation
        if measure.sign not in SUPPORTING_SIGNS:
            signed_deviation = self._clip_spikes(signed_deviation)
        clipped_sums = nan_stats.compute_trailing_sums(signed_deviation, measure.window_hours)
        # A quiet hour, as at night, says more than one at milking or feeding time.
        weighted_sums = nan_stats.compute_trailing_sums(
            signed_deviation / np.tile(self.variability**self.variability_weight, day_count),
            measure.window_hours,
        )
        std = self.std
        if measure.sign == "activity":
            # Without a herd to learn from, assume that the variance grows with the expected level.
            relative_activity = nan_stats.compute_ratio(
                expected_above_zero,
                bin_counts * (nan_stats.compute_mean(self.expected) - self.zero_offset),
            )
            std = std * np.fmax(relative_activity, 1) ** ((1 - self.variability_weight) / 2)
        return Deviation(
            score=nan_stats.compute_ratio(weighted_sums, np.sqrt(bin_counts) * std),
            hourly_score=nan_stats.compute_ratio(signed_deviation * np.sqrt(bin_counts), std),
            effect_size=nan_stats.compute_ratio(
                clipped_sums, expected_above_zero * measure.typical_heat_change
            ),
            relative_change=np.where(
                self.zero_offset < 0, np.nan, nan_stats.compute_ratio(sums, expected)
            ),
            amount=nan_stats.compute_ratio(sums, bin_counts) * self._window_scale,
        )

    def _clip_spikes(self, signed_deviation: FloatArray) -> FloatArray:
        """Limit each hour's jump above the previous two, because a heat lasts many hours."""
        recent_max = np.fmax(
            nan_stats.compute_lagged(signed_deviation, 1),
            nan_stats.compute_lagged(signed_deviation, 2),
        )
        is_sparse = self.bins_per_window < self.measure.window_hours / 2
        if is_sparse.any():
            previous, _ = nan_stats.find_previous(signed_deviation, MAX_HOURLY_INTERVAL_HOURS)
            recent_max = np.where(is_sparse, previous, recent_max)
        return np.minimum(signed_deviation, np.fmax(recent_max, 0) + MAX_JUMP_SIGMAS * self.std)

    @property
    def _window_scale(self) -> FloatArray | int:
        """The factor that converts a mean level to the total over the window."""
        if self.measure.is_level:
            return 1
        readings = self.reporting.readings_per_bin * self.bins_per_window
        return np.where(self.reporting.is_cumulative, self.measure.window_hours, readings)


def _clip_extremes(deviations: FloatArray) -> FloatArray:
    """Clip each row to its third largest magnitude, so that glitches do not inflate the std."""
    third_largest = np.partition(nan_stats.fill_zeros(np.abs(deviations)), -3, axis=1)[:, -3, None]
    return np.clip(deviations, -third_largest, third_largest)


def _estimate_zero_offset(by_day: FloatArray, mean: FloatArray) -> FloatArray:
    # The two lowest values may be glitches.
    third_lowest = np.partition(by_day.reshape(len(by_day), -1), 2, axis=1)[:, 2, None]
    # A standardised index may have no lower bound, so that its extreme values are only noise. A
    # typical day's minimum is its resting level, and is also close to any lower bound.
    resting_level = nan_stats.compute_median(np.fmin.reduce(by_day, axis=2))
    return np.where(
        third_lowest < 0,
        resting_level,
        np.maximum(0, mean - MAX_INDEX_HEIGHT_RATIO * (mean - third_lowest)),
    )


def _compute_increments(levels: FloatArray) -> FloatArray:
    """Return the hourly increment since the previous bin, if that is recent enough."""
    previous, lag_hours = nan_stats.find_previous(levels, MAX_HOURLY_INTERVAL_HOURS)
    return (levels - previous) / lag_hours


def _compute_daily_profile(by_day: FloatArray) -> FloatArray:
    """Return the median by hour of day. Fill gaps from adjacent hours, else the overall mean."""
    profile = nan_stats.compute_median(by_day, axis=1, min_count=3)[:, 0]
    if np.isnan(profile).any():
        fallback = nan_stats.compute_mean(
            np.stack([np.roll(profile, 1, axis=1), np.roll(profile, -1, axis=1)]), 0
        )[0]
        fallback = np.where(
            np.isnan(fallback), nan_stats.compute_mean(by_day.reshape(len(by_day), -1)), fallback
        )
        return np.where(np.isnan(profile), fallback, profile)
    return profile
