"""Estimates the camera's pose, and its lens if unknown, from taps on the stalls' corners.

Four corners give eight constraints on six pose parameters and the focal length. More corners also
give the radial distortion k1. The principal point of an unknown lens is assumed to be central.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import least_squares

from edge.common.config.calibration import Lens, Pose, Rectangle
from edge.common.types.arrays import PointArray
from edge.vision.geometry.extrinsics import HEIGHT_RANGE_M
from edge.vision.geometry.projection import CameraProjection, to_pose, to_rotation_matrix

RectangleProblem = Literal["mismatch", "too_small", "height"]

# Both are fractions of the image width: 4 px and 19 px at 1080p.
_TAP_STD_FRACTION = 0.002
_MAX_RMS_FRACTION = 0.01
# scripts/bench/calibration_tolerance.py measures the effect of errors of this size.
_MAX_PITCH_STD_DEG = 2.0
_MAX_FOCAL_RELATIVE_STD = 0.1
# In image widths: horizontal fields of view from 118 down to 19 degrees.
_FOCAL_RANGE = (0.3, 3.0)

# The parameters are the rear edge's centre (x, y) and the lens height above the rectangle in
# metres, pitch, yaw and roll in degrees, the log of the focal length in image widths, and k1.
_INITIAL_PARAMETERS = (0, 1.5, 2.0, 45, 0, 0, 0, 0)
_LOWER_BOUNDS = (-20, -20, 0.05, -10, -80, -60, math.log(_FOCAL_RANGE[0]), -1)
_UPPER_BOUNDS = (20, 20, 20, 90, 80, 60, math.log(_FOCAL_RANGE[1]), 1)
_PITCH_INDEX, _FOCAL_INDEX = 3, 6


@dataclass(frozen=True)
class RectangleFit:
    lens: Lens
    pose: Pose
    rms_px: float
    # Why the fit must not be used, or None.
    problem: RectangleProblem | None


def fit_rectangle_pose(
    rectangle: Rectangle, size: tuple[int, int], lens: Lens | None = None
) -> RectangleFit:
    """Fit the pose for images of `size`. If `lens` is None, fit the lens too."""
    pixels = _sort_corners(np.array(rectangle.corners) * size - 0.5)
    divider_xs = np.linspace(-0.5, 0.5, len(pixels) // 2) * rectangle.width_m
    points = np.array([(x, y, 0) for y in (rectangle.length_m, 0) for x in divider_xs])

    def build_camera(parameters: PointArray) -> tuple[Lens, Pose]:
        height_m, pitch, yaw, roll = parameters[2:_FOCAL_INDEX]
        pose = Pose(height_m=height_m, pitch_deg=pitch, yaw_deg=yaw, roll_deg=roll)
        return lens or _build_lens(size, *parameters[_FOCAL_INDEX:]), pose

    def compute_residuals(parameters: PointArray) -> PointArray:
        offsets = points + parameters[:3] * (1, 1, -1)
        projection = CameraProjection(*build_camera(parameters), vulva_height_m=0)
        return np.ravel(projection.project_points(offsets) - pixels)

    count = _FOCAL_INDEX + (0 if lens else 1 if len(pixels) == 4 else 2)
    result = least_squares(
        compute_residuals,
        _INITIAL_PARAMETERS[:count],
        bounds=(_LOWER_BOUNDS[:count], _UPPER_BOUNDS[:count]),
        x_scale="jac",
    )
    fitted_lens, pose = build_camera(result.x)
    pose = to_pose(to_rotation_matrix(pose), pose.height_m + rectangle.height_m)
    rms_px = math.sqrt(np.sum(result.fun**2) / len(pixels))
    # The ridge term keeps the matrix invertible for collinear corners.
    covariance = np.linalg.inv(result.jac.T @ result.jac + 1e-9 * np.eye(count))
    stds = _TAP_STD_FRACTION * size[0] * np.sqrt(np.abs(np.diag(covariance)))
    focal_std = 0 if lens else stds[_FOCAL_INDEX]

    problem: RectangleProblem | None = None
    if rms_px > _MAX_RMS_FRACTION * size[0] or result.active_mask.any():
        problem = "mismatch"
    elif stds[_PITCH_INDEX] > _MAX_PITCH_STD_DEG or focal_std > _MAX_FOCAL_RELATIVE_STD:
        problem = "too_small"
    elif not HEIGHT_RANGE_M[0] <= pose.height_m <= HEIGHT_RANGE_M[1]:
        problem = "height"
    return RectangleFit(fitted_lens, pose, rms_px, problem)


def _build_lens(size: tuple[int, int], log_focal: float, k1: float = 0) -> Lens:
    focal_px, (cx, cy) = size[0] * math.exp(log_focal), np.subtract(size, 1) / 2
    return Lens(size=size, fx=focal_px, fy=focal_px, cx=cx, cy=cy, distortion=(k1, 0, 0, 0, 0))


def _sort_corners(pixels: PointArray) -> PointArray:
    """Return the front edge's corners and then the rear edge's, each from left to right."""
    edges = np.split(pixels[np.argsort(pixels[:, 1])], 2)
    return np.vstack([edge[np.argsort(edge[:, 0])] for edge in edges])
