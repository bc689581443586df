"""Flat, textured quadrilaterals in true perspective: the floor, boards and tubes.

A plane maps to the image through a homography, so OpenCV does all the work per pixel.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray
from edge.simulator.renderer.scene import CameraView
from edge.vision.inference.shapes import clip_region

_CORNERS = np.array([[-1.0, -1, 1], [1, -1, 1], [1, 1, 1], [-1, 1, 1]])
_NEAR_PLANE_M = 0.05


@dataclass(frozen=True)
class Billboard:
    texture: ImageArray
    """BGRA with premultiplied alpha."""
    centre: PointArray
    right: PointArray
    """From the centre to the middle of the texture's right edge."""
    down: PointArray


def draw_billboard(canvas: ImageArray, billboard: Billboard, view: CameraView) -> None:
    to_pixels = (
        view.projection
        @ np.array([billboard.right, billboard.down, billboard.centre - view.position]).T
    )
    rays = _CORNERS @ to_pixels.T
    if rays[:, 2].min() < _NEAR_PLANE_M:
        return
    corners = rays[:, :2] / rays[:, 2:]
    x, y, width, height = cv2.boundingRect(corners.astype(np.float32))
    left, top, right, bottom = clip_region((x - 1, y - 1, x + width + 1, y + height + 1), canvas)
    if left == right or top == bottom:
        return
    texture = _limit_resolution(billboard.texture, 1.5 * max(width, height))
    rows, columns = texture.shape[:2]
    to_billboard = np.array(
        [[2 / columns, 0, 1 / columns - 1], [0, 2 / rows, 1 / rows - 1], [0, 0, 1]]
    )
    to_patch = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])
    layer = cv2.warpPerspective(
        texture, to_patch @ to_pixels @ to_billboard, (right - left, bottom - top)
    )
    draw_layer(canvas[top:bottom, left:right], layer)


def draw_layer(canvas: ImageArray, layer: ImageArray) -> None:
    """Draw the premultiplied BGRA `layer` over `canvas`, in place."""
    transparency = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(layer, 3)), cv2.COLOR_GRAY2BGRA)
    cv2.add(cv2.multiply(canvas, transparency, dst=transparency, scale=1 / 255), layer, dst=canvas)


def _limit_resolution(texture: ImageArray, pixels: float) -> ImageArray:
    """Halve `texture` until it does not alias at a size of `pixels`."""
    while max(texture.shape[:2]) > max(1.5 * pixels, 16):
        texture = cv2.resize(texture, (texture.shape[1] // 2 or 1, texture.shape[0] // 2 or 1))
    return texture
