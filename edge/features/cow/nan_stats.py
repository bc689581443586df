"""Statistics that ignore NaN, and return NaN where all values are missing.

NumPy's nan-functions warn about all-NaN rows, and `nanmedian` is many times slower.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.common.types.arrays import FloatArray, IntArray


def compute_ratio(numerator: FloatArray, denominator: NDArray[np.number[Any]]) -> FloatArray:
    """Divide elementwise. The result is NaN where `denominator` is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def fill_zeros(values: FloatArray) -> FloatArray:
    return np.where(np.isnan(values), 0.0, values)


def count_present(values: FloatArray, axis: int = -1) -> IntArray:
    present: IntArray = (~np.isnan(values)).sum(axis, np.int32, keepdims=True)
    return present


def compute_mean(values: FloatArray, axis: int = -1) -> FloatArray:
    """Return the mean. Like all reductions here, it keeps `axis` with length 1."""
    return compute_ratio(fill_zeros(values).sum(axis, keepdims=True), count_present(values, axis))


def compute_median(values: FloatArray, axis: int = -1, *, min_count: int = 1) -> FloatArray:
    ordered = values.swapaxes(axis, -1).copy()
    ordered.sort()
    counts = count_present(values, axis).swapaxes(axis, -1)
    # Flat indices are several times faster than `take_along_axis` on a small herd.
    starts = np.arange(0, ordered.size, ordered.shape[-1]).reshape(counts.shape)
    median = (ordered.take(starts + (counts - 1) // 2) + ordered.take(starts + counts // 2)) / 2
    median[counts < min_count] = np.nan
    return median.swapaxes(axis, -1)


def estimate_std(deviations: FloatArray, axis: int = -1) -> FloatArray:
    """Estimate the std from the mean absolute deviation, which one heat affects little."""
    return compute_mean(np.abs(deviations), axis) * float(np.sqrt(np.pi / 2))


def compute_trailing_sums(values: FloatArray, window_hours: int) -> FloatArray:
    """Return the sum of the window that ends at each hour, or 0 if it has no values."""
    return _sum_windows(fill_zeros(values), window_hours)


def count_trailing_values(values: FloatArray, window_hours: int) -> FloatArray:
    """Return the value count of the window that ends at each hour."""
    return _sum_windows((~np.isnan(values)).astype(np.float64), window_hours)


def _sum_windows(values: FloatArray, window_hours: int) -> FloatArray:
    """Overwrite `values` with its trailing sums, and return it."""
    running = values.cumsum(axis=-1)
    values[:, :window_hours] = running[:, :window_hours]
    np.subtract(running[:, window_hours:], running[:, :-window_hours], out=values[:, window_hours:])
    return values


def compute_lagged(values: FloatArray, lag_hours: int) -> FloatArray:
    """Shift `values` to the right by `lag_hours` columns, padding with NaN."""
    shifted = np.full_like(values, np.nan)
    shifted[:, lag_hours:] = values[:, :-lag_hours]
    return shifted


def find_previous(values: FloatArray, max_lag: int) -> tuple[FloatArray, FloatArray]:
    """Return the latest value in the `max_lag` columns before each value, and its lag."""
    previous, lags = compute_lagged(values, 1), np.ones_like(values)
    is_missing = ~np.isnan(values)
    for lag in range(2, max_lag + 1):
        is_missing &= np.isnan(previous)
        np.copyto(previous[:, lag:], values[:, :-lag], where=is_missing[:, lag:])
        lags[is_missing] = lag
    return previous, lags


def shrink_std(std: FloatArray, weight: float) -> FloatArray:
    """Blend each row's variance with the median row's, which gets `weight`.

    No std falls by more than a third, because a row far above the median may have another sensor.
    """
    median = compute_median(std, axis=0)
    return np.maximum(np.sqrt((1 - weight) * std**2 + weight * median**2), std * 2 / 3)
