"""Filters and sums a day's contacts by pair."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from edge.common.types.arrays import FloatArray, IntArray
from edge.features.proximity.positions.types import BED
from edge.features.proximity.types import Contacts, DayNetwork, Pair


class PairTimes(NamedTuple):
    """Parallel arrays: two animal indices and their contact seconds."""

    a: IntArray
    b: IntArray
    seconds: FloatArray


def select_zone_rows(day: Contacts, zones: Collection[str] | None) -> PairTimes:
    """Return the rows in `zones`, or all if it is None. A pair may have several rows."""
    is_selected = np.array([zones is None or zone in zones for zone in day.zones], bool)[day.zone]
    return PairTimes(day.a[is_selected], day.b[is_selected], day.seconds[is_selected])


def select_social_rows(day: Contacts) -> PairTimes:
    """Return the rows outside the beds, where neighbours mostly reflect cubicle availability."""
    return select_zone_rows(day, set(day.zones) - {BED})


def sum_pair_times(day: Contacts, zones: Collection[str] | None = None) -> PairTimes:
    """Return one row per pair, sorted by animal indices."""
    rows = select_zone_rows(day, zones)
    a, b, pair_indices = _find_unique_pairs(rows.a, rows.b, len(day.animals))
    return PairTimes(a, b, np.bincount(pair_indices, rows.seconds).astype(float))


def select_edges_above(times: PairTimes, threshold_s: float) -> PairTimes:
    is_above = times.seconds > threshold_s
    return PairTimes(times.a[is_above], times.b[is_above], times.seconds[is_above])


def compute_contact_seconds(rows: PairTimes, animal_count: int) -> FloatArray:
    """Return each animal's contact seconds, summed over all partners."""
    as_a, as_b = (np.bincount(side, rows.seconds, animal_count) for side in (rows.a, rows.b))
    return (as_a + as_b).astype(float)


def compute_partner_seconds(rows: PairTimes, animal_index: int, animal_count: int) -> FloatArray:
    """Return the contact seconds of `animal_index` with each animal."""
    row_indices = np.flatnonzero((rows.a == animal_index) | (rows.b == animal_index))
    partner = rows.a[row_indices] + rows.b[row_indices] - animal_index
    return np.bincount(partner, rows.seconds[row_indices], animal_count).astype(float)


def iter_named_pairs(day: Contacts, chunk_size: int = 2**62) -> Iterator[list[Pair]]:
    """Yield the pairs with their seconds per zone, in one or more lists of `chunk_size`."""
    a, b, pair_indices = _find_unique_pairs(day.a, day.b, len(day.animals))
    zone_count = len(day.zones)
    cells = np.bincount(pair_indices * zone_count + day.zone, day.seconds, len(a) * zone_count)
    by_zone = cells.round().astype(np.int64).reshape(len(a), zone_count)
    for start in range(0, max(len(a), 1), chunk_size):
        rows = (column[start : start + chunk_size].tolist() for column in (a, b, by_zone))
        yield [
            Pair(
                day.animals[index_a],
                day.animals[index_b],
                sum(seconds),
                {zone: time for zone, time in zip(day.zones, seconds, strict=True) if time},
            )
            for index_a, index_b, seconds in zip(*rows, strict=True)
        ]


def build_day_network(day: Contacts, edge_above_s: float) -> DayNetwork:
    a, b, seconds = select_edges_above(sum_pair_times(day), edge_above_s)
    edges = list(zip(a.tolist(), b.tolist(), seconds.astype(int).tolist(), strict=True))
    return DayNetwork(day.date, day.complete, edge_above_s, day.animals, edges)


def _find_unique_pairs(
    a: IntArray, b: IntArray, animal_count: int
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the unique pairs' two index arrays, and the pair index of each input row."""
    keys, pair_indices = np.unique(a * animal_count + b, return_inverse=True)
    return keys // max(animal_count, 1), keys % max(animal_count, 1), pair_indices
