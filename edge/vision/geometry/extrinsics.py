"""Estimates camera height and angles from a board on the floor, aligned with the stalls."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge.common.config.calibration import Lens, Pose
from edge.common.types.arrays import PointArray
from edge.vision.geometry.calibration_board import BoardCorners
from edge.vision.geometry.projection import build_camera_matrix, to_pose

_MAX_RMS_PX = 1.0
_MAX_ANGLE_STD_DEG = 0.5
_MIN_CORNER_ERROR_PX = 0.1
HEIGHT_RANGE_M = (1.0, 4.0)


@dataclass(frozen=True)
class ExtrinsicsFit:
    pose: Pose
    rms_px: float
    # Standard deviation of the least constrained rotation angle.
    angle_std_deg: float

    def list_problems(self) -> list[str]:
        problems = []
        if self.rms_px > _MAX_RMS_PX:
            problems.append(
                f"The board's corners are {self.rms_px:.1f} px from where a flat board's would be. "
                "Lay it flat on a rigid sheet. If it is flat, calibrate the lens again."
            )
        if self.angle_std_deg > _MAX_ANGLE_STD_DEG:
            problems.append(
                f"The camera's angle is only known to {self.angle_std_deg:.1f}°. "
                "Lay the board nearer to the camera, or print a larger one."
            )
        if not HEIGHT_RANGE_M[0] <= self.pose.height_m <= HEIGHT_RANGE_M[1]:
            problems.append(
                f"The camera comes out {self.pose.height_m:.2f} m above the floor. Check "
                "--square-mm with a ruler, lay the board on the floor, and mount it 2 to 3 m up."
            )
        return problems


def fit_extrinsics(corners: BoardCorners, lens: Lens) -> ExtrinsicsFit:
    intrinsics = build_camera_matrix(lens), np.array(lens.distortion, float)
    object_points, pixels = corners.object_points.astype(float), corners.pixels.astype(float)
    _, rotation_vector, translation = cv2.solvePnP(
        object_points, pixels, *intrinsics, flags=cv2.SOLVEPNP_IPPE
    )
    rotation_vector, translation = cv2.solvePnPRefineLM(
        object_points, pixels, *intrinsics, rotation_vector, translation
    )
    expected, jacobian = cv2.projectPoints(object_points, rotation_vector, translation, *intrinsics)
    rms = math.sqrt(np.mean(np.sum((expected.reshape(-1, 2) - pixels) ** 2, axis=1)))
    covariance = np.linalg.inv(jacobian[:, :6].T @ jacobian[:, :6])
    angle_std = max(rms, _MIN_CORNER_ERROR_PX) * math.sqrt(np.diag(covariance)[:3].max())

    rotation = _compute_world_axes(cv2.Rodrigues(rotation_vector)[0], translation.ravel())
    height = -rotation[:, 2] @ translation.ravel()
    return ExtrinsicsFit(to_pose(rotation, float(height)), rms, math.degrees(angle_std))


def _compute_world_axes(board_axes: PointArray, board_origin: PointArray) -> PointArray:
    """Return the world axes in camera coordinates.

    The board has four possible orientations; the edge closest to the optical axis becomes world y.
    """
    x_axis, y_axis, normal = board_axes.T
    up = normal if normal @ board_origin < 0 else -normal
    inward = max((x_axis, -x_axis, y_axis, -y_axis), key=lambda edge: edge[2])
    return np.column_stack([np.cross(inward, up), inward, up])
