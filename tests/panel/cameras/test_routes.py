"""The camera forms, posted to a real panel."""

import pytest

from edge.common.config.camera import Camera
from edge.common.config.camera_list import load_cameras
from edge.common.types.camera import CameraListChange, CaptureFailure, FrameResult, StallObservation
from edge.features.sow.store import load_occupancies
from edge.panel.password import set_password
from tests.support.camera_setup import build_corner_form, build_stall_form
from tests.support.herd import NOON
from tests.support.panel import extract_page_text

LOGIN = {"username": "admin", "password": "s3cr&t@/"}
ADDRESS = "rtsp://127.0.0.1:9/live?token=hidden"
LEFT, RIGHT = (0, 0, 0.5, 1), (0.5, 0, 1, 1)


def post_form(panel, action, expected_status=303, **fields):
    response = panel.http.post(f"/camera/{action}", data=fields)
    assert response.status_code == expected_status, response.text
    return extract_page_text(response)


def test_password_and_address_path_are_write_only(panel):
    post_form(panel, "add", name="row", source=ADDRESS, **LOGIN)

    camera = load_cameras(panel.config)["row"]
    assert (camera.source, camera.get_password(), camera.boxes) == (ADDRESS, "s3cr&t@/", {})
    for path in ("/cameras", "/camera?name=row&step=settings", "/box"):
        html = panel.http.get(path).text
        assert "s3cr" not in html
        assert "token" not in html
    assert (panel.config.data_dir / "panel" / "cameras.json").stat().st_mode & 0o077 == 0


def test_stored_password_is_kept_only_for_its_own_address(panel):
    post_form(panel, "add", name="row", source="rtsp://admin:p%40ss@127.0.0.1:9/live")
    post_form(panel, "settings", name="row", username="admin", model="Acme 8 mm")
    camera = load_cameras(panel.config)["row"]
    assert (camera.source, camera.get_password()) == ("rtsp://127.0.0.1:9/live", "p@ss")

    post_form(panel, "settings", name="row", username="admin", source="rtsp://127.0.0.1:8/live")

    assert load_cameras(panel.config)["row"].get_password() is None


@pytest.mark.parametrize(
    "source",
    [
        "frames",
        "/tmp/a.mp4",
        "file:///tmp/a.mp4",
        "/dev/v4l/../a",
        "/dev/video0/../a",
        "rtsp://",
        "",
    ],
)
def test_file_path_is_refused_as_a_source(panel, source):
    assert "starts with rtsp://" in post_form(panel, "add", 400, name="row", source=source)
    assert load_cameras(panel.config) == {}


def test_invalid_and_duplicate_names_are_refused(make_panel):
    panel = make_panel(cameras=[{"name": "row", "source": "usb", "stalls": {"1": LEFT}}]).start()
    post_form(panel, "add", name="other", source="picamera")

    assert "with no spaces" in post_form(panel, "add", 400, name="../row", source="usb")
    assert "already" in post_form(panel, "add", 400, name="ROW", source="usb")
    assert "on camera row" in post_form(
        panel, "stalls", 400, **build_stall_form("other", {"1": LEFT})
    )
    assert "inside the picture" in post_form(
        panel, "stalls", 400, **build_stall_form("other", {"2": (0, 0, 2, 1)})
    )
    assert "config file" in post_form(panel, "remove", 400, name="row")
    assert "No picture yet" in post_form(panel, "corners", 400, **build_corner_form("other"))


def test_changing_cameras_needs_the_password_on_a_shared_panel(make_panel):
    panel = make_panel(panel={"names": ["barn.test"]})
    set_password(panel.config)

    response = panel.start().http.post("/camera/add", data={"name": "row", "source": "usb"})

    assert response.headers["location"] == "/login"
    assert load_cameras(panel.config) == {}


def test_drawn_stalls_replace_the_placeholder_until_the_config_is_edited(make_panel):
    panel = make_panel(cameras=[{"name": "row", "source": "usb"}]).start()
    placeholder_frame = FrameResult(NOON, "row", (StallObservation("row", "lying", "lying"),))
    panel.run_on_engine_thread(panel.box.process_readings, [placeholder_frame])

    post_form(panel, "stalls", **build_stall_form("row", {"<b>1": LEFT, "2": RIGHT}))
    in_flight = [FrameResult(NOON + 1, "row", placeholder_frame.observations)]
    panel.run_on_engine_thread(panel.box.process_readings, [CameraListChange(NOON), *in_flight])

    assert load_cameras(panel.config)["row"].boxes == {"<b>1": LEFT, "2": RIGHT}
    assert panel.run_on_engine_thread(load_occupancies, panel.box.db) == {}
    assert "<b>1" not in panel.http.get("/camera?name=row&step=stalls").text
    edited = Camera(name="row", source="usb", stalls={"9": LEFT})
    assert load_cameras(panel.config.model_copy(update={"cameras": (edited,)}))["row"] == edited


def test_removed_camera_leaves_the_status_and_closes_its_alert(panel):
    def process_readings(*readings):
        panel.run_on_engine_thread(panel.box.process_readings, readings)
        return panel.run_on_engine_thread(panel.box.engine.get_status).get("cameras", {})

    post_form(panel, "add", name="row", source="usb")
    failures = [CaptureFailure(NOON + offset_s, "row", "silent") for offset_s in (-600, 0)]
    assert process_readings(CameraListChange(NOON), *failures)["row"]["state"] == "silent"

    post_form(panel, "remove", name="row")

    assert process_readings(CameraListChange(NOON), failures[1]) == {}
    assert panel.run_on_engine_thread(panel.box.get_alerts, "camera_silent")[-1]["ended"]
