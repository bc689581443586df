"""Camera set-up on the panel of a running daemon."""

from contextlib import ExitStack, closing

import httpx
import numpy as np
import pytest

from edge.common.config.load import load_config
from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import CameraView, Exposure, Sow
from edge.simulator.sows import compute_stall_box
from edge.vision.capture.images import decode_image, encode_jpeg
from tests.support.browser import open_chromium
from tests.support.camera_setup import (
    BARN,
    STALL_SIZE_FIELDS,
    build_corner_form,
    build_stall_form,
    compute_corner_taps,
)
from tests.support.farm import DaemonHarness
from tests.support.rtsp import RtspServer, encode_clip, needs_rtsp
from tests.support.waiting import wait_until

STALL_BOXES = {str(11 + stall): compute_stall_box(CameraView(), BARN, stall) for stall in range(3)}
# CORNER_MARGIN and CLOSE_UP_WIDTH_FRACTION in cameras.js.
CORNER_MARGIN, CLOSE_UP_SIZE = 0.04, np.array([0.15, 0.15 / 2 * 1920 / 1080])


@pytest.fixture(scope="module")
def stall_image():
    sows = [Sow(stall, 11 + stall) for stall in range(3)]
    return render_scene(CameraView(), BARN, sows, Exposure())[0]


def to_screen(page, viewport, fractions):
    box = page.locator(f"#{viewport} svg").bounding_box()
    return np.multiply(fractions, (box["width"], box["height"])) + np.array((box["x"], box["y"]))


def wait_for_frame(page):
    page.wait_for_function("() => document.querySelector('#overview canvas').width >= 1920")


@needs_rtsp
def test_phone_goes_from_an_empty_box_and_an_address_to_measured_stalls(tmp_path, stall_image):
    expect = pytest.importorskip("playwright.sync_api").expect
    with ExitStack() as stack:
        farm = stack.enter_context(closing(DaemonHarness(tmp_path / "box").start()))
        server = stack.enter_context(closing(RtspServer(tmp_path)))
        server.publish_clip("row", encode_clip([stall_image], tmp_path / "row.mp4"))
        browser = stack.enter_context(open_chromium())
        page = browser.new_page(viewport={"width": 390, "height": 844}, has_touch=True)
        page.set_default_timeout(120_000)
        farm.wait_until_online()
        page.goto(load_config(farm.config_path).panel.url)

        page.get_by_role("link", name="Cameras").tap()
        for field, value in {
            "name": "row",
            "every_s": "2",
            **server.get_camera_settings("row"),
        }.items():
            page.fill(f"[name={field}]", value)
        page.get_by_role("button", name="Save").tap()
        page.get_by_role("link", name="Draw the stalls").tap()

        page.wait_for_url("**step=stalls")
        wait_for_frame(page)
        for box in STALL_BOXES.values():
            page.mouse.move(*to_screen(page, "overview", np.clip(box[:2], 0.01, 0.99)))
            page.mouse.down()
            page.mouse.move(*to_screen(page, "overview", box[2:]), steps=3)
            page.mouse.up()
            if page.locator("[name=stall]").count() == 1:
                page.fill("[name=stall]", "11")
        page.get_by_role("button", name="Save").tap()

        page.wait_for_url("**step=corners")
        wait_for_frame(page)
        rough_offset = np.array([0.01, -0.015])
        for corner in compute_corner_taps():
            rough = (corner + rough_offset + CORNER_MARGIN) / (1 + 2 * CORNER_MARGIN)
            page.touchscreen.tap(*to_screen(page, "overview", rough))
            page.touchscreen.tap(*to_screen(page, "close-up", 0.5 - rough_offset / CLOSE_UP_SIZE))
        for field, value in STALL_SIZE_FIELDS.items():
            page.fill(f"[name={field}]", value)
        page.get_by_role("button", name="Save").tap()

        stall_lines = page.locator("#camera-status .stall-status")
        expect(stall_lines.filter(has_text="Measured")).to_have_count(3)
        for stall, line in zip(STALL_BOXES, stall_lines.all_inner_texts(), strict=True):
            assert f"Stall {stall}" in line
            width_cm = float(line.split("Measured ")[1].split()[0])
            assert width_cm == pytest.approx(100 * Sow.vulva_width, rel=0.12)
        page.get_by_role("link", name="Cameras").tap()
        expect(page.locator("#cameras")).to_contain_text(
            "Alerts start once a model has been trained"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 390


@needs_rtsp
def test_recordings_are_measured_after_a_late_calibration(tmp_path, stall_image):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "2026-01-02_08-00-00.jpg").write_bytes(encode_jpeg(stall_image))
    encode_clip([stall_image] * 2, tmp_path / "2026-01-02_08-00-00.mp4", frame_rate=1)
    cameras = [
        {"name": "video", "source": "2026-01-02_08-00-00.mp4", "every_s": 1, "simulated": True},
        {"name": "photos", "source": "photos"},
    ]
    with closing(DaemonHarness(tmp_path, cameras=cameras).start()) as farm:
        url = load_config(farm.config_path).panel.url

        def get_status():
            return farm.get_status().get("cameras", {}).get("video", {})

        def read_preview_height():
            response = httpx.get(f"{url}camera.jpg?name=photos")
            return response.is_success and len(decode_image(response.content, tmp_path))

        wait_until(lambda: get_status().get("state") == "ended" and read_preview_height() == 1080)
        (tmp_path / "photos" / "2026-01-02_09-00-00.jpg").write_bytes(
            encode_jpeg(stall_image[:500])
        )
        for action, form in (
            ("stalls", build_stall_form("video", STALL_BOXES)),
            ("corners", build_corner_form("video")),
        ):
            assert httpx.post(f"{url}camera/{action}", data=form, timeout=120).status_code == 303

        wait_until(lambda: get_status()["outcomes"].get("measured") == 3)
        assert list(get_status()["stalls"]) == list(STALL_BOXES)
        assert not farm.get_status()["readings"]["camera"].get("dropped")
        wait_until(lambda: read_preview_height() == 500)
