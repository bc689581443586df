"""Finds a cow's companions: partners with significantly high contact outside the beds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.features.proximity.pairs import (
    compute_contact_seconds,
    compute_partner_seconds,
    select_social_rows,
    select_zone_rows,
)
from edge.features.proximity.types import Contacts

MIN_DAYS = 3
# Family-wise false positive rate per cow.
ALPHA = 0.05
# A companion ranks in this top fraction of partners on more than half of the shared days.
CLOSE_RANK_FRACTION = 0.25


@dataclass(frozen=True)
class Companion:
    animal: str
    # Contact time outside the beds, over all days on which both cows were tracked.
    seconds: int
    days: int
    close_days: int
    # Observed contact time divided by that expected from both cows' total contact time.
    times_chance: float
    p_value: float


class _PartnerSeconds(NamedTuple):
    with_focal: float
    total: float


class _DailyRank(NamedTuple):
    seconds: float
    expected: float
    # 1 is the closest partner. Ties all get the worst of their ranks.
    rank: int
    partner_count: int


def find_companions(animal: str, days: Iterable[Contacts]) -> list[Companion]:
    """Return the companions of `animal`, by ascending p-value.

    Each day, partners are ranked by the fraction of their contact time spent with `animal`, which
    controls for sociability. Under the null hypothesis, ranks are uniform and independent between
    days. Only cows with some contact are ranked: including other pens would make pen mates
    significant.
    """
    contacted, daily_seconds = _collect_partner_seconds(animal, days)
    ranks_by_partner: dict[str, list[_DailyRank]] = defaultdict(list)
    for day in daily_seconds:
        partners = [name for name in day if name in contacted]
        seconds, total_seconds = np.array([day[name] for name in partners]).reshape(-1, 2).T
        fractions = seconds / np.maximum(total_seconds, 1)
        ranks = len(fractions) - np.searchsorted(np.sort(fractions), fractions)
        expected = total_seconds * (seconds.sum() / max(total_seconds.sum(), 1))
        for name, expected_seconds, rank in zip(
            partners, expected.tolist(), ranks.tolist(), strict=True
        ):
            ranks_by_partner[name].append(
                _DailyRank(day[name].with_focal, expected_seconds, rank, len(partners))
            )

    candidates = (
        _evaluate_candidate(name, rows, len(contacted)) for name, rows in ranks_by_partner.items()
    )
    return sorted(
        filter(None, candidates), key=lambda companion: (companion.p_value, -companion.seconds)
    )


def _collect_partner_seconds(
    animal: str, days: Iterable[Contacts]
) -> tuple[set[str], list[dict[str, _PartnerSeconds]]]:
    """Return all partners of `animal`, and each cow's seconds on each day with `animal`."""
    contacted: set[str] = set()
    daily_seconds = []
    for day in days:
        if animal in day.animals:
            focal_index, animal_count, social = (
                day.animals.index(animal),
                len(day.animals),
                select_social_rows(day),
            )
            seconds_in_any_zone = compute_partner_seconds(
                select_zone_rows(day, None), focal_index, animal_count
            )
            contacted.update(day.animals[other] for other in np.flatnonzero(seconds_in_any_zone))
            times = (
                compute_partner_seconds(social, focal_index, animal_count).tolist(),
                compute_contact_seconds(social, animal_count).tolist(),
            )
            daily_seconds.append(dict(zip(day.animals, map(_PartnerSeconds, *times), strict=True)))
    return contacted, daily_seconds


def _evaluate_candidate(
    name: str, days: list[_DailyRank], candidate_count: int
) -> Companion | None:
    close_days = sum(day.rank <= CLOSE_RANK_FRACTION * day.partner_count for day in days)
    if len(days) < MIN_DAYS or 2 * close_days <= len(days):
        return None
    # Bonferroni correction over all candidates.
    p_value = _compute_rank_sum_p_value(days) * candidate_count
    if p_value > ALPHA:
        return None
    seconds = sum(day.seconds for day in days)
    ratio_to_expected = round(seconds / sum(day.expected for day in days), 1)
    return Companion(name, round(seconds), len(days), close_days, ratio_to_expected, p_value)


def _compute_rank_sum_p_value(days: Sequence[_DailyRank]) -> float:
    """Return the probability that uniform random ranks sum to at most these."""
    sum_probabilities = np.zeros(sum(day.rank - 1 for day in days) + 1)
    sum_probabilities[0] = 1
    for day in days:
        cumulative = np.cumsum(sum_probabilities)
        sum_probabilities = (
            cumulative - np.pad(cumulative, (day.partner_count, 0))[: len(cumulative)]
        ) / day.partner_count
    return float(sum_probabilities.sum())
