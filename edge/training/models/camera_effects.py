"""What a lens, a sensor and a codec do to a rendered image, drawn at random."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from edge.common.types.arrays import ImageArray
from edge.vision.capture.images import encode_jpeg


def apply_camera_effects(image: ImageArray, rng: Generator) -> ImageArray:
    """Return `image` after some of: motion blur, infrared grey, denoising, sharpening and JPEG."""
    if rng.random() < 0.08:
        image = blur_along_line(image, rng.uniform(2, 7), rng.uniform(0, 180))
    if rng.random() < 0.12:
        # Skin and mucosa differ less in infrared, to which the red channel is nearest.
        weights = rng.dirichlet((1, 2, 4))
        image = cv2.transform(image, np.tile(weights, (3, 1)))
    if rng.random() < 0.08:
        image = cv2.medianBlur(image, 3)
    if rng.random() < 0.15:
        amount, soft = rng.uniform(0.3, 1.5), cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 2))
        image = cv2.addWeighted(image, 1 + amount, soft, -amount, 0)
    if rng.random() < 0.75:
        encoded = np.frombuffer(encode_jpeg(image, int(rng.triangular(25, 90, 98))), np.uint8)
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return image


def blur_along_line(image: ImageArray, length_px: float, angle_deg: float) -> ImageArray:
    """Return `image` with motion blur that is centred on each pixel."""
    radius = int(length_px / 2) + 2
    kernel = np.zeros((2 * radius + 1,) * 2, np.float32)
    kernel[radius] = np.clip(length_px / 2 + 0.5 - np.abs(np.arange(-radius, radius + 1)), 0, 1)
    rotation = cv2.getRotationMatrix2D((radius, radius), angle_deg, 1)
    rotated = cv2.warpAffine(kernel, rotation, kernel.shape)
    return cv2.filter2D(image, -1, rotated / rotated.sum())
