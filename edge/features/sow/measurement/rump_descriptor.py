"""Computes an illumination-invariant descriptor of the markings on a sow's rump."""

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray
from edge.common.types.camera import MARKINGS_SIDE
from edge.vision.geometry.projection import CameraProjection
from edge.vision.inference.shapes import clip_region, crop_image

# Offset from the vulva to the centre of the rump, and the side of the patch there.
_RUMP_OFFSET_M = np.array([0, 0.1, 0.1])
_PATCH_M = 0.3
_BLACK_LEVEL = 4
_SHADING_SIGMA_CELLS = 1.5
# Cells are clipped, so that a tail or a spray mark affects only the cells that it covers.
_CLIP_MADS = 2
_MIN_VISIBLE_FRACTION = 0.9
_SATURATION_LEVEL = 250


def compute_rump_descriptor(
    image: ImageArray, projection: CameraProjection, vulva_offset: PointArray
) -> bytes | None:
    """Return the high-pass filtered log intensity of the rump, as a square grid of int8.

    Return None if the patch is truncated or saturated, which would cause a false mismatch.
    """
    square = projection.project_square(vulva_offset + _RUMP_OFFSET_M, _PATCH_M)
    left, top, right, bottom = clip_region(square, image)
    if (right - left) * (bottom - top) < _MIN_VISIBLE_FRACTION * (square[2] - square[0]) ** 2:
        return None
    patch = crop_image(image, square)
    cells = cv2.resize(
        cv2.extractChannel(patch, 1).astype(np.float32),
        (MARKINGS_SIDE, MARKINGS_SIDE),
        interpolation=cv2.INTER_AREA,
    )
    if np.mean(cells < _SATURATION_LEVEL) < _MIN_VISIBLE_FRACTION:
        return None
    log_intensity = np.log(cells + _BLACK_LEVEL)
    detail = log_intensity - cv2.GaussianBlur(
        log_intensity, (0, 0), _SHADING_SIGMA_CELLS, borderType=cv2.BORDER_REPLICATE
    )
    detail -= np.median(detail)
    clip_level = _CLIP_MADS * np.median(np.abs(detail)) + 1e-6
    return bytes(np.rint(127 * np.clip(detail / clip_level, -1, 1)).astype(np.int8))
