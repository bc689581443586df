"""Synthetic camera readings of a sow, without images."""

import numpy as np

from edge.common.types.camera import FrameResult, StallObservation, VulvaDimensions
from edge.common.types.times import HOUR, MINUTE

# 2026-03-02 08:00 UTC
START = 1_772_438_400
CAMERAS = [{"name": "row", "source": "frames", "stalls": {"7": [0, 0, 1, 1]}, "simulated": True}]


def make_dimensions(width=1.0, length=1.0, distance_m=1.4):
    """Return sizes with `width` and `length` as multiples of a typical sow's."""
    return VulvaDimensions(3.8 * width, 5.7 * length, 16 * (0.3 * width + 0.7 * length), distance_m)


def make_markings(coat, hour):
    """Return rump markings: equal parts of the pattern seeded by `coat` and per-frame noise."""
    coat_pattern, noise = (
        np.random.default_rng(s).normal(0, 20, 32**2) for s in (coat, round(hour * 1e4))
    )
    return (coat_pattern + noise).astype(np.int8).tobytes()


def make_frame(
    hour,
    posture="standing",
    rejection_reason=None,
    measured=None,
    setup="a",
    coat=None,
    problem=None,
    **fields,
):
    jpeg = b"jpeg at %.2f" % hour if measured else None
    markings = make_markings(coat(hour), hour) if coat else None
    observation = StallObservation("7", posture, rejection_reason, measured, jpeg, markings)
    return FrameResult(START + hour * HOUR, "row", (observation,), problem, setup=setup, **fields)


def make_frames(start, end, size=lambda hour: (1, 1), every_s=30 * MINUTE, noise=0.012, **fields):
    """Return frames of a standing sow between two hours. `size(hour)` gives (width, length)."""
    frames = []
    for hour in np.arange(start, end, every_s / HOUR).tolist():
        errors = np.random.default_rng(round(hour * HOUR)).normal(1, noise, 2)
        frames.append(
            make_frame(hour, measured=make_dimensions(*(size(hour) * errors).tolist()), **fields)
        )
    return frames


def make_swelling_curve(start, max_increase=0.1, length_ratio=0.8, duration_h=30):
    def compute_size(hour):
        increase = max_increase * min(max((hour - start) / duration_h, 0), 1)
        return 1 + increase, 1 + increase * length_ratio

    return compute_size
