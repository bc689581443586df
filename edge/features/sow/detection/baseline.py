"""Compares a sow's recent sizes with the same sow's baseline."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from edge.common.types.arrays import FloatArray
from edge.common.types.times import DAY, HOUR
from edge.features.sow.detection.size_bins import (
    SizeBins,
    compute_winsorized_mean,
    estimate_std,
    to_size_increase,
)
from edge.features.sow.types import SizeIncrease

_RECENT_WINDOW_S = 8 * HOUR
_MAX_RECENT_AGE_S = DAY
_MIN_RECENT_BINS = 4
_MIN_BASELINE_BINS = 6
# The baseline ends this long ago if history allows, so that a slow swelling does not bias it.
_BASELINE_LAG_S = 36 * HOUR
_BASELINE_WINDOW_S = 5 * DAY
# Day-to-day variation from dirt, light and the sow. Averaging more bins does not reduce it.
_WIDTH_DRIFT_STD = 0.012
_COMBINED_DRIFT_STD = 0.009


@dataclass(frozen=True)
class BaselineComparison:
    increase: SizeIncrease
    # The most significant increase (width alone, or with length) and its standard error.
    swelling_percent: float
    standard_error: float
    baseline: FloatArray
    baseline_end: float
    recent_start: float

    @property
    def z_score(self) -> float:
        return self.swelling_percent / self.standard_error


def has_baseline(bins: SizeBins, learning_s: float) -> bool:
    return _count_learning_bins(bins.times, learning_s) + _MIN_RECENT_BINS <= len(bins.times)


def compare_to_baseline(
    bins: SizeBins, now: float, learning_s: float, baseline_end: float | None = None
) -> BaselineComparison | None:
    """Compare the recent bins with the baseline. Return None if either has too few bins.

    An open alert passes its `baseline_end`, which fixes the baseline for the episode.
    """
    times = bins.times
    if not has_baseline(bins, learning_s) or times[-_MIN_RECENT_BINS] < now - _MAX_RECENT_AGE_S:
        return None
    learning_bin_count = _count_learning_bins(times, learning_s)
    recent_index = min(
        bisect_left(times, times[-1] - _RECENT_WINDOW_S), len(times) - _MIN_RECENT_BINS
    )
    recent_index = max(recent_index, learning_bin_count)
    end_index = bisect_right(times, baseline_end or now - _BASELINE_LAG_S)
    end_index = min(max(end_index, learning_bin_count), recent_index)
    start_index = min(
        bisect_left(times, times[end_index - 1] - _BASELINE_WINDOW_S),
        end_index - _MIN_BASELINE_BINS,
    )

    log_sizes = bins.get_log_sizes()
    std = estimate_std(log_sizes)
    baseline = compute_winsorized_mean(log_sizes[start_index:end_index], std)
    increase = to_size_increase(compute_winsorized_mean(log_sizes[recent_index:], std) - baseline)
    sampling_error = std * math.sqrt(
        1 / (end_index - start_index) + 1 / (len(times) - recent_index)
    )
    swelling_percent, standard_error = _select_swelling_statistic(increase, sampling_error)
    return BaselineComparison(
        increase,
        swelling_percent,
        standard_error,
        baseline,
        times[end_index - 1],
        times[recent_index],
    )


def _count_learning_bins(times: list[float], learning_s: float) -> int:
    """Return the number of bins in the initial baseline."""
    return max(_MIN_BASELINE_BINS, bisect_left(times, times[0] + learning_s) if times else 0)


def _select_swelling_statistic(
    increase: SizeIncrease, sampling_error: FloatArray
) -> tuple[float, float]:
    """Return the increase with the higher z-score, and its standard error, in percent.

    Young sows swell in width and length, and older sows in width only, so both are tested.
    """
    combined = (
        (increase.width + increase.length) / 2,
        100 * math.hypot(sampling_error[0] / 2, sampling_error[1] / 2, _COMBINED_DRIFT_STD),
    )
    width_only = increase.width, 100 * math.hypot(sampling_error[0], _WIDTH_DRIFT_STD)
    return max(combined, width_only, key=lambda candidate: candidate[0] / candidate[1])
