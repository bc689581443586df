"""USB and Pi cameras, with the hardware mocked."""

import sys
from datetime import timezone
from unittest.mock import MagicMock

import cv2
import numpy as np
import pytest

from edge.common.config.camera import Camera
from edge.common.types.errors import UnavailableError
from edge.vision.capture import picamera, usb_camera
from edge.vision.capture.source import open_source


def open_camera(source, **settings):
    return open_source(Camera(name="a", source=source, **settings), timezone.utc)


@pytest.fixture
def video_capture_class(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", MagicMock())
    monkeypatch.setattr(usb_camera, "_EXPOSURE_SETTLING_TIME_S", 0)
    return cv2.VideoCapture


@pytest.fixture
def pi_device(monkeypatch):
    module = MagicMock()
    device = module.Picamera2.return_value
    device.sensor_resolution, device.camera_controls = (4608, 2592), {"AfMode": ()}
    monkeypatch.setitem(sys.modules, "picamera2", module)
    monkeypatch.setattr(picamera, "_EXPOSURE_SETTLING_TIME_S", 0)
    return device


def test_usb_camera_is_opened_for_each_frame_with_focus_locked(video_capture_class):
    capture = video_capture_class.return_value
    capture.read.return_value = True, np.zeros((4, 4, 3), np.uint8)
    camera = open_camera("usb:1", size=(1920, 1080), focus=30)

    camera.fetch_frame(), camera.fetch_frame()
    assert [call.args[0] for call in video_capture_class.call_args_list] == [1, 1]
    assert capture.release.call_count == 2
    settings = dict(call.args for call in capture.set.call_args_list)
    assert settings[cv2.CAP_PROP_FRAME_WIDTH] == 1920
    assert (settings[cv2.CAP_PROP_AUTOFOCUS], settings[cv2.CAP_PROP_FOCUS]) == (0, 30)

    capture.read.return_value = False, None
    with pytest.raises(UnavailableError, match="sends no picture"):
        camera.fetch_frame()


def test_usb_open_error_lists_the_stable_device_names(video_capture_class, monkeypatch, tmp_path):
    video_capture_class.return_value.isOpened.return_value = False
    monkeypatch.setattr(usb_camera, "_STABLE_NAME_DIRECTORY", tmp_path)
    for name in ("usb-Cam_01-video-index0", "usb-Cam_01-video-index1"):
        (tmp_path / name).touch()
    with pytest.raises(
        UnavailableError, match=rf"`source` to {tmp_path}/usb-Cam_01-video-index0\.$"
    ):
        open_camera("usb:1").fetch_frame()


def test_pi_camera_uses_the_full_sensor_in_bgr_order_with_focus_locked(pi_device):
    frame = open_camera("picamera", size=(2304, 1296), focus=0.8).fetch_frame()
    assert frame.decode_image() is pi_device.capture_array.return_value
    assert pi_device.create_still_configuration.call_args.kwargs == {
        "main": {"size": (2304, 1296), "format": "RGB888"},
        "sensor": {"output_size": (4608, 2592)},
        "controls": {"AfMode": 0, "LensPosition": 0.8},
        "queue": False,
    }
    pi_device.close.assert_not_called()


@pytest.mark.parametrize("method", ["create_still_configuration", "configure", "start"])
@pytest.mark.parametrize("error", [RuntimeError("bad mode"), OSError(12, "Cannot allocate memory")])
def test_pi_camera_is_released_if_it_fails_to_start(pi_device, method, error):
    getattr(pi_device, method).side_effect = error
    with pytest.raises(UnavailableError, match="does not start"):
        open_camera("picamera")
    pi_device.close.assert_called_once()


def test_missing_picamera2_error_names_the_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(UnavailableError, match="apt install python3-picamera2"):
        open_camera("picamera")
