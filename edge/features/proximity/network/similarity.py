"""Similarity measures between the networks of two days."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import igraph
import numpy as np
from scipy.special import kolmogorov

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.features.proximity.network.day import DayStudy, StudyOptions
from edge.features.proximity.network.graph import ContactNetwork
from edge.features.proximity.network.null_models import NullSummary, compare_to_null

_SIGNIFICANCE_LEVEL = 0.05
# Compare the top eigenvalues, until they reach this fraction of either spectrum's sum.
_SPECTRUM_ENERGY_FRACTION = 0.9


@dataclass(frozen=True)
class StructureComparison:
    """Comparison that needs no animal ids, so it applies to any two days."""

    first: str
    second: str
    # Kolmogorov–Smirnov test of the degrees, Bonferroni-corrected over all pairs of days.
    ks: float
    ks_p_value: float
    degrees_differ: bool
    # 0 for isomorphic networks.
    spectral_distance: float


@dataclass(frozen=True)
class CommunityComparison:
    """Comparison of consecutive days, among the animals present on both."""

    first: str
    second: str
    animals: int
    # Jaccard index of the two edge sets.
    shared_edges: float | None
    nmi: float
    nmi_by_chance: dict[str, NullSummary | None]
    unweighted_nmi: float
    girvan_newman_nmi: float | None
    overlapping_nmi: float | None
    overlapping_nmi_by_chance: NullSummary | None


def compare_day_pairs(days: Sequence[DayStudy]) -> list[StructureComparison]:
    pairs = list(combinations([day for day in days if day.metrics.nodes], 2))
    return [_compare_structure(first, second, len(pairs)) for first, second in pairs]


def compare_consecutive_days(
    first: DayStudy, second: DayStudy, options: StudyOptions
) -> CommunityComparison | None:
    """Compare communities and edges. Return None with fewer than two common animals."""
    first_indices, second_indices = find_common_animals(first.network, second.network)
    if len(first_indices) < 2:
        return None

    def compute_common_nmi(left: list[int], right: list[int]) -> float:
        return compute_nmi(np.take(left, first_indices), np.take(right, second_indices))

    observed_nmi = compute_common_nmi(first.louvain.labels, second.louvain.labels)
    null_summaries = {}
    for model in first.null_samples:
        sample_pairs = zip(first.null_samples[model], second.null_samples[model], strict=False)
        null_summaries[model] = compare_to_null(
            observed_nmi, [compute_common_nmi(a.labels, b.labels) for a, b in sample_pairs]
        )
    first_partition, second_partition = first.girvan_newman, second.girvan_newman
    covers = _build_cover(first, first_indices), _build_cover(second, second_indices)
    overlap = compute_overlapping_nmi(*covers)
    shuffle = np.random.default_rng(options.seed).permutation
    shuffled = (
        compute_overlapping_nmi(covers[0], shuffle(covers[1], axis=1))
        for _ in range(options.draw_count)
    )
    return CommunityComparison(
        first=first.network.date,
        second=second.network.date,
        animals=len(first_indices),
        shared_edges=_compute_edge_jaccard(
            first.network, first_indices, second.network, second_indices
        ),
        nmi=observed_nmi,
        nmi_by_chance=null_summaries,
        unweighted_nmi=compute_common_nmi(
            first.unweighted_louvain.labels, second.unweighted_louvain.labels
        ),
        girvan_newman_nmi=compute_common_nmi(first_partition.labels, second_partition.labels)
        if first_partition and second_partition
        else None,
        overlapping_nmi=overlap,
        overlapping_nmi_by_chance=compare_to_null(overlap, [value or 0 for value in shuffled]),
    )


def find_common_animals(first: ContactNetwork, second: ContactNetwork) -> tuple[IntArray, IntArray]:
    """Return each network's indices of the animals that are in both."""
    _, first_indices, second_indices = np.intersect1d(
        first.animals, second.animals, return_indices=True
    )
    return first_indices, second_indices


def compute_nmi(left: IntArray, right: IntArray) -> float:
    """Return the normalized mutual information, which is 1 for identical partitions."""
    dense = (np.unique(labels, return_inverse=True)[1].tolist() for labels in (left, right))
    return float(igraph.compare_communities(*dense, method="nmi"))


def compute_overlapping_nmi(left: BoolArray, right: BoolArray) -> float | None:
    """Return McDaid, Greene and Hurley's NMI of two covers, or None if one is empty.

    A cover is a boolean matrix with a row per community and a column per animal.
    """
    if not (len(left) and len(right)):
        return None
    # Below, rows are communities of `left`, and columns are communities of `right`.
    left_fraction, right_fraction = left.mean(axis=1)[:, None], right.mean(axis=1)
    joint_fraction = left.astype(float) @ right.T.astype(float) / left.shape[1]
    neither_fraction = 1 - left_fraction - right_fraction + joint_fraction
    left_only, right_only = left_fraction - joint_fraction, right_fraction - joint_fraction
    agree = _compute_entropy_term(joint_fraction) + _compute_entropy_term(neither_fraction)
    differ = _compute_entropy_term(left_only) + _compute_entropy_term(right_only)
    entropies = _compute_binary_entropy(left_fraction), _compute_binary_entropy(right_fraction)
    # A community's complement has equal mutual information, but must not count as a match.
    mutual = np.where(agree >= differ, entropies[0] + entropies[1] - agree - differ, 0)
    by_best_match = mutual.max(axis=1).sum() + mutual.max(axis=0).sum()
    max_entropy = max(entropies[0].sum(), entropies[1].sum())
    return float(by_best_match / 2 / max_entropy) if max_entropy else 1.0


def compute_spectral_distance(left: FloatArray, right: FloatArray) -> float:
    """Return the sum of squared differences of the largest Laplacian eigenvalues."""
    eigenvalue_counts = [
        int(np.searchsorted(s.cumsum(), _SPECTRUM_ENERGY_FRACTION * s.sum())) + 1
        for s in (left, right)
    ]
    count = min(eigenvalue_counts)
    return float(np.sum((left[:count] - right[:count]) ** 2))


def compute_ks_test(left: IntArray, right: IntArray) -> tuple[float, float]:
    """Return the two-sample KS statistic and its asymptotic p-value.

    This avoids scipy.stats, which takes a second to import.
    """
    bin_count = max(left.max(), right.max()) + 1
    cdfs = [np.bincount(day, minlength=bin_count).cumsum() / len(day) for day in (left, right)]
    statistic = float(np.abs(cdfs[0] - cdfs[1]).max())
    effective_size = len(left) * len(right) / (len(left) + len(right))
    return statistic, float(kolmogorov(effective_size**0.5 * statistic))


def _compare_structure(
    first: DayStudy, second: DayStudy, comparison_count: int
) -> StructureComparison:
    ks, p_value = compute_ks_test(first.network.degrees, second.network.degrees)
    p_value = min(1.0, p_value * comparison_count)
    distance = compute_spectral_distance(
        first.metrics.laplacian_spectrum, second.metrics.laplacian_spectrum
    )
    dates = first.network.date, second.network.date
    return StructureComparison(*dates, ks, p_value, p_value < _SIGNIFICANCE_LEVEL, distance)


def _compute_edge_jaccard(
    first: ContactNetwork, first_indices: IntArray, second: ContactNetwork, second_indices: IntArray
) -> float | None:
    left, right = (
        _select_edges_among(first, first_indices),
        _select_edges_among(second, second_indices),
    )
    return len(left & right) / len(left | right) if left or right else None


def _select_edges_among(network: ContactNetwork, animals: IntArray) -> set[tuple[int, int]]:
    """Return the edges within `animals`, as pairs of indices into `animals`."""
    index_map = np.full(len(network.animals), -1)
    index_map[animals] = np.arange(len(animals))
    endpoints = np.sort([index_map[network.edges.a], index_map[network.edges.b]], axis=0)
    return {(a, b) for a, b in endpoints.T.tolist() if a >= 0}


def _build_cover(day: DayStudy, animals: IntArray) -> BoolArray:
    """Return a membership row for each clique community that intersects `animals`."""
    cover = np.zeros((len(day.cliques or ()), len(day.network.animals)), bool)
    for row, members in zip(cover, day.cliques or (), strict=True):
        row[list(members)] = True
    cover = cover[:, animals]
    return cover[cover.any(axis=1)]


def _compute_binary_entropy(probability: FloatArray) -> FloatArray:
    return _compute_entropy_term(probability) + _compute_entropy_term(1 - probability)


def _compute_entropy_term(probability: FloatArray) -> FloatArray:
    return -probability * np.log2(np.where(probability > 0, probability, 1))
