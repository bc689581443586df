"""Computes all metrics of one day's network."""

from collections.abc import Collection
from dataclasses import dataclass

from edge.features.proximity.network.communities import (
    Partition,
    run_clique_percolation,
    run_girvan_newman,
    run_louvain,
)
from edge.features.proximity.network.global_metrics import GlobalMetrics, compute_global_metrics
from edge.features.proximity.network.graph import Centrality, ContactNetwork, compute_centrality
from edge.features.proximity.network.null_models import (
    NULL_MODELS,
    NullSample,
    NullSummary,
    compare_to_null,
    sample_null_model,
)
from edge.features.proximity.pairs import select_edges_above, sum_pair_times
from edge.features.proximity.types import Contacts


@dataclass(frozen=True)
class StudyOptions:
    edge_above_s: float
    # None selects the whole barn.
    zones: Collection[str] | None = None
    draw_count: int = 0
    seed: int = 0
    clique_size: int = 3
    # Target community count for Girvan–Newman. It is slow, so None skips it.
    girvan_newman: int | None = None


@dataclass(frozen=True)
class DayStudy:
    complete: bool
    network: ContactNetwork
    metrics: GlobalMetrics
    centrality: Centrality
    louvain: Partition
    unweighted_louvain: Partition
    girvan_newman: Partition | None
    # None if the network is too dense to enumerate its cliques.
    cliques: list[set[int]] | None
    # Random networks, by null model name.
    null_samples: dict[str, list[NullSample]]

    @property
    def title(self) -> str:
        return self.network.date if self.complete else f"{self.network.date} so far"

    def compare_transitivity_to_null(self, model: str) -> NullSummary | None:
        return compare_to_null(
            self.metrics.transitivity, [s.transitivity for s in self.null_samples[model]]
        )

    def compare_modularity_to_null(self, model: str) -> NullSummary | None:
        return compare_to_null(
            self.louvain.modularity, [s.modularity for s in self.null_samples[model]]
        )


def build_network(
    day: Contacts, zones: Collection[str] | None, edge_above_s: float
) -> ContactNetwork:
    edges = select_edges_above(sum_pair_times(day, zones), edge_above_s)
    return ContactNetwork(day.date, day.animals, edges, edge_above_s)


def analyze_day(day: Contacts, options: StudyOptions) -> DayStudy:
    network, seed = build_network(day, options.zones, options.edge_above_s), options.seed
    girvan_newman_partition = (
        run_girvan_newman(network, options.girvan_newman) if options.girvan_newman else None
    )
    return DayStudy(
        complete=day.complete,
        network=network,
        metrics=compute_global_metrics(network),
        centrality=compute_centrality(network),
        louvain=run_louvain(network, seed),
        unweighted_louvain=run_louvain(network, seed, weighted=False),
        girvan_newman=girvan_newman_partition,
        cliques=run_clique_percolation(network, options.clique_size),
        null_samples={
            model: sample_null_model(network, model, options.draw_count, seed)
            for model in NULL_MODELS
        },
    )
