"""Evaluates a model against labels in the paper's stages: keypoints, masks, classification."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from edge.common.config.calibration import load_initial_references
from edge.common.types.arrays import ImageArray, PointArray
from edge.features.sow.detection.knn import SwellingClassifier
from edge.features.sow.measurement.vulva import MeasurementResult, Vulva, measure_all_vulvas
from edge.features.sow.types import SizeIncrease
from edge.simulator.renderer.sensor_noise import is_rendered
from edge.training.evaluation.mean_average_precision import MaskMetrics
from edge.training.evaluation.size_response import CopyTally
from edge.training.examples import Example, Label
from edge.training.labels.dataset import Dataset
from edge.training.labels.label_files import LabelledImage
from edge.vision.inference.detection import Detection
from edge.vision.inference.model_card import RENDERED_SUBJECT, ModelCard, ModelCheck
from edge.vision.inference.models import Models
from edge.vision.inference.shapes import (
    compute_bounding_box,
    compute_iou,
    compute_square_region,
    compute_width_and_length,
    draw_polygon_mask,
)
from edge.vision.inference.two_stage import (
    COVERED,
    CROP_MARGIN,
    LYING,
    VULVA,
    detect_in_crop,
    locate_candidates,
)

_SAME_OBJECT_IOU = 0.3
_MIN_RANKED_SCORE = 0.001


@dataclass(frozen=True)
class SizeError:
    mean_px: float
    mse_px2: float
    rmse_px: float
    median_share: float


@dataclass(frozen=True)
class Evaluation:
    pictures: int
    width: SizeError | None
    length: SizeError | None
    keypoint_rmse_px: float | None
    iou: float
    map50: float
    map50_95: float
    outcomes: dict[str, dict[str, int]]
    """Counts by label kind, then by "measured" or rejection reason."""
    heat: dict[str, dict[str, int]]
    """Confusion matrix of the KNN, over the labels that have `in_heat`."""
    check: ModelCheck


def evaluate_on_dataset(dataset: Dataset, models: Models) -> Evaluation:
    return evaluate_model(
        models, load_examples(select_unseen_images(dataset, models.card)), dataset.subject
    )


def select_unseen_images(dataset: Dataset, card: ModelCard) -> list[LabelledImage]:
    """Return the images that the model was not trained on.

    A third-party model has no training record, so the export's own split is used if it has one.
    """
    has_training_record = card.made_by != ModelCard().made_by
    candidates = (
        dataset.images if has_training_record else dataset.select_export_holdout() or dataset.images
    )
    return dataset.select_unseen(card, candidates)


def load_examples(images: Iterable[LabelledImage]) -> Iterator[tuple[Example, str | None]]:
    return ((image.load_example(), image.sow) for image in images)


def evaluate_model(
    models: Models, examples: Iterable[tuple[Example, str | None]], subject: str
) -> Evaluation:
    """Evaluate on `examples`: (example, sow id or None) pairs in chronological order."""
    masks, copies, image_count = MaskMetrics(), CopyTally(models), 0
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    by_sow: dict[str | None, list[tuple[Label, Vulva]]] = defaultdict(list)
    for example, sow in examples:
        image_count += 1
        if subject != RENDERED_SUBJECT and is_rendered(example.image):
            subject = RENDERED_SUBJECT
        _accumulate_masks(masks, models, example)
        for label, result in _match_labels(
            example.labels, measure_all_vulvas(models, example.image)
        ):
            outcomes[label.kind if label else "nothing"][result.rejection_reason or "measured"] += 1
            if label and label.kind == VULVA and result.vulva:
                by_sow[sow].append((label, result.vulva))
                copies.add_vulva(example, label)
    pairs = [pair for sow_pairs in by_sow.values() for pair in sow_pairs]
    width, length = _compute_size_error(pairs, 0), _compute_size_error(pairs, 1)
    squared_errors = [
        np.sum((vulva.keypoints - label.keypoints) ** 2, axis=1) for label, vulva in pairs
    ]
    precisions = masks.compute_average_precisions()
    return Evaluation(
        image_count,
        width,
        length,
        keypoint_rmse_px=float(np.sqrt(np.mean(squared_errors))) if pairs else None,
        iou=masks.compute_mean_iou(),
        map50=precisions[0],
        map50_95=float(np.mean(precisions)),
        outcomes={kind: dict(counts.most_common()) for kind, counts in sorted(outcomes.items())},
        heat=_compute_heat_confusion_matrix(sow_pairs for sow, sow_pairs in by_sow.items() if sow),
        check=ModelCheck(
            models.id,
            subject,
            sows=len(by_sow.keys() - {None}),
            labelled=outcomes[VULVA].total(),
            measured=len(pairs),
            width_error=width.median_share if width else None,
            length_error=length.median_share if length else None,
            response=copies.build_response(pairs, outcomes.get(COVERED, Counter())),
        ),
    )


def _match_labels(
    labels: list[Label], results: list[MeasurementResult]
) -> list[tuple[Label | None, MeasurementResult]]:
    """Match each label to a result by IoU. Unmatched results are paired with None."""
    unmatched = [result for result in results if result.box is not None]
    pairs: list[tuple[Label | None, MeasurementResult]] = []
    for label in labels:
        box = compute_bounding_box(label.outline)
        ious = [compute_iou(result.box, box) for result in unmatched if result.box is not None]
        is_matched = max(ious, default=0) > _SAME_OBJECT_IOU
        pairs.append(
            (
                label,
                unmatched.pop(int(np.argmax(ious))) if is_matched else MeasurementResult("empty"),
            )
        )
    return pairs + [(None, result) for result in unmatched] or [(None, results[0])]


def _compute_size_error(pairs: list[tuple[Label, Vulva]], axis: int) -> SizeError | None:
    if not pairs:
        return None
    expected, measured = np.array(
        [[compute_width_and_length(item.keypoints)[axis] for item in pair] for pair in pairs]
    ).T
    error = np.abs(measured - expected)
    squared = float(np.mean(error**2))
    return SizeError(float(error.mean()), squared, squared**0.5, float(np.median(error / expected)))


def _accumulate_masks(masks: MaskMetrics, models: Models, example: Example) -> None:
    height, width = example.image.shape[:2]
    expected = [
        draw_polygon_mask(item.outline, width, height) > 0
        for item in example.labels
        if item.kind == VULVA
    ]
    detections = [
        item for item in _detect_masks(models, example.image) if item.name not in (COVERED, LYING)
    ]
    ious = np.zeros((len(detections), len(expected)))
    for row, detection in enumerate(detections if expected else []):
        mask = detection.compute_mask((0, 0, width, height)).view(bool)
        ious[row] = [_compute_mask_iou(mask, item) for item in expected]
    masks.add_image([item.score for item in detections], ious)


def _compute_mask_iou(a: PointArray, b: PointArray) -> float:
    return int(np.count_nonzero(a & b)) / max(1, int(np.count_nonzero(a | b)))


def _detect_masks(models: Models, image: ImageArray) -> list[Detection]:
    """Return masks at any score, because average precision ranks them all."""
    if models.locate is None:
        return models.segment.detect_objects(image, _MIN_RANKED_SCORE)
    detections: list[Detection] = []
    for candidate in locate_candidates(models, image, (0, 0, image.shape[1], image.shape[0])):
        crop = compute_square_region(candidate.box, CROP_MARGIN)
        detection = candidate.name != LYING and detect_in_crop(
            models.segment, image, crop, candidate.box
        )
        if detection and not any(compute_iou(detection.box, other.box) for other in detections):
            detections.append(detection)
    return detections


def _compute_heat_confusion_matrix(
    sows: Iterable[list[tuple[Label, Vulva]]],
) -> dict[str, dict[str, int]]:
    """Use the first half of each sow's non-heat images as baseline, and classify the rest."""
    classifier = SwellingClassifier(load_initial_references(), [], min_per_class=1)
    names = {True: "in heat", False: "not in heat"}
    matrix = {truth: dict.fromkeys(names.values(), 0) for truth in names.values()}
    for pairs in sows:
        sizes = np.array(
            [(vulva.width_px, vulva.length_px, vulva.perimeter_px) for _, vulva in pairs]
        )
        resting = [index for index, (label, _) in enumerate(pairs) if label.in_heat is False]
        baseline = resting[: (len(resting) + 1) // 2]
        for index, (label, _) in enumerate(pairs if baseline else []):
            if label.in_heat is not None and index not in baseline:
                increase = 100 * (sizes[index] / np.median(sizes[baseline], axis=0) - 1)
                matrix[names[label.in_heat]][
                    names[classifier.is_swollen(SizeIncrease(*increase))]
                ] += 1
    return matrix if any(sum(row.values()) for row in matrix.values()) else {}
