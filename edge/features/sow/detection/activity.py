"""A sow's recent activity against her own, from her steps or from the motion in her stall."""

from collections.abc import Mapping
from math import sqrt
from statistics import fmean, geometric_mean

# The hours before `end_hour` that `compute_activity_ratio` reads.
ACTIVITY_HISTORY_HOURS = 72
# The last half day counts twice, because activity rises in the night before she stands.
_WINDOWS_HOURS = (24, 12)
_MIN_COVERAGE = 0.5
# Added to both means as a fraction of their sum, so that a still baseline gives a finite ratio.
_SMOOTHING_FRACTION = 0.1
_MAX_RATIO = 4


def compute_activity_ratio(levels: Mapping[int, float], end_hour: int) -> float | None:
    """Return the activity before `end_hour` as a multiple of the same hours on two earlier days.

    `levels` maps hours since the epoch to amounts in any unit. Returns None with too few of them.
    """
    ratios = []
    for window_hours in _WINDOWS_HOURS:
        # Square roots, so that one wild reading has little effect.
        recent, *earlier = (
            [sqrt(levels[hour]) for hour in range(end - window_hours, end) if hour in levels]
            for end in range(end_hour, end_hour - ACTIVITY_HISTORY_HOURS, -24)
        )
        baseline = [root for day in earlier for root in day]
        if min(len(recent), len(baseline)) >= _MIN_COVERAGE * window_hours:
            recent_mean, baseline_mean = fmean(recent), fmean(baseline)
            if smoothing := _SMOOTHING_FRACTION * (recent_mean + baseline_mean):
                ratios.append(((recent_mean + smoothing) / (baseline_mean + smoothing)) ** 2)
    return min(max(geometric_mean(ratios), 1 / _MAX_RATIO), _MAX_RATIO) if ratios else None
