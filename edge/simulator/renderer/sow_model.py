"""A sow as solids, and the ground truth about the vulva.

The sow's own axes are the world's when standing straight, with the origin at the vulva's centre.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edge.common.types.arrays import PointArray
from edge.simulator.renderer.appearance import Body, draw_appearance
from edge.simulator.renderer.barn_model import build_gate
from edge.simulator.renderer.raycast import Ellipsoids
from edge.simulator.renderer.scene import (
    BarnScene,
    CameraView,
    Family,
    GroundTruth,
    Sow,
    build_rotation,
)
from edge.simulator.renderer.vulva_solid import VulvaSolid

SKIN, TAIL, ANUS, HOOF, VULVA = range(1, 6)
"""Materials. 0 is the background."""

_LYING_HEIGHT_M = {"lying_on_side": 0.21, "lying_on_belly": 0.27}
_TAIL_SEGMENT_COUNT = 10
_FORWARD = np.array([0, 1.0, 0])
# The body is moved until it touches one of these points of the vulva's base.
_BASE_POINTS = np.array([(0, 0, 0), (20, 0, 10), (12, 0, -20), (0, 0, 30), (0, 0, -30)]) / 1000
# Of the outline, for rings of sample points that each stand for an equal area.
_RING_SCALES = (0.35, 0.61, 0.79, 0.94)


class _Torso(NamedTuple):
    ellipsoids: Ellipsoids
    vulva_rotation: PointArray
    tail_root: PointArray


class SowModel:
    """One sow, posed in a stall and seen from one camera."""

    def __init__(self, sow: Sow, barn: BarnScene, view: CameraView) -> None:
        self.sow, self._barn, self._view = sow, barn, view
        self.appearance = draw_appearance(sow.looks, sow.family)
        shape, body = self.appearance.shape, self.appearance.body
        height = _LYING_HEIGHT_M.get(sow.posture, sow.vulva_height)
        self.origin = np.array(
            [barn.get_stall_centre(sow.stall) + sow.sideways, sow.forward, height]
        )
        roll_deg = 80 * (-1) ** sow.dirt_seed if sow.posture == "lying_on_side" else 0
        self.rotation = build_rotation(2, sow.yaw_deg) @ build_rotation(1, roll_deg)
        torso = _build_torso(sow.looks, sow.family)
        local_axes = np.array(
            [
                [sow.vulva_width / 2, 0, 0],
                [0, 0, -shape.protrusion_m],
                [0, -sow.vulva_length / 2, -shape.droop * shape.protrusion_m],
            ]
        )
        self.vulva = VulvaSolid(
            shape, self.origin, self.rotation @ torso.vulva_rotation @ local_axes
        )
        tail = _build_tail(sow, body, torso.tail_root, (1 - shape.rim_level) * shape.protrusion_m)
        self._tail = tail.apply_transform(self.rotation, self.origin)
        legs = _build_legs(sow, body, height).apply_transform(
            build_rotation(2, sow.yaw_deg), self.origin
        )
        trunk = torso.ellipsoids.apply_transform(self.rotation, self.origin)
        self.ellipsoids = Ellipsoids.from_groups(trunk, legs, self._tail)

    def compute_ground_truth(self) -> GroundTruth:
        view = self._view
        outline = self.vulva.project_outline(view)
        radius = self.appearance.body.rump_radii[0]
        # Near the rump's rear surface, since the centre of a long rump is far ahead.
        rump_centre = self.origin + self.rotation @ (0, radius, 0)
        diamond = np.array([[0, -1], [1, 0], [0, 1], [-1, 0]]) @ view.rotation[:2]
        return GroundTruth(
            self.sow.stall,
            self.origin,
            self.vulva.project_keypoints(view),
            outline,
            self._compute_covered_fraction(outline),
            view.project_points(rump_centre + diamond * radius / 2),
        )

    def _compute_covered_fraction(self, outline: PointArray) -> float:
        centre, view = outline.mean(axis=0), self._view
        pixels = np.vstack([centre + (outline[::2] - centre) * scale for scale in _RING_SCALES])
        rays = np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(view.projection).T
        occluders = Ellipsoids.from_groups(self._tail, build_gate(self._barn))
        depths = occluders.compute_intersections(np.broadcast_to(view.position, rays.shape), rays)
        return float(np.isfinite(depths).mean())


@lru_cache(maxsize=256)
def _build_torso(seed: int, family: Family) -> _Torso:
    appearance = draw_appearance(seed, family)
    body, shape = appearance.body, appearance.shape
    width, length, height = body.rump_radii
    trunk_radii = np.array([1.12 * width, 0.5, 1.1 * height]) * body.trunk_scale
    parts = [
        ((0, 0, 0), body.rump_radii),
        ((0, 0.62 - length, -0.01), trunk_radii),
        ((0, 1 - length, -0.01), 0.95 * trunk_radii),
        ((0, 1.55 - length, -0.04), (0.13, 0.26, 0.15)),
        (body.ham_centre, body.ham_radii),
        (body.ham_centre * (-1, 1, 1), body.ham_radii),
    ]
    centres, radii = zip(*parts, strict=True)
    trunk = Ellipsoids.from_radii(centres, radii, SKIN)
    trunk = trunk.apply_transform(np.eye(3), np.array([0, length, -body.vulva_elevation]))

    lower_y, upper_y = _find_skin(trunk, np.array([-0.03, 0.03]))[:, 1]
    skin_slope_deg = np.degrees(np.arctan((upper_y - lower_y) / 0.06))
    rotation = build_rotation(0, -skin_slope_deg - shape.tilt_deg)
    inward = rotation @ _FORWARD
    clearance = trunk.compute_intersections(_BASE_POINTS @ rotation.T - inward, inward).min() - 1
    # A flared base is sunk, so that it meets the skin where that curves away.
    rim_height = shape.rim_level * shape.protrusion_m * (0.3 if shape.flare > 0 else 1)
    trunk = trunk.apply_transform(np.eye(3), inward * (rim_height - clearance))

    anus_z = Sow.vulva_length / 2 + body.anus_gap
    max_z = trunk.centres[0, 2] + 0.9 * height
    anus_centre, tail_root = _find_skin(trunk, np.minimum([anus_z, anus_z + body.tail_gap], max_z))
    anus = Ellipsoids.from_radii([anus_centre], [body.anus_radii], ANUS)
    return _Torso(Ellipsoids.from_groups(trunk, anus), rotation, tail_root)


def _find_skin(trunk: Ellipsoids, heights: PointArray) -> PointArray:
    """Return the rearmost points of the midline at `heights`."""
    origins = np.outer(heights, (0, 0, 1)) - _FORWARD
    return np.asarray(origins + np.outer(trunk.compute_intersections(origins, _FORWARD), _FORWARD))


def _build_tail(sow: Sow, body: Body, root: PointArray, clearance_m: float) -> Ellipsoids:
    """The tail starts in the direction `sow.tail_deg`, and curls more the higher it is carried."""
    along = np.linspace(0, 1, _TAIL_SEGMENT_COUNT + 1)
    headings = np.radians(sow.tail_deg) * (1 + body.tail_curl * along[1:] ** 1.5)
    headings += 0.2 * np.sin(sow.looks % 100 + 5 * along[1:])
    backwards = np.full_like(headings, -body.tail_lift)
    steps = np.column_stack([np.sin(headings), backwards, -np.cos(headings)])
    steps *= body.tail_length / _TAIL_SEGMENT_COUNT / np.hypot(1, body.tail_lift)
    spine = root + np.vstack([np.zeros(3), np.cumsum(steps, axis=0)])
    # It arches over the vulva on its way down.
    descent = np.maximum.accumulate(np.clip((root[2] - spine[:, 2]) / 0.04, 0, 1))
    arch = np.maximum(descent, 0.3 * np.minimum(4 * along, 1))
    spine[:, 1] -= arch * (2 - arch) * max(0.01, root[1] + clearance_m + body.tail_radius)
    radii = body.tail_radius * (1 - body.tail_taper * along[1:])
    radii[-2:] *= body.tail_tuft
    return _build_chain(spine, radii, body.tail_segment_overlap, TAIL)


def _build_legs(sow: Sow, body: Body, height: float) -> Ellipsoids:
    """Return the hind legs, in axes that turn with the sow but do not roll."""
    forward, radius = body.leg_forward, body.leg_radius
    floor, parts = radius - height, []
    for side in (-1, 1):
        # The stance changes with the position in the stall.
        x, stride = side * body.leg_spread, 0.05 * side * np.sin(40 * sow.forward)
        if sow.posture == "standing":
            hip, hock = (x, forward + 0.04, -0.12), (x, forward + stride, -0.6 * height)
            hoof = (x, forward + stride + 0.02, floor)
        elif sow.posture == "lying_on_belly":
            hip, hock = (x, 0.3, floor + 0.05), (1.6 * x, forward + 0.1, floor)
            hoof = (1.7 * x, 0.55 + stride, floor)
        else:
            x, z = -((-1) ** sow.dirt_seed), floor + 0.06 * (side + 1)
            hip, hock = (0.1 * x, 0.25, z), (0.24 * x, forward + 0.1 + stride, z)
            hoof = (0.3 * x, 0.5 + stride, floor)
        parts += [
            _build_chain(np.array([hip, hock, hoof]), radius * np.array([1.3, 0.9]), 0.72, SKIN),
            Ellipsoids.from_radii([hoof], [radius * np.array([0.8, 1.1, 1])], HOOF),
        ]
    return Ellipsoids.from_groups(*parts)


def _build_chain(
    joints: PointArray, radii: PointArray, overlap: float, material: int
) -> Ellipsoids:
    """Return an ellipsoid between each two joints. Its half length is `overlap` times their gap."""
    steps = np.diff(joints, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    directions = steps / lengths[:, None]
    # The outer ones stay short, so that the chain ends at its first and last joint.
    half_lengths = lengths * overlap
    half_lengths[[0, -1]] = np.minimum(half_lengths, 0.8 * lengths)[[0, -1]]
    stretch = (np.maximum(half_lengths, radii) - radii)[:, None, None]
    axes = radii[:, None, None] * np.eye(3) + stretch * directions[:, :, None] * directions[:, None]
    return Ellipsoids(joints[:-1] + steps / 2, axes, np.full(len(axes), material, np.uint8))
