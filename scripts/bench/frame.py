"""What a frame costs, beside Ultralytics and a bare onnxruntime call. Needs the train extra.

    python scripts/bench/frame.py [--seed N] [--frames 30] [--model DIRECTORY]

A measured frame is all that the camera's process does after decoding: the camera-shift check,
localisation, the networks, scaling to centimetres, the rump descriptor and the JPEG.

Ultralytics uses its default thread count. The stock YOLOv8n networks have untrained weights,
which cost the same to run. In the paper's pipeline they detect nothing, which favours it.
"""

import argparse
import secrets
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from targets import Row, format_duration, report_maximum, report_speedup
from threadpoolctl import threadpool_limits
from torchvision.ops import box_iou

from edge.common.config.calibration import load_default_curves
from edge.common.config.camera import Camera
from edge.common.config.sow import SowSettings
from edge.common.system.resources import get_bundled_directory
from edge.common.types.times import HOUR
from edge.features.sow.measurement.stall_measurer import CameraMeasurer
from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure, Sow
from edge.simulator.sows import build_exact_calibration, compute_stall_box
from edge.training.models.trainer import YOLO
from edge.training.optimization.export import quantize_copy, write_cpu_copy
from edge.vision.inference.models import ROLES, get_cpu_copy_path, load_model_directory
from edge.vision.inference.session import ALL_CORES
from edge.vision.inference.shapes import compute_bounding_box, compute_square_region, crop_image
from edge.vision.inference.yolo import Yolo

# Portrait orientation, so that it contains the sow's rump.
ONE_STALL = CameraView().crop_view((600, 0, 1320, 960), 2 / 3)
MIN_SCORE = 0.25
ROUNDS = 7
# Long enough for a peer's idle threads to stop spinning.
PAUSE_S = 0.1
INT8_CANDIDATES, INT8_MIN_IOU, INT8_MAX_SCORE_ERROR = 5, 0.8, 0.3
INT8_CHECK = (
    f"the int8 copy's best box is one of the peer's best {INT8_CANDIDATES}: "
    f"IoU ≥ {INT8_MIN_IOU}, score within {INT8_MAX_SCORE_ERROR:.0%}"
)


def measure_median_ms(**jobs):
    """Time each (function, inputs) job. Jobs are interleaved, so that load affects all equally."""
    times = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, (function, inputs) in jobs.items():
            time.sleep(PAUSE_S)
            function(inputs[-1])
            for original in inputs:
                # A fresh copy has the cache state of a decoder's output.
                fresh = original.copy()
                start = time.perf_counter()
                function(fresh)
                times[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(seconds) for name, seconds in times.items()}


def render_scenes(view, count, rng):
    """Alternate the sow between both ends of the stall, so that every frame needs localisation."""
    for index, appearance_seed in enumerate(rng.integers(10**6, size=count).tolist()):
        forward = rng.uniform(0.1, 0.2) + 0.2 * (index % 2)
        sow = Sow(1, appearance_seed, forward=forward, dirt=0.3, dirt_seed=appearance_seed)
        image, (truth,) = render_scene(view, BarnScene(), [sow], Exposure(seed=appearance_seed))
        yield image, truth


def create_frame_measurer(view, interval_s):
    camera = Camera(
        name="row", source="rendered", stalls={"1": compute_stall_box(view, BarnScene(), 1)}
    )
    calibration = build_exact_calibration("row", view, BarnScene())
    models = load_model_directory(get_bundled_directory("models"))
    measurer = CameraMeasurer(
        camera, calibration, models, SowSettings(), load_default_curves().resting
    )
    clock = iter(range(10**9))
    return lambda image: measurer.measure_frame(next(clock) * interval_s, image)


def time_frames(small, large):
    measure_frame = create_frame_measurer(ONE_STALL, HOUR)
    sizes = [
        observation.sizes for (observation,) in map(measure_frame, small) if observation.markings
    ]
    error = np.median([abs(size.width_cm / 100 / Sow.vulva_width - 1) for size in sizes])
    print(f"measured {len(sizes)} of {len(small)}, median width error {error:.1%}")
    assert len(sizes) >= 0.8 * len(small)
    assert error <= 0.02
    stock = YOLO("yolov8n-seg.yaml"), YOLO("yolov8n-pose.yaml")
    ms = measure_median_ms(
        paper=(lambda image: [model(image, device="cpu") for model in stock], small[:3]),
        small=(measure_frame, small),
        large=(create_frame_measurer(CameraView(), HOUR), large),
        still=(create_frame_measurer(ONE_STALL, 0), small[:1] * 30),
    )
    peer = "two full YOLOv8n networks (segmentation, pose) on 640×480 in Ultralytics"
    check = "median width at 640×480 within 2% of the truth; not the peer's"
    for name, size in (("small", "640×480"), ("large", "1920×1080")):
        work = f"A measured frame of {size} after decoding, with small networks on crops"
        report_speedup(work, ms[name] / 1e3, peer, ms["paper"] / 1e3, 8, check)
    row = Row(
        "A still frame after decoding", format_duration(ms["still"] / 1e3), "a measured frame"
    )
    report_maximum(row, 100 * ms["still"] / ms["small"], 5, "%")


def assert_same_boxes(network, peer, image, min_score, side, options):
    boxes = [detection.box + 0.5 for detection in network.detect_objects(image, min_score, side)]
    (expected,) = peer(image, **options)
    np.testing.assert_allclose(np.reshape(boxes, (-1, 4)), expected.boxes.xyxy, atol=1)


def assert_similar_best_box(network, peer, image, min_score, side, options):
    """Compare with the peer's best candidates before NMS, since int8 may reorder close scores."""
    best = max(network.detect_objects(image, min_score, side), key=lambda found: found.score)
    (expected,) = peer(image, **options | {"conf": 1e-9, "iou": 1, "max_det": INT8_CANDIDATES})
    iou = box_iou(torch.tensor(best.box[None] + 0.5).float(), expected.boxes.xyxy)[0]
    score_error = (best.score / expected.boxes.conf - 1).abs()
    is_match = (iou >= INT8_MIN_IOU) & (score_error <= INT8_MAX_SCORE_ERROR)
    assert is_match.any(), f"no candidate matches: iou={iou}, score_error={score_error}"


def compare_same_weights(network, weights, images, size, is_int8, min_score=MIN_SCORE):
    """Check the answers of `network`, and time it beside `weights` and their ONNX export."""
    side = int(np.max(size))
    options = {"imgsz": size, "conf": min_score, "agnostic_nms": True, "device": "cpu"}
    onnx, pytorch = YOLO(export_onnx(weights, size), task=network.task), YOLO(weights)

    def run_penside(image):
        detections = network.detect_objects(image, min_score, side)
        return detections, [
            detection.compute_outline() for detection in detections if detection.mask_logits
        ]

    def run_peer(peer, image):
        (detections,) = peer(image, **options)
        return detections, detections.masks and detections.masks.xy

    assert_answers = assert_similar_best_box if is_int8 else assert_same_boxes
    for image in images:
        assert_answers(network, onnx, image, min_score, side, options)
    detection_count = np.median([len(run_penside(image)[0]) for image in images])
    assert detection_count
    feeds = [network.prepare_inputs(image, min_score, side)[0] for image in images]
    name = network.session.get_inputs()[0].name
    feed, blobs = feeds[0], [inputs[name] for inputs in feeds]
    ms = measure_median_ms(
        penside=(run_penside, images),
        bare=(lambda blob: network.session.run(None, {**feed, name: blob}), blobs),
        onnx=(lambda image: run_peer(onnx, image), images),
        torch=(lambda image: run_peer(pytorch, image), images),
    )
    times = Times(ms["penside"], ms["bare"], min(ms["onnx"], ms["torch"]))
    print(
        f"{Path(weights).stem} at {side} px, finding {detection_count:.0f}:",
        *(f"{job} {job_ms:.2f} ms," for job, job_ms in ms.items()),
        f"{times.speed:.2f}× as fast, {times.overhead_percent:.0f}% added to the bare call",
    )
    return times


class Times(NamedTuple):
    penside: float
    bare: float
    peer: float

    @property
    def speed(self):
        return self.peer / self.penside

    @property
    def overhead_percent(self):
        return 100 * (self.penside / self.bare - 1)

    def report_targets(self, work, check):
        peer = "the same weights in Ultralytics' faster back end, in 32 bits"
        report_speedup(work, self.penside / 1e3, peer, self.peer / 1e3, 2, check)
        row = Row(
            "Its pre- and post-processing",
            format_duration((self.penside - self.bare) / 1e3),
            f"bare onnxruntime: {format_duration(self.bare / 1e3)}",
            check="as above",
        )
        report_maximum(row, self.overhead_percent, 15, "%")


def export_onnx(weights, size):
    """Export at a fixed input size, which is fastest."""
    return Path(YOLO(weights).export(format="onnx", imgsz=size, opset=17, device="cpu"))


def time_shipped_networks(directory, images, crops, temporary_directory):
    models, times, checks = load_model_directory(directory), [], set()
    for role, inputs, size in zip(ROLES, (images, crops, crops), ((192, 160), 96, 96), strict=True):
        network = getattr(models, role)
        weights = shutil.copy(directory / f"{role}.pt", temporary_directory)
        is_int8 = network.form == "int8 copy"
        times.append(compare_same_weights(network, weights, inputs, size, is_int8))
        checks.add(INT8_CHECK if is_int8 else "every box is within 1 px")
    total = Times(*np.sum(times, axis=0))
    total.report_targets("A frame's three shipped networks", "; ".join(sorted(checks)))


def time_stock_network(architecture, images, size, threads, temporary_directory):
    """With an int8 copy, as `penside train` and `model quicken` make it."""
    torch.manual_seed(0)
    stock, image = YOLO(f"{architecture}.yaml"), images[0]
    blob = cv2.dnn.blobFromImage(image, 1 / 255, np.resize(size, 2)[::-1].tolist(), swapRB=True)
    # Random weights produce detections once batch normalisation has the image's statistics. The
    # bias keeps SiLU nearly linear: otherwise, untrained layers amplify int8's rounding errors.
    for layer in stock.model.train().modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
            torch.nn.init.constant_(layer.bias, 3)
    # Boxes of about one grid cell. By default each covers a whole crop, and all would match.
    for box_head in stock.model.model[-1].cv2:
        box_head[-1].bias.data = (-5.0 * (torch.arange(16) - 0.5).abs()).repeat(4)
    stock.model(torch.from_numpy(blob))
    stock.save(weights := temporary_directory / f"{architecture}.pt")
    write_cpu_copy(path := export_onnx(weights, size))
    fp32_network = Yolo(get_cpu_copy_path(path))
    quantize_copy(get_cpu_copy_path(path), [fp32_network.prepare_inputs(image, 0, None)[0]])

    network = Yolo(get_cpu_copy_path(path), threads)
    # Between the two best scores, so that it finds one object, as a trained network would.
    scores = [detection.score for detection in network.detect_objects(image, 0)]
    min_score = float(np.unique([0, *scores])[-2:].mean())
    times = compare_same_weights(network, weights, [image] * len(images), size, True, min_score)
    times.report_targets(f"Untrained {architecture} at {np.max(size)} px, in int8", INT8_CHECK)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--frames", type=int, default=30)
    parser.add_argument("--model", type=Path, default=get_bundled_directory("models"))
    options = parser.parse_args()
    print(f"seed {options.seed}")
    # The same limit as the `penside` command sets.
    threadpool_limits(1, "blas")
    rng = np.random.default_rng(options.seed)
    small, large = (
        list(render_scenes(view, options.frames, rng)) for view in (ONE_STALL, CameraView())
    )
    images = [image for image, _ in small]
    time_frames(images, [image for image, _ in large])

    crops = [
        crop_image(image, compute_square_region(compute_bounding_box(truth.outline), 1.6))
        for image, truth in small
    ]
    with tempfile.TemporaryDirectory() as temporary_directory:
        time_shipped_networks(options.model, images, crops, Path(temporary_directory))
        time_stock_network("yolov8n-pose", crops, 96, 1, Path(temporary_directory))
        time_stock_network(
            "yolov8n-seg", images[:5], (640, 480), ALL_CORES, Path(temporary_directory)
        )


if __name__ == "__main__":
    main()
