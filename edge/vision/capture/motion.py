"""Checks for darkness, motion and frozen video. They use a thumbnail, and run before any model."""

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray
from edge.common.types.times import MINUTE
from edge.vision.capture.images import resize_to_grey

_THUMBNAIL_SIZE_PX = 40
# In grey levels, from 0 to 255.
_MOTION_THRESHOLD = 10
_MIN_BRIGHTNESS = 14
_MIN_INTERQUANTILE_RANGE = 3
_MAX_SKIP_DURATION_S = 5 * MINUTE
_FREEZE_TIMEOUT_S = 15 * MINUTE


def create_thumbnail(image: ImageArray) -> ImageArray:
    return resize_to_grey(image, _THUMBNAIL_SIZE_PX, _THUMBNAIL_SIZE_PX)


def is_dark(thumbnail: ImageArray) -> bool:
    return cv2.mean(thumbnail)[0] < _MIN_BRIGHTNESS


def is_uniform(thumbnail: ImageArray) -> bool:
    """Return whether the middle 90% of the grey levels are equal, which ignores a text overlay."""
    levels = np.sort(thumbnail, axis=None)
    tail_count = levels.size // 20
    return bool(levels[-tail_count] - levels[tail_count] < _MIN_INTERQUANTILE_RANGE)


def has_changed(thumbnail: ImageArray, previous_thumbnail: ImageArray) -> bool:
    return cv2.norm(thumbnail, previous_thumbnail, cv2.NORM_INF) > _MOTION_THRESHOLD


class MotionGate:
    """Compares a stall's image with the last one for which it reported motion."""

    def __init__(self) -> None:
        self._reference: tuple[float, ImageArray] | None = None

    def has_motion(self, time: float, image: ImageArray) -> bool:
        """Return True if `image` has changed, or the reference is `_MAX_SKIP_DURATION_S` old."""
        thumbnail = create_thumbnail(image)
        if self._reference:
            reference_time, reference_thumbnail = self._reference
            is_recent = 0 <= time - reference_time < _MAX_SKIP_DURATION_S
            if is_recent and not has_changed(thumbnail, reference_thumbnail):
                return False
        self._reference = time, thumbnail
        return True


class FreezeDetector:
    """Detects identical frames. A working camera's frames differ by at least sensor noise."""

    def __init__(self) -> None:
        self._reference: tuple[float, ImageArray] | None = None

    def is_frozen(self, time: float, thumbnail: ImageArray) -> bool:
        if self._reference is None or not np.array_equal(thumbnail, self._reference[1]):
            self._reference = time, thumbnail
        return time - self._reference[0] >= _FREEZE_TIMEOUT_S
