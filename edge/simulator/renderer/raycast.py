"""Ray casting of ellipsoids into a depth buffer, and surface normals from that buffer.

The buffer holds inverse depth, 1 / z in camera axes, which is 0 for a ray that hits nothing. For
an ellipsoid it is a linear function of the pixel plus the square root of a quadratic one, so each
takes a few array operations over its bounding box.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray
from edge.simulator.renderer.scene import CameraView

_NEAR_PLANE_M = 0.05


class Ellipsoids(NamedTuple):
    centres: PointArray
    axes: PointArray
    """For each, a 3×3 matrix whose columns are its half axes."""
    materials: ImageArray

    @classmethod
    def from_radii(
        cls, centres: Sequence[object], radii: Sequence[object], material: int
    ) -> Ellipsoids:
        axes = np.array(radii)[:, None, :] * np.eye(3)
        return cls(np.array(centres), axes, np.full(len(axes), material, np.uint8))

    @classmethod
    def from_groups(cls, *groups: Ellipsoids) -> Ellipsoids:
        return cls(*(np.concatenate(field) for field in zip(*groups, strict=True)))

    def apply_transform(self, rotation: PointArray, offset: PointArray) -> Ellipsoids:
        return Ellipsoids(self.centres @ rotation.T + offset, rotation @ self.axes, self.materials)

    def compute_intersections(self, origins: PointArray, directions: PointArray) -> PointArray:
        """Return each ray's parameter at its first intersection, or infinity if it has none."""
        to_unit = np.linalg.inv(self.axes).transpose(0, 2, 1)
        starts = (origins - self.centres[:, None]) @ to_unit
        steps = np.broadcast_to(directions, origins.shape) @ to_unit
        a, b, c = (steps**2).sum(-1), (starts * steps).sum(-1), (starts**2).sum(-1) - 1
        discriminant = b * b - a * c
        roots = np.where(discriminant > 0, (-b - np.sqrt(np.abs(discriminant))) / a, np.inf)
        return np.asarray(roots.min(axis=0))


class Silhouettes(NamedTuple):
    """For each ellipsoid in front of the camera, its inverse depth as a function of the pixel."""

    linear: PointArray
    quadratic: PointArray
    centres: PointArray
    half_sizes: PointArray
    materials: ImageArray

    def compute_bounds(self) -> PointArray:
        """Return the left, top, right and bottom of each."""
        return np.hstack([self.centres - self.half_sizes, self.centres + self.half_sizes])


def project_ellipsoids(ellipsoids: Ellipsoids, view: CameraView) -> Silhouettes:
    offsets, forward = ellipsoids.centres - view.position, view.rotation[2]
    nearest_depths = offsets @ forward - np.linalg.norm(forward @ ellipsoids.axes, axis=1)
    is_in_front = nearest_depths > _NEAR_PLANE_M
    to_unit = np.linalg.inv(ellipsoids.axes[is_in_front])
    cameras = -to_unit @ offsets[is_in_front, :, None]
    rays = to_unit @ np.linalg.inv(view.projection)
    rays_transposed, powers = rays.transpose(0, 2, 1), (cameras**2).sum(axis=1, keepdims=True) - 1
    linear = -rays_transposed @ cameras / powers
    quadratic = linear * linear.transpose(0, 2, 1) - rays_transposed @ rays / powers
    dual = np.linalg.inv(quadratic)
    dual /= dual[:, 2:, 2:]
    centres = dual[:, :2, 2]
    half_sizes = np.sqrt(np.abs(centres**2 - dual[:, (0, 1), (0, 1)]))
    return Silhouettes(
        linear[..., 0], quadratic, centres, half_sizes, ellipsoids.materials[is_in_front]
    )


class DepthBuffer:
    def __init__(self, view: CameraView) -> None:
        self.view = view
        self.inverse_depth = np.zeros((view.height, view.width), np.float32)
        self.materials = np.zeros((view.height, view.width), np.uint8)
        self.columns = np.arange(view.width, dtype=np.float32)
        self.rows = np.arange(view.height, dtype=np.float32)[:, None]

    def draw_ellipsoids(self, ellipsoids: Ellipsoids) -> None:
        shapes, size = (
            project_ellipsoids(ellipsoids, self.view),
            (self.view.width, self.view.height),
        )
        boxes = np.clip(np.ceil(shapes.compute_bounds()), 0, size * 2).astype(int).tolist()
        # Expanded about each silhouette's centre, the polynomials keep their precision in float32.
        centres = np.column_stack([shapes.centres, np.ones(len(boxes))])
        peaks = np.einsum("ni,nij,nj->n", centres, shapes.quadratic, centres)
        coefficients = np.column_stack(
            [
                shapes.centres,
                shapes.quadratic[:, (0, 0, 1), (0, 1, 1)],
                peaks,
                shapes.linear[:, :2],
                (shapes.linear * centres).sum(axis=1),
            ]
        ).tolist()
        with np.errstate(invalid="ignore"):
            for box, row, material in zip(boxes, coefficients, shapes.materials, strict=True):
                left, top, right, bottom = box
                if left == right or top == bottom:
                    continue
                centre_x, centre_y, xx, xy, yy, peak, slope_x, slope_y, level = row
                x, y = self.columns[left:right] - centre_x, self.rows[top:bottom] - centre_y
                values = xx * x + 2 * xy * y
                values *= x
                values += yy * y * y + peak
                np.sqrt(values, out=values)
                values += slope_x * x
                values += slope_y * y + level
                self.draw_patch(values, left, top, material)

    def draw_patch(self, inverse_depth: PointArray, left: int, top: int, material: int) -> None:
        """Keep the values that are nearer than the buffer's. NaN is never nearer."""
        window = np.s_[top : top + inverse_depth.shape[0], left : left + inverse_depth.shape[1]]
        is_nearer = inverse_depth > self.inverse_depth[window]
        np.copyto(self.inverse_depth[window], inverse_depth, where=is_nearer)
        self.materials[window][is_nearer] = material

    def compute_points(self) -> PointArray:
        """Return the surface points in camera axes, as three planes. A miss has the mean depth."""
        mean = cv2.mean(self.inverse_depth, self.materials)[0]
        depth = 1 / np.where(self.materials, self.inverse_depth, np.float32(mean))
        x, y = self._compute_ray_slopes()
        return np.stack([x * depth, y * depth, depth])

    def compute_normals(self) -> PointArray:
        """Return outward unit normals in camera axes, as three planes."""
        padded = cv2.copyMakeBorder(self.inverse_depth, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        across, down = padded[1:-1, 1:] - padded[1:-1, :-1], padded[1:, 1:-1] - padded[:-1, 1:-1]
        normal_x = -float(self.view.fx) * _select_smaller(across[:, 1:], across[:, :-1])
        normal_y = -float(self.view.fy) * _select_smaller(down[1:], down[:-1])
        x, y = self._compute_ray_slopes()
        normal_z = -self.inverse_depth - x * normal_x - y * normal_y
        return normalize_planes(np.stack([normal_x, normal_y, normal_z]))

    def _compute_ray_slopes(self) -> tuple[PointArray, PointArray]:
        (fx, _, cx), (_, fy, cy), _ = self.view.matrix.tolist()
        return (self.columns - cx) / fx, (self.rows - cy) / fy


def normalize_planes(vectors: PointArray) -> PointArray:
    return np.asarray(vectors * (1 / np.sqrt((vectors * vectors).sum(axis=0) + 1e-12)))


def transform_planes(matrix: PointArray, vectors: PointArray) -> PointArray:
    """Multiply each vector of the three planes by `matrix`."""
    products = matrix.astype(np.float32) @ vectors.reshape(3, -1)
    return products.reshape(matrix.shape[:-1] + vectors.shape[1:])


def _select_smaller(forward: PointArray, backward: PointArray) -> PointArray:
    """Return the one-sided difference that does not cross a silhouette."""
    return np.where(np.abs(forward) < np.abs(backward), forward, backward)
