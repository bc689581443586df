"""Community detection by the paper's methods: Louvain, Girvan–Newman, clique percolation."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import igraph
import numpy as np

from edge.features.proximity.network.graph import ContactNetwork, set_igraph_seed

_MAX_CLIQUES = 200_000


@dataclass(frozen=True)
class Partition:
    # Community of each animal, numbered from the largest. An isolated node is its own community.
    labels: list[int]
    # None if the network has no edges.
    modularity: float | None

    @property
    def community_count(self) -> int:
        """Number of communities with at least two members."""
        return int(np.sum(np.bincount(self.labels) > 1))


def run_louvain(network: ContactNetwork, seed: int = 0, *, weighted: bool = True) -> Partition:
    """Run Louvain once, as for each null sample. The best of several would bias the test."""
    graph, weights = network.graph, network.weights if weighted else None
    set_igraph_seed(seed, "louvain")
    return _build_partition(graph, compute_louvain_labels(graph, weights), weights)


def compute_louvain_labels(graph: igraph.Graph, weights: list[float] | None) -> list[int]:
    labels: list[int] = graph.community_multilevel(weights or None).membership
    return labels


def run_girvan_newman(network: ContactNetwork, community_count: int) -> Partition:
    """Remove the edge of highest betweenness until `community_count` components exist."""
    graph = network.graph.copy()
    while graph.ecount() and len(graph.connected_components()) < community_count:
        graph.delete_edges(int(np.argmax(graph.edge_betweenness(directed=False))))
    return _build_partition(network.graph, graph.connected_components().membership, None)


def run_clique_percolation(network: ContactNetwork, clique_size: int) -> list[set[int]] | None:
    """Return overlapping communities of cliques that share all but one member.

    Return None if the network has `_MAX_CLIQUES` cliques or more.
    """
    cliques = network.graph.cliques(clique_size, clique_size, max_results=_MAX_CLIQUES)
    if len(cliques) == _MAX_CLIQUES:
        return None
    faces: dict[tuple[int, ...], int] = {}
    links = [
        (n, faces.setdefault(face, n))
        for n, clique in enumerate(cliques)
        for face in combinations(sorted(clique), clique_size - 1)
    ]
    components = igraph.Graph(len(cliques), links).connected_components().membership
    members: dict[int, set[int]] = defaultdict(set)
    for component, clique in zip(components, cliques, strict=True):
        members[component].update(clique)
    return sorted(members.values(), key=lambda group: (-len(group), sorted(group)))


def _build_partition(
    graph: igraph.Graph, labels: list[int], weights: list[float] | None
) -> Partition:
    by_size = np.argsort(-np.bincount(labels), kind="stable")
    modularity = graph.modularity(labels, weights) if graph.ecount() else None
    return Partition(np.argsort(by_size)[labels].tolist(), modularity)
