"""Mean average precision of masks, as COCO defines it."""

from __future__ import annotations

import numpy as np

from edge.common.types.arrays import PointArray

_IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
_RECALLS = np.linspace(0, 1, 101)


class MaskMetrics:
    """Accumulates predicted masks' scores and IoUs across images."""

    def __init__(self) -> None:
        self._scores: list[float] = []
        self._hits: list[PointArray] = []
        self._best_ious: list[float] = []

    def add_image(self, scores: list[float], ious: PointArray) -> None:
        """Add one image. `ious` has a row per prediction and a column per label."""
        self._best_ious += ious.max(axis=0, initial=0).tolist()
        is_unmatched = np.ones((len(_IOU_THRESHOLDS), ious.shape[1]), bool)
        for row in np.argsort(scores)[::-1]:
            available_ious = ious[row] * is_unmatched
            hits = available_ious.max(axis=1, initial=0) >= _IOU_THRESHOLDS
            if hits.any():
                is_unmatched[hits, available_ious[hits].argmax(axis=1)] = False
            self._scores.append(scores[row])
            self._hits.append(hits)

    def compute_mean_iou(self) -> float:
        """Return the mean over labels of the best IoU, which is 0 for a missed label."""
        return float(np.mean(self._best_ious)) if self._best_ious else 0.0

    def compute_average_precisions(self) -> list[float]:
        """Return the average precision at each IoU threshold from 0.5 to 0.95."""
        if not self._scores or not self._best_ious:
            return [0.0] * len(_IOU_THRESHOLDS)
        ranked = np.array(self._hits)[np.argsort(self._scores)[::-1]]
        return [
            self._compute_average_precision(true_positive_counts)
            for true_positive_counts in ranked.cumsum(axis=0).T
        ]

    def _compute_average_precision(self, true_positive_counts: PointArray) -> float:
        precision = true_positive_counts / np.arange(1, len(true_positive_counts) + 1)
        envelope = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
        return float(
            envelope[np.searchsorted(true_positive_counts / len(self._best_ious), _RECALLS)].mean()
        )
