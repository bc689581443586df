"""The floor, the stall dividers and the rear gates, as billboards."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from edge.common.types.arrays import ImageArray, PointArray
from edge.simulator.renderer import textures
from edge.simulator.renderer.billboards import Billboard, draw_billboard
from edge.simulator.renderer.raycast import Ellipsoids
from edge.simulator.renderer.scene import BarnScene, CameraView

_STALL_LENGTH_M = 2.1
_RAIL_HEIGHTS_M = (0.2, 0.5, 0.8, 1.0)
_TUBE_RADIUS_M = 0.014
_GATE_Y_M = -0.03

_Tube = tuple[PointArray, PointArray]


@lru_cache(maxsize=8)
def render_empty_barn(view: CameraView, barn: BarnScene) -> ImageArray:
    """Return the floor and the dividers as BGRA. The result is cached: copy it before drawing."""
    canvas = np.full((view.height, view.width, 4), 70, np.uint8)
    floor = textures.build_floor(barn.seed, barn.family)
    reach = int(barn.stalls * barn.stall_width / 2) + 2
    for x in range(-reach, reach + 1):
        for y in range(-1, 4):
            draw_billboard(canvas, build_floor_billboard(floor, (x, y), 1.01, 1.01), view)
    _draw_tubes(canvas, _iter_divider_tubes(barn), view, barn)
    return canvas


def build_floor_billboard(
    texture: ImageArray, centre: tuple[float, float], width: float, depth: float
) -> Billboard:
    right, down = np.array([width / 2, 0, 0]), np.array([0, -depth / 2, 0])
    return Billboard(texture, np.array([*centre, 0.0]), right, down)


def draw_gate(canvas: ImageArray, view: CameraView, barn: BarnScene) -> None:
    _draw_tubes(canvas, _iter_gate_tubes(barn), view, barn)


@lru_cache(maxsize=8)
def build_gate(barn: BarnScene) -> Ellipsoids:
    """Return the gates' bars as long ellipsoids, for shadows and occlusion tests."""
    tubes = np.reshape(list(_iter_gate_tubes(barn)), (-1, 2, 3))
    radii = np.maximum(np.abs(tubes[:, 1] - tubes[:, 0]) * 0.55, 1.1 * _TUBE_RADIUS_M)
    axes = radii[:, None, :] * np.eye(3)
    return Ellipsoids(tubes.mean(axis=1), axes, np.ones(len(tubes), np.uint8))


def _draw_tubes(
    canvas: ImageArray, tubes: Iterator[_Tube], view: CameraView, barn: BarnScene
) -> None:
    starts, ends = np.reshape(list(tubes), (-1, 2, 3)).transpose(1, 0, 2)
    middles, alongs = (starts + ends) / 2, (ends - starts) / 2
    acrosses = np.cross(alongs, middles - view.position)
    acrosses *= _TUBE_RADIUS_M / np.linalg.norm(acrosses, axis=1, keepdims=True)
    for middle, across, along in zip(middles, acrosses, alongs, strict=True):
        draw_billboard(
            canvas, Billboard(textures.build_steel(barn.seed), middle, across, along), view
        )


def _iter_divider_tubes(barn: BarnScene) -> Iterator[_Tube]:
    for divider in range(barn.stalls + 1):
        x = barn.get_stall_centre(divider) - barn.stall_width / 2
        for z in _RAIL_HEIGHTS_M:
            yield np.array([x, 0, z]), np.array([x, _STALL_LENGTH_M, z])
        yield np.array([x, 0, 0]), np.array([x, 0, _RAIL_HEIGHTS_M[-1]])


def _iter_gate_tubes(barn: BarnScene) -> Iterator[_Tube]:
    half_row = barn.stalls * barn.stall_width / 2
    for z in barn.gate_rail_heights:
        yield np.array([-half_row, _GATE_Y_M, z]), np.array([half_row, _GATE_Y_M, z])
    top = max(barn.gate_rail_heights, default=_RAIL_HEIGHTS_M[-1])
    for stall in range(barn.stalls):
        for offset in barn.gate_post_offsets:
            x = barn.get_stall_centre(stall) + offset
            yield np.array([x, _GATE_Y_M, 0]), np.array([x, _GATE_Y_M, top])
