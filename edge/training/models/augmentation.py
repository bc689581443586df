"""Randomly augments tiles, and batches them in the format of Ultralytics' losses."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from edge.common.types.arrays import ImageArray, PointArray
from edge.training.examples import Example, Label, get_input_size_px
from edge.vision.inference.shapes import compute_bounding_box, draw_polygon_mask, scale_points
from edge.vision.inference.two_stage import CLASSES

_MIRRORED_KEYPOINTS = [0, 3, 2, 1]
_MASK_STRIDE = 2
_MASK_OVERSAMPLING = 8
_NOISE_PX = 512
_UNIT_LEVELS = np.linspace(0, 1, 256)


def sample_batch(
    tiles: Sequence[Example], batch_size: int, with_masks: bool, rng: Generator
) -> dict[str, PointArray]:
    examples = [
        _augment_example(tiles[index], rng) for index in rng.integers(len(tiles), size=batch_size)
    ]
    size = len(examples[0].image)
    labels = [label for example in examples for label in example.labels]
    # Ultralytics measures from the first pixel's corner, normalized by the input size.
    corners = np.clip(
        np.reshape([compute_bounding_box(item.outline) for item in labels], (-1, 4)) + 0.5, 0, size
    )
    low, high = corners[:, :2] / size, corners[:, 2:] / size
    batch = {
        "img": np.stack([cv2.cvtColor(item.image, cv2.COLOR_BGR2RGB) for item in examples]),
        "batch_idx": np.repeat(np.arange(batch_size), [len(item.labels) for item in examples]),
        "cls": np.array([CLASSES.index(label.kind) for label in labels]),
        "bboxes": np.hstack([(low + high) / 2, high - low]),
        "keypoints": (np.reshape([item.keypoints for item in labels], (-1, 4, 2)) + 0.5) / size,
    }
    if with_masks:
        batch["masks"] = np.array(
            [_render_soft_mask(label.outline, size) for label in labels], np.float32
        )
    return batch


def _augment_example(example: Example, rng: Generator) -> Example:
    side, size = len(example.image), get_input_size_px(example)
    # A negative tile can take any rotation, which gets more variety from few photos.
    angle = rng.normal(0, 4) if example.labels else rng.uniform(0, 360)
    # Scale and aspect vary widely, so that the crop's size says little about the vulva's.
    scale, aspect = 2 ** rng.triangular(-0.5, 0, 0.5), 2 ** rng.normal(0, 0.05)
    affine: PointArray = cv2.getRotationMatrix2D((0, 0), angle, scale) * [[aspect], [1 / aspect]]
    shift = rng.normal(0, 0.05 * size, 2)
    affine[:, 2] = (size - 1) / 2 + shift - affine[:, :2].sum(axis=1) * (side - 1) / 2
    is_mirrored = rng.random() < 0.5
    if is_mirrored:
        affine[0] = [0, 0, size - 1] - affine[0]
    image = cv2.warpAffine(example.image, affine, (size, size), borderMode=cv2.BORDER_REPLICATE)
    transformed = [_transform_label(label, affine, is_mirrored) for label in example.labels]
    visible = [
        item for item in transformed if np.abs(item.keypoints.mean(0) - size / 2).max() < size / 2
    ]
    return Example(_augment_colours(image, 0.05 if example.labels else 0.15, rng), visible)


def _transform_label(label: Label, affine: PointArray, is_mirrored: bool) -> Label:
    keypoints = label.keypoints[_MIRRORED_KEYPOINTS] if is_mirrored else label.keypoints
    linear, shift = affine[:, :2].T, affine[:, 2]
    return Label(label.kind, label.outline @ linear + shift, keypoints @ linear + shift)


def _augment_colours(image: ImageArray, tint: float, rng: Generator) -> ImageArray:
    # Cameras turn grey under infrared light.
    saturation = 0 if rng.random() < 0.04 else 2 ** rng.normal(0, 0.35)
    mix = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.4 * tint, (3, 3))
    gains = 2 ** rng.normal(0, 0.2) * rng.normal(1, tint, (3, 1))
    mixed = cv2.transform(image, np.hstack([mix * gains, np.full((3, 1), rng.normal(0, 6))]))
    tone_curve = 255 * _UNIT_LEVELS ** (2 ** rng.normal(0, 0.25))
    left, top = rng.integers(_NOISE_PX - len(image), size=2)
    noise = _build_noise()[top : top + len(image), left : left + len(image)]
    gain = max(0, rng.uniform(-0.1, 0.1))
    return cv2.addWeighted(cv2.LUT(mixed, tone_curve.astype(np.uint8)), 1, noise, gain, -128 * gain)


@cache
def _build_noise() -> ImageArray:
    return np.random.default_rng(0).integers(64, 193, (_NOISE_PX, _NOISE_PX, 3), np.uint8)


def _render_soft_mask(outline: PointArray, size: int) -> PointArray:
    """Return each cell's fraction inside `outline`, which gives sub-cell edge precision."""
    cells = size // _MASK_STRIDE
    oversampled_size = cells * _MASK_OVERSAMPLING
    mask = draw_polygon_mask(
        scale_points(outline, oversampled_size / size), oversampled_size, oversampled_size
    )
    return cv2.resize(mask, (cells, cells), interpolation=cv2.INTER_AREA) / 255
