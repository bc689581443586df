"""FP-Growth (Han, Pei and Yin, 2000), vectorized over thousands of conditional trees.

The textbook recursion builds one small tree per itemset, and in Python that overhead dominates.
Here the trees of one length form a forest in flat arrays, and each step is a few NumPy calls over
the whole forest.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edge.common.types.arrays import BoolArray, IntArray
from edge.common.types.ragged import (
    count_later_in_group,
    expand_ranges,
    expand_ranges_with_indices,
    split_by_cost,
)
from edge.features.mining.baskets import Baskets
from edge.features.mining.itemsets import ItemsetBatch

# The number of path entries per chunk, which bounds memory at each depth.
_CHUNK_SIZE = 1 << 17


class _PatternBases(NamedTuple):
    """Conditional pattern bases: weighted paths, whose entries are candidates."""

    # For each candidate: the itemset that it would extend, and the item that it would add.
    parents: IntArray
    items: IntArray
    # For each entry, path by path and root first: its candidate and its path.
    entries: IntArray
    paths: IntArray
    weights: IntArray


class _Forest(NamedTuple):
    """FP-tree nodes, sorted by header. A header is a frequent item of one tree."""

    headers: IntArray
    weights: IntArray
    # A node's ancestors are `path_headers[start : start + depth]`.
    starts: IntArray
    depths: IntArray
    path_headers: IntArray


def mine_fp_growth(baskets: Baskets, min_count: int, max_length: int) -> Iterator[ItemsetBatch]:
    """Yield the frequent itemsets, in `Level` order within each length.

    Items must be indexed in ascending order of frequency.
    """
    item_count = len(baskets.names)
    rows, from_last = np.divmod(
        np.sort(baskets.rows * item_count + item_count - 1 - baskets.items), item_count
    )
    root_bases = _PatternBases(
        parents=np.zeros(item_count, dtype=np.intp),
        items=np.arange(item_count),
        entries=item_count - 1 - from_last,
        paths=rows,
        weights=np.ones(baskets.transaction_count, dtype=np.intp),
    )
    count_by_length: Counter[int] = Counter()

    def mine_bases(bases: _PatternBases, length: int) -> Iterator[ItemsetBatch]:
        counts = _sum_by_group(bases.entries, bases.weights[bases.paths], len(bases.items))
        is_frequent = counts >= min_count
        if not is_frequent.any():
            return
        batch = ItemsetBatch(
            length, bases.parents[is_frequent], bases.items[is_frequent], counts[is_frequent]
        )
        level_offset = count_by_length[length]
        count_by_length[length] += len(batch.items)
        yield batch
        if length < max_length:
            for conditional in _iter_conditional_bases(
                _build_forest(bases, is_frequent), batch, level_offset
            ):
                yield from mine_bases(conditional, length + 1)

    return mine_bases(root_bases, 1)


def _build_forest(bases: _PatternBases, is_frequent: BoolArray) -> _Forest:
    """Drop infrequent entries, and merge paths with a common prefix, one depth at a time."""
    frequent_entries = np.flatnonzero(is_frequent[bases.entries])
    path_headers = (np.cumsum(is_frequent) - 1)[bases.entries[frequent_entries]]
    lengths = np.bincount(bases.paths[frequent_entries], minlength=len(bases.weights))
    starts = np.cumsum(lengths) - lengths

    # Roots are omitted, because only nodes with ancestors have a conditional pattern base.
    paths = np.flatnonzero(lengths > 1)
    nodes = path_headers[starts[paths]]
    layers = [np.zeros((3, 0), dtype=np.intp)]
    while len(paths):
        depth = len(layers)
        keys = nodes * len(is_frequent) + path_headers[starts[paths] + depth]
        _, representative_paths, nodes = np.unique(keys, return_index=True, return_inverse=True)
        weights = _sum_by_group(nodes, bases.weights[paths], len(representative_paths))
        layers.append(
            np.stack([weights, starts[paths[representative_paths]], np.full_like(weights, depth)])
        )
        is_longer = lengths[paths] > depth + 1
        paths, nodes = paths[is_longer], nodes[is_longer]

    weights, starts, depths = np.concatenate(layers, axis=1)
    headers = path_headers[starts + depths]
    order = np.argsort(headers)
    return _Forest(headers[order], weights[order], starts[order], depths[order], path_headers)


def _iter_conditional_bases(
    forest: _Forest, batch: ItemsetBatch, level_offset: int
) -> Iterator[_PatternBases]:
    """Yield each header's pattern base: the prefix paths of its nodes.

    A header's candidates are its later siblings.
    """
    sibling_counts = count_later_in_group(batch.parents)
    costs = sibling_counts + _sum_by_group(forest.headers, forest.depths, len(sibling_counts))
    for chunk in split_by_cost(costs, _CHUNK_SIZE):
        headers, widths = np.arange(chunk.start, chunk.stop), sibling_counts[chunk]
        nodes = slice(*np.searchsorted(forest.headers, [chunk.start, chunk.stop]))
        paths, ancestors = expand_ranges_with_indices(forest.starts[nodes], forest.depths[nodes])
        # Candidate indices are consecutive across headers.
        shifts = np.cumsum(widths) - widths - headers - 1
        to_candidate = shifts[forest.headers[nodes] - chunk.start]
        yield _PatternBases(
            parents=np.repeat(headers + level_offset, widths),
            items=batch.items[expand_ranges(headers + 1, widths)],
            entries=forest.path_headers[ancestors] + to_candidate[paths],
            paths=paths,
            weights=forest.weights[nodes],
        )


def _sum_by_group(groups: IntArray, values: IntArray, group_count: int) -> IntArray:
    return np.bincount(groups, values, minlength=group_count).astype(np.intp)
