"""The renderer's scene description and ground truth.

The world is in metres: x runs to the right along the row of stalls, y from their rear edge towards
the trough, and z up from the floor. Pixels follow OpenCV: (0, 0) is the centre of the first one.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from edge.common.types.arrays import PointArray, Region

Posture = Literal["standing", "lying_on_side", "lying_on_belly"]
Family = Literal["typical", "randomized", "held_out"]
"""Which distribution a seed's appearance is drawn from. `held_out` is never trained on."""


@dataclass(frozen=True)
class CameraView:
    """A pinhole camera behind the stalls."""

    width: int = 1920
    height: int = 1080
    fx: float = 2600.0
    fy: float = 2600.0
    cx: float = 959.5
    cy: float = 539.5
    position: tuple[float, float, float] = (0.0, -1.5, 2.4)
    pitch_deg: float = 46.0
    """Below the horizontal."""
    yaw_deg: float = 0.0
    """To the left of straight ahead."""
    roll_deg: float = 0.0

    @cached_property
    def matrix(self) -> PointArray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1.0]])

    @cached_property
    def rotation(self) -> PointArray:
        """The rotation from world axes to OpenCV's camera axes: right, down, forward."""
        tilted = build_rotation(2, self.roll_deg) @ build_rotation(0, 90 + self.pitch_deg)
        return np.asarray(tilted @ build_rotation(2, -self.yaw_deg))

    @cached_property
    def projection(self) -> PointArray:
        """Offsets from the camera's position to homogeneous pixels."""
        return self.matrix @ self.rotation

    def project_points(self, points: PointArray) -> PointArray:
        rays = (points - self.position) @ self.projection.T
        return np.asarray(rays[..., :2] / rays[..., 2:])

    def crop_view(self, region: Region, scale: float = 1.0) -> CameraView:
        """Return the camera cropped to `region`, which is much cheaper to render."""
        left, top, right, bottom = region
        return replace(
            self,
            width=round((right - left) * scale),
            height=round((bottom - top) * scale),
            fx=self.fx * scale,
            fy=self.fy * scale,
            cx=(self.cx - left + 0.5) * scale - 0.5,
            cy=(self.cy - top + 0.5) * scale - 0.5,
        )


@dataclass(frozen=True)
class BarnScene:
    """A row of stalls, centred on x = 0."""

    stalls: int = 3
    stall_width: float = 0.62
    seed: int = 0
    """Selects the floor, the steelwork and the lamps."""
    family: Family = "typical"
    gate_rail_heights: tuple[float, ...] = ()
    gate_post_offsets: tuple[float, ...] = ()
    """Of each rear gate's upright bars, from the middle of its stall."""

    def get_stall_centre(self, stall: int) -> float:
        return (stall - (self.stalls - 1) / 2) * self.stall_width


@dataclass(frozen=True)
class Sow:
    """One sow at one instant."""

    stall: int
    looks: int
    """Seeds the skin, build, tail and vulva shape."""
    vulva_width: float = 0.0377
    vulva_length: float = 0.0567
    vulva_height: float = 0.68
    """Of the vulva's centre above the floor, for a standing sow."""
    redness: float = 0.0
    forward: float = 0.25
    """From the stall's rear edge to the vulva."""
    sideways: float = 0.0
    yaw_deg: float = 0.0
    posture: Posture = "standing"
    tail_deg: float = 120.0
    """The angle from straight down, positive to the sow's right."""
    dirt: float = 0.0
    """From 0, clean, to 1."""
    dirt_seed: int = 0
    family: Family = "typical"
    skin_texture: PointArray | None = field(default=None, compare=False)
    """A repeating BGR texture of float32 gains near 1, which multiplies the skin's colour."""


@dataclass(frozen=True)
class Exposure:
    """Lighting, lens blur and sensor noise."""

    brightness: float = 1.0
    warmth: float = 0.0
    """From -1, bluish, to 1, yellowish."""
    blur_px: float = 0.6
    noise: float = 2.0
    """Standard deviation in grey levels."""
    seed: int = 0


@dataclass(frozen=True)
class GroundTruth:
    """The location of one sow's vulva in an image."""

    stall: int
    position: PointArray
    keypoints: PointArray
    """Top, right, bottom and left, as seen on a standing sow."""
    outline: PointArray
    covered: float
    """The fraction of the vulva that is behind the tail or a gate."""
    rump: PointArray
    """Four points around the middle of the hindquarters."""


def build_rotation(axis: int, degrees: float) -> PointArray:
    """The rotation about the x (0), y (1) or z (2) axis."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    i, j = (axis + 1) % 3, (axis + 2) % 3
    rotation = np.eye(3)
    rotation[i, i], rotation[i, j], rotation[j, i], rotation[j, j] = cos, -sin, sin, cos
    return rotation
