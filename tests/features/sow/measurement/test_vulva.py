from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.common.system.resources import get_bundled_directory
from edge.features.sow.measurement.vulva import measure_all_vulvas, measure_vulva
from edge.simulator.renderer.scene import Exposure, Sow
from edge.vision.inference.models import load_model_directory
from edge.vision.inference.shapes import (
    compute_bounding_box,
    compute_perimeter,
    compute_square_region,
    compute_width_and_length,
    crop_image,
)
from tests.support.stalls import STALL_REGIONS, render_row, render_stall

VULVA_PX = 46


@pytest.fixture(scope="module")
def models():
    return load_model_directory(get_bundled_directory("models"))


def compute_relative_errors(vulva, truth):
    expected = [*compute_width_and_length(truth.keypoints), compute_perimeter(truth.outline)]
    return np.abs(np.array([vulva.width_px, vulva.length_px, vulva.perimeter_px]) / expected - 1)


@pytest.mark.parametrize("stall", [0, 1, 2])
def test_unseen_sows_are_measured_within_three_percent(models, stall):
    rng, errors = np.random.default_rng(stall), []
    for appearance_seed in range(40):
        size = rng.uniform(0.9, 1.25)
        image, truth = render_stall(
            stall,
            appearance_seed,
            Exposure(brightness=rng.uniform(0.6, 1.1), seed=appearance_seed),
            vulva_width=0.0377 * size,
            vulva_length=0.0567 * size,
            forward=rng.uniform(0.1, 0.4),
            dirt=rng.uniform(0, 0.6),
            dirt_seed=appearance_seed,
        )
        if vulva := measure_vulva(models, image, expected_px=VULVA_PX).vulva:
            errors.append(compute_relative_errors(vulva, truth))
    assert len(errors) >= 36
    assert np.median(errors, axis=0).max() < 0.03


@pytest.mark.parametrize(
    ("scene", "reason"),
    [
        ({"tail_deg": 0, "looks": 3}, "tail"),
        ({"posture": "lying_on_side"}, "lying"),
        ({"posture": "lying_on_belly"}, "lying"),
        ({"exposure": Exposure(blur_px=4)}, "blur"),
        ({"exposure": Exposure(brightness=0.06)}, "dark"),
        ({"exposure": Exposure(brightness=8)}, "glare"),
    ],
)
def test_unmeasurable_image_is_rejected_with_reason(models, scene, reason):
    result = measure_vulva(models, render_stall(**scene)[0], expected_px=VULVA_PX)
    assert (result.rejection_reason, result.vulva) == (reason, None)


@pytest.mark.parametrize("posture", ["lying_on_side", "lying_on_belly"])
def test_lying_sow_is_rejected_and_neighbours_are_measured(models, posture):
    for appearance_seed in range(1, 6):
        image, _ = render_row(Sow(0, 1), Sow(1, appearance_seed, posture=posture), Sow(2, 3))
        assert [result.rejection_reason for result in measure_all_vulvas(models, image)] == [
            None,
            "lying",
            None,
        ]


@pytest.mark.parametrize("posture", ["lying_on_side", "lying_on_belly"])
def test_lying_sow_in_close_up_gives_one_rejection(models, posture):
    images = [
        render_stall(looks=appearance_seed, posture=posture)[0] for appearance_seed in range(20)
    ]
    rejection_reasons = [
        [result.rejection_reason for result in measure_all_vulvas(models, image)]
        for image in images
    ]
    # A sow on its belly shows an upright vulva, and only its legs differ from a standing one's.
    max_measured_count = 3 if posture == "lying_on_belly" else 0
    assert sum(None in result for result in rejection_reasons) <= max_measured_count
    assert rejection_reasons.count(["lying"]) >= 15


def test_vulva_below_min_width_is_rejected(models):
    image = cv2.resize(render_stall()[0], None, fx=0.42, fy=0.42)
    assert measure_vulva(models, image, expected_px=0.42 * VULVA_PX).rejection_reason == "small"


def test_vulva_truncated_by_image_edge_is_not_measured(models):
    image, truth = render_stall()
    last_column = int(truth.keypoints[1, 0]) - 4
    assert measure_vulva(models, image[:, :last_column], expected_px=VULVA_PX).vulva is None


def test_measurement_is_restricted_to_stall_region(models):
    image, truths = render_row(Sow(0, 1), Sow(2, 3, vulva_width=0.045))
    left, middle, right = (measure_vulva(models, image, region) for region in STALL_REGIONS)
    assert left.vulva.keypoints == pytest.approx(truths[0].keypoints, abs=2)
    assert middle.rejection_reason == "empty"
    assert right.vulva.keypoints == pytest.approx(truths[1].keypoints, abs=2)
    assert (
        measure_vulva(models, image, STALL_REGIONS[1], previous_box=left.box).rejection_reason
        == "empty"
    )
    widths = [result.vulva.width_px for result in measure_all_vulvas(models, image)]
    assert widths == pytest.approx([left.vulva.width_px, right.vulva.width_px], rel=0.03)


def test_locator_runs_only_when_previous_box_is_stale(models, monkeypatch):
    first = measure_vulva(models, render_stall()[0], expected_px=VULVA_PX)
    calls, detect = [], models.locate.detect_objects
    monkeypatch.setattr(
        models.locate,
        "detect_objects",
        lambda *args, **kwargs: calls.append(1) or detect(*args, **kwargs),
    )
    for sideways, expected_call_count in ((0.004, 0), (0.08, 1)):
        image, truth = render_stall(sideways=sideways)
        result = measure_vulva(models, image, previous_box=first.box, expected_px=VULVA_PX)
        assert compute_relative_errors(result.vulva, truth).max() < 0.04
        assert len(calls) == expected_call_count


@pytest.mark.parametrize("margin", [3, 5, 8, 14, 25])
def test_vulva_is_measured_at_any_scale(models, margin):
    image, (truth,) = render_row(Sow(1, 1))
    region = compute_square_region(compute_bounding_box(truth.outline), margin)
    scale = 800 / (region[2] - region[0])
    (result,) = measure_all_vulvas(models, cv2.resize(crop_image(image, region), (800, 800)))
    width = compute_width_and_length(truth.keypoints)[0] * scale
    assert result.vulva.width_px == pytest.approx(width, rel=0.04)


def test_full_image_is_measured_without_locator(models):
    image, truth = render_stall()
    close_up = crop_image(image, compute_square_region(compute_bounding_box(truth.outline), 1.6))
    assert (
        compute_relative_errors(
            measure_vulva(replace(models, locate=None), close_up).vulva, truth
        ).max()
        < 0.04
    )


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2), (480, 640)])
def test_noise_of_any_shape_is_rejected(models, shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert not any(result.vulva for result in measure_all_vulvas(models, image))


def test_held_out_negative_photos_are_rarely_measured(models, shared_data):
    directories = ("pig-photos/images/val", "chessboard", "charuco")
    paths = [path for directory in directories for path in (shared_data / directory).glob("*.jpg")]
    measured = [
        any(result.vulva for result in measure_all_vulvas(models, cv2.imread(str(p))))
        for p in paths
    ]
    assert len(measured) > 80
    assert np.mean(measured) <= 0.02
