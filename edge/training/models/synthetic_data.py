"""Training tiles from the stall renderer, with wide domain randomisation."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from edge.common.types.arrays import ImageArray, PointArray, Region
from edge.simulator.renderer.render import build_floor_image, render_scene
from edge.simulator.renderer.scene import (
    BarnScene,
    CameraView,
    Exposure,
    Family,
    GroundTruth,
    Posture,
    Sow,
)
from edge.simulator.renderer.sow_model import SowModel
from edge.training.examples import (
    CROP_TILE_PX,
    LOCATE_TILE_PX,
    Example,
    Label,
    Tiles,
    compute_crop_region,
    crop_tile,
    sample_locate_region,
)
from edge.training.models.camera_effects import apply_camera_effects
from edge.vision.capture.images import read_image
from edge.vision.inference.shapes import compute_bounding_box, compute_square_region
from edge.vision.inference.two_stage import COVERED, LYING, VULVA

FIRST_TRAINING_APPEARANCE = 10**9
"""Training uses appearance seeds from this value up, so smaller ones are held out."""

VULVA_FRAME_FRACTION = 0.024
"""Vulva length divided by frame width, for the recommended camera."""

_POSTURES: tuple[Posture, ...] = ("standing",) * 5 + ("lying_on_side",) + ("lying_on_belly",) * 2
_MIN_COVERED_FRACTION = 0.07
_CROP_TILES_PER_SOW = 3
_LOCATE_TILES_PER_SOW = 2
# A closer tile does not show the legs, and so does not show the posture.
_MIN_LYING_TILE_RUMPS = 2.2
_TEXTURE_PX = 128

_read_photo = lru_cache(maxsize=512)(read_image)


def render_tiles(sow_numbers: range, seed: int, photo_paths: Sequence[Path] = ()) -> Tiles:
    """Return tiles of each sow, each from another camera, in another barn and at another instant.

    Patches of the photos at `photo_paths` texture some of the sows and floors.
    """
    tiles = Tiles([], [])
    for number in sow_numbers:
        sampler = _TileSampler(FIRST_TRAINING_APPEARANCE * (seed + 1) + number, photo_paths)
        tiles.crop += [sampler.render_crop_tile() for _ in range(_CROP_TILES_PER_SOW)]
        tiles.locate += [sampler.render_locate_tile() for _ in range(_LOCATE_TILES_PER_SOW)]
    return tiles


def render_held_out_examples(sow_count: int) -> Iterator[tuple[Example, str]]:
    """Yield frames from the recommended camera, each of three sows that were not trained on."""
    for number in range(sow_count // 3 + 1):
        rng = np.random.default_rng(number)
        row = [_draw_sow(stall, 3 * number + stall, "typical", rng) for stall in range(3)]
        exposure = Exposure(
            rng.uniform(0.6, 1.1), rng.uniform(-1, 1), rng.uniform(0.5, 1), seed=number
        )
        image, truths = render_scene(CameraView(), BarnScene(seed=number // 5), row, exposure)
        yield Example(image, list(map(build_label, row, truths))), str(number)


def build_label(sow: Sow, truth: GroundTruth) -> Label:
    if sow.posture != "standing":
        return Label(LYING, truth.rump, truth.rump)
    kind = COVERED if truth.covered > _MIN_COVERED_FRACTION else VULVA
    return Label(kind, truth.outline, truth.keypoints)


class _TileSampler:
    """Draws scenes around one sow in the middle stall."""

    def __init__(self, seed: int, photo_paths: Sequence[Path]) -> None:
        self._seed, self._photo_paths, self._rng = seed, photo_paths, np.random.default_rng(seed)
        self._family: Family = "randomized" if self._rng.random() < 0.85 else "typical"

    def render_crop_tile(self) -> Example:
        rng = self._rng
        # A crop shows a sow's roll, but only the locator sees whether it lies on its belly.
        sow = self._draw_sow("lying_on_side" if rng.random() < 0.03 else "standing")
        view, barn = self._draw_view(sow), self._draw_barn()
        outline = SowModel(sow, barn, view).vulva.project_outline(view)
        if rng.random() < 0.08:
            # Mostly upwards, where the anus and the tail could be taken for a vulva.
            outline = outline + rng.normal((0, -1), 1.5) * np.ptp(outline, axis=0).max()
        image, (truth,) = self._render(
            view, compute_crop_region(outline), 2 * CROP_TILE_PX, barn, [sow]
        )
        label = replace(build_label(sow, truth), outline=truth.outline, keypoints=truth.keypoints)
        return crop_tile(Example(image, [label]), (0, 0, len(image), len(image)), CROP_TILE_PX)

    def render_locate_tile(self) -> Example:
        rng = self._rng
        sow = self._draw_sow(_POSTURES[rng.integers(len(_POSTURES))])
        view, barn = self._draw_view(sow), self._draw_barn()
        truth = SowModel(sow, barn, view).compute_ground_truth()
        # A tile is centred by the label, and scaled by the vulva.
        offset = build_label(sow, truth).outline.mean(axis=0) - truth.outline.mean(axis=0)
        region = sample_locate_region(truth.outline + offset, rng)
        min_side_px = _MIN_LYING_TILE_RUMPS * np.ptp(truth.rump[:, 0])
        if sow.posture != "standing" and region[2] - region[0] < min_side_px:
            rump_box = compute_bounding_box(truth.rump)
            region = compute_square_region(rump_box, rng.uniform(1, 1.6) * _MIN_LYING_TILE_RUMPS)
        neighbours = [
            _draw_sow(stall, self._seed - int(rng.integers(1, 20)), self._family, rng)
            for stall in (0, 2)
            if rng.random() < 0.3
        ]
        sows = [sow, *neighbours] if rng.random() < 0.95 else neighbours
        image, truths = self._render(view, region, rng.uniform(1, 1.4) * LOCATE_TILE_PX, barn, sows)
        example = Example(image, list(map(build_label, sows, truths)))
        return crop_tile(example, (0, 0, len(image), len(image)), LOCATE_TILE_PX)

    def _render(
        self, view: CameraView, region: Region, max_side_px: float, barn: BarnScene, sows: list[Sow]
    ) -> tuple[ImageArray, list[GroundTruth]]:
        rng, scale = self._rng, min(1, max_side_px / (region[2] - region[0]))
        blur_px = rng.uniform(1, 3.2) if rng.random() < 0.12 else 0.2 + rng.exponential(0.4)
        exposure = Exposure(
            brightness=2 ** rng.triangular(-1.3, 0.2, 0.9),
            warmth=rng.uniform(-1, 1),
            blur_px=blur_px * scale,
            noise=min(rng.exponential(2.8), 10),
            seed=int(rng.integers(2**31)),
        )
        has_photo_floor = self._photo_paths and rng.random() < 0.15
        on_floor = (
            [build_floor_image(self._draw_photo(), (0, 0.7), 2.5, 2.5)] if has_photo_floor else []
        )
        image, truths = render_scene(view.crop_view(region, scale), barn, sows, exposure, on_floor)
        return apply_camera_effects(image, rng), truths

    def _draw_sow(self, posture: Posture) -> Sow:
        sow = _draw_sow(1, self._seed, self._family, self._rng)
        has_photo_skin = self._photo_paths and self._rng.random() < 0.3
        texture = self._draw_skin_texture() if has_photo_skin else None
        return replace(sow, posture=posture, skin_texture=texture)

    def _draw_view(self, sow: Sow) -> CameraView:
        rng = self._rng
        behind_m = rng.uniform(0.7, 2.4)
        pitch_deg = rng.uniform(36, 54) if rng.random() < 0.5 else rng.triangular(3, 42, 60)
        height_m = behind_m * math.tan(math.radians(pitch_deg))
        sideways_m = behind_m * rng.triangular(-0.7, 0, 0.7)
        distance_m = math.hypot(behind_m, height_m, sideways_m)
        focal_px = distance_m / sow.vulva_width * 2 ** rng.triangular(4.2, 5.3, 6.5)
        return CameraView(
            fx=focal_px,
            fy=focal_px,
            position=(sideways_m, 0.25 - behind_m, 0.68 + height_m),
            pitch_deg=pitch_deg + rng.uniform(-10, 10),
            yaw_deg=rng.normal(0, 4),
            roll_deg=rng.normal(0, 2),
        )

    def _draw_barn(self) -> BarnScene:
        rng = self._rng
        barn = BarnScene(
            seed=FIRST_TRAINING_APPEARANCE + int(rng.integers(2**31)), family=self._family
        )
        if rng.random() < 0.25:
            rail_heights = tuple(rng.uniform(0.15, 1.1, rng.integers(1, 4)).tolist())
            post_offsets = tuple(rng.uniform(-0.28, 0.28, rng.integers(0, 3)).tolist())
            return replace(barn, gate_rail_heights=rail_heights, gate_post_offsets=post_offsets)
        return barn

    def _draw_photo(self) -> ImageArray:
        return _read_photo(self._photo_paths[int(self._rng.integers(len(self._photo_paths)))])

    def _draw_skin_texture(self) -> PointArray:
        """Return the detail of a patch from the middle of a photo, where its subject usually is."""
        photo, rng = self._draw_photo(), self._rng
        size = np.array(photo.shape[1::-1])
        side = max(2, int(size.min() * rng.uniform(0.1, 0.35)))
        patch = cv2.getRectSubPix(photo, (side, side), (size * rng.uniform(0.3, 0.7, 2)).tolist())
        logs = np.log(cv2.resize(patch, (_TEXTURE_PX, _TEXTURE_PX)).astype(np.float32) + 20)
        detail = logs - cv2.blur(logs, (41, 41))
        gains = np.exp(detail * min(1.2, rng.uniform(0.03, 0.16) / (float(detail.std()) + 1e-3)))
        return np.pad(gains, ((0, _TEXTURE_PX), (0, _TEXTURE_PX), (0, 0)), mode="symmetric")


def _draw_sow(stall: int, seed: int, family: Family, rng: Generator) -> Sow:
    """The vulva's size is drawn apart from the body's, so that neither predicts the other."""
    spread = 1 if family == "randomized" else 0.45
    size = 1.05 * math.exp(spread * rng.triangular(-0.55, 0, 0.55))
    aspect = math.exp(spread * rng.triangular(-0.22, 0, 0.28))
    return Sow(
        stall,
        seed,
        vulva_width=Sow.vulva_width * size * aspect,
        vulva_length=Sow.vulva_length * size / aspect,
        vulva_height=rng.uniform(0.55, 0.82),
        redness=rng.choice([0, 0, 0.5, 1]),
        forward=rng.uniform(0.05, 0.45),
        sideways=rng.uniform(-0.08, 0.08),
        yaw_deg=rng.normal(0, 4 + 2 * spread),
        posture=_POSTURES[rng.integers(len(_POSTURES))],
        tail_deg=rng.uniform(-180, 180) if rng.random() < 0.82 else rng.normal(0, 15),
        dirt=max(0, rng.uniform(-0.8, 1)),
        dirt_seed=int(rng.integers(2**31)),
        family=family,
    )
