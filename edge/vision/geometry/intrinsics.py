"""Fits lens intrinsics to board photos, and checks the quality of the fit."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from edge.common.config.calibration import Lens
from edge.common.types.arrays import PointArray
from edge.common.types.errors import UserError
from edge.vision.geometry.calibration_board import BoardCorners

MIN_PHOTOS = 3
COVERAGE_GRID = (4, 3)

_MIN_PHOTOS_FOR_FULL_MODEL = 8
_MAX_FOCAL_RELATIVE_STD = 0.01
_MAX_RMS_PER_WIDTH = 1 / 1500
_MIN_COVERAGE = 0.8
_OUTLIER_FACTOR = 3
# Square pixels and radial distortion only: a few photos cannot constrain more parameters.
_REDUCED_MODEL_FLAGS = cv2.CALIB_FIX_ASPECT_RATIO | cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST


@dataclass(frozen=True)
class LensFit:
    lens: Lens
    rms_px: float
    # Standard deviation of the focal length, divided by the focal length.
    focal_relative_std: float
    photos: dict[str, BoardCorners]
    errors_px: dict[str, float]

    def compute_coverage(self) -> PointArray:
        """Return whether each `COVERAGE_GRID` cell, by [column, row], contains a corner."""
        x, y = np.vstack([corners.pixels for corners in self.photos.values()]).T
        width, height = self.lens.size
        return np.asarray(np.histogram2d(x, y, COVERAGE_GRID, [[0, width], [0, height]])[0] > 0)

    def list_problems(self) -> list[str]:
        problems = []
        if len(self.photos) < _MIN_PHOTOS_FOR_FULL_MODEL:
            problems.append(f"Only {len(self.photos)} photos are usable. Take 15 to 20.")
        if self.rms_px > max(1, _MAX_RMS_PER_WIDTH * self.lens.size[0]):
            problems.append(
                f"The corners are {self.rms_px:.1f} px from where a lens would put them. "
                "Glue the board to something flat, and hold it still in good light."
            )
        if not self.focal_relative_std <= _MAX_FOCAL_RELATIVE_STD:
            problems.append(
                f"The focal length is only known to {self.focal_relative_std:.1%}. "
                "Add photos with the board nearer, and tilted by about 30° in each direction."
            )
        if self.compute_coverage().mean() < _MIN_COVERAGE:
            problems.append(
                f"The board reached only {self.compute_coverage().mean():.0%} of the picture. "
                "Add photos with it at the edges and in the corners."
            )
        return problems


def fit_lens(photos: Mapping[str, BoardCorners], size: tuple[int, int]) -> LensFit:
    """Fit the intrinsics, then refit without outlier photos, such as motion-blurred ones."""
    fit = _calibrate_camera(dict(photos), size)
    max_error_px = max(0.5, _OUTLIER_FACTOR * float(np.median(list(fit.errors_px.values()))))
    inliers = {
        name: corners for name, corners in photos.items() if fit.errors_px[name] <= max_error_px
    }
    return _calibrate_camera(inliers, size) if MIN_PHOTOS <= len(inliers) < len(photos) else fit


def _calibrate_camera(photos: dict[str, BoardCorners], size: tuple[int, int]) -> LensFit:
    flags = 0 if len(photos) >= _MIN_PHOTOS_FOR_FULL_MODEL else _REDUCED_MODEL_FLAGS
    try:
        rms, matrix, distortion, _, _, intrinsics_std, _, errors = cv2.calibrateCameraExtended(
            [corners.object_points for corners in photos.values()],
            [corners.pixels for corners in photos.values()],
            size,
            np.eye(3),
            np.zeros(5),
            flags=flags,
        )
        (fx, _, cx), (_, fy, cy), _ = matrix.round(3).tolist()
        k1, k2, p1, p2, k3 = distortion.ravel().round(6).tolist()
        lens = Lens(size=size, fx=fx, fy=fy, cx=cx, cy=cy, distortion=(k1, k2, p1, p2, k3))
    except (cv2.error, ValueError):
        raise UserError("no lens fits these photos. Tilt the board differently in each.") from None
    errors_by_photo = dict(zip(photos, errors.ravel().tolist(), strict=True))
    return LensFit(lens, rms, float(intrinsics_std.ravel()[:2].max() / fx), photos, errors_by_photo)
