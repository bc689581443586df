"""Fine-tunes the shipped model on 60 labelled images of the held-out family, and measures it.

python scripts/bench/sow_fine_tuning.py
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from sow_sizes import MIN_COVERED_FRACTION, render_case, report_case

from edge.vision.inference.models import load_model_directory
from edge.vision.labels.label_file import Annotation, LabelFile, write_label_file

SOW_NUMBERS, FRAMES_PER_SOW = range(1000, 1015), 4
TEST_SOW_NUMBERS = range(200)
LABEL_NOISE_PX = 0.5
PENSIDE = Path(sys.executable).with_name("penside")


def write_labels(directory):
    """Write the images and their labels. One in ten has a hanging tail."""
    rng = np.random.default_rng(0)
    for number in SOW_NUMBERS:
        for frame in range(FRAMES_PER_SOW):
            case = "covered" if rng.random() < 0.1 else "clear"
            image, truth = render_case(number, "held_out", case, frame)
            path = directory / f"sow{number}_{frame}.png"
            cv2.imwrite(str(path), image)
            clicked = truth.keypoints + rng.normal(0, LABEL_NOISE_PX, (4, 2))
            outline, keypoints = (
                (each + 0.5) / image.shape[1::-1] for each in (truth.outline, clicked)
            )
            kind = "covered" if truth.covered > MIN_COVERED_FRACTION else "vulva"
            write_label_file(
                path, LabelFile([Annotation(kind, outline.tolist(), keypoints.tolist())])
            )


def main():
    with tempfile.TemporaryDirectory() as labels, tempfile.TemporaryDirectory() as model:
        write_labels(Path(labels))
        start = time.monotonic()
        subprocess.run([PENSIDE, "train", labels, "--out", model], check=True)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_s = usage.ru_utime + usage.ru_stime
        print(f"Trained in {time.monotonic() - start:.0f} s, with {cpu_s:.0f} s of CPU")
        for case in ("clear", "covered"):
            report_case(load_model_directory(Path(model)), "held_out", case, TEST_SOW_NUMBERS)


if __name__ == "__main__":
    main()
