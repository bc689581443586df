"""Pre- and post-processing match Ultralytics' on the same ONNX file and image.

The file's CPU copy must give the same results.
"""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from edge.common.system.resources import get_bundled_directory
from edge.simulator.renderer.scene import Sow
from edge.vision.inference.models import get_cpu_copy_path
from edge.vision.inference.shapes import compute_bounding_box, compute_square_region, crop_image
from edge.vision.inference.yolo import Yolo
from tests.support.stalls import render_row, render_stall

networks = pytest.importorskip("edge.training.models.trainer", reason="needs the train extra")
copies = pytest.importorskip("edge.training.optimization.export")
torch, YOLO = networks.torch, networks.YOLO


def render_vulva_crop(appearance_seed, trim=0):
    image, truth = render_stall(appearance_seed % 3, appearance_seed)
    crop = cv2.resize(
        crop_image(image, compute_square_region(compute_bounding_box(truth.outline), 1.7)),
        (331, 331),
    )
    return crop[:, trim : 331 - trim].copy()


def assert_matches_ultralytics(path, image, size, min_score=0.25):
    if path.parent != get_bundled_directory("models"):
        copies.write_cpu_copy(path)
    options = {"conf": min_score, "imgsz": size, "agnostic_nms": True, "retina_masks": True}
    (expected_result,) = YOLO(path, task=Yolo(path).task)(image, device="cpu", **options)
    for model in map(Yolo, (path, get_cpu_copy_path(path))):
        assert_detections_match(
            model, model.detect_objects(image, min_score, size), expected_result, image
        )


def assert_detections_match(model, actual_detections, expected_result, image):
    if model.task == "segment":
        # Ultralytics omits an object whose mask is empty.
        actual_detections = [
            detection
            for detection in actual_detections
            if detection.compute_mask((0, 0, *image.shape[1::-1])).any()
        ]
    assert len(actual_detections) == len(expected_result) > 0
    for actual, expected in zip(actual_detections, expected_result, strict=True):
        assert actual.name == expected_result.names[int(expected.boxes.cls)]
        # Ultralytics' origin is the first pixel's corner, and Penside's is its centre.
        assert actual.box + 0.5 == pytest.approx(expected.boxes.xyxy[0].numpy(), abs=1)
        if model.task == "pose":
            clipped_keypoints = np.clip(actual.keypoints + 0.5, 0, image.shape[1::-1])
            assert clipped_keypoints == pytest.approx(expected.keypoints.xy[0].numpy(), abs=1)
        if model.task == "segment":
            mask, expected_mask = (
                actual.compute_mask((0, 0, *image.shape[1::-1])),
                expected.masks.data[0].numpy() > 0,
            )
            assert (mask & expected_mask).sum() / (mask | expected_mask).sum() >= 0.95


@pytest.mark.parametrize("name", ["pose", "segment"])
@pytest.mark.parametrize(("appearance_seed", "trim"), [(1, 0), (2, 20), (3, 45)])
def test_bundled_crop_networks_match_ultralytics(name, appearance_seed, trim):
    assert_matches_ultralytics(
        get_bundled_directory("models") / f"{name}.onnx",
        render_vulva_crop(appearance_seed, trim),
        96,
    )


def test_bundled_locator_matches_ultralytics():
    image, _ = render_row(Sow(0, 1), Sow(1, 3, tail_deg=0), Sow(2, 4, posture="lying_on_side"))
    assert_matches_ultralytics(get_bundled_directory("models") / "locate.onnx", image, 544)


@pytest.mark.parametrize(
    ("name", "export"),
    [
        ("segment", {"imgsz": 96, "dynamic": True}),
        ("segment", {"imgsz": (96, 128), "opset": 12}),
        ("segment", {"imgsz": 96, "nms": True, "agnostic_nms": True}),
        ("pose", {"imgsz": 96, "simplify": False}),
        ("pose", {"imgsz": 96, "nms": True, "agnostic_nms": True}),
    ],
)
def test_export_variants_match_ultralytics(tmp_path, name, export):
    weights = shutil.copy(get_bundled_directory("models") / f"{name}.pt", tmp_path)
    path = Path(YOLO(weights).export(format="onnx", device="cpu", **export))
    assert_matches_ultralytics(path, render_vulva_crop(1, trim=30), export["imgsz"])


def test_fixed_batch_export_accepts_a_single_image(tmp_path):
    weights = shutil.copy(get_bundled_directory("models") / "pose.pt", tmp_path)
    path = Path(YOLO(weights).export(format="onnx", imgsz=96, batch=2, device="cpu"))
    copies.write_cpu_copy(path)
    (single,) = Yolo(get_bundled_directory("models") / "pose.onnx").detect_objects(
        render_vulva_crop(1), 0.25
    )
    for batched in map(Yolo, (path, get_cpu_copy_path(path))):
        (detection,) = batched.detect_objects(render_vulva_crop(1), 0.25)
        assert detection.keypoints == pytest.approx(single.keypoints, abs=0.1)


@pytest.mark.parametrize("shape", ["yolov8n-seg.yaml", "yolov8n-pose.yaml"])
def test_stock_yolov8_architectures_match_ultralytics(tmp_path, shape):
    """Pretrained weights need the internet, so random ones are scaled until they respond."""
    torch.manual_seed(0)
    # Random masks are sensitive to resampling, so the image already has the input's width.
    image, stock = cv2.resize(render_stall()[0], (160, 107)), YOLO(shape)
    blob = cv2.dnn.blobFromImage(image, 1 / 255, (160, 160), swapRB=True)
    for _ in range(100):
        with torch.no_grad():
            stock.model.train()(torch.from_numpy(blob))
    stock.save(tmp_path / "stock.pt")
    path = Path(YOLO(tmp_path / "stock.pt").export(format="onnx", imgsz=160, device="cpu"))
    scores = [detection.score for detection in Yolo(path).detect_objects(image, 0)]
    assert_matches_ultralytics(path, image, 160, min_score=(scores[4] + scores[5]) / 2)
