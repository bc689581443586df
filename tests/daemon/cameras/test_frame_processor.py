"""Rendered frames, processed with the bundled models."""

import os
from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.common.config.calibration import save_calibration
from edge.common.config.schema import Config
from edge.common.types.times import MINUTE
from edge.daemon.cameras.frame_processor import FrameProcessor, ModelCache
from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure, Sow
from edge.simulator.sows import build_exact_calibration, compute_stall_box
from edge.vision.capture.frame import Frame
from edge.vision.capture.training_images import TrainingImageCollector
from edge.vision.inference.model_card import ModelCard, ModelCheck
from edge.vision.inference.models import install_models, load_models
from tests.support.sows import START

VIEW, BARN = CameraView(), BarnScene()
SOWS = [Sow(0, 11), Sow(1, 12, posture="lying_on_side")]


class CameraRig:
    def __init__(self, data_dir, source="frames", simulated=True):
        stalls = {str(stall): compute_stall_box(VIEW, BARN, stall) for stall in range(3)}
        camera = {"name": "row", "source": source, "stalls": stalls, "simulated": simulated}
        config = Config(farm="a", device="b", data_dir=data_dir, cameras=[camera])
        self.camera, self.data_dir = config.cameras[0], data_dir
        self.save_calibration(VIEW)
        collector = TrainingImageCollector(data_dir, 300)
        self.processor = FrameProcessor(self.camera, config, ModelCache(config), collector)
        self.time = START

    def save_calibration(self, view):
        calibration = build_exact_calibration("row", view, BARN)
        path = self.camera.get_calibration_path(self.data_dir)
        save_calibration(path, calibration.model_copy(update={"mode": self.camera.mode}))
        os.utime(path, (view.pitch_deg, view.pitch_deg))

    def process_image(self, image, after_s=30):
        self.time += after_s
        return self.processor.process_frame(Frame(self.time, image), {"0": "Zoë"})


@pytest.fixture
def rig(tmp_path):
    return CameraRig(tmp_path)


def render_image(sows=SOWS, view=VIEW, **exposure):
    return render_scene(view, BARN, sows, Exposure(**exposure))[0]


def test_standing_sow_is_measured_and_lying_and_empty_stalls_are_classified(rig):
    standing, lying, empty = rig.process_image(render_image()).observations
    assert standing.sizes.width_cm == pytest.approx(3.77, rel=0.07)
    # Seen from above, the vulva's protrusion adds to its length.
    assert 5.67 < standing.sizes.length_cm < 1.25 * 5.67
    assert cv2.imdecode(np.frombuffer(standing.jpeg, np.uint8), 1).shape == (224, 224, 3)
    assert lying.sizes is None
    assert lying.posture != "empty"
    assert empty.posture == "empty"


def test_unchanged_stall_is_skipped_until_motion_or_timeout(rig):
    def get_outcomes(sows, seed, after_s=30):
        return [
            each.outcome
            for each in rig.process_image(render_image(sows, seed=seed), after_s).observations
        ]

    first = get_outcomes(SOWS, 1)
    assert get_outcomes(SOWS, 2) == ["still"] * 3
    moved = [replace(SOWS[0], forward=0.27), SOWS[1]]
    assert get_outcomes(moved, 3)[::2] == ["measured", "still"]
    assert get_outcomes(moved, 4, after_s=5 * MINUTE) == first


@pytest.mark.parametrize("rotation", [{"pitch_deg": 47}, {"yaw_deg": 2}, {"roll_deg": 3}])
def test_rotated_camera_is_rejected_until_recalibrated(rig, rotation):
    before, rotated = rig.process_image(render_image()), replace(VIEW, **rotation)
    for _ in range(2):
        result = rig.process_image(render_image(view=rotated))
        assert (result.problem, result.observations[0].sizes) == ("moved", None)
    assert "tap the stalls' corners" in result.note
    rig.save_calibration(replace(rotated, pitch_deg=rotated.pitch_deg + 0.001))
    after = rig.process_image(render_image(view=rotated))
    assert after.problem is None
    assert after.setup != before.setup


def test_full_stalls_and_poor_light_are_not_reported_as_moved(rig):
    full = [Sow(stall, 20 + stall, forward=0.1) for stall in range(3)]
    assert rig.process_image(render_image(full, brightness=0.25, noise=5, warmth=1)).problem is None


def test_white_sows_on_a_dark_floor_are_not_reported_as_dirty(rig):
    dim = render_image([], brightness=0.3)
    dim[200:900, 100:1800] = 230
    assert rig.process_image(dim).problem is None


def test_darkness_haze_and_wrong_image_size_are_reported(rig):
    assert rig.process_image(render_image(brightness=0.04)).problem == "dark"
    assert "Clean the lens" in rig.process_image(render_image() // 3 + 120).note
    assert "960×540" in rig.process_image(cv2.resize(render_image(), (960, 540))).note


def test_a_lens_that_blurs_every_vulva_is_dirty(rig):
    full = [Sow(stall, 11) for stall in range(3)]
    blurred = render_image(full, blur_px=3.5)
    assert [rig.process_image(blurred, 5 * MINUTE).problem for _ in range(20)][::19] == [
        None,
        "dirty",
    ]
    assert rig.process_image(render_image(full), 5 * MINUTE).problem is None


def test_live_camera_with_identical_frames_is_frozen(tmp_path):
    live, repeated_image = CameraRig(tmp_path, source="usb:0"), render_image()
    assert [live.process_image(repeated_image, 10 * MINUTE).problem for _ in range(3)] == [
        None,
        None,
        "frozen",
    ]
    assert live.process_image(render_image(seed=1)).problem is None


def test_on_a_real_camera_the_shipped_model_collects_and_does_not_measure(tmp_path):
    result = CameraRig(tmp_path, simulated=False).process_image(render_image())
    assert not any(sighting.sizes for sighting in result.observations)
    assert "raises no alerts, because" in result.note
    assert "needs 57 more" in result.note
    assert len(list(tmp_path.glob("collected/sow-Zo*/*.jpg"))) == 1


def test_model_that_passed_only_the_old_check_asks_for_a_new_one(tmp_path):
    models = load_models(tmp_path)
    old_check = ModelCheck(models.id, "vulva", 6, 40, 36, width_error=0.02, length_error=0.02)
    install_models(replace(models, card=ModelCard(check=old_check)), tmp_path)
    result = CameraRig(tmp_path, simulated=False).process_image(render_image())
    assert result.problem == "recheck"
    assert "--check LABELS" in result.note
    assert not any(observation.sizes for observation in result.observations)


def test_invalid_new_model_leaves_the_previous_one_loaded(rig):
    before = rig.process_image(render_image())
    (rig.data_dir / "models").mkdir()
    (rig.data_dir / "models" / "current").write_text("gone")
    assert rig.process_image(render_image()).setup == before.setup
    assert CameraRig(rig.data_dir).process_image(render_image()).problem == "no_model"


def test_uniform_frame_is_neither_measured_nor_collected(tmp_path):
    grey_image = np.full((1080, 1920, 3), 128, np.uint8)
    cv2.putText(grey_image, "2027-01-08 12:00:00", (40, 80), 0, 2, (255, 255, 255), 4)
    assert "one flat colour" in CameraRig(tmp_path, simulated=False).process_image(grey_image).note
    assert not (tmp_path / "collected").exists()


def test_motion_is_reported_by_stall_without_a_validated_model(tmp_path):
    rig = CameraRig(tmp_path, simulated=False)
    assert rig.process_image(render_image(seed=1)).motion == {}
    result = rig.process_image(render_image([replace(SOWS[0], forward=0.27), SOWS[1]], seed=2))
    assert (result.problem, result.motion["0"], result.motion["2"]) == ("collecting", True, False)
