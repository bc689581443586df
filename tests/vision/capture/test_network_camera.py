"""Network cameras, against MediaMTX and an HTTP server on loopback."""

import base64
import socket
import subprocess
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.common.config.camera import Camera
from edge.common.types.errors import UnavailableError
from edge.vision.capture import network_camera
from edge.vision.capture.images import encode_jpeg
from edge.vision.capture.network_camera import NetworkCamera, build_url
from tests.support.rtsp import (
    FFMPEG,
    PASSWORD,
    USERNAME,
    RtspServer,
    encode_clip,
    needs_rtsp,
    serve_hung_camera,
)
from tests.support.waiting import find_free_port

IMAGE = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8), (320, 240))
JPEG = encode_jpeg(IMAGE)
MULTIPART_CHUNK = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (
    len(JPEG),
    JPEG,
)
HTTP_RESPONSES = {
    "/snapshot.cgi?channel=1": ("image/jpeg", JPEG),
    "/snapshot.jpg": ("image/jpeg", JPEG),
    "/snapshot.png": ("image/png", cv2.imencode(".png", IMAGE)[1].tobytes()),
    "/video.mjpg": ("multipart/x-mixed-replace; boundary=frame", MULTIPART_CHUNK),
    "/truncated.jpg": ("image/jpeg", JPEG[: len(JPEG) // 2]),
    "/login": ("text/html", b"<html><body>Please log in</body></html>"),
}


class CameraRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        credentials = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {credentials}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
        elif self.path not in HTTP_RESPONSES:
            self.send_error(404)
        else:
            content_type, body = HTTP_RESPONSES[self.path]
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            if content_type in ("text/html", "image/png", "video/mp2t"):
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body)
                while content_type.startswith("multipart"):
                    time.sleep(0.1)
                    self.wfile.write(body)


@pytest.fixture(scope="module")
def http_address():
    with ThreadingHTTPServer(("127.0.0.1", 0), CameraRequestHandler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def rtsp_server(tmp_path):
    with closing(RtspServer(tmp_path)) as server:
        yield server


def capture_image(source, username=USERNAME, password=PASSWORD):
    camera = Camera(name="a", source=source, username=username, password=password)
    return NetworkCamera(camera).fetch_frame().decode_image()


def assert_is_test_image(image):
    assert image.shape == IMAGE.shape
    assert cv2.absdiff(image, IMAGE).mean() < 5


def assert_capture_fails(message, **settings):
    with pytest.raises(UnavailableError, match=message) as error_info:
        capture_image(**settings)
    assert "p@ss" not in unquote(str(error_info.value))


@given(st.text(min_size=1), st.text())
def test_credentials_round_trip_through_the_url(username, password):
    parts = urlsplit(build_url("rtsp://127.0.0.1:8554/a?b=1", username, password))
    assert (unquote(parts.username), unquote(parts.password)) == (username, password)
    assert (parts.hostname, parts.port, parts.path, parts.query) == ("127.0.0.1", 8554, "/a", "b=1")


@needs_rtsp
@pytest.mark.parametrize(("codec", "interval_s"), [("h264", 10), ("h265", 10), ("mjpeg", 1)])
def test_rtsp_frame_is_whole_when_joining_after_a_keyframe(
    rtsp_server, tmp_path, codec, interval_s
):
    clip = encode_clip([IMAGE] * 2, tmp_path / "clip.mov", codec, keyframe_interval_s=interval_s)
    rtsp_server.publish_clip("row", clip)
    time.sleep(0.5)
    assert_is_test_image(capture_image(**rtsp_server.get_camera_settings("row")))


@pytest.mark.parametrize("path", list(HTTP_RESPONSES)[:4])
def test_http_snapshot_and_mjpeg_stream_give_a_whole_frame(http_address, path):
    assert_is_test_image(capture_image(http_address + path))


@pytest.mark.parametrize(
    ("path", "password", "message"),
    [
        ("/snapshot.jpg", "p@ss wrong", "rejects the login"),
        ("/missing", PASSWORD, "no stream at that path"),
        ("/login", PASSWORD, "neither video nor a picture"),
        ("/truncated.jpg", PASSWORD, "incomplete or damaged"),
    ],
)
def test_http_error_names_the_cause(http_address, path, password, message):
    assert_capture_fails(message, source=http_address + path, password=password)


@needs_rtsp
def test_rtsp_error_names_the_cause(rtsp_server, tmp_path):
    subprocess.run([*FFMPEG, "-f", "lavfi", "-i", "sine=d=2", tmp_path / "audio.m4a"], check=True)
    rtsp_server.publish_clip("audio", tmp_path / "audio.m4a")
    settings = rtsp_server.get_camera_settings("audio")

    assert_capture_fails("names a stream with video", **settings)
    assert_capture_fails("rejects the login", **{**settings, "password": "p@ss wrong"})
    assert_capture_fails("no stream at that path", **rtsp_server.get_camera_settings("missing"))


@needs_rtsp
def test_intra_refresh_stream_gives_an_error_and_no_partial_frame(rtsp_server, tmp_path):
    options = ["-intra-refresh", "1"]
    rtsp_server.publish_clip("row", encode_clip([IMAGE] * 60, tmp_path / "a.mov", options=options))
    time.sleep(1.5)
    assert_capture_fails("turn off intra refresh", **rtsp_server.get_camera_settings("row"))


def test_closed_and_hung_ports_are_reported(monkeypatch):
    monkeypatch.setattr(network_camera, "_TIMEOUT_S", 0.5)
    assert_capture_fails(
        "does not answer on that port", source=f"rtsp://127.0.0.1:{find_free_port()}/a"
    )
    with serve_hung_camera() as address:
        assert_capture_fails("does not answer. Check its power", source=address)


def test_unknown_host_name_is_reported(monkeypatch):
    def raise_io_error(url, **_):
        raise av.error.OSError(5, "Input/output error", url)

    def raise_lookup_error(*_):
        raise socket.gaierror

    monkeypatch.setattr(av, "open", raise_io_error)
    monkeypatch.setattr(socket, "getaddrinfo", raise_lookup_error)
    assert_capture_fails("host name localhost is unknown", source="rtsp://localhost/a")


@needs_rtsp
@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_stream_that_ends_inside_its_keyframe_gives_no_frame(
    http_address, tmp_path, monkeypatch, codec
):
    clip = encode_clip([IMAGE], tmp_path / "clip.ts", codec)
    with av.open(clip) as container:
        _, second_packet, *_ = container.demux()
    monkeypatch.setitem(HTTP_RESPONSES, "/whole", ("video/mp2t", clip.read_bytes()))
    truncated_data = clip.read_bytes()[: second_packet.pos - 4 * 188]
    monkeypatch.setitem(HTTP_RESPONSES, "/truncated", ("video/mp2t", truncated_data))

    assert_is_test_image(capture_image(f"{http_address}/whole"))
    assert_capture_fails("incomplete or damaged|no whole", source=f"{http_address}/truncated")


@needs_rtsp
def test_unsupported_codec_is_reported(http_address, tmp_path, monkeypatch):
    clip = encode_clip([IMAGE], tmp_path / "clip.avi", "mjpeg")
    data = clip.read_bytes().replace(b"MJPG", b"ZZZZ").replace(b"\xff\xd8", b"\0\0")
    monkeypatch.setitem(HTTP_RESPONSES, "/unknown", ("video/x-msvideo", data))
    assert_capture_fails("codec is not supported", source=f"{http_address}/unknown")
