"""Labelling and evaluation on real photos with published polygons, in the YOLO format.

    python -m scripts.bench.pig_photos FOLDER [--clicks 30] [--model FOLDER]

--clicks: one click in the middle of each photo's largest animal, in a real browser.
--model: our mask mAP beside Ultralytics', for a model that `penside train FOLDER` made.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np

from edge.training.evaluation.evaluate import evaluate_on_dataset
from edge.training.labels.dataset import read_dataset
from edge.training.models.trainer import YOLO
from edge.vision.inference.models import load_model_directory
from edge.vision.inference.shapes import draw_polygon_mask
from tests.support.labelling import (
    compute_iou,
    load_saved_labels,
    open_labelling_page,
    send_click,
    send_key,
)


def measure_one_click_ious(photos, temporary_directory):
    paths = [
        Path(shutil.copyfile(each.path, temporary_directory / each.path.name)) for each in photos
    ]
    with open_labelling_page(temporary_directory) as page:
        for photo, path in zip(photos, paths, strict=True):
            example = photo.load_example()
            outlines = [label.outline for label in example.labels]
            true = max(outlines, key=lambda each: cv2.contourArea(each.astype(np.float32)))
            mask = np.pad(draw_polygon_mask(true, *example.image.shape[1::-1]), 1)
            deepest = cv2.minMaxLoc(cv2.distanceTransform(mask, cv2.DIST_L2, 5))[3]
            while page.locator("#remove").is_enabled():
                send_key(page, "Delete")
            send_click(page, np.subtract(deepest, 1), example.image)
            send_key(page, "Enter")
            yield max(
                (compute_iou(label.outline, true) for label in load_saved_labels(path)), default=0
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clicks", type=int, default=0)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    dataset = read_dataset(options.folder)
    with tempfile.TemporaryDirectory() as name:
        temporary_directory = Path(name)
        if options.clicks:
            photos = [each for each in dataset.select_export_holdout() if each.labels]
            ious = list(measure_one_click_ious(photos[: options.clicks], temporary_directory))
            print(f"one click on {len(ious)} photos: median IoU {np.median(ious):.3f}")
        if options.model:
            penside_scores = evaluate_on_dataset(dataset, load_model_directory(options.model))
            # Ultralytics writes a cache beside the labels.
            copy = shutil.copytree(options.folder, temporary_directory / "photos")
            peer = YOLO(options.model / "segment.onnx", task="segment")
            peer_scores = peer.val(
                data=copy / "data.yaml", project=temporary_directory, plots=False, workers=0
            ).seg
            print(
                f"mask mAP50: ours {penside_scores.map50:.3f}, Ultralytics' {peer_scores.map50:.3f}"
            )
            print(
                f"mask mAP50-95: ours {penside_scores.map50_95:.3f}, "
                f"Ultralytics' {peer_scores.map:.3f}"
            )


if __name__ == "__main__":
    main()
