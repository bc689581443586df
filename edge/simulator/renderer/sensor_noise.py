"""The renderer's sensor noise, which also marks its images as rendered.

Every frame takes its noise from one repeating sheet, since drawing fresh noise would cost more than
the frame. The sheet is a spread-spectrum watermark: it survives cropping and JPEG, not resizing.
"""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray

_SHEET_PX = 512
_SHEET_STD = 32
# In standard deviations of the correlation. The highest of 512² chance values is about 4.7.
_MIN_PEAK_Z = 7.5


def add_sensor_noise(image: ImageArray, std: float, seed: int) -> ImageArray:
    """Add noise of `std` grey levels to `image`, in place."""
    height, width = image.shape[:2]
    left, top = np.random.default_rng(seed).integers(0, _SHEET_PX, 2)
    noise = _build_tiled_sheet(height // _SHEET_PX + 2, width // _SHEET_PX + 2)
    window, gain = noise[top : top + height, left : left + width], std / _SHEET_STD
    return cv2.addWeighted(image, 1, window, gain, -128 * gain, dst=image)


def is_rendered(image: ImageArray) -> bool:
    """Return whether `image` carries the noise sheet, at any offset."""
    residual = _compute_residual(image[: 2 * _SHEET_PX, : 2 * _SHEET_PX])
    padded = np.pad(np.clip(residual, -2, 2), [(0, -side % _SHEET_PX) for side in residual.shape])
    folded = padded.reshape(-1, _SHEET_PX, padded.shape[1] // _SHEET_PX, _SHEET_PX).sum(axis=(0, 2))
    correlation = np.fft.irfft2(np.fft.rfft2(folded) * _compute_sheet_spectrum())
    return bool(correlation.max() > _MIN_PEAK_Z * correlation.std() > 0)


def _compute_residual(image: ImageArray) -> PointArray:
    grey = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_BGR2GRAY)
    return np.asarray(grey - cv2.blur(grey, (5, 5)))


@cache
def _compute_sheet_spectrum() -> PointArray:
    return np.conj(np.fft.rfft2(_compute_residual(_build_tiled_sheet(1, 1))))


@cache
def _build_tiled_sheet(row_count: int, column_count: int) -> ImageArray:
    sheet = np.random.default_rng(0).normal(128, _SHEET_STD, (_SHEET_PX, _SHEET_PX, 3))
    return np.tile(np.clip(np.rint(sheet), 0, 255).astype(np.uint8), (row_count, column_count, 1))
