"""Whether a rise in size could be a jump across a gap, as when a sow is replaced in the dark.

Overnight, a swelling also looks like a jump. It differs in that it goes on growing while the sow is
in view, so an alert waits until growth fits the sizes clearly better than a jump does.
"""

import numpy as np

from edge.common.types.arrays import FloatArray
from edge.common.types.times import DAY, HOUR
from edge.features.sow.detection.size_bins import SizeBins, estimate_std

_MIN_GAP_S = 4 * HOUR
# As far back as a baseline reaches.
_WINDOW_S = 7 * DAY
# A smaller jump cannot raise an alert by itself.
_MIN_LOG_JUMP = 0.03
# Drift of log size, mostly from dirt, as an Ornstein-Uhlenbeck process. It is not growth.
_DRIFT_STD, _DRIFT_TIME_S = 0.012, DAY
_RAMP_DURATIONS_S = (18 * HOUR, 36 * HOUR)
_RAMP_START_STEP_S = 3 * HOUR
_RAMP_PRIOR_STD = 0.3
# In chi-squared: how much better a ramp must fit than the jump, or how much it must add to it.
_MIN_GAIN_OVER_JUMP = 4.5
_MIN_GAIN_AFTER_JUMP = 20


def has_unexplained_jump(bins: SizeBins) -> bool:
    """Compare a jump at each gap with ramps, by generalised least squares on width and length."""
    all_times = np.array(bins.times)
    in_window = all_times >= all_times[-1] - _WINDOW_S
    times, log_sizes = all_times[in_window], bins.get_log_sizes()[in_window, :2]
    gap_ends = times[1:][np.diff(times) >= _MIN_GAP_S]
    if not len(gap_ends):
        return False
    whitening = _build_whitening(times, float(estimate_std(log_sizes).mean()))
    sizes = whitening @ (log_sizes - log_sizes.mean(axis=0))
    jumps = (times >= gap_ends[:, None]) @ whitening.T
    jump_gains = _compute_gains(jumps, sizes)
    jump = jumps[jump_gains.argmax()]
    if (jump @ sizes).max() / (jump @ jump) < _MIN_LOG_JUMP:
        return False
    starts = np.arange(times[0] - _RAMP_DURATIONS_S[0], times[-1], _RAMP_START_STEP_S)[:, None]
    shapes = [np.clip((times - starts) / duration_s, 0, 1) for duration_s in _RAMP_DURATIONS_S]
    ramps = np.vstack(shapes) @ whitening.T
    ramps_after_jump = ramps - np.outer(ramps @ jump, jump) / (jump @ jump)
    return bool(
        _compute_gains(ramps, sizes).max() - jump_gains.max() < _MIN_GAIN_OVER_JUMP
        and _compute_gains(ramps_after_jump, sizes).max() < _MIN_GAIN_AFTER_JUMP
    )


def _build_whitening(times: FloatArray, noise_std: float) -> FloatArray:
    """The covariance's constant term of 1 leaves the sow's mean size free."""
    drift = _DRIFT_STD**2 * np.exp(-np.abs(times[:, None] - times) / _DRIFT_TIME_S)
    covariance = 1 + drift + noise_std**2 * np.eye(len(times))
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance)))


def _compute_gains(shapes: FloatArray, sizes: FloatArray) -> FloatArray:
    """Return the fall in chi-squared from fitting each of `shapes` with heights of at least 0."""
    overlaps = np.maximum(shapes @ sizes, 0)
    return np.asarray((overlaps**2).sum(axis=1) / ((shapes**2).sum(axis=1) + _RAMP_PRIOR_STD**-2))
