"""Measures a model on rendered sows that it has not seen, and on photos with no vulva.

python scripts/bench/sow_sizes.py [--model DIRECTORY] [--family held_out] [--sows 200]
                                  [--cases CASE ...] [--blur] [--no-vulva DIRECTORY ...]
"""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

from edge.common.system.resources import get_bundled_directory
from edge.features.sow.measurement.vulva import compute_sharpness, measure_all_vulvas
from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure, Family, Sow
from edge.vision.capture.images import encode_jpeg
from edge.vision.inference.models import load_model_directory
from edge.vision.inference.shapes import (
    compute_bounding_box,
    compute_square_region,
    compute_width_and_length,
    crop_image,
)
from edge.vision.inference.two_stage import CROP_MARGIN, detect_in_crop

STALL_REGIONS = [(0, 230, 660, 950), (660, 230, 1260, 950), (1260, 230, 1920, 950)]
MIN_COVERED_FRACTION = 0.15
BLUR_SIGMAS_PX = (0, 1, 2, 3, 4, 5, 6)
SHARPNESS_BIN_EDGES = (1, 1.06, 1.09, 1.12, 1.15, 1.18, 1.22, 1.27, 2)

# The changes that each case makes to a clear scene's sow and exposure.
CASES = {
    "clear": ({}, {}),
    "covered": ({"tail_deg": 0}, {}),
    "on-side": ({"posture": "lying_on_side"}, {}),
    "on-belly": ({"posture": "lying_on_belly"}, {}),
    "blur-2px": ({}, {"blur_px": 2}),
    "blur-4px": ({}, {"blur_px": 4}),
    "dim": ({}, {"brightness": 0.25}),
    "dark": ({}, {"brightness": 0.08}),
}


def render_case(sow_number, family, case="clear", frame_number=0):
    """Return a JPEG-compressed image of one stall, and its ground truth."""
    size, aspect, height = np.random.default_rng(sow_number).normal(
        (1, 1, 0.68), (0.07, 0.03, 0.03)
    )
    rng = np.random.default_rng([sow_number, frame_number])
    size *= rng.uniform(1, 1.15)
    sow = Sow(
        stall=sow_number % 3,
        looks=sow_number,
        vulva_width=Sow.vulva_width * size * aspect,
        vulva_length=Sow.vulva_length * size,
        vulva_height=height,
        redness=rng.random(),
        forward=rng.uniform(0.1, 0.4),
        sideways=rng.uniform(-0.05, 0.05),
        yaw_deg=rng.normal(0, 3),
        tail_deg=rng.choice([-1, 1]) * rng.uniform(60, 170),
        dirt=rng.uniform(0, 0.7),
        dirt_seed=int(rng.integers(10**6)),
        family=family,
    )
    exposure = Exposure(
        brightness=rng.uniform(0.55, 1.15),
        warmth=rng.uniform(-0.7, 0.7),
        blur_px=rng.uniform(0.5, 1.1),
        noise=rng.uniform(1, 4),
        seed=int(rng.integers(10**6)),
    )
    sow_changes, exposure_changes = CASES[case]
    image, (truth,) = render_scene(
        CameraView().crop_view(STALL_REGIONS[sow.stall]),
        BarnScene(seed=sow_number // 3, family=family),
        [replace(sow, **sow_changes)],
        replace(exposure, **exposure_changes),
    )
    return cv2.imdecode(np.frombuffer(encode_jpeg(image), np.uint8), cv2.IMREAD_COLOR), truth


def report_case(models, family, case, sow_numbers):
    """Print the outcomes, and for measured vulvas the scatter and slope of log width."""
    outcomes, log_sizes = Counter(), []
    for number in sow_numbers:
        image, truth = render_case(number, family, case)
        if truth.covered < MIN_COVERED_FRACTION if case == "covered" else truth.covered > 0:
            continue
        result = max(measure_all_vulvas(models, image), key=lambda each: each.vulva is not None)
        outcomes[result.rejection_reason or "measured"] += 1
        if vulva := result.vulva:
            true_sizes = compute_width_and_length(truth.keypoints)
            log_sizes.append(np.log([true_sizes, (vulva.width_px, vulva.length_px)]))
    counts = ", ".join(f"{outcome} {count}" for outcome, count in outcomes.most_common())
    print(f"{family}, {case}, {outcomes.total()} images: {counts}")
    if len(log_sizes) >= 10:
        for name, (true, measured) in zip(
            ("width", "length"), np.transpose(log_sizes), strict=True
        ):
            errors, slope = measured - true, np.polyfit(true, measured, 1)[0]
            print(f"  {name}: {errors.mean():+.1%} ± {errors.std():.1%}, slope {slope:.2f}")


def report_blur(models, family, sow_numbers):
    """Print how far blur moves the keypoint network's width, by the sharpness that results."""
    rng, rows = np.random.default_rng(0), []
    for number in sow_numbers:
        image, truth = render_case(number, family)
        box = compute_bounding_box(truth.outline)
        region, widths = compute_square_region(box, CROP_MARGIN), {}
        patch = crop_image(image, compute_square_region(box, 2 * CROP_MARGIN))
        for sigma in BLUR_SIGMAS_PX:
            blurred = cv2.GaussianBlur(patch, (0, 0), sigma) if sigma else patch
            noisy = np.clip(blurred + rng.normal(0, 2, patch.shape), 0, 255).astype(np.uint8)
            start, side = len(patch) // 4, region[2] - region[0]
            crop = noisy[start : start + side, start : start + side]
            whole = (0, 0, side, side)
            if detection := detect_in_crop(models.pose, crop, whole, np.array(whole)):
                widths[sigma] = compute_width_and_length(detection.keypoints)[0]
                if sigma and 0 in widths:
                    rows.append((compute_sharpness(crop), np.log(widths[sigma] / widths[0])))
    sharpness, changes = np.transpose(rows)
    for low, high in pairwise(SHARPNESS_BIN_EDGES):
        if len(in_bin := changes[(low <= sharpness) & (sharpness < high)]):
            change = f"{in_bin.mean():+.1%} ± {in_bin.std():.1%}"
            print(f"sharpness {low} to {high}: {len(in_bin)} crops, width {change}")


def generate_variants(image):
    """Yield the photo, its mirror image, and each quarter of it enlarged."""
    yield from (image, cv2.flip(image, 1))
    for half in np.array_split(image, 2):
        for quarter in np.array_split(half, 2, axis=1):
            yield cv2.resize(quarter, None, fx=3, fy=3)


def report_false_measurements(models, directory):
    photos = (cv2.imread(str(path)) for path in sorted(directory.rglob("*.jpg")))
    measured = [
        any(result.vulva for result in measure_all_vulvas(models, frame))
        for photo in photos
        for frame in generate_variants(photo)
    ]
    print(f"{directory.name}: measurements in {sum(measured)} of {len(measured)} frames")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=get_bundled_directory("models"))
    parser.add_argument("--family", choices=get_args(Family), default="held_out")
    parser.add_argument("--sows", type=int, default=200)
    parser.add_argument("--cases", choices=CASES, nargs="*", default=list(CASES))
    parser.add_argument("--blur", action="store_true", help="tabulate error against sharpness")
    parser.add_argument("--no-vulva", type=Path, nargs="*", default=[], metavar="DIRECTORY")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    models, sow_numbers = load_model_directory(options.model), range(options.sows)
    for case in options.cases:
        report_case(models, options.family, case, sow_numbers)
    if options.blur:
        report_blur(models, options.family, sow_numbers)
    for directory in options.no_vulva:
        report_false_measurements(models, directory)


if __name__ == "__main__":
    main()
