"""Geometry of boxes, outlines and image regions."""

from __future__ import annotations

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray, Region

_SUBPIXEL_BITS = 4


def compute_bounding_box(points: PointArray) -> PointArray:
    """Return the left, top, right and bottom of `points`."""
    return np.concatenate([points.min(axis=0), points.max(axis=0)])


def get_longer_side(box: PointArray) -> float:
    return float(max(box[2] - box[0], box[3] - box[1]))


def compute_iou(a: PointArray, b: PointArray) -> float:
    """Return the intersection over union of two boxes."""
    (a0, a1, a2, a3), (b0, b1, b2, b3) = a.tolist(), b.tolist()
    intersection = max(0, min(a2, b2) - max(a0, b0)) * max(0, min(a3, b3) - max(a1, b1))
    return float(
        intersection
        and intersection / ((a2 - a0) * (a3 - a1) + (b2 - b0) * (b3 - b1) - intersection)
    )


def contains_box_centre(region: Region, box: PointArray) -> bool:
    """Return whether the centre of `box` is inside `region`."""
    left, top, right, bottom = region
    return bool(left <= (box[0] + box[2]) / 2 < right and top <= (box[1] + box[3]) / 2 < bottom)


def compute_square_region(box: PointArray, margin: float) -> Region:
    """Return the square centred on `box` whose side is `margin` times the box's longer side."""
    side = max(2, round(get_longer_side(box) * margin))
    left = round(float(box[0] + box[2] + 1 - side) / 2)
    top = round(float(box[1] + box[3] + 1 - side) / 2)
    return left, top, left + side, top + side


def clip_region(region: Region, image: ImageArray) -> Region:
    height, width = image.shape[:2]
    left, right = (min(max(x, 0), width) for x in region[::2])
    top, bottom = (min(max(y, 0), height) for y in region[1::2])
    return left, top, right, bottom


def crop_image(image: ImageArray, region: Region) -> ImageArray:
    """Crop to `region`, which must overlap the image. Outside it, border pixels are repeated."""
    left, top, right, bottom = clip_region(region, image)
    visible_part = image[top:bottom, left:right]
    padding = top - region[1], region[3] - bottom, left - region[0], region[2] - right
    return (
        cv2.copyMakeBorder(visible_part, *padding, cv2.BORDER_REPLICATE)
        if any(padding)
        else visible_part
    )


def scale_points(points: PointArray, scale: float | PointArray) -> PointArray:
    """Map pixel-centre coordinates to the image resized by `scale`."""
    return (points + 0.5) * scale - 0.5


def draw_polygon_mask(outline: PointArray, width: int, height: int) -> ImageArray:
    """Return a mask that is 255 inside `outline`."""
    mask = np.zeros((height, width), np.uint8)
    corners = np.rint(outline * 2**_SUBPIXEL_BITS).astype(np.int32)
    return cv2.fillPoly(mask, [corners], (255,), shift=_SUBPIXEL_BITS)


def compute_perimeter(outline: PointArray) -> float:
    return float(cv2.arcLength(outline.astype(np.float32), closed=True))


def compute_width_and_length(keypoints: PointArray) -> tuple[float, float]:
    """Return the distances from labium to labium, and from perineum to clitoris."""
    top, right, bottom, left = keypoints
    return float(np.hypot(*(right - left))), float(np.hypot(*(bottom - top)))
