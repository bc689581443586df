"""Network cameras on loopback: MediaMTX fed by FFmpeg, and a port that never responds."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from tests.support.waiting import find_free_port, is_listening, wait_until

USERNAME = "barn"
PASSWORD = "p@ss#w&rd;(1)"
FFMPEG = ("ffmpeg", "-y", "-nostdin", "-loglevel", "error")
_MEDIAMTX = shutil.which("mediamtx") or shutil.which("mediamtx", path=f"{sys.prefix}/tools/bin")
_ENCODER_OPTIONS = {
    "h264": "-c:v libx264 -preset veryfast -pix_fmt yuv420p -sc_threshold 0",
    "h265": "-c:v libx265 -preset ultrafast -pix_fmt yuv420p -x265-params log-level=none",
    # RTP can carry only the standard Huffman tables.
    "mjpeg": "-c:v mjpeg -pix_fmt yuvj420p -huffman default -force_duplicated_matrix 1 -q:v 3",
}

needs_rtsp = pytest.mark.skipif(
    not (_MEDIAMTX and shutil.which("ffmpeg")), reason="needs mediamtx and ffmpeg"
)


def encode_clip(images, path, codec="h264", *, frame_rate=5, keyframe_interval_s=1, options=()):
    """Write a video that shows each BGR image for one keyframe interval, and return `path`."""
    height, width, _ = images[0].shape
    frames_per_image = frame_rate * keyframe_interval_s
    command = [
        *FFMPEG,
        *f"-f rawvideo -pix_fmt bgr24 -s {width}x{height} -r {frame_rate} -i -".split(),
        *f"{_ENCODER_OPTIONS[codec]} -g {frames_per_image} -bf 0".split(),
        *options,
        path,
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        for image in images:
            encoder.stdin.writelines([image.tobytes()] * frames_per_image)
    assert encoder.returncode == 0
    return path


@contextmanager
def serve_hung_camera():
    """Yield the address of a port that completes the TCP handshake and never responds."""
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as listener:
        yield f"rtsp://127.0.0.1:{listener.getsockname()[1]}/stream"


def kill_capture_process(daemon_pid):
    """Send SIGKILL to the child of the daemon that has loaded PyAV."""
    for children_path in Path(f"/proc/{daemon_pid}/task").glob("*/children"):
        for pid in children_path.read_text().split():
            if "/av/" in Path(f"/proc/{pid}/maps").read_text():
                os.kill(int(pid), signal.SIGKILL)
                return
    raise AssertionError(f"process {daemon_pid} has no capture process")


class RtspServer:
    def __init__(self, directory):
        self._directory = directory
        self._port = find_free_port()
        self._processes = []
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": USERNAME, "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ]
        settings = {
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "authInternalUsers": users,
            "writeQueueSize": 4096,
            "paths": {"all_others": {}},
        }
        (directory / "mediamtx.yml").write_text(yaml.safe_dump(settings))

    def get_camera_settings(self, stream_name):
        source = f"rtsp://127.0.0.1:{self._port}/{stream_name}"
        return {"source": source, "username": USERNAME, "password": PASSWORD}

    def publish_clip(self, stream_name, path, *, is_looped=True):
        """Stream the video file in real time. Starts the server if it is not running."""
        if not self._processes:
            self._start_process(_MEDIAMTX, "mediamtx.yml")
            wait_until(lambda: is_listening(self._port))
        address = self.get_camera_settings(stream_name)["source"]
        input_options = ["-re", "-stream_loop", "-1" if is_looped else "0", "-i", path]
        output_options = ["-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp"]
        self._start_process(*FFMPEG, *input_options, *output_options, address)
        log_path = self._directory / "rtsp.log"
        wait_until(lambda: f"is publishing to path '{stream_name}'" in log_path.read_text())

    def close(self):
        while self._processes:
            process = self._processes.pop(0)
            process.kill()
            process.wait()
        (self._directory / "rtsp.log").write_text("")

    def _start_process(self, *command):
        with (self._directory / "rtsp.log").open("a") as log:
            self._processes.append(
                subprocess.Popen(command, cwd=self._directory, stdout=log, stderr=log)
            )
