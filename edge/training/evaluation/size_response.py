"""Whether a model follows changes in size and refuses covered vulvas, tested on altered copies."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from edge.features.sow.measurement.vulva import Vulva, measure_vulva
from edge.training.altered_copies import draw_tail_over, resize_vulva
from edge.training.examples import Example, Label
from edge.vision.inference.model_card import SizeResponse
from edge.vision.inference.models import Models
from edge.vision.inference.shapes import (
    compute_bounding_box,
    compute_iou,
    compute_square_region,
    compute_width_and_length,
    get_longer_side,
)

# About the largest swelling that a sow shows.
_RESIZE_FACTOR = 1.12
# The side of the searched square, over the vulva's longer side: about one stall.
_SEARCH_MARGIN = 12
# Below this standard deviation of log width, a regression's slope is mostly label noise.
_MIN_LOG_WIDTH_STD = 0.02


class CopyTally:
    """Measures an enlarged, a shrunk and a covered copy of each measured vulva."""

    def __init__(self, models: Models) -> None:
        self._models, self._rng = models, np.random.default_rng(0)
        self._slopes: list[float] = []
        self._vulva_count = self._covered_measured_count = 0

    def add_vulva(self, example: Example, label: Label) -> None:
        self._vulva_count += 1
        enlarged, shrunk = (
            self._measure_width(resize_vulva(example, label, factor), label)
            for factor in (_RESIZE_FACTOR, 1 / _RESIZE_FACTOR)
        )
        if enlarged and shrunk:
            self._slopes.append(math.log(enlarged / shrunk) / math.log(_RESIZE_FACTOR**2))
        if self._measure_width(draw_tail_over(example, label, self._rng), label):
            self._covered_measured_count += 1

    def build_response(
        self, pairs: Sequence[tuple[Label, Vulva]], covered_outcomes: Counter[str]
    ) -> SizeResponse:
        """Combine the copies with the originals: measured `pairs`, and labels of covered vulvas."""
        has_enough_pairs = self._slopes and 2 * len(self._slopes) >= self._vulva_count
        return SizeResponse(
            sow_slope=_fit_log_slope(pairs),
            resize_slope=float(np.median(self._slopes)) if has_enough_pairs else None,
            covered=self._vulva_count + covered_outcomes.total(),
            covered_measured=self._covered_measured_count + covered_outcomes["measured"],
        )

    def _measure_width(self, copy: Example, original: Label) -> float | None:
        """The search is set up from the original label, so that it gives no hint of the change."""
        box = compute_bounding_box(original.outline)
        region = compute_square_region(box, _SEARCH_MARGIN) if self._models.locate else None
        result = measure_vulva(
            self._models, copy.image, region, expected_px=max(get_longer_side(box), 1)
        )
        is_same = result.box is not None and compute_iou(result.box, box) > 0
        return result.vulva.width_px if result.vulva and is_same else None


def _fit_log_slope(pairs: Sequence[tuple[Label, Vulva]]) -> float | None:
    """Return the slope of log measured on log labelled width, or None if that barely varies."""
    labelled = np.log([max(1, compute_width_and_length(label.keypoints)[0]) for label, _ in pairs])
    if len(pairs) < 3 or labelled.std() < _MIN_LOG_WIDTH_STD:
        return None
    return float(np.polyfit(labelled, np.log([vulva.width_px for _, vulva in pairs]), 1)[0])
