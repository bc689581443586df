"""The fitted linear models that combine the signs' z-scores, from `config/cow_scores.yaml`."""

from collections.abc import Mapping
from functools import cache

import msgspec
import numpy as np

from edge.common.config.cow import DEFAULT_WATCH_SCORE
from edge.common.system.resources import get_bundled_directory
from edge.common.types.arrays import FloatArray
from edge.features.cow import nan_stats

# One z-score array per sign, positive in the direction of heat. NaN is a missing value.
SignScores = Mapping[str, FloatArray]

# A supporting sign's z-score is clipped to this range, so its absence never counts against a heat.
SUPPORTING_Z_RANGE = (0, 3)


class ScoreModel(msgspec.Struct, frozen=True, omit_defaults=True):
    """A weighted sum of z-scores that works with any subset of the signs."""

    weights: dict[str, float]
    # The combined z-score that maps to a score of DEFAULT_WATCH_SCORE.
    threshold: float
    # The correlation of two signs' z-scores on normal days.
    correlation: float = 0
    # These signs add to the others' score, by at most as much again.
    supporting_weights: dict[str, float] = {}
    # The ratios of a herd's own threshold to its quantiles. See `calibration`.
    herd_ratio: float = 0
    in_calf_ratio: float = 0

    def combine_signs(self, sign_scores: SignScores) -> FloatArray:
        """Return the combined z-score, or NaN where every sign in `weights` is missing.

        The sum is divided by its standard deviation for the signs that are present, so that its
        variance does not depend on which sensors a cow has.
        """
        shape = next(iter(sign_scores.values())).shape
        total, weight_sum, squared_sum, support = np.zeros((4, *shape))
        for sign, scores in sign_scores.items():
            if weight := self.weights.get(sign):
                total += weight * nan_stats.fill_zeros(scores)
                present_weight = weight * ~np.isnan(scores)
                weight_sum += present_weight
                squared_sum += weight * present_weight
            elif weight := self.supporting_weights.get(sign):
                min_z, max_z = SUPPORTING_Z_RANGE
                support += weight * np.minimum(np.fmax(scores, min_z), max_z)
        variance = (1 - self.correlation) * squared_sum + self.correlation * weight_sum**2
        combined = nan_stats.compute_ratio(total, np.sqrt(variance))
        with_support: FloatArray = combined + np.minimum(support, np.maximum(combined, 0))
        return with_support

    def compute_score(self, sign_scores: SignScores) -> FloatArray:
        return scale_to_score(self.combine_signs(sign_scores), self.threshold)


class ScoreModels(msgspec.Struct, frozen=True):
    hourly_heat: ScoreModel
    daily_heat: ScoreModel
    illness: ScoreModel
    calving: ScoreModel


def scale_to_score(z_scores: FloatArray, threshold: float) -> FloatArray:
    """Scale `z_scores` so that `threshold` becomes DEFAULT_WATCH_SCORE. NaN becomes 0."""
    return nan_stats.fill_zeros(z_scores * (DEFAULT_WATCH_SCORE / threshold)).round(1)


@cache
def load_bundled_models() -> ScoreModels:
    path = get_bundled_directory("config") / "cow_scores.yaml"
    return msgspec.yaml.decode(path.read_bytes(), type=ScoreModels)
