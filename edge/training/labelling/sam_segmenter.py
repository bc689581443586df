"""Segments the object at a clicked point with SAM 2.1."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from transformers import Sam2Model, Sam2Processor
from transformers.utils import logging

from edge.common.types.arrays import PointArray, Region
from edge.common.types.errors import UserError
from edge.vision.capture.images import read_image
from edge.vision.inference.detection import find_largest_outline
from edge.vision.inference.shapes import compute_bounding_box, crop_image, scale_points

_SAM_PX = 1024
_OUTLINE_POINTS = 160
_MIN_CROP_PX = 640
_EDGE_TOLERANCE_PX = 4


class SamSegmenter:
    def __init__(self, name: str) -> None:
        logging.set_verbosity_error()
        try:
            self._processor = Sam2Processor.from_pretrained(name)
            self._sam = Sam2Model.from_pretrained(name).eval()
        except (OSError, ValueError) as error:
            raise UserError(
                f"{name}: cannot be loaded. Connect to the internet once, "
                f"or name a directory that contains it with --sam. ({error})"
            ) from error
        self._sam.to("cuda" if torch.cuda.is_available() else "cpu")
        self._lock = threading.Lock()
        self._embedded_region: tuple[Path, Region] | None = None
        self._embedding: Any = None

    def predict_outlines(
        self, path: Path, size: tuple[int, int], click: PointArray
    ) -> list[PointArray]:
        """Return candidate outlines for `click`, by descending predicted IoU.

        A vulva is too small in a full frame, so SAM runs on a crop, unless that truncates the
        object.
        """
        crop, full_region = _compute_crop_region(click, size), (0, 0, *size)
        outlines = self._predict_in_region(path, crop, click)
        inner_edges = np.not_equal(crop, full_region)
        if (
            outlines
            and (
                np.abs(compute_bounding_box(outlines[0]) - crop)[inner_edges] < _EDGE_TOLERANCE_PX
            ).any()
        ):
            return self._predict_in_region(path, full_region, click)
        return outlines

    def _predict_in_region(self, path: Path, region: Region, click: PointArray) -> list[PointArray]:
        origin, size = region[:2], (region[2] - region[0], region[3] - region[1])
        point = torch.tensor(
            scale_points(click - origin, _SAM_PX / np.array(size)), dtype=torch.float32
        )
        with self._lock, torch.inference_mode():
            result = self._sam(
                image_embeddings=self._get_embedding(path, region),
                input_points=point.view(1, 1, 1, 2).to(self._sam.device),
                multimask_output=True,
            )
        order = result.iou_scores[0, 0].argsort(descending=True)
        mask_logits = result.pred_masks[0, 0][order].cpu().numpy()
        masks = [
            (cv2.resize(logits, (_SAM_PX, _SAM_PX)) > 0).view(np.uint8) for logits in mask_logits
        ]
        contours = [find_largest_outline(mask, _OUTLINE_POINTS) for mask in masks]
        return [
            scale_points(contour, np.array(size) / _SAM_PX) + origin
            for contour in contours
            if contour is not None
        ]

    def _get_embedding(self, path: Path, region: Region) -> Any:
        """Return the region's embedding. It is slow, so the last one is cached."""
        if self._embedded_region != (path, region):
            crop = cv2.cvtColor(crop_image(read_image(path), region), cv2.COLOR_BGR2RGB)
            pixels = self._processor(images=crop, return_tensors="pt")["pixel_values"]
            self._embedding = self._sam.get_image_embeddings(pixels.to(self._sam.device))
            self._embedded_region = path, region
        return self._embedding


def _compute_crop_region(click: PointArray, size: tuple[int, int]) -> Region:
    side = max(_MIN_CROP_PX, max(size) // 3)
    # Snap to a coarse grid, so that a nearby click reuses the cached embedding.
    corner = np.rint(click / side * 4) * side / 4 - side / 2
    left, top = np.maximum(0, np.minimum(corner, np.subtract(size, side))).astype(int).tolist()
    return left, top, min(left + side, size[0]), min(top + side, size[1])
