from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.common.config.calibration import Lens, Pose
from edge.simulator.renderer.scene import BarnScene, CameraView, Sow
from edge.simulator.renderer.sow_model import SowModel
from edge.vision.geometry.projection import CameraProjection, to_pose, to_rotation_matrix

VIEW = CameraView(yaw_deg=4, roll_deg=-3)
LENS = Lens(size=(VIEW.width, VIEW.height), fx=VIEW.fx, fy=VIEW.fy, cx=VIEW.cx, cy=VIEW.cy)
POSE = Pose(height_m=VIEW.position[2], pitch_deg=VIEW.pitch_deg, yaw_deg=4, roll_deg=-3)

sow_positions = st.builds(
    Sow,
    stall=st.integers(0, 2),
    looks=st.just(1),
    forward=st.floats(0.1, 0.4),
    sideways=st.floats(-0.08, 0.08),
)


def measure_sow(sow, lens=LENS):
    """Compute sizes from the keypoints of an upright vulva, distorted by `lens`."""
    model = SowModel(sow, BarnScene(), VIEW)
    offsets = np.array([[0, 0, 1], [1, 0, 0], [0, 0, -1], [-1, 0, 0]]) / 2
    points = model.origin + offsets * (sow.vulva_width, 0, sow.vulva_length) @ model.rotation.T
    ideal, projection = (CameraProjection(each, POSE, Sow.vulva_height) for each in (LENS, lens))
    keypoints = outline = projection.project_points(ideal.compute_rays(VIEW.project_points(points)))
    return projection.compute_sizes(
        projection.locate_vulva(keypoints[::2].mean(axis=0)), keypoints, outline
    )


@given(sow_positions, st.sampled_from([0, -0.2]))
def test_sizes_and_distance_are_accurate_at_any_position(sow, barrel):
    sizes = measure_sow(sow, LENS.model_copy(update={"distortion": (barrel, 0, 0, 0, 0)}))
    assert (sizes.width_cm, sizes.length_cm) == pytest.approx((3.77, 5.67), rel=0.003)
    position = SowModel(sow, BarnScene(), VIEW).compute_ground_truth().position
    assert sizes.distance_m == pytest.approx(np.linalg.norm(position - VIEW.position), rel=0.003)


@given(sow_positions)
def test_height_error_scales_sizes_equally_at_any_position(sow):
    sizes = measure_sow(replace(sow, vulva_height=Sow.vulva_height + 0.06))
    scale = 1.72 / 1.66
    assert (sizes.width_cm, sizes.length_cm) == pytest.approx(
        (3.77 * scale, 5.67 * scale), rel=0.003
    )


@pytest.mark.parametrize("yaw_deg", [-6, 6])
def test_width_is_robust_to_sow_yaw_in_outer_stall(yaw_deg):
    assert measure_sow(Sow(0, 1, yaw_deg=yaw_deg)).width_cm == pytest.approx(3.77, rel=0.02)


def test_locate_vulva_returns_none_outside_angle_limits():
    principal_point = np.array([VIEW.cx, VIEW.cy])
    for pitch_deg in (-5, 8, 70):
        assert (
            CameraProjection(LENS, Pose(height_m=1.55, pitch_deg=pitch_deg), 0.68).locate_vulva(
                principal_point
            )
            is None
        )
    assert (
        CameraProjection(LENS, Pose(height_m=0.5, pitch_deg=40), 0.68).locate_vulva(principal_point)
        is None
    )


@given(st.integers(-80, 80), st.integers(-170, 170), st.integers(-170, 170))
def test_pose_round_trips_through_rotation_matrix(pitch, yaw, roll):
    pose = Pose(height_m=1.5, pitch_deg=pitch, yaw_deg=yaw, roll_deg=roll)
    assert to_pose(to_rotation_matrix(pose), 1.5) == pose
