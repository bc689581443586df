"""A YOLOv8 detection, in the pixel coordinates of the source image."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray, Region

_OUTLINE_GRID_SIZE = 64
_OUTLINE_POINT_COUNT = 36


class MaskLogits(NamedTuple):
    """A low-resolution grid of mask logits, positive inside the object."""

    logits: PointArray
    scale: tuple[float, float]
    origin: tuple[float, float]
    """Image pixel p is at `p * scale + origin` on the grid."""

    def sample_mask(
        self, left: float, top: float, step: float, size: tuple[int, int]
    ) -> ImageArray:
        """Return the binary mask at `size` grid points, `step` pixels apart from (left, top)."""
        (scale_x, scale_y), (x, y) = self.scale, self.origin
        to_grid = [[step * scale_x, 0, left * scale_x + x], [0, step * scale_y, top * scale_y + y]]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        values = cv2.warpAffine(
            self.logits, np.array(to_grid), size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return (values > 0).view(np.uint8)


class Detection(NamedTuple):
    """One detected object. `name` is its class name."""

    name: str
    score: float
    box: PointArray
    """Left, top, right and bottom."""
    keypoints: PointArray | None = None
    mask_logits: MaskLogits | None = None

    def compute_mask(self, region: Region) -> ImageArray:
        """Return the object's binary mask within `region`, clipped to its box."""
        assert self.mask_logits, "only a segmentation model gives masks"
        left, top, right, bottom = region
        mask = self.mask_logits.sample_mask(left, top, 1, (right - left, bottom - top))
        # As in Ultralytics, a pixel is in the box if its top left corner is.
        edges = self.box + 0.5 - (left, top, left, top)
        x0, y0, x1, y1 = (max(0, math.ceil(edge)) for edge in edges)
        mask[:y0] = mask[y1:] = mask[:, :x0] = mask[:, x1:] = 0
        return mask

    def compute_outline(self) -> PointArray | None:
        """Return the contour of the mask's largest component, subpixel for a small object."""
        assert self.mask_logits, "only a segmentation model gives masks"
        left, top, right, bottom = self.box.tolist()
        step = max(right - left, bottom - top, 1.0) / _OUTLINE_GRID_SIZE
        size = max(1, round((right - left) / step) + 1), max(1, round((bottom - top) / step) + 1)
        outline = find_largest_outline(self.mask_logits.sample_mask(left, top, step, size))
        return None if outline is None else outline * step + self.box[:2]


def find_largest_outline(
    mask: ImageArray, point_count: int = _OUTLINE_POINT_COUNT
) -> PointArray | None:
    """Return the largest contour, subsampled so that pixel steps do not inflate its perimeter."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or len(contour) < 4:
        return None
    return contour[:, 0].take(_compute_even_indices(point_count, len(contour)), axis=0)


@lru_cache(maxsize=1024)
def _compute_even_indices(index_count: int, item_count: int) -> PointArray:
    return np.arange(index_count) * item_count // index_count
