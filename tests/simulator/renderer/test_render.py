import math
from typing import get_args

import cv2
import numpy as np
import pytest

from edge.simulator.renderer.raycast import DepthBuffer
from edge.simulator.renderer.render import build_floor_image, render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure, Family, Sow
from edge.simulator.renderer.sow_model import SowModel
from edge.vision.inference.shapes import (
    compute_bounding_box,
    compute_square_region,
    compute_width_and_length,
    crop_image,
)
from tests.support.stalls import STALL_REGIONS, render_row, render_stall

IDEAL_EXPOSURE = Exposure(blur_px=0, noise=0)


def test_projected_size_depends_on_distance_and_view_angle():
    view = CameraView(position=(0, -0.75, 1.68), pitch_deg=45)
    _, (truth,) = render_scene(view, BarnScene(), [Sow(1, looks=1)], IDEAL_EXPOSURE)
    width, length = compute_width_and_length(truth.keypoints)
    assert width == pytest.approx(2600 * 0.0377 / math.sqrt(2), rel=0.01)
    # Seen from above, its protrusion adds to its length.
    assert 1 < length / (2600 * 0.0567 / 2) < 1.4


def test_floor_marker_is_drawn_at_projected_position():
    view = CameraView(yaw_deg=5, roll_deg=3)
    mark = build_floor_image(np.full((64, 64), 255, np.uint8), (0.1, 0.3), 0.03, 0.03)
    image, _ = render_scene(view, BarnScene(), [], IDEAL_EXPOSURE, [mark])
    rows, columns = np.nonzero(image.min(axis=2) == 255)
    centre = view.project_points(np.array([0.1, 0.3, 0]))
    assert [columns.mean(), rows.mean()] == pytest.approx(centre, abs=0.3)


def test_cropped_view_matches_crop_of_full_image():
    sow = Sow(2, looks=4, dirt=0.5)
    full_image, (truth,) = render_scene(CameraView(), BarnScene(), [sow], IDEAL_EXPOSURE)
    cropped_image, (shifted,) = render_scene(
        CameraView().crop_view(STALL_REGIONS[2]), BarnScene(), [sow], IDEAL_EXPOSURE
    )
    assert cv2.absdiff(crop_image(full_image, STALL_REGIONS[2]), cropped_image).mean() < 2.5
    assert shifted.keypoints + STALL_REGIONS[2][:2] == pytest.approx(truth.keypoints)


def test_swelling_changes_only_pixels_near_vulva():
    before, _ = render_stall(exposure=IDEAL_EXPOSURE)
    after, truth = render_stall(exposure=IDEAL_EXPOSURE, vulva_width=0.045)
    rows, columns = np.nonzero(cv2.absdiff(before, after).max(axis=2) > 3)
    left, top, right, bottom = compute_square_region(compute_bounding_box(truth.outline), 2.4)
    assert left <= columns.min() < columns.max() <= right
    assert top <= rows.min() < rows.max() <= bottom


@pytest.mark.parametrize("family", get_args(Family))
def test_outline_matches_the_pixels_of_the_solid(family):
    view = CameraView().crop_view((0, 0, 1920, 1080), scale=2)
    models = [
        SowModel(Sow(looks % 3, looks, family=family), BarnScene(), view) for looks in range(12)
    ]
    for model in models:
        if model.appearance.shape.flare < 0:
            outline = model.vulva.project_outline(view)
            region = compute_square_region(compute_bounding_box(outline), 2)
            buffer = DepthBuffer(view.crop_view(region))
            buffer.draw_ellipsoids(
                model.ellipsoids._replace(materials=model.ellipsoids.materials * 0)
            )
            model.vulva.draw_depth(buffer, material=1)
            width = cv2.boundingRect(buffer.materials)[2]
            assert width == pytest.approx(np.ptp(outline[:, 0]), rel=0.06)


def test_gate_rail_hides_the_vulva_where_the_truth_says_so():
    view, sow = CameraView().crop_view(STALL_REGIONS[1]), Sow(1, 2)
    (clear_image, (clear,)), (gated_image, (gated,)) = (
        render_scene(view, BarnScene(gate_rail_heights=heights), [sow], IDEAL_EXPOSURE)
        for heights in ((), (0.955,))
    )
    x, y = clear.keypoints.mean(axis=0).astype(int)
    assert clear.covered == 0
    assert gated.covered > 0.5
    assert np.ptp(gated_image[y, x]) == 0 < np.ptp(clear_image[y, x])


def test_only_hanging_tail_occludes_vulva():
    _, (hanging, raised) = render_row(Sow(1, 2, tail_deg=0), Sow(2, 2, tail_deg=120))
    assert hanging.covered > 0.3
    assert raised.covered == 0
