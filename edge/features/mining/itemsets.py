"""Frequent itemsets as a prefix tree in arrays, one level for each length."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.common.types.arrays import IntArray
from edge.features.mining.baskets import map_name_indices


class ItemsetBatch(NamedTuple):
    """Itemsets of one length, each given as a parent (prefix) index and one appended item."""

    length: int
    parents: IntArray
    items: IntArray
    counts: IntArray


@dataclass(frozen=True, eq=False)
class Level:
    """All frequent itemsets of one length, sorted by `keys`: by parent, then by last item."""

    keys: IntArray
    counts: IntArray
    members: IntArray
    # Column j is the index, in the previous level, of the itemset without its member j.
    subsets: IntArray


class Itemsets:
    """The itemsets that occur in at least `min_count` transactions. Level 0 is the empty set."""

    def __init__(self, names: tuple[str, ...], transaction_count: int, min_count: int) -> None:
        self.names = names
        self.transaction_count = transaction_count
        self.min_count = min_count
        empty = np.zeros((1, 0), dtype=np.int32)
        self.levels = [Level(np.array([0]), np.array([transaction_count]), empty, empty)]

    def __len__(self) -> int:
        return sum(len(level.counts) for level in self.levels[1:])

    def add_level(self, parents: IntArray, items: IntArray, counts: IntArray) -> None:
        """Append the level for the next itemset length."""
        keys = parents * len(self.names) + items
        members, subsets = self.build_members(parents, items), self.find_subsets(parents, items)
        self.levels.append(Level(keys, counts, members, subsets))

    def build_members(self, parents: IntArray, items: IntArray) -> IntArray:
        return np.column_stack([self.levels[-1].members[parents], items]).astype(np.int32)

    def find_subsets(self, parents: IntArray, items: IntArray) -> IntArray:
        """Return `Level.subsets` for next-level candidates, with -1 for an infrequent subset."""
        last_level = self.levels[-1]
        others = [
            self._find_children(last_level, shorter, items)
            for shorter in last_level.subsets[parents].T
        ]
        return np.column_stack([*others, parents]).astype(np.int32)

    def get_counts(self, members: IntArray, names: tuple[str, ...]) -> IntArray:
        """Return the counts of itemsets whose items index `names`, or 0 if infrequent."""
        length = members.shape[1]
        indices = np.zeros(len(members), dtype=np.intp)
        if length >= len(self.levels):
            return indices
        local_members = np.sort(map_name_indices(names, self.names)[members], axis=1)
        for level, items in zip(self.levels[1:], local_members.T, strict=False):
            indices = self._find_children(level, indices, items)
        return np.where(indices >= 0, self.levels[length].counts[indices], 0)

    def _find_children(self, level: Level, parents: IntArray, items: IntArray) -> IntArray:
        # An unknown item (-1) sorts first, under the root. It or a parent of -1 gives a negative
        # key, which matches nothing.
        keys = parents.astype(np.intp) * len(self.names) + items
        indices = np.searchsorted(level.keys, keys).clip(max=len(level.keys) - 1)
        return np.where(level.keys[indices] == keys, indices, -1)
