from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.common.system.resources import get_bundled_directory
from edge.simulator.renderer.scene import Sow
from edge.training.altered_copies import resize_vulva
from edge.training.evaluation.evaluate import evaluate_model
from edge.training.examples import Example, Label
from edge.vision.inference.models import load_model_directory
from edge.vision.inference.shapes import compute_bounding_box, compute_square_region
from tests.support.stalls import render_stall, render_unmarked_stall


@pytest.fixture(scope="module")
def models():
    return load_model_directory(get_bundled_directory("models"))


@pytest.fixture(scope="module")
def examples():
    """Sixteen vulvas whose widths differ so little that a constant is within 5% of most."""
    pairs = []
    for number, scale in enumerate(np.linspace(0.93, 1.07, 16)):
        image, truth = render_unmarked_stall(looks=number, vulva_width=Sow.vulva_width * scale)
        example = Example(image, [Label("vulva", truth.outline, truth.keypoints)])
        pairs.append((example, str(number)))
    return pairs


def patch_pose(monkeypatch, models, transform):
    detect_objects = models.pose.detect_objects
    monkeypatch.setattr(
        models.pose,
        "detect_objects",
        lambda *args, **kwargs: list(map(transform, detect_objects(*args, **kwargs))),
    )


def test_shipped_model_passes_on_images_that_count_as_real(models, examples):
    check = evaluate_model(models, examples, "vulva").check
    assert check.find_failure_reason() is None
    assert check.response.resize_slope == pytest.approx(1, abs=0.1)


def test_model_with_constant_width_fails_despite_small_errors(models, examples, monkeypatch):
    typical_keypoints = examples[8][0].labels[0].keypoints
    half_width = (typical_keypoints[1] - typical_keypoints[3]) / 2

    def set_constant_width(detection):
        top, right, bottom, left = detection.keypoints
        middle = (right + left) / 2
        keypoints = np.array([top, middle + half_width, bottom, middle - half_width])
        return detection._replace(keypoints=keypoints)

    patch_pose(monkeypatch, models, set_constant_width)
    check = evaluate_model(models, examples, "vulva").check
    assert check.width_error < 0.05
    assert check.response.resize_slope == pytest.approx(0, abs=0.01)
    assert "10% change in width" in check.find_failure_reason()


def test_model_that_measures_covered_vulvas_fails(models, examples, monkeypatch):
    patch_pose(monkeypatch, models, lambda detection: detection._replace(name="vulva", score=1))
    reason = evaluate_model(models, examples, "vulva").check.find_failure_reason()
    assert "covered vulvas" in reason


def test_one_rendering_among_the_images_fails_the_check(models, examples):
    example, sow = examples[0]
    mixed = [examples[1], (replace(example, image=render_stall(looks=0)[0]), sow)]
    reason = evaluate_model(models, mixed, "vulva").check.find_failure_reason()
    assert "rendered sows" in reason


@pytest.mark.parametrize("factor", [0.85, 1.2])
def test_resizing_scales_the_vulva_and_leaves_the_body(factor):
    image = np.random.default_rng(0).integers(0, 100, (300, 300, 3), np.uint8)
    cv2.circle(image, (150, 150), 30, (255, 255, 255), -1)
    keypoints = 150 + 30 * np.array([[0.0, -1], [1, 0], [0, 1], [-1, 0]])
    label = Label("vulva", keypoints, keypoints)

    copy = resize_vulva(Example(image, [label]), label, factor)

    area_ratio = np.count_nonzero(copy.image > 150) / np.count_nonzero(image > 150)
    assert area_ratio**0.5 == pytest.approx(factor, rel=0.01)
    assert np.ptp(copy.labels[0].keypoints[:, 0]) == pytest.approx(60 * factor)
    left, top, right, bottom = compute_square_region(compute_bounding_box(keypoints), 2.3)
    copy.image[top:bottom, left:right] = image[top:bottom, left:right]
    assert np.array_equal(copy.image, image)
