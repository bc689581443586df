"""Change-point detection: a step in size means a replaced sow, and a ramp means swelling."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.common.types.arrays import FloatArray
from edge.common.types.times import DAY, HOUR
from edge.features.sow.detection.size_bins import SizeBins, estimate_std

_WINDOW_S = 2 * DAY
_MIN_BINS_BEFORE = _MIN_BINS_AFTER = 3
_POSSIBLE_EVIDENCE, _CONFIRMED_EVIDENCE = -2.0, 16.0
# Ramp models of a fast and a slow swelling: duration to maximum increase in log size.
_MAX_RAMP_HEIGHT_BY_DURATION = {18 * HOUR: 0.2, 36 * HOUR: 0.3}
_RAMP_START_STEP_S = 2 * HOUR
_OUTLIER_SIGMAS = 3.5


@dataclass(frozen=True)
class ChangePoint:
    time: float
    bins_after: int
    # Change in width or length, whichever is larger.
    percent: float
    # Chi-squared improvement of the step over the best ramp. Negative if a ramp fits better.
    evidence: float

    @property
    def is_possible(self) -> bool:
        return self.evidence > _POSSIBLE_EVIDENCE

    def is_confirmed(self, min_percent: float) -> bool:
        is_persistent = self.bins_after >= _MIN_BINS_AFTER
        return is_persistent and self.evidence > _CONFIRMED_EVIDENCE and self.percent >= min_percent


def find_change_point(bins: SizeBins) -> ChangePoint | None:
    """Return the best-fitting step in the last `_WINDOW_S`, or None with too few bins."""
    first_index = bisect_left(bins.times, bins.times[-1] - _WINDOW_S) if bins.times else 0
    times = np.array(bins.times[first_index:])
    if len(times) <= _MIN_BINS_BEFORE:
        return None
    log_sizes = bins.get_log_sizes()[:, :2]
    std = estimate_std(log_sizes)
    sizes = _replace_outliers(log_sizes[first_index:] / std)

    split_times = times[_MIN_BINS_BEFORE:]
    heights, explained = _fit_templates(
        (times >= split_times[:, None]).astype(float), sizes, np.inf
    )
    best_index = explained.argmax()
    ramp_starts = np.arange(
        times[0] - max(_MAX_RAMP_HEIGHT_BY_DURATION), times[-1], _RAMP_START_STEP_S
    )[:, None]
    explained_by_ramp = max(
        _fit_templates(np.clip((times - ramp_starts) / duration_s, 0, 1), sizes, max_height / std)[
            1
        ].max()
        for duration_s, max_height in _MAX_RAMP_HEIGHT_BY_DURATION.items()
    )
    return ChangePoint(
        time=float(split_times[best_index]),
        bins_after=int(len(split_times) - best_index),
        percent=float(100 * np.abs(heights[best_index] * std).max()),
        evidence=float(explained[best_index] - explained_by_ramp),
    )


def _fit_templates(
    templates: FloatArray, sizes: FloatArray, max_height: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """Fit each row of `templates` to `sizes` by least squares, within ± `max_height`.

    Return each template's height per size, and its explained sum of squares.
    """
    centred = templates - templates.mean(axis=1, keepdims=True)
    squared_norms = np.maximum((centred**2).sum(axis=1, keepdims=True), 1e-9)
    dot_products = centred @ sizes
    heights = np.clip(dot_products / squared_norms, -max_height, max_height)
    return heights, (2 * heights * dot_products - heights**2 * squared_norms).sum(axis=1)


def _replace_outliers(sizes: FloatArray) -> FloatArray:
    """Replace outliers with the 5-bin rolling median, which preserves a real step."""
    padded = np.pad(sizes, ((2, 2), (0, 0)), mode="edge")
    rolling_median = np.median(sliding_window_view(padded, 5, axis=0), axis=-1)
    return np.where(np.abs(sizes - rolling_median) > _OUTLIER_SIGMAS, rolling_median, sizes)
