"""Builds, trains and exports the three YOLOv8 networks."""

from __future__ import annotations

import os

# Ultralytics reads these on import. Offline mode disables its telemetry.
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ultralytics import YOLO
from ultralytics.cfg import get_cfg
from ultralytics.nn.tasks import DetectionModel, PoseModel, SegmentationModel
from ultralytics.utils.ops import crop_mask

from edge.common.types.arrays import PointArray
from edge.common.types.errors import UserError
from edge.training.examples import Example
from edge.training.models.augmentation import sample_batch
from edge.vision.inference.two_stage import CLASSES

_MODELS = {"locate": DetectionModel, "pose": PoseModel, "segment": SegmentationModel}
_WIDTHS = {"locate": (8, 16, 32, 64), "pose": (16, 32, 48, 64), "segment": (16, 16, 32, 64)}
_HEADS: dict[str, list[Any]] = {
    "locate": ["Detect", ["nc"]],
    "pose": ["Pose", ["nc", "kpt_shape"]],
    "segment": ["Segment", ["nc", 8, 24]],
}
_KEYPOINT_SHAPE = [4, 2]
_LEARNING_RATE = 6e-3
_FINE_TUNING_RATE = 3e-3
_WEIGHT_DECAY = 0.03


class NetworkTrainer:
    def __init__(self, role: str, size: int, initial_weights: Path | None, seed: int) -> None:
        """Load architecture and weights from a `.pt` file, or create a narrow network."""
        torch.manual_seed(seed)
        self._role, self._seed = role, seed
        self._size = size
        self._learning_rate = _FINE_TUNING_RATE if initial_weights else _LEARNING_RATE
        source = _read_weights(initial_weights) if initial_weights else None
        architecture = _replace_head(source.yaml, role) if source else _build_narrow_yolov8(role)
        architecture.update(nc=len(CLASSES), kpt_shape=_KEYPOINT_SHAPE)
        if role != "locate":
            # Maximum distance in cells from an anchor to a box edge. One box may fill the input.
            architecture["reg_max"] = max(architecture.get("reg_max", 16), size // 12)
        self._model = _MODELS[role](architecture, verbose=False)
        if source:
            self._model.load(source, verbose=False)
        self._model.names = dict(enumerate(CLASSES))
        self._model.kpt_shape = _KEYPOINT_SHAPE
        self._model.args = get_cfg(overrides={"overlap_mask": False, "cls": 1.0})

    def fit(self, tiles: Sequence[Example], steps: int, batch_size: int) -> Iterator[float]:
        """Yield the loss of each step."""
        device = "cuda" if torch.cuda.is_available() else "cpu"
        model = self._model.to(device, memory_format=torch.channels_last).train()
        criterion = model.init_criterion()
        criterion.keypoint_loss = _compute_keypoint_loss
        criterion.calculate_segmentation_loss = _compute_mask_loss
        optimiser = torch.optim.AdamW(
            model.parameters(), betas=(0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
        )
        dataset = _BatchDataset(tiles, batch_size, self._role == "segment", self._seed)
        # A GPU waits for batches unless forked workers, which share `tiles`, prepare them.
        has_workers = device == "cuda" and sys.platform == "linux"
        loader = torch.utils.data.DataLoader(
            dataset,
            batch_size=None,
            sampler=range(steps),
            num_workers=max(1, (os.cpu_count() or 1) - 2) if has_workers else 0,
            multiprocessing_context="fork" if has_workers else None,
            pin_memory=has_workers,
        )
        for step, tensors in enumerate(loader):
            warm_up, cool_down = (step + 1) / (0.03 * steps), (steps - step) / (0.7 * steps)
            optimiser.param_groups[0]["lr"] = self._learning_rate * min(1, warm_up, cool_down)
            batch = {name: each.to(device).float() for name, each in tensors.items()}
            predictions = model(batch["img"].permute(0, 3, 1, 2) / 255)
            loss = criterion(predictions, batch)[0].sum() / batch_size
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 10)
            optimiser.step()
            yield loss.item()

    def save_network(self, output_directory: Path) -> None:
        """Write ROLE.onnx for inference, and ROLE.pt for further training."""
        weights = output_directory / f"{self._role}.pt"
        model = self._model.to("cpu", memory_format=torch.contiguous_format).eval()
        model.args = {}
        # Runtimes pad inputs to this stride. Ultralytics would export the single head's, which is
        # too small.
        model.stride = torch.tensor([32.0])
        model.task = _HEADS[self._role][0].lower()
        torch.save({"model": model.half(), "train_args": {"task": model.task}}, weights)
        size, is_locator = self._size, self._role == "locate"
        # Opset 17 is the newest that JetPack 6's TensorRT fully supports.
        YOLO(weights).export(format="onnx", imgsz=size, dynamic=is_locator, opset=17, device="cpu")


@dataclass(frozen=True)
class _BatchDataset:
    """Each step's batch depends on the seed and the step alone, whichever process draws it."""

    tiles: Sequence[Example]
    batch_size: int
    with_masks: bool
    seed: int

    def __getitem__(self, step: int) -> dict[str, PointArray]:
        rng = np.random.default_rng([self.seed, step])
        return sample_batch(self.tiles, self.batch_size, self.with_masks, rng)


def _read_weights(path: Path) -> Any:
    try:
        return YOLO(path).model.float()
    except Exception as error:  # Unpickling can raise anything.
        raise UserError(f"{path}: not Ultralytics weights. Name a YOLOv8 .pt file.") from error


def _replace_head(architecture: dict[str, Any], role: str) -> dict[str, Any]:
    """Replace the last layer with the head for `role`. All tasks share the other layers."""
    *neck, (sources, repeats, module, arguments) = architecture["head"]
    head_module, default_arguments = _HEADS[role]
    head_layer = [
        sources,
        repeats,
        head_module,
        arguments if module == head_module else default_arguments,
    ]
    return {**architecture, "head": [*neck, head_layer]}


def _build_narrow_yolov8(role: str) -> dict[str, Any]:
    """Return YOLOv8 cut at stride 16, with one head, as each stage sees one target scale."""
    stem, *stages = _WIDTHS[role]
    backbone = [[-1, 1, "Conv", [stem, 3, 2]]]
    for width in stages:
        backbone += [[-1, 1, "Conv", [width, 3, 2]], [-1, 1, "C2f", [width, True]]]
    backbone.append([-1, 1, "SPPF", [stages[-1], 5]])
    head = [
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 4], 1, "Concat", [1]],
        [-1, 1, "C2f", [stages[-2]]],
        [[10], 1, *_HEADS[role]],
    ]
    return {"backbone": backbone, "head": head, "reg_max": 8}


def _compute_keypoint_loss(predicted: Any, target: Any, _visible: Any, area: Any) -> Any:
    """Return an L1 loss. Ultralytics' is flat near zero, and sizes need subpixel accuracy."""
    error = (predicted[..., :2] - target[..., :2]) / area.sqrt()[..., None]
    size_error = error[:, :2] - error[:, 2:]
    width_error = size_error[:, 1, 0]
    return 2 * (error.abs().mean() + size_error.abs().mean()) + width_error.abs().mean()


def _compute_mask_loss(
    is_foreground: Any,
    masks: Any,
    label_indices: Any,
    boxes: Any,
    image_of_label: Any,
    prototypes: Any,
    coefficients: Any,
    image_size: Any,
) -> Any:
    """Ultralytics' mask loss, for the whole batch at once in place of its loop over the images."""
    image_indices = is_foreground.nonzero()[:, 0].contiguous()
    first_labels = torch.searchsorted(image_of_label.flatten().long(), image_indices)
    targets = masks[first_labels + label_indices[is_foreground]]
    logits = torch.einsum("nc,nchw->nhw", coefficients[is_foreground], prototypes[image_indices])
    losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    corners = boxes[is_foreground] / image_size[[1, 0, 1, 0]]
    areas = (corners[:, 2:] - corners[:, :2]).prod(dim=1)
    return (crop_mask(losses, corners * masks.shape[-1]).mean(dim=(1, 2)) / areas).mean()
