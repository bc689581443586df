"""Transactions in sparse form, and support counting on a vertical bitmap."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from edge.common.types.arrays import IntArray
from edge.common.types.ragged import split_by_cost

Bitmap = NDArray[np.uint64]

# The number of 64-bit words ANDed per chunk, sized to fit a small CPU's cache.
_CHUNK_WORD_COUNT = 1 << 15


@dataclass(frozen=True, eq=False)
class Baskets:
    """Transactions in coordinate format: transaction `rows[i]` contains `names[items[i]]`."""

    names: tuple[str, ...]
    transaction_count: int
    rows: IntArray
    items: IntArray

    @classmethod
    def from_transactions(cls, transactions: Sequence[Collection[str]]) -> "Baskets":
        """Encode `transactions`, ignoring duplicate items within a transaction."""
        index_by_name: dict[str, int] = defaultdict(count().__next__)
        items = np.fromiter(
            map(index_by_name.__getitem__, chain.from_iterable(transactions)), np.intp
        )
        lengths = np.fromiter(map(len, transactions), np.intp)
        cells = np.sort(np.repeat(np.arange(len(lengths)), lengths) * len(index_by_name) + items)
        cells = cells[np.diff(cells, prepend=-1) > 0]
        return cls(tuple(index_by_name), len(lengths), *np.divmod(cells, len(index_by_name)))

    def count_items(self) -> IntArray:
        return np.bincount(self.items, minlength=len(self.names))

    def find_frequent_names(self, min_count: int) -> tuple[str, ...]:
        """Return the frequent items sorted by (count, name), which is independent of row order."""
        counted = zip(self.count_items().tolist(), self.names, strict=True)
        return tuple(name for item_count, name in sorted(counted) if item_count >= min_count)

    def select_items(self, names: tuple[str, ...]) -> "Baskets":
        """Return the transactions restricted to the items `names`, indexed in that order."""
        items = map_name_indices(self.names, names)[self.items]
        is_retained = items >= 0
        return Baskets(names, self.transaction_count, self.rows[is_retained], items[is_retained])

    def select_containing(self, name: str) -> "Baskets":
        """Return the transactions that contain `name`, with that item removed."""
        is_selected = np.zeros(self.transaction_count, dtype=bool)
        is_selected[self.select_items((name,)).rows] = True
        is_retained = is_selected[self.rows]
        rows = (np.cumsum(is_selected) - 1)[self.rows[is_retained]]
        subset = Baskets(self.names, int(is_selected.sum()), rows, self.items[is_retained])
        return subset.select_items(tuple(other for other in self.names if other != name))

    def __add__(self, other: "Baskets") -> "Baskets":
        names = tuple(dict.fromkeys((*self.names, *other.names)))
        rows = np.concatenate([self.rows, other.rows + self.transaction_count])
        items = np.concatenate([self.items, other.select_items(names).items])
        return Baskets(names, self.transaction_count + other.transaction_count, rows, items)

    def build_bitmap(self) -> Bitmap:
        """Return a bitmap with one row per item and one bit per transaction."""
        bitmap = np.zeros((len(self.names), self.transaction_count // 64 + 1), dtype=np.uint64)
        # Cells are unique, so addition equals OR, and NumPy has a fast path only for add.at.
        bit = np.uint64(1) << (self.rows & 63).astype(np.uint64)
        np.add.at(bitmap.reshape(-1), self.items * bitmap.shape[1] + (self.rows >> 6), bit)
        return bitmap


def map_name_indices(names: Sequence[str], target_names: Sequence[str]) -> IntArray:
    """Return the index of each name in `target_names`, or -1 if it is absent."""
    index_by_name = {name: index for index, name in enumerate(target_names)}
    return np.array([index_by_name.get(name, -1) for name in names], dtype=np.intp)


def count_support(bitmap: Bitmap, members: IntArray) -> IntArray:
    """Return the support count of each itemset (row of item indices) in `members`."""
    counts = np.zeros(len(members), dtype=np.intp)
    for chunk in split_by_cost(np.full(len(members), bitmap.shape[1]), _CHUNK_WORD_COUNT):
        first, *others = members[chunk].T
        intersection = bitmap[first]
        for other in others:
            intersection &= bitmap[other]
        counts[chunk] = _count_set_bits(intersection).sum(axis=1, dtype=np.uint32)
    return counts


def _count_set_bits(words: Bitmap) -> NDArray[np.uint8]:
    # np.bitwise_count requires NumPy 2.0.
    if hasattr(np, "bitwise_count"):
        return np.asarray(np.bitwise_count(words))
    return np.unpackbits(words.view(np.uint8), axis=1)
