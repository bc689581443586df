"""Cameras, positions and pedometers through one daemon at once, checked in the graph.

    python -m scripts.bench.main_job DATA_DIRECTORY

DATA_DIRECTORY holds the data sets pig-photos, calf-positions and danish-pedometers. The photos and
3.5 days of simulated stalls are served over RTSP, and the sensors' files are replayed through
Mosquitto. One more camera hangs, and the capture process is killed once. The daemon's wall clock
runs 2,400 times as fast, so the run takes about three minutes. Exits with 1 if a result is wrong.
"""

import argparse
import mmap
import os
import struct
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import numpy as np

from edge.common.config.calibration import Calibration, save_calibration
from edge.common.config.load import load_yaml
from edge.common.types.times import MINUTE
from edge.simulator.sows import RECORDING_DURATION_S, write_sow_camera
from edge.vision.capture.images import list_images, read_image
from edge.vision.capture.media_files import list_files_recursively
from edge.vision.capture.recordings import parse_filename_time
from tests.support.cli import run_penside_json
from tests.support.farm import DaemonHarness
from tests.support.mosquitto import Mosquitto
from tests.support.paths import ROOT
from tests.support.rtsp import RtspServer, encode_clip, kill_capture_process, serve_hung_camera

# The simulator's frame interval, which one second of video shows.
SIMULATED_STEP_S = 40 * MINUTE
STEP_COUNT = int(RECORDING_DURATION_S / SIMULATED_STEP_S)
# Arbitrary: it only dates the rendered files.
START_TIME = 1_700_000_000
PHOTO_CAMERA_COUNT = 4
EXPECTED_EDGE_COUNT = 29


def prepare_stall_camera(directory):
    """Return the camera's settings without a source, and a clip that is black at night."""
    (settings,) = write_sow_camera(directory, end=START_TIME + RECORDING_DURATION_S)
    calibration_path = Path(settings["calibration"])
    calibration = load_yaml(calibration_path, Calibration)
    save_calibration(calibration_path, calibration.model_copy(update={"mode": "network"}))
    images = [np.zeros((1080, 1920, 3), np.uint8)] * STEP_COUNT
    for path in list_images(Path(settings["source"])):
        step = round((parse_filename_time(path.name, None) - START_TIME) / SIMULATED_STEP_S)
        images[step] = read_image(path)
    return settings, encode_clip(images, directory / "stalls.mov", frame_rate=5)


def encode_photo_clips(photo_paths, directory):
    for index in range(PHOTO_CAMERA_COUNT):
        paths = photo_paths[index::PHOTO_CAMERA_COUNT]
        images = [cv2.resize(read_image(path), (640, 640)) for path in paths]
        yield encode_clip(images, directory / f"photos-{index}.mov", ("h264", "h265")[index % 2])


def install_shifted_clock(harness, stack):
    """Return a function that sets the offset of the wall clock in processes started from now on."""
    path = harness.directory / "clock-shift"
    path.write_bytes(struct.pack("d", -RECORDING_DURATION_S))
    memory = mmap.mmap(stack.enter_context(path.open("r+b")).fileno(), 0)
    python_path = os.pathsep.join(map(str, (ROOT / "tests/support/shifted_clock", ROOT)))
    harness.environment = {"PYTHONPATH": python_path, "CLOCK_SHIFT": str(path)}

    def set_clock_shift(shift_s):
        memory[:] = struct.pack("d", shift_s)

    return set_clock_shift


def run_job(data_directory, directory, stack):
    photo_paths = list_files_recursively(data_directory / "pig-photos" / "images")
    stall_settings, stall_clip = prepare_stall_camera(directory)
    server = stack.enter_context(closing(RtspServer(directory)))
    cameras = [{**stall_settings, **server.get_camera_settings("stalls")}]
    for clip in list(encode_photo_clips(photo_paths, directory)):
        server.publish_clip(clip.stem, clip)
        cameras.append({"name": clip.stem, **server.get_camera_settings(clip.stem)})
    cameras.append({"name": "hung", "source": stack.enter_context(serve_hung_camera())})
    broker = stack.enter_context(Mosquitto(directory))
    # Below the keyframe interval of 1 s, so that every keyframe is captured.
    cameras = [{**camera, "every_s": 0.5} for camera in cameras]
    harness = DaemonHarness(directory, cameras=cameras, broker=broker.settings).start("sync")
    stack.enter_context(closing(harness))
    set_clock_shift = install_shifted_clock(harness, stack)
    server.publish_clip("stalls", stall_clip, is_looped=False)
    start_time = time.monotonic()
    harness.start().wait_until_online()

    with ThreadPoolExecutor() as executor:
        replays = [
            executor.submit(
                run_penside_json, "replay", data_directory / name, "--config", harness.config_path
            )
            for name in ("calf-positions/positions.csv", "danish-pedometers/activity.csv")
        ]
        is_killed = False
        while (elapsed_s := time.monotonic() - start_time) < STEP_COUNT:
            set_clock_shift(elapsed_s * (SIMULATED_STEP_S - 1) - RECORDING_DURATION_S)
            if elapsed_s > STEP_COUNT / 2 and not is_killed:
                kill_capture_process(harness.processes["run"].pid)
                is_killed = True
            time.sleep(0.02)
    print("readings replayed:", [replay.result()["readings"] for replay in replays])
    print("photos served:", len(photo_paths))
    harness.wait_until_flushed(synced=True)
    return harness


def check_results(harness, data_directory):
    """Print the results, and return whether they are all as expected."""
    cameras = harness.get_status()["cameras"]
    for name, camera in cameras.items():
        print(f"{name}: {camera['frames']} frames, {camera['state']}, {camera['outcomes']}")
    alerts = harness.query_graph("MATCH (a:Alert) RETURN a.kind AS kind, a.subject AS subject")
    edges = harness.query_graph("MATCH ()-[near:NEAR]->() RETURN near.seconds")
    activity_path = data_directory / "danish-pedometers" / "activity.csv"
    expected_heats = sorted(h["animal"] for h in run_penside_json("heats", activity_path)["heats"])

    def list_subjects(kind):
        return sorted(alert["subject"] for alert in alerts if alert["kind"] == kind)

    photo_alerts = [alert for alert in alerts if alert["subject"].startswith("photos")]
    results = {
        "swelling alerts": (list_subjects("sow_swelling"), ["1"]),
        "heats": (list_subjects("cow_heat"), expected_heats),
        "edges": (len(edges), EXPECTED_EDGE_COUNT),
        "alerts about the photo cameras": (photo_alerts, []),
        "the hung camera has an alert": ("hung" in list_subjects("camera_silent"), True),
    }
    for name, (actual, expected) in results.items():
        print(f"{name}: {actual}" + ("" if actual == expected else f", expected {expected}"))
    return all(actual == expected for actual, expected in results.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data_directory", type=Path)
    data_directory = parser.parse_args().data_directory
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        is_correct = check_results(run_job(data_directory, Path(name), stack), data_directory)
    sys.exit(0 if is_correct else "A result is wrong.")


if __name__ == "__main__":
    main()
