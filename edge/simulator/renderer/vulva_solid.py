"""The vulva as an implicit solid, ray marched through a stack of level planes.

Its local coordinates are `across` and `down`, in which the rim spans -1 to 1, and `level`, from 0
at the skin to 1 at the tip. A point is inside where a 2D field of (across, down), which is 1 on
the rim, is below a 1D profile of the level.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import product
from typing import Any

import cv2
import numpy as np

from edge.common.types.arrays import PointArray
from edge.simulator.renderer.appearance import VulvaShape
from edge.simulator.renderer.raycast import DepthBuffer, normalize_planes, transform_planes
from edge.simulator.renderer.scene import CameraView
from edge.vision.inference.shapes import clip_region, compute_bounding_box

_FIELD_PX = 96
_FIELD_EXTENT = 1.6
_TEXELS_PER_UNIT = (_FIELD_PX - 1) / (2 * _FIELD_EXTENT)
# From the tip inwards. The last lie under the skin, which curves away from the vulva's base.
_LEVELS = np.array([1, 0.97, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0, -0.25, -0.7])
_CONTOUR_ANGLES = np.linspace(0, np.pi, 33)
_OUTLINE_POINT_COUNT = 48


class VulvaGeometry:
    """What `VulvaShape` implies in local coordinates, whatever the size and the pose."""

    def __init__(self, shape: VulvaShape) -> None:
        self._shape, self._max_half_width = shape, 1.0
        half_rim = self._compute_half_contours(np.ones(1), np.linspace(0, np.pi, 257))[0]
        self._max_half_width = float(half_rim[:, 0].max())
        widest_down = half_rim[half_rim[:, 0] > 0.97 * self._max_half_width, 1].mean()
        self.rim_keypoints = np.array([[0, -1], [1, widest_down], [0, 1], [-1, widest_down]])
        self.field = self._compute_field()
        slope_down, slope_across = np.array(np.gradient(self.field * _TEXELS_PER_UNIT))
        self.field_and_gradient = cv2.merge([self.field, slope_across, slope_down])
        self.profile = self.compute_profile(_LEVELS).astype(np.float32)
        # A flared base belongs to the skin, and an undercut one to the vulva.
        lowest_level = shape.rim_level if shape.flare > 0 else 0
        levels = np.append(np.linspace(lowest_level, 1, 14), shape.rim_level)
        radii = np.sqrt(np.clip(self.compute_profile(levels), 0, 1))
        halves = self._compute_half_contours(radii, _CONTOUR_ANGLES)
        half_hull = np.dstack([halves, np.broadcast_to(levels[:, None], halves.shape[:2])])
        self.hull_points = np.vstack([half_hull, half_hull * (-1, 1, 1)]).reshape(-1, 3)
        self.midline_points = half_hull[:, (0, -1)].reshape(-1, 3) * (0, 1, 1)

    def compute_profile(self, levels: PointArray) -> PointArray:
        shape = self._shape
        height = (levels - shape.rim_level) / (1 - shape.rim_level)
        dome = 1 - np.abs(height) ** shape.dome_exponent
        if shape.flare < 0:
            base = 1 + shape.flare * np.minimum(height**2, 0.7)
        else:
            descent = np.clip(1 - levels / shape.rim_level, 0, 1.2)
            base = 1 + shape.flare * descent ** min(max(shape.dome_exponent, 1.2), 2)
        return np.where(height > 0, dome, base)

    def compute_cleft(self, across: PointArray, down: PointArray) -> PointArray:
        """Return 1 in the cleft, falling to 0 away from it."""
        along = np.clip((self._shape.cleft_length - np.abs(down)) * 6, 0, 1)
        return np.asarray(along * np.exp(-np.minimum((across / self._shape.cleft_width) ** 2, 30)))

    def _compute_width_factor(self, down: PointArray) -> PointArray:
        scallops = 1 + self._shape.scallop * np.cos(11 * down)
        return np.asarray(np.exp(-self._shape.taper * down) * scallops / self._max_half_width)

    def _compute_half_contours(self, radii: PointArray, angles: PointArray) -> PointArray:
        """Return (across, down) of the right half of the field's contour at each of `radii`."""
        cos, offset = np.cos(angles), self._shape.lobe_offset
        powers = 2 / np.where(cos > 0, *self._shape.outline_exponents)
        down = -radii[:, None] * np.sign(cos) * np.abs(cos) ** powers
        lobe = radii[:, None] * np.abs(np.sin(angles)) ** powers
        return np.dstack([self._compute_width_factor(down) * (offset + (1 - offset) * lobe), down])

    def _compute_field(self) -> PointArray:
        across = np.linspace(-_FIELD_EXTENT, _FIELD_EXTENT, _FIELD_PX, dtype=np.float32)
        down, offset = across[:, None], self._shape.lobe_offset
        lobe = (np.abs(across) / self._compute_width_factor(down) - offset) / (1 - offset)
        # The inner side of a labium is less steep, so that the two stay joined.
        lobe = np.maximum(lobe, -0.8 * lobe)
        exponents = np.where(down < 0, *self._shape.outline_exponents).astype(np.float32)
        field = (lobe**exponents + np.abs(down) ** exponents) ** (2 / exponents)
        cleft = self._shape.cleft_depth * self.compute_cleft(across, down)
        return np.asarray(field + cleft * np.clip(1 - field, 0, 1), np.float32)


_build_geometry = lru_cache(maxsize=64)(VulvaGeometry)


class VulvaSolid:
    """A vulva in the world. The columns of `axes` are its local unit vectors."""

    def __init__(self, shape: VulvaShape, rim_centre: PointArray, axes: PointArray) -> None:
        self.geometry = _build_geometry(shape)
        self._rim_centre, self._axes = rim_centre, axes
        self._origin = rim_centre - shape.rim_level * axes[:, 2]
        self._to_local = np.linalg.inv(axes)

    def project_keypoints(self, view: CameraView) -> PointArray:
        """Return top, right, bottom and left. Top and bottom are the midline's visible ends."""
        rim_points = self._rim_centre + self.geometry.rim_keypoints @ self._axes[:, :2].T
        keypoints = view.project_points(rim_points)
        midline = view.project_points(self._to_world(self.geometry.midline_points))
        normal = (keypoints[1] - keypoints[3])[::-1] * (-1, 1)
        keypoints[0], keypoints[2] = midline[np.argsort(midline @ normal)[[0, -1]]]
        return keypoints

    def project_outline(self, view: CameraView) -> PointArray:
        """Return evenly spaced points on its convex silhouette."""
        pixels = view.project_points(self._to_world(self.geometry.hull_points))
        indices = cv2.convexHull((pixels - pixels[0]).astype(np.float32), returnPoints=False)
        closed = pixels[np.append(indices, indices[0])]
        arc_lengths = np.append(0, np.cumsum(np.hypot(*np.diff(closed, axis=0).T)))
        samples = np.linspace(0, arc_lengths[-1], _OUTLINE_POINT_COUNT, endpoint=False)
        return np.column_stack([np.interp(samples, arc_lengths, each) for each in closed.T])

    def draw_depth(self, buffer: DepthBuffer, material: int) -> None:
        view, geometry = buffer.view, self.geometry
        reach = float(np.sqrt(geometry.profile.max())) + 0.05
        corners = np.array(list(product((-reach, reach), (-reach, reach), (-0.3, 1))))
        box = (
            np.rint(compute_bounding_box(view.project_points(self._to_world(corners))))
            .astype(int)
            .tolist()
        )
        left, top, right, bottom = clip_region(tuple(box), buffer.materials)
        camera = (self._to_local @ (view.position - self._origin)).tolist()
        if left == right or top == bottom or camera[2] < 2:
            return
        x, y = buffer.columns[left:right], buffer.rows[top:bottom]
        to_ray = (self._to_local @ np.linalg.inv(view.projection)).tolist()
        ray_across, ray_down, ray_level = (a * x + (b * y + c) for a, b, c in to_ray)
        descents = (_LEVELS - camera[2]).astype(np.float32)[:, None, None]
        map_x, map_y = (
            (descents * (_TEXELS_PER_UNIT * ray / ray_level) + _to_texels(start)).reshape(
                -1, len(x)
            )
            for ray, start in ((ray_across, camera[0]), (ray_down, camera[1]))
        )
        field = cv2.remap(geometry.field, map_x, map_y, cv2.INTER_LINEAR, borderValue=(9,))
        distances = field.reshape(len(_LEVELS), -1) - geometry.profile[:, None]
        # The first level inside the solid, and the zero crossing just before it.
        (hits,) = np.nonzero(distances[1:].min(axis=0) < 0)
        index = (distances[1:, hits] < 0).argmax(axis=0) + 1
        before, after = distances[index - 1, hits], distances[index, hits]
        levels = _LEVELS[index] + (_LEVELS[index - 1] - _LEVELS[index]) * after / (after - before)
        inverse_depth = np.zeros(ray_level.size, np.float32)
        inverse_depth[hits] = ray_level.ravel()[hits] / (levels - camera[2])
        buffer.draw_patch(inverse_depth.reshape(ray_level.shape), left, top, material)

    def compute_surface(
        self, view: CameraView, points: PointArray
    ) -> tuple[PointArray, PointArray, PointArray]:
        """Return the local coordinates, the radius and the normals at `points`.

        `points` and the normals are in camera axes, with shape (3, N). The radius is 0 on a
        labium's ridge and 1 on the rim.
        """
        to_local, count = self._to_local @ view.rotation.T, points.shape[1]
        camera = self._to_local @ (view.position - self._origin)
        local = transform_planes(to_local, points) + camera.astype(np.float32)[:, None]
        # cv2.remap limits each side of its maps to 32,767.
        x, y = (np.resize(_to_texels(each), (count // 256 + 1, 256)) for each in local[:2])
        samples = cv2.remap(self.geometry.field_and_gradient, x, y, cv2.INTER_LINEAR)
        field, slope_across, slope_down = samples.reshape(-1, 3)[:count].T
        levels, compute_profile = np.minimum(local[2], 1), self.geometry.compute_profile
        slope_level = (compute_profile(levels - 0.04) - compute_profile(levels + 0.04)) / 0.08
        normals = transform_planes(to_local.T, np.stack([slope_across, slope_down, slope_level]))
        return local, np.sqrt(field), normalize_planes(normals)

    def _to_world(self, local: PointArray) -> PointArray:
        return np.asarray(self._origin + local @ self._axes.T)


def _to_texels(coordinate: Any) -> Any:
    return (coordinate + _FIELD_EXTENT) * _TEXELS_PER_UNIT
