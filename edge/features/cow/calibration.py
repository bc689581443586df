"""Raise the heat threshold on a farm whose scores vary more than those of the fitted herds.

The threshold of a day is a multiple of a quantile of the herd's scores on the days before it, so
it depends on no later reading and needs no stored state.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge.common.config.cow import CowSettings
from edge.common.types.arrays import BoolArray, FloatArray
from edge.features.cow.evidence import Evidence
from edge.features.cow.period_cache import PeriodCache
from edge.features.cow.score_models import ScoreModel, scale_to_score

CALIBRATION_DAYS = 10
# Cows in calf have no heats, so their scores show the tail of the noise.
IN_CALF_QUANTILE = 0.98
MIN_IN_CALF_COW_DAYS = 500
# Without enough of those, use all cows, and a quantile below the share of time spent in heat.
HERD_QUANTILE = 0.85
MIN_HERD_COW_DAYS = 100
# A few heats shift a small herd's quantile, so its threshold is shrunk by this prior weight.
SHRINKAGE_COW_DAYS = 20


class ScoreSample(NamedTuple):
    """One day's combined z-scores."""

    z_scores: FloatArray
    is_in_calf: BoolArray
    cow_count: int
    in_calf_cow_count: int

    @classmethod
    def from_evidence(cls, parts: Sequence[tuple[Evidence, BoolArray]]) -> "ScoreSample":
        """Collect the scored cells of each evidence that its mask selects."""
        z_scores, is_in_calf, rows = [np.zeros(0)], [np.zeros(0, bool)], [np.zeros(0, int)]
        for evidence, is_selected in parts:
            mask = is_selected & evidence.can_be_heat & ~np.isnan(evidence.z_score)
            z_scores.append(evidence.z_score[mask])
            is_in_calf.append(evidence.records.is_in_calf[mask])
            rows.append(np.nonzero(mask)[0])
        all_rows, all_in_calf = np.concatenate(rows), np.concatenate(is_in_calf)
        return cls(
            np.concatenate(z_scores),
            all_in_calf,
            int(np.count_nonzero(np.bincount(all_rows))),
            int(np.count_nonzero(np.bincount(all_rows[all_in_calf]))),
        )


class Calibrator:
    """Caches each day's sample, and limits scores by the threshold that the samples give."""

    def __init__(
        self, model: ScoreModel, settings: CowSettings, build_sample: Callable[[int], ScoreSample]
    ) -> None:
        self._is_enabled = settings.is_self_calibrating
        self._model = model
        self._build_sample = build_sample
        self._samples = PeriodCache[ScoreSample](2 * CALIBRATION_DAYS)

    def invalidate_day(self, day: int) -> None:
        self._samples.invalidate_range(day, day + 1)

    def calibrate_scores(self, evidence: Evidence, day: int) -> Evidence:
        """Lower each score of `day` to what the herd's own threshold gives. None is raised."""
        threshold = self._compute_threshold(day) if self._is_enabled else 0
        if threshold <= 0:
            return evidence
        excess = threshold - self._model.threshold
        limit = scale_to_score(evidence.z_score - excess, self._model.threshold)
        return replace(evidence, score=np.minimum(evidence.score, limit))

    def _compute_threshold(self, day: int) -> float:
        """Return the threshold on the combined z-score, or 0 with too few cow-days."""
        samples = [
            self._samples.get_or_build(earlier_day, self._build_sample)
            for earlier_day in range(day - CALIBRATION_DAYS, day)
        ]
        if sum(sample.in_calf_cow_count for sample in samples) >= MIN_IN_CALF_COW_DAYS:
            z_scores = [sample.z_scores[sample.is_in_calf] for sample in samples]
            return self._model.in_calf_ratio * _compute_quantile(z_scores, IN_CALF_QUANTILE)
        if (cow_days := sum(sample.cow_count for sample in samples)) >= MIN_HERD_COW_DAYS:
            quantile = _compute_quantile([sample.z_scores for sample in samples], HERD_QUANTILE)
            return self._model.herd_ratio * quantile * cow_days / (cow_days + SHRINKAGE_COW_DAYS)
        return 0


def _compute_quantile(arrays: Sequence[FloatArray], quantile: float) -> float:
    values = np.concatenate(arrays)
    index = int(quantile * len(values))
    return float(np.partition(values, index)[index])
