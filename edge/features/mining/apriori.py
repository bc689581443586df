"""Apriori (Agrawal and Srikant, 1994): join, prune and count, one length at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from edge.common.types.arrays import IntArray
from edge.common.types.ragged import count_later_in_group, expand_ranges, split_by_cost
from edge.features.mining.itemsets import ItemsetBatch, Itemsets

# Maps itemsets (rows of item indices) to support counts. It may undercount an infrequent itemset.
SupportCounter = Callable[[IntArray], IntArray]

_CHUNK_SIZE = 1 << 16


def mine_next_level(itemsets: Itemsets, count_support: SupportCounter) -> Iterator[ItemsetBatch]:
    """Yield the frequent itemsets of the next length, in `Level` order."""
    for parents, items in _generate_candidates(itemsets):
        has_frequent_subsets = (itemsets.find_subsets(parents, items) >= 0).all(axis=1)
        parents, items = parents[has_frequent_subsets], items[has_frequent_subsets]
        counts = count_support(itemsets.build_members(parents, items))
        is_frequent = counts >= itemsets.min_count
        if is_frequent.any():
            yield ItemsetBatch(
                len(itemsets.levels), parents[is_frequent], items[is_frequent], counts[is_frequent]
            )


def _generate_candidates(itemsets: Itemsets) -> Iterator[tuple[IntArray, IntArray]]:
    """The join step: pair each itemset of the last level with each later sibling's last item."""
    item_count = len(itemsets.names)
    if len(itemsets.levels) == 1:
        yield np.zeros(item_count, dtype=np.intp), np.arange(item_count)
        return
    parents, items = np.divmod(itemsets.levels[-1].keys, item_count)
    sibling_counts = count_later_in_group(parents)
    for chunk in split_by_cost(sibling_counts, _CHUNK_SIZE):
        indices = np.arange(chunk.start, chunk.stop)
        yield (
            np.repeat(indices, sibling_counts[chunk]),
            items[expand_ranges(indices + 1, sibling_counts[chunk])],
        )
