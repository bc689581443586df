"""Illness and calving scores from 24-hour windows. An alert needs DEFAULT_WATCH_SCORE."""

from collections.abc import Mapping

import numpy as np

from edge.common.config.cow import DEFAULT_WATCH_SCORE
from edge.common.types.arrays import FloatArray
from edge.features.cow.evidence import average_by_sign
from edge.features.cow.score_models import ScoreModel, SignScores, scale_to_score

# The signs that suffice alone, with their direction relative to heat.
ILLNESS_SIGNS = {"activity": -1, "feeding": 1, "rumination": 1, "temperature": 1, "milk": 1}
CALVING_SIGNS = {"activity": 1, "lying": 1, "rumination": 1}
# The z-score at which one of those signs raises an alert, whatever the others show.
SINGLE_SIGN_THRESHOLD = 5.0
# The same for a group's median, which varies much less.
GROUP_THRESHOLD = 2.5


def compute_illness_score(
    model: ScoreModel, sign_scores: SignScores, heat_score: FloatArray
) -> FloatArray:
    """Return 0 where a heat explains the signs better: a cow in heat also ruminates less."""
    score = _compute_score(model, sign_scores, ILLNESS_SIGNS)
    return np.where(heat_score >= np.maximum(score, DEFAULT_WATCH_SCORE), 0, score)


def compute_calving_score(model: ScoreModel, sign_scores: SignScores) -> FloatArray:
    return _compute_score(model, sign_scores, CALVING_SIGNS)


def compute_group_illness_score(group_scores: Mapping[str, FloatArray]) -> FloatArray:
    """`group_scores` holds the median z-score of each cow's group, by measure."""
    strongest = _find_strongest_sign(average_by_sign(group_scores), ILLNESS_SIGNS)
    return scale_to_score(strongest, GROUP_THRESHOLD)


def _compute_score(
    model: ScoreModel, sign_scores: SignScores, directions: Mapping[str, int]
) -> FloatArray:
    strongest = _find_strongest_sign(sign_scores, directions)
    return np.maximum(
        model.compute_score(sign_scores), scale_to_score(strongest, SINGLE_SIGN_THRESHOLD)
    )


def _find_strongest_sign(sign_scores: SignScores, directions: Mapping[str, int]) -> FloatArray:
    strongest: FloatArray = np.fmax.reduce(
        [directions.get(sign, 0) * scores for sign, scores in sign_scores.items()]
    )
    return strongest
