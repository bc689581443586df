"""Ragged arrays: lists of unequal length, concatenated in one array."""

from collections.abc import Iterator

import numpy as np

from edge.common.types.arrays import IntArray


def expand_ranges(starts: IntArray, lengths: IntArray) -> IntArray:
    """Return the concatenation of `range(start, start + length)` for each pair."""
    shifts = starts - (np.cumsum(lengths) - lengths)
    positions: IntArray = np.repeat(shifts, lengths) + np.arange(lengths.sum())
    return positions


def expand_ranges_with_indices(starts: IntArray, lengths: IntArray) -> tuple[IntArray, IntArray]:
    """Return (range index, value) arrays, with an entry per element of each range."""
    return np.repeat(np.arange(len(starts)), lengths), expand_ranges(starts, lengths)


def count_later_in_group(groups: IntArray) -> IntArray:
    """Return, for each entry of the sorted array `groups`, how many equal entries follow it."""
    return np.searchsorted(groups, groups, side="right") - np.arange(len(groups)) - 1


def split_by_cost(costs: IntArray, max_cost: int) -> Iterator[slice]:
    """Yield consecutive non-empty slices, each with a total cost of about `max_cost`."""
    cumulative_costs = np.cumsum(costs)
    start = 0
    while start < len(costs):
        stop = int(
            np.searchsorted(cumulative_costs, cumulative_costs[start] + max_cost, side="right")
        )
        yield slice(start, stop)
        start = stop
