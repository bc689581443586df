"""`penside measure` beside the paper's pipeline in Ultralytics. Needs the train extra.

    python scripts/bench/measure.py [--seed N]

Both are whole processes, on JPEGs of 1920×1080 with three rendered sows. The peer's weights are
untrained, so Penside's result is checked against the renderer's truth.
"""

import argparse
import secrets
import sys
import tempfile
from pathlib import Path

import numpy as np
from targets import report_speedup
from whole_process import PENSIDE, run_command

from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure, Sow
from edge.vision.capture.images import encode_jpeg
from edge.vision.inference.shapes import compute_width_and_length

IMAGE_COUNTS = (3, 100)

PEER = """
import sys
from edge.training.models.trainer import YOLO
for architecture in ("yolov8n-seg.yaml", "yolov8n-pose.yaml"):
    for _ in YOLO(architecture)(sys.argv[1], stream=True, device="cpu"):
        pass
"""


def write_images(directory, count, rng):
    """Write `count` images, and return each one's true widths."""
    widths = {}
    for number in range(count):
        appearance_seeds = rng.integers(10**6, size=3).tolist()
        sows = [
            Sow(stall, appearance_seeds[stall], forward=rng.uniform(0.1, 0.4)) for stall in range(3)
        ]
        image, truths = render_scene(CameraView(), BarnScene(), sows, Exposure(seed=number))
        path = directory / f"{number}.jpg"
        path.write_bytes(encode_jpeg(image))
        widths[str(path)] = np.array(
            [compute_width_and_length(truth.keypoints)[0] for truth in truths]
        )
    return widths


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    seed = parser.parse_args().seed
    print(f"seed {seed}")
    for count in IMAGE_COUNTS:
        with tempfile.TemporaryDirectory() as directory:
            widths = write_images(Path(directory), count, np.random.default_rng([seed, count]))
            penside_run = run_command(PENSIDE, "measure", directory, "--json", repeats=2)
            peer = run_command(sys.executable, "-c", PEER, directory)
        measurements = penside_run.json_output["measurements"]
        errors = [np.abs(row["width_px"] / widths[row["source"]] - 1).min() for row in measurements]
        if len(measurements) < 2 * count or np.median(errors) > 0.02:
            sys.exit(f"{len(measurements)} of {3 * count} measured, {np.median(errors):.1%} off")
        work = f"`measure`, {count} images of 1920×1080, with small networks on crops"
        peer_name = "two full YOLOv8n networks in Ultralytics"
        check = "median width within 2% of the truth; not the peer's"
        report_speedup(work, penside_run.wall_s, peer_name, peer.wall_s, 2, check)


if __name__ == "__main__":
    main()
