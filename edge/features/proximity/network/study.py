"""Combines per-day network results with comparisons across days."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edge.features.proximity.network.centrality_trends import (
    CentralitySummary,
    Newcomer,
    find_newcomers,
    summarize_centrality,
)
from edge.features.proximity.network.communities import run_louvain
from edge.features.proximity.network.day import DayStudy, StudyOptions, build_network
from edge.features.proximity.network.similarity import (
    CommunityComparison,
    StructureComparison,
    compare_consecutive_days,
    compare_day_pairs,
    compute_nmi,
    find_common_animals,
)
from edge.features.proximity.positions.types import FEED, GENERAL
from edge.features.proximity.social_withdrawal import Withdrawal, detect_withdrawals_per_day
from edge.features.proximity.types import Contacts


@dataclass(frozen=True)
class ZoneDay:
    zone: str
    date: str
    edges: int
    modularity: float | None
    # NMI with the previous day, among animals with an edge in this zone on both days.
    nmi: float | None


@dataclass(frozen=True)
class NetworkStudy:
    options: StudyOptions
    days: list[DayStudy]
    # The complete days, if any: an open day has too few edges to be comparable.
    compared_days: list[DayStudy]
    # `compared_days` if an id means the same animal on each of them, otherwise empty.
    tracked_days: list[DayStudy]
    by_zone: list[ZoneDay]
    day_pairs: list[StructureComparison]
    consecutive_days: list[CommunityComparison]
    centrality_summaries: list[CentralitySummary]
    newcomers: list[Newcomer]
    withdrawals: list[Withdrawal]


def build_study(
    contacts: Sequence[Contacts],
    days: list[DayStudy],
    options: StudyOptions,
    withdrawn_share: float,
) -> NetworkStudy:
    """Combine the per-day results in `days`.

    Results that track animals across days are empty unless every day has animal ids.
    """
    has_animal_ids = len(days) == 1 or all(day.has_animal_ids for day in contacts)
    complete_days = [day for day in contacts if day.complete] or contacts
    compared = [day for day in days if day.complete] or days
    tracked_days = compared if has_animal_ids else []
    comparisons = (
        compare_consecutive_days(first, second, options) for first, second in pairwise(tracked_days)
    )
    return NetworkStudy(
        options=options,
        days=days,
        compared_days=compared,
        tracked_days=tracked_days,
        by_zone=[
            row
            for zones in _list_zone_sets(complete_days)
            for row in _analyze_zones(zones, complete_days, options)
        ],
        day_pairs=compare_day_pairs(compared),
        consecutive_days=list(filter(None, comparisons)),
        centrality_summaries=summarize_centrality(tracked_days),
        newcomers=find_newcomers(tracked_days),
        withdrawals=detect_withdrawals_per_day(contacts, withdrawn_share) if has_animal_ids else [],
    )


def _list_zone_sets(contacts: Sequence[Contacts]) -> list[tuple[str, ...]]:
    zones = dict.fromkeys(zone for day in contacts for zone in day.zones)
    joined = [(FEED, GENERAL)] if {FEED, GENERAL} <= zones.keys() else []
    return [*((zone,) for zone in zones), *joined] if len(zones) > 1 else []


def _analyze_zones(
    zones: tuple[str, ...], contacts: Sequence[Contacts], options: StudyOptions
) -> list[ZoneDay]:
    networks = [build_network(day, zones, options.edge_above_s) for day in contacts]
    partitions = [run_louvain(network, options.seed) for network in networks]

    def compute_nmi_to_previous_day(day: int) -> float | None:
        if not (day and contacts[day - 1].has_animal_ids and contacts[day].has_animal_ids):
            return None
        before, after = find_common_animals(networks[day - 1], networks[day])
        # Nodes isolated on both days would inflate the NMI of any two sparse networks.
        has_edge = (networks[day - 1].degrees[before] > 0) & (networks[day].degrees[after] > 0)
        if has_edge.sum() < 2:
            return None
        earlier, later = partitions[day - 1].labels, partitions[day].labels
        return compute_nmi(np.take(earlier, before[has_edge]), np.take(later, after[has_edge]))

    return [
        ZoneDay(
            "+".join(zones),
            network.date,
            len(network.weights),
            partitions[index].modularity,
            compute_nmi_to_previous_day(index),
        )
        for index, network in enumerate(networks)
    ]
