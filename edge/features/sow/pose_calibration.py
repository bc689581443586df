"""Calibrates a camera's pose, from taps on its stalls' corners or from a board on the floor."""

import base64
from dataclasses import dataclass

from edge.common.config.calibration import (
    Calibration,
    Rectangle,
    find_measured_lens,
    load_calibration,
    load_default_curves,
    save_calibration,
)
from edge.common.config.camera import Camera
from edge.common.config.schema import Config
from edge.common.types.arrays import ImageArray
from edge.common.types.errors import UserError
from edge.common.types.messages import Message, make_message
from edge.features.sow.measurement.coverage import StallCoverage, compute_stall_coverage
from edge.vision.capture.images import get_image_size, read_image
from edge.vision.capture.preview import Preview
from edge.vision.capture.reference_view import ReferenceView, encode_reference_view
from edge.vision.geometry.calibration_board import BoardCorners, CalibrationBoard, find_corners
from edge.vision.geometry.extrinsics import ExtrinsicsFit, fit_extrinsics
from edge.vision.geometry.projection import CameraProjection
from edge.vision.geometry.rectangle_pose import RectangleFit, fit_rectangle_pose


@dataclass(frozen=True)
class StallCalibrationResult:
    """The camera's fitted pose, the coverage of each stall, and any problems found."""

    extrinsics: ExtrinsicsFit
    corners: BoardCorners
    projection: CameraProjection
    stalls: list[StallCoverage]
    problems: list[str]


def calibrate_stall(
    image: ImageArray, board: CalibrationBoard, camera: Camera, config: Config
) -> StallCalibrationResult:
    """Fit the pose from a board on the floor, and save it if there are no problems."""
    size = get_image_size(image)
    measured_lens = find_measured_lens(camera, config.data_dir, size)
    lens = measured_lens or load_calibration(camera, config.data_dir, size).lens
    corners = find_corners(image, board)
    if corners is None:
        raise UserError(
            f"the board is not in the picture. Lay it on the floor in full view, in even light, "
            f"or print a larger one. {board.describe_option()}"
        )
    extrinsics = fit_extrinsics(corners, lens)
    projection = CameraProjection(lens, extrinsics.pose, config.sows.vulva_height_m)
    stalls = compute_stall_coverage(camera, size, projection, load_default_curves().resting)
    view = encode_reference_view(image, corners.pixels)
    problems = extrinsics.list_problems() or _list_view_problems(stalls, view)
    if not problems:
        calibration = Calibration(
            camera=camera.name,
            mode=camera.mode,
            lens=lens,
            is_lens_estimated=measured_lens is None,
            pose=extrinsics.pose,
            view=base64.b64encode(view),
        )
        save_calibration(camera.get_calibration_path(config.data_dir), calibration)
    return StallCalibrationResult(extrinsics, corners, projection, stalls, problems)


def calibrate_from_taps(camera: Camera, config: Config, rectangle: Rectangle) -> None:
    """Fit and save the pose from taps on the preview. Raises UserError if it is unusable."""
    image = read_image(Preview(camera, config.data_dir).image_path)
    size = get_image_size(image)
    measured_lens = find_measured_lens(camera, config.data_dir, size)
    fit = fit_rectangle_pose(rectangle, size, measured_lens)
    if fit.problem:
        raise UserError(_describe_fit_problem(fit))
    projection = CameraProjection(fit.lens, fit.pose, config.sows.vulva_height_m)
    stalls = compute_stall_coverage(camera, size, projection, load_default_curves().resting)
    view = encode_reference_view(image)
    if problems := _list_view_problems(stalls, view):
        raise UserError(" ".join(problems))
    calibration = Calibration(
        camera=camera.name,
        mode=camera.mode,
        lens=fit.lens,
        is_lens_estimated=measured_lens is None,
        pose=fit.pose,
        rectangle=rectangle,
        view=base64.b64encode(view),
    )
    save_calibration(camera.get_calibration_path(config.data_dir), calibration)


def _list_view_problems(stalls: list[StallCoverage], view: bytes) -> list[str]:
    problems = [text for stall in stalls if (text := stall.describe_problem())]
    if not ReferenceView(view).has_landmarks:
        problems.append(
            "The picture shows too little floor and steelwork to notice a knock. "
            "Clean the lens, check the focus, and turn the lights on."
        )
    return problems


def _describe_fit_problem(fit: RectangleFit) -> Message:
    if fit.problem == "too_small":
        return make_message(
            "The corners are too close together to tell the camera’s angle. "
            "Tap more stalls, or points further into them."
        )
    if fit.problem == "height":
        return make_message(
            "The camera comes out {height:.1f} m above the floor. Check the sizes.",
            height=fit.pose.height_m,
        )
    return make_message(
        "The corners do not fit stalls of that size. "
        "Check the sizes, and that each divider has one point at each end."
    )
