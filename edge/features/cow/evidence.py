"""Combine the deviations of all measures into one heat score per cow and time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import isnan
from typing import NamedTuple

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.times import HOUR
from edge.features.cow import nan_stats
from edge.features.cow.baseline import MAX_HOURLY_INTERVAL_HOURS, Deviation
from edge.features.cow.group_correction import GroupCorrection, subtract_group_median
from edge.features.cow.measures import MEASURES, SIGNS, SUPPORTING_SIGNS
from edge.features.cow.records import RecordedState
from edge.features.cow.score_models import ScoreModel, SignScores
from edge.features.cow.types import MeasureChange

# A sign counts as present at or above this z-score.
MIN_SIGN_SCORE = 2.0
ONSET_LOOKBACK_HOURS = 8


class EvidenceTiming(NamedTuple):
    """The times of one cow's evidence, in epoch seconds."""

    # The end of the window.
    end: float
    # The event time at which the window could first be evaluated.
    detection_time: float
    # The time between the cow's readings, and at least 1.
    interval_hours: int

    @property
    def is_daily(self) -> bool:
        """Whether the cow's heats are judged by 24-hour windows."""
        return self.interval_hours > MAX_HOURLY_INTERVAL_HOURS

    @property
    def interval_midpoint(self) -> float:
        return self.end - self.interval_hours * HOUR / 2


@dataclass(frozen=True)
class Evidence:
    """Scores and signs, with one row per cow and one column per evaluated time."""

    deviations: Mapping[str, Deviation]
    # The median z-score of each cow's group, by measure.
    group_scores: Mapping[str, FloatArray]
    # Group-corrected, and weighted down where the change is small.
    sign_scores: SignScores
    # The heat model's combination of the group-corrected z-scores, without that weighting.
    z_score: FloatArray
    score: FloatArray
    # Bit i is set where SIGNS[i] is present.
    signs: IntArray
    ahead_of_group: BoolArray
    # The cow was just moved, with too few others to tell the move's effect from a heat.
    is_unsettled: BoolArray
    records: RecordedState

    @classmethod
    def from_deviations(
        cls,
        deviations: Mapping[str, Deviation],
        is_reporting: BoolArray,
        records: RecordedState,
        model: ScoreModel,
    ) -> "Evidence":
        """`is_reporting` selects the cells that count towards their group's median."""
        correction = GroupCorrection(records, is_reporting)
        group_scores, corrected, weighted = {}, {}, {}
        for name, deviation in deviations.items():
            group_scores[name] = correction.compute_group_median(deviation.score)
            score = subtract_group_median(deviation.score, group_scores[name])
            corrected[name] = weighted[name] = score
            if deviation.effect_size is not None:
                weights = correction.compute_weights(deviation.effect_size)
                weighted[name] = np.where(score > 0, score * weights, score)
        missing = {"activity": np.full(is_reporting.shape, np.nan)}
        sign_scores = average_by_sign(weighted) or missing
        signs = np.zeros(is_reporting.shape, np.int64)
        for sign, score in sign_scores.items():
            signs |= (score >= MIN_SIGN_SCORE) << SIGNS.index(sign)
        return cls(
            deviations,
            group_scores,
            sign_scores,
            model.combine_signs(average_by_sign(corrected) or missing),
            model.compute_score(sign_scores),
            signs,
            correction.ahead_of_group,
            correction.is_unsettled,
            records,
        )

    @property
    def can_be_heat(self) -> BoolArray:
        """A mask that excludes sows, and cows whose restlessness is due to calving."""
        records = self.records
        return ~(records.is_sow | records.is_near_calving | records.has_just_calved)

    def get_changes(self, row: int, column: int) -> tuple[MeasureChange, ...]:
        return tuple(
            create_change(
                name, deviation.relative_change[row, column], deviation.amount[row, column]
            )
            for name, deviation in self.deviations.items()
            if not isnan(deviation.amount[row, column])
        )

    def estimate_hours_since_onset(self, row: int, column: int) -> int:
        """Find the change point after which the hours are closer to this window than to
        baseline.
        """
        recent = slice(column, column - ONSET_LOOKBACK_HOURS, -1)
        primary_excesses = [
            deviation.hourly_score[row, recent] - deviation.score[row, column] / 2
            for name, deviation in self.deviations.items()
            if MEASURES[name].sign not in SUPPORTING_SIGNS and deviation.hourly_score is not None
        ]
        if not primary_excesses:
            return 0
        excess = _compute_mean(primary_excesses)
        gains = np.where(np.isnan(excess), -np.inf, np.cumsum(nan_stats.fill_zeros(excess)))
        return int(np.argmax(gains))


def create_change(measure: str, relative_change: float, amount: float) -> MeasureChange:
    """Round the values for storage. A `relative_change` of NaN becomes None."""
    rounded = None if isnan(relative_change) else round(float(relative_change), 3)
    return MeasureChange(measure, rounded, round(float(amount), 2))


@cache
def decode_signs(bits: int) -> tuple[str, ...]:
    """Return the names of the signs in the bit mask `bits`."""
    return tuple(sign for index, sign in enumerate(SIGNS) if bits >> index & 1)


def average_by_sign(scores_by_measure: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
    by_sign: dict[str, list[FloatArray]] = {}
    for name, scores in scores_by_measure.items():
        by_sign.setdefault(MEASURES[name].sign, []).append(scores)
    return {sign: _compute_mean(scores) for sign, scores in by_sign.items()}


def _compute_mean(arrays: Sequence[FloatArray]) -> FloatArray:
    return arrays[0] if len(arrays) == 1 else nan_stats.compute_mean(np.stack(arrays), axis=0)[0]
