"""`penside train` and `penside evaluate`."""

import importlib.util

import pytest

from edge.vision.inference.models import load_model_directory
from tests.support.cli import run_penside_expecting_error, run_penside_json
from tests.support.stalls import write_labelled_directory

needs_torch = pytest.mark.skipif(
    not importlib.util.find_spec("ultralytics"), reason="needs the train extra"
)


def test_evaluate_scores_keypoints_masks_and_classification(tmp_path):
    result = run_penside_json("evaluate", write_labelled_directory(tmp_path, sows=4, frames=4))
    assert result["pictures"] == 16
    assert result["width"]["rmse_px"] == pytest.approx(result["width"]["mse_px2"] ** 0.5)
    assert 0 < result["keypoint_rmse_px"] < 1.5
    assert min(result["iou"], result["map50"]) > 0.88
    assert result["outcomes"] == {"vulva": {"measured": 16}}
    assert result["heat"] == {
        "in heat": {"in heat": 4, "not in heat": 0},
        "not in heat": {"in heat": 0, "not in heat": 4},
    }


@needs_torch
def test_train_validates_model_on_held_out_sows(tmp_path):
    labels, output_directory = (
        write_labelled_directory(tmp_path / "labels", sows=10, frames=6),
        tmp_path / "model",
    )
    trained = run_penside_json(
        "train", labels, "--start", "shipped", "--steps", 10, "--out", output_directory
    )
    card = load_model_directory(output_directory).card
    assert (trained["pictures"], len(card.trained_sows), card.check.sows) == (30, 5, 5)
    assert card.is_validated
    assert "**Alerts:** on" in (output_directory / "README.md").read_text()
    assert run_penside_json("evaluate", labels, "--model", output_directory) == trained
    assert "is not empty" in run_penside_expecting_error(
        "train", labels, "--start", "shipped", "--out", output_directory
    )


@needs_torch
def test_model_trained_on_rendered_sows_has_alerts_off(tmp_path):
    run_penside_json("train", "--rendered", 3, "--steps", 1, "--out", tmp_path)
    assert "rendered sows only" in load_model_directory(tmp_path).card.describe_alert_state()


def test_train_requires_labels_or_rendered(tmp_path):
    assert "--rendered" in run_penside_expecting_error("train")
    assert "penside label" in run_penside_expecting_error("train", tmp_path, "--start", "scratch")
