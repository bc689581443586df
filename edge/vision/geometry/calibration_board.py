"""Detects the corners of a chessboard or ChArUco board."""

import itertools
import re
from dataclasses import dataclass

import cv2
import numpy as np

from edge.common.types.arrays import PointArray
from edge.common.types.errors import UserError

_MIN_CORNERS = 8
# Each dictionary starts with the markers of the smaller dictionaries of its family.
_DICTIONARIES = (
    cv2.aruco.DICT_4X4_1000,
    cv2.aruco.DICT_5X5_1000,
    cv2.aruco.DICT_6X6_1000,
    cv2.aruco.DICT_7X7_1000,
)
_MARKER_SIZE_RATIOS = np.arange(0.4, 0.9, 0.05)

_SUBPIXEL_CRITERIA = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.001


@dataclass(frozen=True)
class CalibrationBoard:
    """Board geometry. `columns` and `rows` count inner corners, where four squares meet."""

    columns: int
    rows: int
    square_m: float

    @classmethod
    def from_options(cls, corners: str, square_mm: float) -> "CalibrationBoard":
        counts = re.fullmatch(r"\s*(\d{1,2})\s*[x×X*,]\s*(\d{1,2})\s*", corners)
        if not counts or not all(3 <= int(count) <= 30 for count in counts.groups()):
            raise UserError(f"--board {corners}: give the inner corners, 3 to 30 each way, as 9x6")
        if not 5 <= square_mm <= 500:
            raise UserError(f"--square-mm {square_mm:g}: give one square's side, from 5 to 500 mm")
        return cls(int(counts[1]), int(counts[2]), square_mm / 1000)

    def describe_option(self) -> str:
        return (
            f"--board {self.columns}x{self.rows} counts inner corners, so it means "
            f"{self.columns + 1} by {self.rows + 1} squares, "
            "and all of a chessboard must be in view."
        )


DEFAULT_BOARD = CalibrationBoard(columns=9, rows=6, square_m=0.025)


@dataclass(frozen=True)
class BoardCorners:
    """Corresponding points: on the board (metres, z = 0) and in the image (pixels)."""

    object_points: PointArray
    pixels: PointArray


def find_corners(image: PointArray, board: CalibrationBoard) -> BoardCorners | None:
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    return _find_charuco_corners(grey, board) or _find_chessboard_corners(grey, board)


def _find_chessboard_corners(grey: PointArray, board: CalibrationBoard) -> BoardCorners | None:
    is_found, pixels = cv2.findChessboardCornersSB(
        grey, (board.columns, board.rows), flags=cv2.CALIB_CB_EXHAUSTIVE | cv2.CALIB_CB_ACCURACY
    )
    if not is_found:
        return None
    # Without refinement, small blurred squares give a pose error of up to 0.5 degrees.
    by_row = pixels.reshape(board.rows, board.columns, 2)
    spacing_px = min(np.linalg.norm(np.diff(by_row, axis=axis), axis=2).min() for axis in (0, 1))
    half_window = max(2, round(spacing_px / 3))
    pixels = cv2.cornerSubPix(
        grey, pixels, (half_window, half_window), (-1, -1), _SUBPIXEL_CRITERIA
    )
    grid = [(x, y, 0) for y in range(board.rows) for x in range(board.columns)]
    return BoardCorners(
        np.array(grid, np.float32) * np.float32(board.square_m), pixels.reshape(-1, 2)
    )


def _find_charuco_corners(grey: PointArray, board: CalibrationBoard) -> BoardCorners | None:
    """Infer the dictionary and marker size from the image, as vendors often omit them."""
    detections = (
        (dictionary, *cv2.aruco.ArucoDetector(dictionary).detectMarkers(grey)[:2])
        for dictionary in map(cv2.aruco.getPredefinedDictionary, _DICTIONARIES)
    )
    dictionary, markers, ids = max(detections, key=lambda detection: len(detection[1]))
    if len(markers) < _MIN_CORNERS / 2:
        return None
    squares = np.reshape(np.array(markers), (-1, 4, 2))
    layout = min(
        _build_candidate_layouts(board, dictionary),
        key=lambda candidate: _compute_layout_error_px(candidate, squares, ids.ravel()),
    )
    pixels, corner_ids, _, _ = cv2.aruco.CharucoDetector(layout).detectBoard(grey)
    if corner_ids is None or len(corner_ids) < _MIN_CORNERS:
        return None
    if layout.checkCharucoCornersCollinear(corner_ids):
        return None
    object_points = np.asarray(layout.getChessboardCorners(), np.float32)[
        corner_ids.ravel().astype(int)
    ]
    return BoardCorners(object_points, pixels.reshape(-1, 2))


def _build_candidate_layouts(
    board: CalibrationBoard, dictionary: cv2.aruco.Dictionary
) -> list[cv2.aruco.CharucoBoard]:
    """Return every plausible layout. ChArUco sizes usually count squares, so try that too."""
    counts = itertools.permutations((board.columns, board.rows))
    layouts = []
    for (column_count, row_count), extra, marker_ratio, legacy in itertools.product(
        counts, (1, 0), _MARKER_SIZE_RATIOS, (False, True)
    ):
        size = column_count + extra, row_count + extra
        layout = cv2.aruco.CharucoBoard(
            size, board.square_m, marker_ratio * board.square_m, dictionary
        )
        layout.setLegacyPattern(legacy)
        layouts.append(layout)
    return layouts


def _compute_layout_error_px(
    layout: cv2.aruco.CharucoBoard, markers: PointArray, ids: PointArray
) -> float:
    """Return the markers' median reprojection error under a homography from `layout`."""
    marker_points = np.reshape(layout.getObjPoints(), (-1, 4, 3))
    is_known = ids < len(marker_points)
    if is_known.mean() < 0.8:
        return np.inf
    plane_points = marker_points[ids[is_known], :, :2].reshape(-1, 1, 2)
    pixels = markers[is_known].reshape(-1, 1, 2)
    homography, _ = cv2.findHomography(plane_points, pixels)
    if homography is None:
        return np.inf
    expected = cv2.perspectiveTransform(plane_points, homography).reshape(-1, 2)
    return float(np.median(np.linalg.norm(expected - pixels.reshape(-1, 2), axis=1)))
