"""A sow's measurements, aggregated into 30-minute bins.

Frames taken close together share the sow's stance and its error, so a bin counts as one sample
regardless of its frame count.
"""

import math
from bisect import bisect_left
from statistics import median

import numpy as np

from edge.common.types.arrays import FloatArray
from edge.common.types.camera import VulvaDimensions
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.features.sow.types import SizeIncrease

BIN_S = 30 * MINUTE
SIZE_HISTORY_S = 10 * DAY
_TREND_BLOCK_S = 6 * HOUR

# Prior standard deviation of a log size, and its weight in bins.
_PRIOR_STD = 0.018
_PRIOR_WEIGHT = 6
_MAD_TO_STD = 1.4826
_CLIP_SIGMAS = 2.5
_SITTING_WIDTH_RATIO = 0.78
_MIN_RECENT_BINS = 3


class SizeBins:
    """Each bin's median log width, length and perimeter. A difference of logs is a ratio."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self._log_sizes: list[tuple[float, ...]] = []
        self._current_bin_samples: list[tuple[float, ...]] = []

    def add_sizes(self, time: float, sizes: VulvaDimensions) -> bool:
        """Add a measurement, and return whether it started a new bin."""
        log_sizes = tuple(map(math.log, (sizes.width_cm, sizes.length_cm, sizes.perimeter_cm)))
        if self.times and time // BIN_S == self.times[-1] // BIN_S:
            self._current_bin_samples.append(log_sizes)
            self._log_sizes[-1] = tuple(map(median, zip(*self._current_bin_samples, strict=True)))
            return False
        self.evict_before(time - SIZE_HISTORY_S)
        self.times.append(time)
        self._log_sizes.append(log_sizes)
        self._current_bin_samples = [log_sizes]
        return True

    def evict_before(self, time: float) -> None:
        expired_count = bisect_left(self.times, time)
        del self.times[:expired_count], self._log_sizes[:expired_count]

    def is_implausibly_small(self, time: float, sizes: VulvaDimensions) -> bool:
        """Return whether the width is far below the median of the last 24 hours.

        A sitting sow's vulva is lower than assumed, so its distance and size are underestimated.
        """
        recent = self._log_sizes[bisect_left(self.times, time - DAY) :]
        if len(recent) < _MIN_RECENT_BINS:
            return False
        median_log_width = median(log_sizes[0] for log_sizes in recent)
        return math.log(sizes.width_cm / _SITTING_WIDTH_RATIO) < median_log_width

    def get_log_sizes(self) -> FloatArray:
        return np.array(self._log_sizes).reshape(-1, 3)

    def compute_trend(self, since: float, baseline: FloatArray) -> list[tuple[float, SizeIncrease]]:
        """Return the increase over `baseline` in each complete 6-hour block.

        The first block is the one that contains `since`.
        """
        blocks, log_sizes = np.array(self.times) // _TREND_BLOCK_S, self.get_log_sizes()
        complete_blocks = np.unique(
            blocks[(blocks >= since // _TREND_BLOCK_S) & (blocks < blocks[-1])]
        )
        return [
            (
                float(block * _TREND_BLOCK_S),
                to_size_increase(np.median(log_sizes[blocks == block], axis=0) - baseline),
            )
            for block in complete_blocks
        ]


def to_size_increase(log_ratio: FloatArray) -> SizeIncrease:
    """Convert a difference of log sizes to percentages."""
    return SizeIncrease(*(100 * np.expm1(log_ratio)).tolist())


def estimate_std(log_sizes: FloatArray) -> FloatArray:
    """Estimate the standard deviation of each log size in one bin.

    It uses the median absolute difference of consecutive bins, which is robust to a slow swelling
    and to a single step, and shrinks the result towards `_PRIOR_STD`.
    """
    differences = np.abs(np.diff(log_sizes, axis=0))
    sample_std = _MAD_TO_STD * np.median(differences, axis=0) / math.sqrt(2)
    variance = len(differences) * sample_std**2 + _PRIOR_WEIGHT * _PRIOR_STD**2
    return np.asarray(np.sqrt(variance / (len(differences) + _PRIOR_WEIGHT)))


def compute_winsorized_mean(log_sizes: FloatArray, std: FloatArray) -> FloatArray:
    """Return each column's mean after clipping it to its median ± `_CLIP_SIGMAS` * `std`."""
    median_log_sizes, max_deviation = np.median(log_sizes, axis=0), _CLIP_SIGMAS * std
    return np.asarray(
        np.clip(log_sizes, median_log_sizes - max_deviation, median_log_sizes + max_deviation).mean(
            axis=0
        )
    )
