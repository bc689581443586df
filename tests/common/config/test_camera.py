import pytest

from edge.common.config.calibration import (
    Calibration,
    load_calibration,
    load_default_curves,
    load_initial_references,
    save_calibration,
)
from edge.common.config.camera import Camera
from edge.common.config.load import load_config, load_yaml
from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UserError
from edge.simulator.renderer.scene import BarnScene, CameraView
from edge.simulator.sows import build_exact_calibration


def load_camera_config(tmp_path, cameras):
    (tmp_path / "penside.yaml").write_text(f"farm: a\ndevice: b\ncameras:\n{cameras}")
    return load_config(tmp_path / "penside.yaml")


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("picamera", "picamera"),
        ("PiCamera:1", "picamera"),
        ("usb:2", "usb"),
        ("/dev/v4l/by-id/usb-cam-video-index0", "usb"),
        ("RTSP://127.0.0.1/stream", "network"),
        ("usb-photos", "recording"),
    ],
)
def test_kind_is_derived_from_the_source(source, kind):
    assert Camera(name="a", source=source).kind == kind


def test_recording_path_is_relative_to_the_config_and_stall_names_stay_text(tmp_path):
    (camera,) = load_camera_config(
        tmp_path, "- {name: a, source: x, stalls: {007: [0, 0, .5, 1]}}"
    ).cameras
    assert camera.source == str(tmp_path / "x")
    assert camera.boxes == {"007": (0, 0, 0.5, 1)}


@pytest.mark.parametrize(
    ("cameras", "message"),
    [
        ("- {name: a, source: 'rtsp://me:hunter2@127.0.0.1/s'}", "remove the login"),
        ("- {name: a, source: 'ftp://127.0.0.1/s'}", "starts with rtsp://"),
        ("- {name: a, source: 'rtsp:/me:hunter2@127.0.0.1/s'}", "starts with rtsp://"),
        ("- {name: a, source: '127.0.0.1/snap?password=hunter2'}", "starts with rtsp://"),
        ("- {name: ../a, source: x}", "names a directory"),
        ("- {name: a, source: x, stalls: {1: [0, 0, 640, 480]}}", "fractions of the frame"),
        ("- {name: a, source: x, size: [640, 480]}", "Pi and USB"),
        ("- {name: a, source: x}\n- {name: a, source: y}", "camera a is listed twice"),
        ("- {name: a, source: x}\n- {name: b, source: y, stalls: {a: [0,0,1,1]}}", "stall a"),
    ],
)
def test_invalid_settings_are_reported_without_the_password(tmp_path, cameras, message):
    with pytest.raises(UserError, match=message) as error_info:
        load_camera_config(tmp_path, cameras)
    assert "hunter2" not in str(error_info.value)


def test_calibration_is_rejected_for_another_camera_mode_or_size(tmp_path):
    path = tmp_path / "calibration.yaml"
    calibration = build_exact_calibration(
        "a", CameraView().crop_view((0, 0, 640, 480)), BarnScene()
    )
    save_calibration(path, calibration)

    def load_for_camera(size=(640, 480), name="a", source="frames"):
        return load_calibration(Camera(name=name, source=source, calibration=path), tmp_path, size)

    assert load_for_camera() == calibration
    for other in ({"size": (1280, 960)}, {"name": "b"}, {"source": "usb:0"}):
        with pytest.raises(UserError, match=r"was made for camera a \(recording, 640×480\)"):
            load_for_camera(**other)
    path.write_text(path.read_text().replace("format: 1", "format: 2"))
    with pytest.raises(UserError, match="line 1: format"):
        load_for_camera()


def test_bundled_calibration_files_are_consistent():
    assert load_yaml(get_bundled_directory("calibration") / "example-camera.yaml", Calibration).pose
    curves = load_default_curves()
    pairs = zip(dict(curves.swollen).values(), dict(curves.resting).values(), strict=True)
    assert tuple(round(100 * (a / b - 1), 1) for a, b in pairs) in load_initial_references().swollen
