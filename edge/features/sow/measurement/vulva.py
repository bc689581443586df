"""Measures a vulva in pixels, or returns the reason for rejecting the image.

The vulva is located in a downscaled frame, and measured in a full-resolution crop.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray, Region
from edge.vision.inference.detection import Detection
from edge.vision.inference.models import Models
from edge.vision.inference.shapes import (
    clip_region,
    compute_bounding_box,
    compute_iou,
    compute_perimeter,
    compute_square_region,
    compute_width_and_length,
    contains_box_centre,
    crop_image,
    get_longer_side,
)
from edge.vision.inference.two_stage import (
    COVERED,
    CROP_MARGIN,
    LYING,
    detect_in_crop,
    locate_candidates,
)

_MIN_MEAN_GREY = 20
_MAX_MEAN_GREY = 243
_SHARPNESS_SIZE_PX = 64
# Below 1.12, blur adds over 2.5% of scatter to the width: scripts/bench/sow_sizes.py --blur.
_MIN_SHARPNESS = 1.15
_EXPOSURE_SIZE_PX = 32


def find_exposure_defect(image: ImageArray) -> Literal["dark", "glare"] | None:
    thumbnail = cv2.resize(
        image, (_EXPOSURE_SIZE_PX, _EXPOSURE_SIZE_PX), interpolation=cv2.INTER_NEAREST
    )
    mean_grey = sum(cv2.mean(thumbnail)[:3]) / 3
    if mean_grey < _MIN_MEAN_GREY:
        return "dark"
    return "glare" if mean_grey > _MAX_MEAN_GREY else None


def compute_sharpness(crop: ImageArray) -> float:
    """Return the factor by which extra blur reduces the gradients, minimized over both axes.

    The ratio is independent of brightness and contrast, and the fixed size makes it relative to the
    vulva. The first, light blur prevents sensor noise from counting as detail.
    """
    resized = cv2.resize(
        cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), (_SHARPNESS_SIZE_PX, _SHARPNESS_SIZE_PX)
    )
    fine = cv2.GaussianBlur(resized.astype("float32"), (7, 7), 1.5)
    coarse = cv2.GaussianBlur(fine, (11, 11), 0)
    return min(
        cv2.norm(fine[1:], fine[:-1]) / (cv2.norm(coarse[1:], coarse[:-1]) + 1e-6),
        cv2.norm(fine[:, 1:], fine[:, :-1]) / (cv2.norm(coarse[:, 1:], coarse[:, :-1]) + 1e-6),
    )


def is_blurred(crop: ImageArray) -> bool:
    return compute_sharpness(crop) < _MIN_SHARPNESS


RejectionReason = Literal["empty", "lying", "tail", "blur", "dark", "glare", "small", "unclear"]

MIN_WIDTH_PX = 20

_MIN_SCORE = 0.6
_MIN_POSE_SCORE = 0.7
_SAME_POSITION_IOU = 0.55
_MIN_MASK_BOX_IOU = 0.6
_MAX_CANDIDATES = 3


@dataclass(frozen=True)
class Vulva:
    keypoints: PointArray
    """Top, right, bottom and left."""
    outline: PointArray
    width_px: float
    length_px: float
    perimeter_px: float


@dataclass(frozen=True)
class MeasurementResult:
    rejection_reason: RejectionReason | None
    box: PointArray | None = None
    """Bounding box of the vulva, even if rejected, or of the rump of a lying sow."""
    vulva: Vulva | None = None


def measure_vulva(
    models: Models,
    image: ImageArray,
    region: Region | None = None,
    previous_box: PointArray | None = None,
    expected_px: float | None = None,
) -> MeasurementResult:
    """Measure the one vulva in `region`.

    `previous_box` is the last result's box; the locator is skipped if the vulva is still there.
    `expected_px` is the approximate vulva length in that region.
    """
    region = clip_region(region or (0, 0, image.shape[1], image.shape[0]), image)
    if region[0] >= region[2] or region[1] >= region[3]:
        return MeasurementResult("empty")
    if previous_box is not None and models.locate:
        result = _measure_crop(models, image, previous_box)
        if _is_at_box(result, previous_box) and contains_box_centre(region, previous_box):
            return result
    for candidate in locate_candidates(models, image, region, expected_px)[:_MAX_CANDIDATES]:
        result = _measure_candidate(models, image, region, candidate)
        if result.box is not None:
            return result
    return MeasurementResult(find_exposure_defect(crop_image(image, region)) or "empty")


def measure_all_vulvas(models: Models, image: ImageArray) -> list[MeasurementResult]:
    """Measure every sow in an uncalibrated image, from left to right.

    Without a detection, the list has one result that gives the rejection reason.
    """
    region = (0, 0, image.shape[1], image.shape[0])
    results: list[tuple[PointArray, MeasurementResult]] = []
    for candidate in locate_candidates(models, image, region):
        result = _measure_candidate(models, image, region, candidate)
        if result.box is None:
            continue
        sow_box = _extend_box_to_vulva(result.box) if candidate.name == LYING else result.box
        if not any(compute_iou(sow_box, other_box) for other_box, _ in results):
            results.append((sow_box, result))
    results.sort(key=lambda pair: pair[0][0])
    return [result for _, result in results] or [
        MeasurementResult(find_exposure_defect(image) or "empty")
    ]


def _extend_box_to_vulva(rump_box: PointArray) -> PointArray:
    """Extend `rump_box` downwards, where an elevated camera sees the vulva."""
    left, top, right, bottom = rump_box
    return np.array([left, top, right, bottom + (bottom - top)])


def _is_at_box(result: MeasurementResult, box: PointArray) -> bool:
    return result.box is not None and compute_iou(result.box, box) > _SAME_POSITION_IOU


def _measure_candidate(
    models: Models, image: ImageArray, region: Region, candidate: Detection
) -> MeasurementResult:
    if not models.locate:
        return _measure_detection(models, image, region, candidate)
    if candidate.name == LYING:
        defect = find_exposure_defect(crop_image(image, region))
        return MeasurementResult(defect) if defect else MeasurementResult("lying", candidate.box)
    result = _measure_crop(models, image, candidate.box)
    if result.box is not None and not _is_at_box(result, candidate.box):
        # Re-crop: sizes are most accurate when the vulva fills the crop as in training.
        result = _measure_crop(models, image, result.box)
    if result.box is None and candidate.score > _MIN_SCORE:
        crop = crop_image(image, compute_square_region(candidate.box, CROP_MARGIN))
        return MeasurementResult(_find_quality_defect(crop) or "unclear", candidate.box)
    return result


def _measure_crop(models: Models, image: ImageArray, box: PointArray) -> MeasurementResult:
    region = compute_square_region(box, CROP_MARGIN)
    pose_detection = detect_in_crop(models.pose, image, region, box)
    if pose_detection is None or pose_detection.score < _MIN_SCORE / 2:
        return MeasurementResult("empty")
    return _measure_detection(models, image, region, pose_detection)


def _measure_detection(
    models: Models, image: ImageArray, region: Region, pose_detection: Detection
) -> MeasurementResult:
    """Validate the keypoint detection, segment the outline, and compute the sizes."""
    if rejection_reason := _find_rejection_reason(image, pose_detection):
        return MeasurementResult(rejection_reason, pose_detection.box)
    mask_detection = detect_in_crop(models.segment, image, region, pose_detection.box)
    if (
        mask_detection is None
        or mask_detection.score < _MIN_SCORE
        or (outline := mask_detection.compute_outline()) is None
    ):
        return MeasurementResult("unclear", pose_detection.box)
    if compute_iou(compute_bounding_box(outline), pose_detection.box) < _MIN_MASK_BOX_IOU:
        return MeasurementResult("unclear", pose_detection.box)
    assert pose_detection.keypoints is not None
    sizes = *compute_width_and_length(pose_detection.keypoints), compute_perimeter(outline)
    return MeasurementResult(
        None, pose_detection.box, Vulva(pose_detection.keypoints, outline, *sizes)
    )


def _find_rejection_reason(image: ImageArray, pose_detection: Detection) -> RejectionReason | None:
    assert pose_detection.keypoints is not None
    dx, dy = np.abs(pose_detection.keypoints[2] - pose_detection.keypoints[0])
    if pose_detection.name == LYING or dx > 1.5 * dy:
        return "lying"
    if pose_detection.name == COVERED:
        return "tail"
    if compute_width_and_length(pose_detection.keypoints)[0] < MIN_WIDTH_PX:
        return "small"
    if defect := _find_quality_defect(
        crop_image(image, compute_square_region(pose_detection.box, CROP_MARGIN))
    ):
        return defect
    min_margin_px = 0.05 * get_longer_side(pose_detection.box)
    left, top, right, bottom = pose_detection.box
    is_truncated = min(left, top, image.shape[1] - right, image.shape[0] - bottom) < min_margin_px
    return "unclear" if is_truncated or pose_detection.score < _MIN_POSE_SCORE else None


def _find_quality_defect(crop: ImageArray) -> RejectionReason | None:
    return find_exposure_defect(crop) or ("blur" if is_blurred(crop) else None)
