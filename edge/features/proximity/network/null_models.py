"""Null models: random networks that preserve the observed density or degrees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import igraph
import numpy as np

from edge.features.proximity.network.communities import compute_louvain_labels
from edge.features.proximity.network.graph import ContactNetwork, set_igraph_seed

# Each swap moves two edges, so almost every edge is rewired.
_SWAPS_PER_EDGE = 4


def _sample_erdos_renyi(graph: igraph.Graph) -> igraph.Graph:
    return igraph.Graph.Erdos_Renyi(graph.vcount(), m=graph.ecount())


def _sample_configuration_model(graph: igraph.Graph) -> igraph.Graph:
    """Match edge stubs at random. Removing loops and multi-edges lowers degrees slightly."""
    return igraph.Graph.Degree_Sequence(graph.degree(), method="configuration").simplify()


def _sample_by_edge_swaps(graph: igraph.Graph) -> igraph.Graph:
    swapped = graph.copy()
    swapped.rewire(_SWAPS_PER_EDGE * graph.ecount())
    return swapped


# The paper uses the first two.
NULL_MODELS: dict[str, Callable[[igraph.Graph], igraph.Graph]] = {
    "same_density": _sample_erdos_renyi,
    "configuration": _sample_configuration_model,
    "same_degrees": _sample_by_edge_swaps,
}


@dataclass(frozen=True)
class NullSample:
    transitivity: float
    modularity: float
    labels: list[int]


@dataclass(frozen=True)
class NullSummary:
    """A metric's null distribution, and the p-value of its observed value."""

    mean: float
    # The 2.5th and 97.5th percentiles.
    low: float
    high: float
    # Fraction of samples at or above the observed value, which itself counts as one sample.
    p_value: float


def sample_null_model(
    network: ContactNetwork, model: str, draw_count: int, seed: int
) -> list[NullSample]:
    """Sample `draw_count` random networks, with the observed weights randomly permuted."""
    set_igraph_seed(seed, network.date, model)
    shuffle, weights = np.random.default_rng(seed).permutation, np.array(network.weights)
    samples = []
    for _ in range(draw_count if network.weights else 0):
        graph = NULL_MODELS[model](network.graph)
        shuffled_weights = shuffle(weights)[: graph.ecount()].tolist()
        labels = compute_louvain_labels(graph, shuffled_weights)
        modularity = graph.modularity(labels, shuffled_weights) if shuffled_weights else 0.0
        samples.append(NullSample(graph.transitivity_undirected(mode="zero"), modularity, labels))
    return samples


def compare_to_null(observed: float | None, null_values: Sequence[float]) -> NullSummary | None:
    if observed is None or not null_values:
        return None
    low, high = np.percentile(null_values, (2.5, 97.5)).tolist()
    extreme_count = sum(value >= observed - 1e-12 for value in null_values)
    return NullSummary(
        float(np.mean(null_values)), low, high, (extreme_count + 1) / (len(null_values) + 1)
    )
