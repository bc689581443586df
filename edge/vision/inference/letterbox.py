"""Letterboxing: scale, centre and pad an image to a network's input size."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray

_PADDING_GREY = (114, 114, 114)
_PIXEL_SCALE = np.array(1 / 255, np.float32)


class Letterbox(NamedTuple):
    width: int
    height: int
    resized_size: tuple[int, int]
    padding: tuple[int, int, int, int]
    """Top, bottom, left and right."""
    scale: tuple[float, float]

    def resize_and_pad(self, image: ImageArray) -> ImageArray:
        image = cv2.resize(image, self.resized_size)
        if self.resized_size == (self.width, self.height):
            return image
        return cv2.copyMakeBorder(image, *self.padding, cv2.BORDER_CONSTANT, None, _PADDING_GREY)

    def compute_offset(self, origin: tuple[int, int]) -> tuple[float, float]:
        """Return the offset that maps pixel p to `p * scale + offset` in the network's input.

        Input coordinates start at the first pixel's corner. p is a pixel of the full image, from
        which this image was cropped at `origin`.
        """
        top, _, left, _ = self.padding
        return left - (origin[0] - 0.5) * self.scale[0], top - (origin[1] - 0.5) * self.scale[1]


@lru_cache(maxsize=256)
def compute_letterbox(
    row_count: int, column_count: int, height: int, width: int, stride: int | None
) -> Letterbox:
    """Fit an image into `height` × `width`.

    With a `stride`, the input size is dynamic, and is padded only to a multiple of it.
    """
    scale = min(width / column_count, height / row_count)
    resized_size = max(1, round(column_count * scale)), max(1, round(row_count * scale))
    if stride:
        width, height = (side + -side % stride for side in resized_size)
    left, top = (width - resized_size[0]) // 2, (height - resized_size[1]) // 2
    padding = top, height - resized_size[1] - top, left, width - resized_size[0] - left
    return Letterbox(
        width,
        height,
        resized_size,
        padding,
        (resized_size[0] / column_count, resized_size[1] / row_count),
    )


def convert_to_nchw(image: ImageArray) -> PointArray:
    """Convert a BGR image to a float32 RGB batch of one, scaled to [0, 1]."""
    # Three times as fast as `cv2.dnn.blobFromImage`.
    planes = np.empty((1, 3, *image.shape[:2]), np.uint8)
    cv2.split(image, (planes[0, 2], planes[0, 1], planes[0, 0]))
    blob = planes.astype(np.float32)
    blob *= _PIXEL_SCALE
    return blob
