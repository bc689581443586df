"""The paper's two methods for the boundaries between the low, average and high classes."""

from collections.abc import Callable

import numpy as np
from sklearn.mixture import GaussianMixture

from edge.common.types.arrays import FloatArray

# The lower bounds of the average class and of the high class.
ClassBoundaries = tuple[int, int]
BoundaryMethod = Callable[[FloatArray], ClassBoundaries]


def compute_quartile_boundaries(values: FloatArray) -> ClassBoundaries:
    """Return the first and third quartiles (the paper's expert method)."""
    return _round_outwards(*np.quantile(values, [0.25, 0.75]))


def fit_mixture_boundaries(values: FloatArray) -> ClassBoundaries:
    """Return the boundaries between the components of a three-Gaussian mixture fitted by EM."""
    if len(np.unique(values)) < 3:
        return compute_quartile_boundaries(values)
    # reg_covar prevents a component from collapsing onto the parents imputed as exactly average.
    mixture = GaussianMixture(3, reg_covar=float(values.var()) / 100, random_state=0)
    mixture.fit(values[:, None])
    components = zip(mixture.means_.ravel(), np.sqrt(mixture.covariances_.ravel()), strict=True)
    low, average, high = sorted(components)
    return _round_outwards(compute_boundary(*low, *average), compute_boundary(*average, *high))


def compute_boundary(mean1: float, std1: float, mean2: float, std2: float) -> float:
    """Return the point equally many standard deviations from both means, as in the paper."""
    return mean1 + std1 * (mean2 - mean1) / (std1 + std2)


def _round_outwards(lower: float, upper: float) -> ClassBoundaries:
    """Round outwards, so that values tied at a boundary are all in the average class."""
    return int(np.floor(lower)), int(np.floor(upper)) + 1
