"""Two-stage detection: locate candidates on a downscaled frame, then refine each on a crop."""

from __future__ import annotations

import math
from functools import cache, partial

from edge.common.types.arrays import ImageArray, PointArray, Region
from edge.vision.inference.detection import Detection
from edge.vision.inference.models import Models
from edge.vision.inference.shapes import (
    compute_iou,
    compute_square_region,
    crop_image,
    get_longer_side,
)
from edge.vision.inference.yolo import Yolo

VULVA, COVERED, LYING = CLASSES = ("vulva", "covered", "lying")
"""A visible vulva, one occluded by the tail, and a lying sow's rump. Other names mean VULVA."""

LOCATE_TARGET_PX = 13
"""The target length of a vulva in the locator's input."""

CROP_PX = 96
CROP_MARGIN = 1.6
"""The ratio of the crop's side to the longer side of the vulva's box."""

_MIN_SCORE = 0.2
_MIN_LYING_SCORE = 0.3
# These span a barn view to a close-up. The locator tolerates a threefold range of object sizes, but
# less on the smallest inputs, which show little context.
_DOWNSCALE_FACTORS = (1, 3, 5, 8, 14)
# Only the first scales (a barn view and a single stall) show a whole rump.
_RUMP_SCALE_COUNT = 2
_MIN_CONFIRMING_SCORE = 0.7
# Of the vulvas in one image, the largest to the smallest.
_MAX_SIZE_RATIO = 4
_OTHER_SCALE_WEIGHT = 0.5


def locate_candidates(
    models: Models, image: ImageArray, region: Region, expected_px: float | None = None
) -> list[Detection]:
    """Return the vulva and rump candidates in `region`, by descending score.

    `expected_px` is the expected vulva length. Without it, several scales are searched.
    """
    if models.locate is None:
        return _detect_in_region(models.pose, image, region)
    if expected_px:
        detections = _detect_at_scale(models.locate, image, region, LOCATE_TARGET_PX / expected_px)
    else:
        default_scale = models.card.locate_px / max(image.shape)
        detections = _detect_multiscale(models.locate, models.pose, image, region, default_scale)
    candidates = [
        detection
        for detection in detections
        if detection.name != LYING or detection.score > _MIN_LYING_SCORE
    ]
    return sorted(candidates, key=lambda detection: -detection.score)


def detect_in_crop(
    network: Yolo, image: ImageArray, region: Region, box: PointArray
) -> Detection | None:
    """Run `network` on `region`, and return its best detection that overlaps `box`."""
    candidates = _detect_in_region(network, image, region)
    return next(
        (detection for detection in candidates if compute_iou(detection.box, box) > 0), None
    )


def _detect_multiscale(
    network: Yolo, crop_network: Yolo, image: ImageArray, region: Region, default_scale: float
) -> list[Detection]:
    detect_at_scale = cache(partial(_detect_at_scale, network, image, region))
    detections_by_scale = [
        detect_at_scale(default_scale / downscale_factor) for downscale_factor in _DOWNSCALE_FACTORS
    ]
    vulvas = [
        detection
        for detections in detections_by_scale
        for detection in detections
        if detection.name != LYING
    ]
    # The posture shows at one scale: that of the finest vulva that its crop confirms.
    at_scale = max(detections_by_scale[:_RUMP_SCALE_COUNT], key=_get_max_rump_score)
    max_side = min(
        (get_longer_side(detection.box) for detection in at_scale if _is_sure_rump(detection)),
        default=math.inf,
    )
    for box in (detection.box for detection in vulvas if get_longer_side(detection.box) < max_side):
        crop = compute_square_region(box, CROP_MARGIN)
        confirmation = detect_in_crop(crop_network, image, crop, box)
        if confirmation and confirmation.score > _MIN_CONFIRMING_SCORE:
            side = max(1.0, get_longer_side(confirmation.box))
            at_scale = detect_at_scale(min(default_scale, LOCATE_TARGET_PX / side))
            max_side = _MAX_SIZE_RATIO * side
            break
    # At the coarsest scales a whole rump can be mistaken for a vulva.
    others = [
        detection._replace(score=_OTHER_SCALE_WEIGHT * detection.score)
        for detection in vulvas
        if get_longer_side(detection.box) < max_side
    ]
    return at_scale + [detection for detection in others if detection.score > _MIN_SCORE]


def _is_sure_rump(detection: Detection) -> bool:
    return detection.name == LYING and detection.score > _MIN_LYING_SCORE


def _get_max_rump_score(detections: list[Detection]) -> float:
    return max((detection.score for detection in detections if detection.name == LYING), default=0)


def _detect_at_scale(
    network: Yolo, image: ImageArray, region: Region, scale: float
) -> list[Detection]:
    longer_side_px = max(region[2] - region[0], region[3] - region[1])
    return _detect_in_region(
        network, image, region, size=max(1, round(longer_side_px * min(scale, 1)))
    )


def _detect_in_region(
    network: Yolo, image: ImageArray, region: Region, size: int | None = None
) -> list[Detection]:
    return network.detect_objects(crop_image(image, region), _MIN_SCORE, size, origin=region[:2])
