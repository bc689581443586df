"""Centrality across days: persistently central animals, and the ranks of newcomers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.features.proximity.network.day import DayStudy

TOP_FRACTION = 0.1


@dataclass(frozen=True)
class CentralitySummary:
    """One animal's centralities, averaged over the days on which it was present."""

    animal: str
    days: int
    # Days in the top `TOP_FRACTION` of the herd by degree.
    top_days: int
    # Whether `top_days` is more than half of all days.
    stays_central: bool
    degree: float
    eigenvector: float
    betweenness: float


@dataclass(frozen=True)
class Newcomer:
    animal: str
    arrived: str
    # For each day present, the fraction of the herd with a lower degree. Ties count half.
    degree_ranks: list[float]
    # Size of the animal's community on its first day.
    community_size: int


def summarize_centrality(days: Sequence[DayStudy]) -> list[CentralitySummary]:
    """Return a summary per animal, most central first."""
    rows = defaultdict(list)
    for day in days:
        degrees, centralities = day.network.degrees, day.centrality
        top_count = max(1, round(TOP_FRACTION * len(degrees)))
        # All animals tied at the cutoff are included.
        higher_degree_counts = len(degrees) - np.searchsorted(np.sort(degrees), degrees, "right")
        is_top = (higher_degree_counts < top_count) & (degrees > degrees.min(initial=len(degrees)))
        table = np.column_stack(
            (is_top, centralities.degree, centralities.eigenvector, centralities.betweenness)
        )
        for animal, row in zip(day.network.animals, table, strict=True):
            rows[animal].append(row)

    summaries = []
    for animal, animal_rows in rows.items():
        top_days = int(sum(row[0] for row in animal_rows))
        stays_central = 2 * top_days > len(days) > 1
        summaries.append(
            CentralitySummary(
                animal,
                len(animal_rows),
                top_days,
                stays_central,
                *np.mean(animal_rows, 0)[1:].tolist(),
            )
        )
    return sorted(
        summaries, key=lambda summary: (-summary.top_days, -summary.degree, summary.animal)
    )


def find_newcomers(days: Sequence[DayStudy]) -> list[Newcomer]:
    """Return the animals that were absent on the first non-empty day."""
    days = [day for day in days if day.network.animals]
    initial_animals = set(days[0].network.animals) if days else set()
    newcomers_by_animal: dict[str, Newcomer] = {}
    for day in days[1:]:
        degrees, labels = day.network.degrees, day.louvain.labels
        for index, animal in enumerate(day.network.animals):
            if animal not in initial_animals:
                newcomer = Newcomer(animal, day.network.date, [], labels.count(labels[index]))
                rank = (np.mean(degrees < degrees[index]) + np.mean(degrees <= degrees[index])) / 2
                newcomers_by_animal.setdefault(animal, newcomer).degree_ranks.append(float(rank))
    return list(newcomers_by_animal.values())
