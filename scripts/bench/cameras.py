"""Many RTSP cameras on one daemon, from the stream to the stored result.

    python scripts/bench/cameras.py [--cameras 64] [--codecs h264 h265] [--seconds 60]

Needs MediaMTX, FFmpeg, psutil and the test extra. The streams show simulated stalls at 1080p and 15
frames a second, with a keyframe every 2 s. All three sows move between any two captures, so the
motion gate skips nothing. Four cameras accept the connection and never respond.

The baseline is one `ffmpeg -skip_frame nokey` process that only decodes one of the streams, during
the same seconds. The daemon's figures include its children: capture, measurement, the embedded
broker and sync. Exits with 1 if a target is missed.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

import psutil
from targets import Row, report_row

from edge.common.config.calibration import save_calibration
from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure, Sow
from edge.simulator.sows import build_exact_calibration, compute_stall_box
from edge.vision.capture.network_camera import build_url
from tests.support.farm import DaemonHarness
from tests.support.rtsp import FFMPEG, RtspServer, encode_clip, serve_hung_camera
from tests.support.waiting import wait_until

INTERVAL_S = 10
HUNG_CAMERA_COUNT = 4
# Cameras share these streams, whose keyframes are out of phase.
STREAM_COUNT = 4
BITRATES = {"h264": "4M", "h265": "2M"}
# Captures are five keyframes apart, so with seven scenes consecutive captures always differ.
SCENE_COUNT = 7
PROCESS_ROLES = {"/onnxruntime/": "measurement", "/av/": "capture", "/ladybug": "sync"}


def render_scenes():
    for index in range(SCENE_COUNT):
        sows = [Sow(stall, 11 + stall, forward=0.1 + 0.04 * index) for stall in range(3)]
        yield render_scene(CameraView(), BarnScene(), sows, Exposure(seed=index))[0]


def encode_stream(codec, directory):
    """Return a clip with sensor noise at a camera's bitrate, reusing one that exists."""
    path, bitrate = directory / f"{codec}.mov", BITRATES[codec]
    options = f"-vf noise=alls=4:allf=t -b:v {bitrate} -maxrate {bitrate} -bufsize {bitrate}"
    if not path.exists():
        scenes = list(render_scenes())
        encode_clip(
            scenes, path, codec, frame_rate=15, keyframe_interval_s=2, options=options.split()
        )
    return path


def build_camera_settings(camera_count, server, hung_address, directory):
    view, scene = CameraView(), BarnScene()
    calibration = build_exact_calibration("", view, scene)
    for index in range(camera_count):
        name = f"camera-{index}"
        calibration_path = directory / f"{name}.yaml"
        update = {"camera": name, "mode": "network"}
        save_calibration(calibration_path, calibration.model_copy(update=update))
        yield {
            "name": name,
            **server.get_camera_settings(f"stream-{index % STREAM_COUNT}"),
            **({"source": hung_address} if index < HUNG_CAMERA_COUNT else {}),
            "calibration": str(calibration_path),
            "stalls": {
                f"{index}-{stall}": compute_stall_box(view, scene, stall) for stall in range(3)
            },
            "every_s": INTERVAL_S,
            "simulated": True,
        }


def start_baseline(server, stack):
    url = build_url(*server.get_camera_settings("stream-0").values())
    options = ["-skip_frame", "nokey", "-rtsp_transport", "tcp", "-i", url, "-f", "null", "-"]
    process = stack.enter_context(subprocess.Popen([*FFMPEG, *options]))
    stack.callback(process.kill)
    return psutil.Process(process.pid)


def list_process_tree(root):
    return [root, *root.children(recursive=True)]


def describe_process(process):
    """Return a child's role, which its command line does not show, from a library that it maps."""
    libraries = Path(f"/proc/{process.pid}/maps").read_text()
    return next((role for name, role in PROCESS_ROLES.items() if name in libraries), process.name())


def read_cpu_seconds(process):
    """Return the user and system time, including that of children that have exited."""
    return sum(process.cpu_times()[:4])


def read_memory_mb(daemon):
    """Return the tree's PSS plus the frame buffers, which PSS omits as they are not mapped."""
    descriptors = Path(f"/proc/{daemon.pid}/fd").iterdir()
    buffer_bytes = sum(
        path.stat().st_size for path in descriptors if "memfd" in str(path.resolve())
    )
    pss_bytes = sum(process.memory_full_info().pss for process in list_process_tree(daemon))
    return (pss_bytes + buffer_bytes) / 1e6


def count_frames(first_status, last_status, duration_s):
    """Return a camera's captured and expected frames, without using its own count of those due."""
    first_time, last_time = (
        datetime.fromisoformat(status["time"].replace("Z", "+00:00")).timestamp()
        for status in (first_status, last_status)
    )
    # The second term covers a camera that stopped delivering.
    expected_count = max(round((last_time - first_time) / INTERVAL_S), duration_s // INTERVAL_S - 1)
    return last_status["frames"] - first_status["frames"], expected_count


def run_benchmark(clip, camera_count, duration_s, directory):
    """Print the figures, and return whether they meet the targets."""
    with ExitStack() as stack:
        server = stack.enter_context(closing(RtspServer(directory)))
        for index in range(STREAM_COUNT):
            server.publish_clip(f"stream-{index}", clip)
            time.sleep(0.3)
        hung_address = stack.enter_context(serve_hung_camera())
        cameras = list(build_camera_settings(camera_count, server, hung_address, directory))
        baseline = start_baseline(server, stack)
        harness = stack.enter_context(closing(DaemonHarness(directory, cameras=cameras)))
        harness.start().wait_until_online()
        daemon = psutil.Process(harness.processes["run"].pid)

        def get_statuses():
            statuses = harness.get_status().get("cameras", {})
            return [statuses.get(camera["name"], {}) for camera in cameras[HUNG_CAMERA_COUNT:]]

        wait_until(lambda: all(status.get("frames") for status in get_statuses()))
        processes = [*list_process_tree(daemon), baseline]
        first_statuses, first_cpu_s = get_statuses(), list(map(read_cpu_seconds, processes))
        start_time, peak_memory_mb = time.monotonic(), 0
        while (elapsed_s := time.monotonic() - start_time) < duration_s:
            peak_memory_mb = max(peak_memory_mb, read_memory_mb(daemon))
            time.sleep(1)
        cpu_percents = [
            100 * (read_cpu_seconds(process) - cpu_s) / elapsed_s
            for process, cpu_s in zip(processes, first_cpu_s, strict=True)
        ]
        last_statuses = get_statuses()
        assert list_process_tree(daemon) == processes[:-1], "a child process was restarted"
        for process, percent in zip(processes, cpu_percents, strict=True):
            pss_mb = process.memory_full_info().pss / 1e6
            print(f"  {describe_process(process)}: {percent:.2f}% of a core, {pss_mb:.0f} MB")

    pairs = zip(first_statuses, last_statuses, strict=True)
    counts = [count_frames(first, last, duration_s) for first, last in pairs]
    captured_count, expected_count = map(sum, zip(*counts, strict=True))
    worst_fraction = min(captured / expected for captured, expected in counts)
    outcomes = sum((Counter(status["outcomes"]) for status in last_statuses), Counter())
    *daemon_percents, baseline_percent = cpu_percents
    camera_percent = sum(daemon_percents) / len(last_statuses)
    cpu_ratio = camera_percent / baseline_percent
    print(f"  stalls: {dict(outcomes)}")
    print(f"  frames: {captured_count} of {expected_count}; worst camera {worst_fraction:.0%}")
    print(f"  CPU per healthy camera: {camera_percent:.2f}%, {cpu_ratio:.2f}× FFmpeg's")
    print(f"  peak memory: {peak_memory_mb:.0f} MB")
    assert outcomes["measured"] >= 0.8 * outcomes.total(), "too few stalls were measured"
    has_frames = captured_count >= 0.95 * expected_count and worst_fraction >= 0.8
    is_met = has_frames and cpu_ratio <= 0.5 and peak_memory_mb <= 600
    row = Row(
        f"{camera_count} {clip.stem.upper()} cameras of 1080p, from RTSP to the stored result",
        f"{camera_percent:.2f}% of a core each, {peak_memory_mb:.0f} MB in all",
        f"FFmpeg that only decodes keyframes: {baseline_percent:.2f}%",
        "at least 80% of stalls are measured; not their sizes",
    )
    result = f"{cpu_ratio:.2f}× the CPU, {captured_count} of {expected_count} frames"
    report_row(row, result, "≤ 0.5×, 600 MB, 95% of frames", is_met)
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cameras", type=int, default=64)
    parser.add_argument("--codecs", nargs="+", choices=BITRATES, default=list(BITRATES))
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--clips", type=Path, help="a directory that keeps the encoded clips")
    options = parser.parse_args()
    results = []
    for codec in options.codecs:
        with tempfile.TemporaryDirectory() as name:
            clip = encode_stream(codec, options.clips or Path(name))
            print(f"{options.cameras} cameras, {codec}", flush=True)
            results.append(run_benchmark(clip, options.cameras, options.seconds, Path(name)))
    sys.exit(0 if all(results) else "A target was missed.")


if __name__ == "__main__":
    main()
