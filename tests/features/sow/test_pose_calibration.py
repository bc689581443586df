"""Calibration from taps: shared lenses, and recalibration of a moved camera."""

from dataclasses import replace

import pytest

from edge.common.config.calibration import Lens, Rectangle, read_calibration
from edge.common.config.schema import Config
from edge.features.sow.calibration import save_lens
from edge.features.sow.measurement.stall_measurer import build_camera_geometry
from edge.features.sow.pose_calibration import calibrate_from_taps
from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import CameraView, Exposure
from edge.vision.capture.images import encode_jpeg
from edge.vision.capture.preview import Preview
from tests.support.camera_setup import BARN, compute_corner_taps

VIEW = CameraView()
TRUE_LENS = Lens(size=(1920, 1080), fx=VIEW.fx, fy=VIEW.fy, cx=VIEW.cx, cy=VIEW.cy)
MODEL_BY_CAMERA = {
    "first": "Acme 8mm",
    "early": "ACME 8 mm",
    "late": "Acme 8mm",
    "other": "Acme 6mm",
}


@pytest.fixture
def config(tmp_path):
    cameras = [
        {"name": name, "source": "usb", "model": model} for name, model in MODEL_BY_CAMERA.items()
    ]
    return Config(farm="a", device="b", data_dir=tmp_path, cameras=cameras)


def tap_corners(camera, config, image, view=VIEW):
    Preview(camera, config.data_dir).save_image(encode_jpeg(image))
    rectangle = Rectangle(corners=compute_corner_taps(view).tolist(), width_m=1.86, length_m=1.8)
    calibrate_from_taps(camera, config, rectangle)
    return read_calibration(camera, config.data_dir)


def test_one_lens_calibration_serves_every_camera_of_its_model(config):
    first, early, late, other = config.cameras
    image, _ = render_scene(VIEW, BARN, [], Exposure())
    assert tap_corners(early, config, image).is_lens_estimated

    save_lens(TRUE_LENS, first, config)

    for calibration in (read_calibration(early, config.data_dir), tap_corners(late, config, image)):
        assert (calibration.lens, calibration.is_lens_estimated) == (TRUE_LENS, False)
        assert calibration.pose.height_m == pytest.approx(2.4, abs=0.03)
    assert tap_corners(other, config, image).is_lens_estimated


def test_same_taps_recalibrate_a_moved_camera(config):
    camera, rotated_view = config.cameras[0], replace(VIEW, pitch_deg=47, yaw_deg=1.5)
    image, rotated_image = (
        render_scene(view, BARN, [], Exposure())[0] for view in (VIEW, rotated_view)
    )

    def has_moved(calibration):
        return (
            build_camera_geometry(calibration, config.sows)[1]
            .compare_image(rotated_image)
            .has_moved
        )

    assert has_moved(tap_corners(camera, config, image))
    recalibrated = tap_corners(camera, config, rotated_image, rotated_view)

    assert not has_moved(recalibrated)
    assert (recalibrated.pose.pitch_deg, recalibrated.pose.yaw_deg) == pytest.approx(
        (47, 1.5), abs=1
    )
