"""One day's contact network, and its node centralities."""

import random
from dataclasses import dataclass
from functools import cached_property

import igraph
import numpy as np

from edge.common.types.arrays import FloatArray, IntArray
from edge.features.proximity.pairs import PairTimes


def set_igraph_seed(*seed: object) -> None:
    """Seed igraph. Each result is seeded separately, so it is independent of the others."""
    igraph.set_random_number_generator(random.Random(repr(seed)))


@dataclass(frozen=True, eq=False)
class ContactNetwork:
    date: str
    animals: list[str]
    edges: PairTimes
    edge_above_s: float

    @cached_property
    def graph(self) -> igraph.Graph:
        endpoints = zip(self.edges.a.tolist(), self.edges.b.tolist(), strict=True)
        return igraph.Graph(len(self.animals), list(endpoints))

    @cached_property
    def weights(self) -> list[float]:
        """Edge weights by the paper's equation 1: 0 at the threshold, 1 at the maximum."""
        excess_s = self.edges.seconds - self.edge_above_s
        return (excess_s / excess_s.max()).tolist() if len(excess_s) else []

    @cached_property
    def degrees(self) -> IntArray:
        return np.array(self.graph.degree(), np.int64)


@dataclass(frozen=True)
class Centrality:
    """Values per animal. All but `strength` are unweighted, and range from 0 to 1."""

    degree: FloatArray
    eigenvector: FloatArray
    betweenness: FloatArray
    # Sum of the node's edge weights.
    strength: FloatArray


def compute_centrality(network: ContactNetwork) -> Centrality:
    graph, other_count = network.graph, len(network.animals) - 1
    return Centrality(
        degree=network.degrees / max(other_count, 1),
        eigenvector=_compute_eigenvector_centrality(graph),
        betweenness=np.array(graph.betweenness()) / max(other_count * (other_count - 1) / 2, 1),
        strength=np.array(graph.strength(weights=network.weights), float),
    )


def _compute_eigenvector_centrality(graph: igraph.Graph) -> FloatArray:
    """Return unit-norm scores for the largest component, and 0 elsewhere.

    Scores of different components are not comparable.
    """
    scores = np.zeros(graph.vcount())
    if graph.ecount():
        members = max(graph.connected_components(), key=len)
        set_igraph_seed("eigenvector")
        scores[members] = graph.induced_subgraph(members).eigenvector_centrality()
        scores /= np.linalg.norm(scores)
    return scores
