"""Labelled images, and the square training tiles cropped from them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from edge.common.types.arrays import ImageArray, PointArray, Region
from edge.vision.inference.shapes import (
    compute_bounding_box,
    compute_square_region,
    crop_image,
    get_longer_side,
    scale_points,
)
from edge.vision.inference.two_stage import CROP_MARGIN, CROP_PX, LOCATE_TARGET_PX, LYING

TILE_OVERSIZE = 1.4
"""Tiles are larger than a network's input, to allow for geometric augmentation."""
LOCATE_TILE_PX = round(128 * TILE_OVERSIZE)
CROP_TILE_PX = round(CROP_PX * TILE_OVERSIZE)
_CLOSE_UP_TILE_PX = round(192 * TILE_OVERSIZE)


@dataclass(frozen=True)
class Label:
    kind: str
    """One of `CLASSES`."""
    outline: PointArray
    keypoints: PointArray
    in_heat: bool | None = None


@dataclass(frozen=True)
class Example:
    image: ImageArray
    labels: list[Label]


@dataclass
class Tiles:
    """Training tiles for the locator, and for the pose and segmentation networks (`crop`)."""

    locate: list[Example]
    crop: list[Example]

    def add_tiles(self, other: Tiles) -> None:
        self.locate += other.locate
        self.crop += other.crop


def crop_tile(example: Example, region: Region, size: int) -> Example:
    """Crop the square `region`, and resize it and its labels to `size`."""
    image = cv2.resize(crop_image(example.image, region), (size, size))
    scale = size / (region[2] - region[0])
    labels = [
        replace(
            label,
            outline=scale_points(label.outline - region[:2], scale),
            keypoints=scale_points(label.keypoints - region[:2], scale),
        )
        for label in example.labels
    ]
    return Example(image, labels)


def compute_crop_region(outline: PointArray) -> Region:
    return compute_square_region(compute_bounding_box(outline), CROP_MARGIN * TILE_OVERSIZE)


def sample_locate_region(outline: PointArray, rng: Generator) -> Region:
    """Sample a region that contains the vulva, at a scale typical of downscaled frames."""
    box = compute_bounding_box(outline)
    margin = LOCATE_TILE_PX / (LOCATE_TARGET_PX * 2 ** rng.triangular(-0.9, 0, 1.7))
    shift = rng.uniform(-0.25, 0.25, 2) * margin * get_longer_side(box)
    return compute_square_region(box + np.tile(shift, 2), margin)


def sample_tiles(example: Example, count: int, rng: Generator) -> Tiles:
    """Sample `count` background tiles per network, and `count` more around each label."""
    tiles = Tiles([], [])
    for _ in range(count):
        tiles.locate.append(
            crop_tile(example, _sample_random_region(example, 0.15, 1, rng), LOCATE_TILE_PX)
        )
        if not example.labels:
            tiles.crop.append(
                crop_tile(example, _sample_random_region(example, 0.05, 0.7, rng), CROP_TILE_PX)
            )
    for label in (candidate for candidate in example.labels if candidate.kind != LYING):
        tiles.crop += [crop_tile(example, compute_crop_region(label.outline), CROP_TILE_PX)] * count
        tiles.locate += [
            crop_tile(example, sample_locate_region(label.outline, rng), LOCATE_TILE_PX)
            for _ in range(count)
        ]
    return tiles


def get_input_size_px(tile: Example) -> int:
    return round(len(tile.image) / TILE_OVERSIZE)


def build_close_up_tiles(example: Example) -> Tiles:
    """Return one crop tile for a close-up image, which needs no locator."""
    height, width = example.image.shape[:2]
    region = compute_square_region(np.array([0, 0, width - 1, height - 1]), TILE_OVERSIZE)
    return Tiles([], [crop_tile(example, region, _CLOSE_UP_TILE_PX)])


def _sample_random_region(
    example: Example, min_scale: float, max_scale: float, rng: Generator
) -> Region:
    height, width = example.image.shape[:2]
    side = max(
        1, round(min(width, height) * np.exp(rng.uniform(np.log(min_scale), np.log(max_scale))))
    )
    left, top = int(rng.integers(width - side + 1)), int(rng.integers(height - side + 1))
    return left, top, left + side, top + side
