import numpy as np
import pytest

from edge.common.config.calibration import Lens, Pose, Rectangle
from edge.vision.geometry.projection import CameraProjection
from edge.vision.geometry.rectangle_pose import fit_rectangle_pose
from scripts.bench.calibration_tolerance import LENS, POSE, SIZE, measure_errors, tap_rectangle


def project_rectangle(lens, pose, width_m, length_m, height_m=0):
    """Return exact taps on a rectangle that is centred on the optical axis."""
    camera = CameraProjection(lens, pose, height_m)
    ray = camera.compute_rays([lens.cx, lens.cy])[0]
    centre = ray * (height_m - pose.height_m) / ray[2]
    signs = np.array([[1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0]])
    pixels = camera.project_points(centre + signs * (width_m / 2, length_m / 2, 0))
    corners = ((pixels + 0.5) / SIZE).tolist()
    return Rectangle(corners=corners, width_m=width_m, length_m=length_m, height_m=height_m)


@pytest.mark.parametrize("seed", range(12))
def test_exact_taps_give_the_pose_and_focal_length(seed):
    rng = np.random.default_rng(seed)
    height_m, pitch, yaw, roll, focal = rng.uniform(
        (1.8, 35, -15, -8, 1000), (3, 55, 15, 8, 2600)
    ).tolist()
    lens = Lens(size=SIZE, fx=focal, fy=focal, cx=959.5, cy=539.5)
    pose = Pose(height_m=height_m, pitch_deg=pitch, yaw_deg=yaw, roll_deg=roll)
    rectangle_height_m = 0.5 * (seed % 2)
    side_m = 1300 * (height_m - rectangle_height_m) / focal

    fit = fit_rectangle_pose(
        project_rectangle(lens, pose, side_m, side_m, rectangle_height_m), SIZE
    )

    assert fit.problem is None
    assert fit.lens.fx == pytest.approx(focal, rel=0.001)
    assert dict(fit.pose) == pytest.approx(dict(pose), abs=0.01)


def test_noisy_taps_without_a_lens_change_a_size_by_under_1_5_percent():
    rng = np.random.default_rng(0)
    lens = LENS.model_copy(update={"distortion": (-0.4, 0, 0, 0, 0)})
    for _ in range(10):
        fit = fit_rectangle_pose(tap_rectangle(lens, 4, rng), SIZE)
        _, false_change_percent = measure_errors(lens, fit.lens, fit.pose)
        assert fit.problem is None
        assert false_change_percent < 1.5


@pytest.mark.parametrize(
    ("side_m", "update", "expected_problem"),
    [
        (0.2, {}, "too_small"),
        (1.5, {"width_m": 4.5, "length_m": 4.5}, "height"),
        (1.5, {"width_m": 0.62}, "mismatch"),
        (1.5, {"corners": ((0.1, 0.1), (0.9, 0.1), (0.6, 0.9), (0.4, 0.9))}, "mismatch"),
    ],
)
def test_unusable_taps_are_refused(side_m, update, expected_problem):
    rectangle = project_rectangle(LENS, POSE, side_m, side_m).model_copy(update=update)

    assert fit_rectangle_pose(rectangle, SIZE).problem == expected_problem


@pytest.mark.parametrize("corners", [[(0.5, 0.5)] * 4, [(x, 0.5) for x in (0.1, 0.3, 0.6, 0.9)]])
def test_degenerate_taps_are_refused(corners):
    assert fit_rectangle_pose(Rectangle(corners=corners, width_m=2, length_m=2), SIZE).problem
