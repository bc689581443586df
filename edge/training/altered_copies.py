"""Copies of a labelled image in which one vulva is resized or covered, and the body is unchanged.

The model check measures both kinds. Fine-tuning learns from resized copies, and never from
covered ones, which would teach it the painted tail.
"""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from edge.common.types.arrays import PointArray
from edge.training.examples import CROP_TILE_PX, Example, Label, compute_crop_region, crop_tile
from edge.vision.inference.shapes import (
    clip_region,
    compute_bounding_box,
    compute_square_region,
    get_longer_side,
)
from edge.vision.inference.two_stage import COVERED, VULVA

# In units of the outline's half axes. The warp is a pure scaling inside the first, and the
# identity outside the second.
_SCALED_RADIUS, _FIXED_RADIUS = 1.15, 2.2
# The side of the square that a copy may change, over the longer side of the vulva's box.
_PATCH_MARGIN = 3.0
_MAX_TRAINING_FACTOR = 1.2


def resize_vulva(example: Example, label: Label, factor: float) -> Example:
    """Return a copy with the vulva of `label` scaled by `factor`, and with that label alone."""
    box, image = compute_bounding_box(label.outline), example.image.copy()
    centre, half_axes = (box[:2] + box[2:]) / 2, np.maximum(box[2:] - box[:2], 1) / 2
    window, offsets = _compute_offsets(example, box)
    radii = np.maximum(np.linalg.norm(offsets / half_axes, axis=-1), 1e-6)
    source_radii = np.interp(
        radii, (0, factor * _SCALED_RADIUS, _FIXED_RADIUS), (0, _SCALED_RADIUS, _FIXED_RADIUS)
    )
    shrink = np.where(radii < _FIXED_RADIUS, source_radii / radii, 1)
    x, y = (centre + offsets * shrink[..., None]).astype(np.float32).transpose(2, 0, 1)
    image[window] = cv2.remap(example.image, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    outline, keypoints = (
        centre + factor * (each - centre) for each in (label.outline, label.keypoints)
    )
    return Example(image, [replace(label, outline=outline, keypoints=keypoints)])


def sample_resized_tiles(example: Example, count: int, rng: Generator) -> list[Example]:
    """Return `count` crop tiles of each clear vulva, each resized at random."""
    return [
        crop_tile(
            resize_vulva(example, label, factor), compute_crop_region(label.outline), CROP_TILE_PX
        )
        for label in example.labels
        if label.kind == VULVA
        for factor in _MAX_TRAINING_FACTOR ** rng.uniform(-1, 1, count)
    ]


def draw_tail_over(example: Example, label: Label, rng: Generator) -> Example:
    """Return a copy with a tail painted over the vulva of `label`, and with that label alone.

    The tail is a shaded cylinder of the surrounding skin's colour, about half as wide as the vulva.
    """
    box, image = compute_bounding_box(label.outline), example.image.copy()
    width = max(float(box[2] - box[0]), 2)
    window, offsets = _compute_offsets(example, box)
    x, y = offsets.transpose(2, 0, 1) / width
    axis = rng.uniform(-0.3, 0.3) + rng.normal(0, 0.2) * y + rng.normal(0, 0.08) * y**2
    radius = rng.uniform(0.22, 0.34)
    across = (x - axis) / radius
    opacity = np.clip((1 - np.abs(across)) * radius * width / 1.5 + 0.5, 0, 1)[..., None]
    light_side = rng.uniform(-1, 1)
    shading = 0.65 + 0.4 * np.sqrt(np.clip(1 - across**2, 0, 1)) + 0.15 * light_side * across
    shadow = 1 - rng.uniform(0.15, 0.5) * np.exp(-(((across + light_side) / 1.3) ** 2))
    patch = image[window]
    tail = np.median(patch, axis=(0, 1)) * shading[..., None] + rng.normal(0, 2, patch.shape)
    patch[:] = np.clip(opacity * tail + (1 - opacity) * patch * shadow[..., None], 0, 255)
    return Example(image, [replace(label, kind=COVERED)])


def _compute_offsets(example: Example, box: PointArray) -> tuple[tuple[slice, slice], PointArray]:
    """Return the patch around `box`, and the (x, y) of each of its pixels from the box's centre."""
    margin = max(_PATCH_MARGIN, 4 / max(get_longer_side(box), 1))
    left, top, right, bottom = clip_region(compute_square_region(box, margin), example.image)
    pixels = np.dstack(np.meshgrid(np.arange(left, right), np.arange(top, bottom)))
    return np.s_[top:bottom, left:right], pixels - (box[:2] + box[2:]) / 2
