"""Evidence that a label lies on a vulva, and does not belong to another or an edited image."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from edge.common.system.resources import get_bundled_directory
from edge.common.types.arrays import ImageArray, PointArray
from edge.features.sow.measurement.vulva import MeasurementResult, measure_all_vulvas
from edge.training.labels.label_files import LabelledImage
from edge.vision.capture.images import get_image_size, read_image
from edge.vision.inference.models import Models, load_model_directory
from edge.vision.inference.shapes import compute_bounding_box, compute_iou
from edge.vision.inference.two_stage import VULVA

log = logging.getLogger(__name__)

# In grey levels. Rendered vulvas have 5 or more, and nine misplaced outlines in ten under 20.
_MIN_VISIBLE_CONTRAST = 3
_CERTAIN_CONTRAST = 25
# Colours are compared between copies of an outline at these scales.
_INNER_SCALES, _OUTER_SCALES = (0.75, 0.85), (1.15, 1.25)
_MIN_OVERLAP_IOU = 0.2


def warn_about_misplaced_labels(images: Sequence[LabelledImage]) -> None:
    """Log a warning for each image. It is no error, since a real vulva can be faint."""
    for image in filter(_has_misplaced_label, images):
        log.warning("%s: a label does not seem to lie on a vulva. Check its labels.", image.path)


def _has_misplaced_label(image: LabelledImage) -> bool:
    """Return whether a label has no detection, and either no edge or a vulva elsewhere."""
    outlines = [label.outline for label in image.labels if label.kind == VULVA]
    if not outlines:
        return False
    pixels = read_image(image.path)
    contrasts = [compute_edge_contrast(pixels, outline) for outline in outlines]
    if min(contrasts) >= _CERTAIN_CONTRAST:
        return False
    detections = detect_vulvas(pixels)
    has_unlabelled_vulva = any(
        detection.vulva and not any(overlaps_outline(detection, each, pixels) for each in outlines)
        for detection in detections
    )
    max_contrast = _CERTAIN_CONTRAST if has_unlabelled_vulva else _MIN_VISIBLE_CONTRAST
    return any(
        contrast < max_contrast
        and not any(overlaps_outline(each, outline, pixels) for each in detections)
        for outline, contrast in zip(outlines, contrasts, strict=True)
    )


def detect_vulvas(image: ImageArray) -> list[MeasurementResult]:
    """Return the bundled model's detections, also the rejected ones, but no lying sows."""
    results = measure_all_vulvas(_load_bundled_models(), image)
    return [result for result in results if result.rejection_reason != "lying"]


def overlaps_outline(detection: MeasurementResult, outline: PointArray, image: ImageArray) -> bool:
    """`outline` is normalized by the size of `image`."""
    box = compute_bounding_box(outline * get_image_size(image))
    return detection.box is not None and compute_iou(box, detection.box) > _MIN_OVERLAP_IOU


def compute_edge_contrast(image: ImageArray, outline: PointArray) -> float:
    """Return the mean colour step across `outline`, in grey levels. Texture cancels in the mean."""
    pixels = outline * get_image_size(image) - 0.5
    positions = np.linspace(0, len(pixels), 64, endpoint=False)
    indices = np.arange(len(pixels))
    points = np.column_stack(
        [np.interp(positions, indices, axis, period=len(pixels)) for axis in pixels.T]
    )
    centre = points.mean(axis=0)

    def sample_colour(scales: Sequence[float]) -> PointArray:
        grid = np.array([centre + scale * (points - centre) for scale in scales], np.float32)
        samples = cv2.remap(
            image, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(samples.mean(axis=(0, 1)))

    return float(np.linalg.norm(sample_colour(_INNER_SCALES) - sample_colour(_OUTER_SCALES)))


@cache
def _load_bundled_models() -> Models:
    return load_model_directory(get_bundled_directory("models"))
