"""The association between a condition and necrosis, with the pen-batch as the sampling unit.

Outcomes within a pen are correlated, so a pen of 24 pigs is one observation, not 24. The score is a
signed squared z-score, negative when the condition is associated with less necrosis, and it only
ranks rules. A rule is confirmed by a permutation test over whole pen-batches, which assumes no
distribution.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from edge.common.types.arrays import FloatArray, IntArray
from edge.features.climate.samples import AssessmentSamples

PERMUTATION_COUNT = 9_999
_EXPOSURE_CLUSTERING_ALPHA = 0.1
# Deliberately lenient, because missing a batch effect would confirm spurious rules.
_RESIDUAL_CLUSTERING_ALPHA = 0.4
_EPSILON = 1e-9


class _Components(NamedTuple):
    """Age-centred values, split into pen-batch means and per-visit deviations from those."""

    between: FloatArray
    within: FloatArray


class PenComparison:
    """Compares exposed pens with unexposed pens at the same age.

    Age is a confounder: as pigs grow, pens are kept cooler and necrosis becomes more common.
    """

    def __init__(self, samples: AssessmentSamples, pig_matches: FloatArray) -> None:
        """Include only the pigs whose element of `pig_matches` is 1."""
        self._pen_batch_index, self._age = samples.pen_batch_index, samples.age
        self._batch = samples.batch[self._age == 0]
        is_included = pig_matches == 1
        pig_counts = np.bincount(samples.visit, is_included)
        case_counts = np.bincount(samples.visit, is_included & samples.necrosis)
        # Anscombe's arcsine transform makes the variance independent of the prevalence.
        angle = np.arcsin(np.sqrt((case_counts + 3 / 8) / (pig_counts + 3 / 4)))
        self._outcome = self._split_components(np.where(pig_counts > 0, angle, np.nan))

    def compute_score(self, exposures: FloatArray) -> FloatArray:
        """Score each row of `exposures`, which has a value from 0 to 1, or NaN, per visit."""
        x, y = self._split_components(exposures), self._outcome
        return self._combine_scores(
            x, x.between @ y.between, (x.within * y.within).sum(axis=(-2, -1))
        )

    def compute_p_value(self, exposure: FloatArray, by_batch: bool) -> float:
        """Permute `exposure` among pen-batches, or among whole batches if `by_batch`."""
        x, y = self._split_components(exposure), self._outcome
        identity = np.arange(len(self._batch))
        permutations = _generate_block_permutations(self._batch if by_batch else identity)
        cross_products = x.within @ y.within.T
        null_scores = self._combine_scores(
            x,
            y.between[permutations] @ x.between,
            cross_products[identity, permutations].sum(axis=1),
        )
        return _compute_permutation_p_value(null_scores, float(self.compute_score(exposure)))

    def is_clustered_by_batch(self, exposure: FloatArray) -> bool:
        """Return whether both `exposure` and the outcome residuals cluster by batch.

        Only then are the pens of a batch not independent observations.
        """
        x, y = self._split_components(exposure).between, self._outcome.between
        residuals = y - x * (x @ y) / np.maximum(x @ x, _EPSILON)
        return (
            self._compute_anova_p_value(x) < _EXPOSURE_CLUSTERING_ALPHA
            and self._compute_anova_p_value(residuals) < _RESIDUAL_CLUSTERING_ALPHA
        )

    def _compute_anova_p_value(self, values: FloatArray) -> float:
        """Return the p-value of a one-way F test for differences in `values` between batches."""
        _, batch, size = np.unique(self._batch, return_inverse=True, return_counts=True)
        between_dof, within_dof = len(size) - 1, len(values) - len(size)
        if not (between_dof and within_dof):
            return 1.0
        means = (np.bincount(batch, values) / size)[batch]
        ratio = means.var() / between_dof / max((values - means).var() / within_dof, _EPSILON)
        return float(stats.f.sf(ratio, between_dof, within_dof))

    def _split_components(self, values: FloatArray) -> _Components:
        grid = np.full((*values.shape[:-1], len(self._batch), self._age.max() + 1), np.nan)
        grid[..., self._pen_batch_index, self._age] = values
        grid -= _compute_nan_mean(grid, axis=-2)
        between = _compute_nan_mean(grid, axis=-1)
        return _Components(between[..., 0], np.nan_to_num(grid - between))

    def _combine_scores(
        self, x: _Components, xy_between: FloatArray, xy_within: FloatArray
    ) -> FloatArray:
        """Combine both components by Stouffer's method, weighted by their exposure variance.

        A pooled slope would be biased towards zero: within a pen that is always cold, the exposure
        varies only by sensor noise.
        """
        y, pen_batch_count, visit_count = (
            self._outcome,
            len(self._batch),
            len(self._pen_batch_index),
        )
        xx_between, xx_within = (x.between**2).sum(axis=-1), (x.within**2).sum(axis=(-2, -1))
        between = _compute_z_score(
            xx_between, xy_between, (y.between**2).sum(), pen_batch_count - 1
        )
        within = _compute_z_score(
            xx_within,
            xy_within,
            (y.within**2).sum(),
            visit_count - pen_batch_count - self._age.max(),
        )
        within_fraction = xx_within / np.maximum(
            xx_within + xx_between * visit_count / pen_batch_count, _EPSILON
        )
        z = np.sqrt(1 - within_fraction) * between + np.sqrt(within_fraction) * within
        return np.asarray(z * np.abs(z))


class PigComparison:
    """Compares the pigs that have an attribute with their pen-mates, in each pen-batch."""

    def __init__(self, samples: AssessmentSamples, pig_matches: FloatArray) -> None:
        is_known = ~np.isnan(pig_matches)
        visit = samples.visit[is_known]
        attribute = pig_matches[is_known]
        necrosis = samples.necrosis[is_known]
        visit_mean = np.bincount(visit, attribute)[visit] / np.bincount(visit)[visit]
        self._excess = np.bincount(
            samples.pen_batch_index[visit],
            (attribute - visit_mean) * necrosis,
            samples.pen_batch_count,
        )

    def compute_score(self) -> float:
        excess, pen_batch_count = self._excess, len(self._excess)
        z = float(
            _compute_z_score(
                pen_batch_count, excess.sum(), float(excess @ excess), pen_batch_count - 1
            )
        )
        return z * abs(z)

    def compute_p_value(self) -> float:
        signs = np.random.default_rng(0).choice((-1.0, 1.0), (PERMUTATION_COUNT, len(self._excess)))
        return _compute_permutation_p_value(signs @ self._excess, float(self._excess.sum()))


def _compute_z_score(xx: Any, xy: Any, yy: float, dof: int) -> FloatArray:
    """Return the signed root of a regression's likelihood ratio, from its sums of products."""
    unexplained = np.maximum(1 - xy**2 / np.maximum(xx * yy, _EPSILON), _EPSILON)
    return np.asarray(np.sign(xy) * np.sqrt(-max(dof, 0) * np.log(unexplained)))


def _compute_nan_mean(values: FloatArray, axis: int) -> FloatArray:
    count = (~np.isnan(values)).sum(axis=axis, keepdims=True)
    return np.asarray(np.nansum(values, axis=axis, keepdims=True) / count.clip(min=1))


def _generate_block_permutations(block: IntArray) -> IntArray:
    """Permute whole blocks of equal size, and the members within each block."""
    rng = np.random.default_rng(0)
    _, starts, sizes = np.unique(block, return_index=True, return_counts=True)
    orders = np.empty((PERMUTATION_COUNT, len(block)), dtype=np.int64)
    for size in np.unique(sizes):
        members = starts[sizes == size, None] + np.arange(size)
        swapped = rng.permuted(np.tile(np.arange(len(members)), (PERMUTATION_COUNT, 1)), axis=1)
        orders[:, members.ravel()] = rng.permuted(members[swapped], axis=2).reshape(
            PERMUTATION_COUNT, -1
        )
    return orders


def _compute_permutation_p_value(null_scores: FloatArray, observed: float) -> float:
    is_as_extreme = null_scores >= observed - 1e-6 * max(abs(observed), 1)
    return (1 + int(is_as_extreme.sum())) / (1 + len(null_scores))
