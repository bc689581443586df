"""Projection between pixels and world coordinates for a calibrated camera.

World coordinates are in metres from the floor below the lens: x to the right along the row of
stalls, y into the stalls, and z up.

Distance is never inferred from the vulva's size. A standing sow's vulva has a constant height, so
it lies where its ray intersects that height. A height error scales all of a sow's sizes by one
factor at any position, and that factor cancels against the sow's baseline.
"""

import math

import cv2
import numpy as np

from edge.common.config.calibration import Lens, Pose, VulvaSizes
from edge.common.types.arrays import ImageArray, PointArray, Region
from edge.common.types.camera import VulvaDimensions

# At a shallower angle, distance is sensitive to stance. A steeper one foreshortens the length.
MIN_DEPRESSION_DEG, MAX_VIEW_ANGLE_DEG = 12, 62

# The yaw estimate is shrunk, because part of the slope between the labia is keypoint error.
_YAW_SHRINKAGE = 0.75
_MAX_YAW_RAD = math.radians(12)

_RECTIFIED_SIDE_M = 0.14
_RECTIFIED_SIDE_PX = 224


def build_camera_matrix(lens: Lens) -> PointArray:
    return np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1.0]])


def to_rotation_matrix(pose: Pose) -> PointArray:
    """Return the rotation from world axes to OpenCV camera axes (right, down, forward)."""
    roll, pitch, yaw = np.radians([pose.roll_deg, 90 + pose.pitch_deg, -pose.yaw_deg])
    return np.asarray(
        _build_rotation(0, 0, roll) @ _build_rotation(pitch, 0, 0) @ _build_rotation(0, 0, yaw)
    )


def to_pose(rotation: PointArray, height_m: float) -> Pose:
    """Invert `to_rotation_matrix`."""
    right, down, forward = rotation
    return Pose(
        height_m=round(height_m, 4),
        pitch_deg=round(math.degrees(-math.asin(forward[2])), 3),
        yaw_deg=round(math.degrees(math.atan2(-forward[0], forward[1])), 3),
        roll_deg=round(math.degrees(math.atan2(right[2], -down[2])), 3),
    )


class CameraProjection:
    """Converts between pixels and offsets from the lens, in metres along the world axes."""

    def __init__(self, lens: Lens, pose: Pose, vulva_height_m: float) -> None:
        self._matrix = build_camera_matrix(lens)
        self._distortion = np.array(lens.distortion, float)
        self._rotation = to_rotation_matrix(pose)
        self._height_above_vulva_m = pose.height_m - vulva_height_m

    def compute_rays(self, pixels: PointArray) -> PointArray:
        """Return the world direction of each pixel, not normalized."""
        pixels = np.asarray(pixels, float).reshape(-1, 1, 2)
        normalized = cv2.undistortPoints(pixels, self._matrix, self._distortion).reshape(-1, 2)
        return np.asarray(np.column_stack([normalized, np.ones(len(normalized))]) @ self._rotation)

    def project_points(self, offsets: PointArray) -> PointArray:
        """Return the pixel coordinates of `offsets`."""
        zero_vector = np.zeros(3)
        in_camera = offsets @ self._rotation.T
        pixels, _ = cv2.projectPoints(
            in_camera, zero_vector, zero_vector, self._matrix, self._distortion
        )
        return pixels.reshape(-1, 2)

    def project_visible(self, offsets: PointArray) -> PointArray | None:
        """Project `offsets`, or return None if any is outside the field of view.

        There, the distortion polynomial maps points back into the image.
        """
        pixels = self.project_points(offsets)
        rays = self.compute_rays(pixels)
        lengths = np.linalg.norm(rays, axis=1) * np.linalg.norm(offsets, axis=1)
        return pixels if np.all(np.sum(rays * offsets, axis=1) > 0.9999 * lengths) else None

    def locate_vulva(self, pixel: PointArray) -> PointArray | None:
        """Return the offset to a vulva at `pixel`, or None if the view is too oblique."""
        ray = self.compute_rays(pixel)[0]
        depression_deg = math.degrees(math.atan2(-ray[2], math.hypot(ray[0], ray[1])))
        view_angle_deg = math.degrees(math.acos(ray[1] / np.linalg.norm(ray)))
        if (
            self._height_above_vulva_m <= 0
            or depression_deg < MIN_DEPRESSION_DEG
            or view_angle_deg > MAX_VIEW_ANGLE_DEG
        ):
            return None
        return np.asarray(ray * self._height_above_vulva_m / -ray[2])

    def compute_sizes(
        self, centre: PointArray, keypoints: PointArray, outline: PointArray
    ) -> VulvaDimensions:
        """Return the sizes in centimetres. `keypoints` are top, right, bottom and left.

        Points are back-projected onto the vertical plane through `centre` that is normal to the
        sow's heading, which removes foreshortening.
        """
        rays = self.compute_rays(np.vstack([keypoints, outline]))
        sow_yaw = _estimate_sow_yaw(right=rays[1], left=rays[3])
        lateral_axis = np.array([math.cos(sow_yaw), math.sin(sow_yaw), 0])
        plane_normal = np.array([-lateral_axis[1], lateral_axis[0], 0])
        points = 100 * rays * (centre @ plane_normal / (rays @ plane_normal))[:, None]
        on_plane = np.column_stack([points @ lateral_axis, points[:, 2]])
        top, right, bottom, left = on_plane[:4]
        return VulvaDimensions(
            width_cm=math.dist(left, right),
            length_cm=math.dist(top, bottom),
            perimeter_cm=cv2.arcLength(on_plane[4:].astype(np.float32), closed=True),
            distance_m=float(np.linalg.norm(centre)),
        )

    def predict_size_px(self, sizes: VulvaSizes, region: Region) -> tuple[float, float] | None:
        """Return the width and length in pixels of a vulva at the centre of `region`."""
        centre = self.locate_vulva(np.reshape(region, (2, 2)).mean(axis=0))
        if centre is None:
            return None
        half_extents = np.array([[sizes.width_cm, 0, 0], [0, 0, sizes.length_cm]]) / 100 / 2
        width, length = np.hypot(
            *(
                self.project_points(centre + half_extents)
                - self.project_points(centre - half_extents)
            ).T
        )
        return float(width), float(length)

    def project_square(self, offset: PointArray, side_m: float) -> Region:
        """Return the pixel region of a camera-facing square of `side_m` at `offset`."""
        side = round(self._matrix[0, 0] * side_m / (self._rotation[2] @ offset))
        left, top = (
            round(float(coordinate) - side / 2)
            for coordinate in self.project_points(offset[None])[0]
        )
        return left, top, left + side, top + side

    def crop_rectified_vulva(self, image: ImageArray, centre: PointArray) -> ImageArray:
        """Return a frontal view of the vulva at a fixed scale, for visual comparison."""
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
        dx, dy = (corners.T - 0.5) * _RECTIFIED_SIDE_M
        corner_pixels = self.project_points(centre + np.column_stack([dx, np.zeros(4), -dy]))
        warp = cv2.getPerspectiveTransform(
            corner_pixels.astype(np.float32), corners * _RECTIFIED_SIDE_PX
        )
        return cv2.warpPerspective(image, warp, (_RECTIFIED_SIDE_PX, _RECTIFIED_SIDE_PX))


def _estimate_sow_yaw(right: PointArray, left: PointArray) -> float:
    """Estimate the sow's yaw in radians from the rays through the two labia.

    The labia are level, so from an elevated camera the one higher in the image is further away. In
    an outer stall, 5 degrees of uncorrected yaw would change the width by 5%.
    """
    x, y, _ = right / -right[2] - left / -left[2]
    return float(np.clip(_YAW_SHRINKAGE * math.atan2(y, x), -_MAX_YAW_RAD, _MAX_YAW_RAD))


def _build_rotation(x: float, y: float, z: float) -> PointArray:
    return cv2.Rodrigues(np.array([x, y, z], float))[0]
