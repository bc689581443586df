"""Association rules with one consequent, from frequent itemsets."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from edge.common.types.arrays import FloatArray, IntArray
from edge.features.mining.baskets import Baskets, count_support
from edge.features.mining.itemsets import Itemsets
from edge.features.mining.search import SearchOptions, mine_frequent_itemsets

_CHUNK_SIZE = 8192


class AssociationRule(Struct, gc=False):
    given: list[str] = field(name="if")
    then: str
    support: float
    confidence: float
    lift: float


class _RuleColumns(NamedTuple):
    """Rules in columnar form. An antecedent is identified by its length and index in that level."""

    lengths: IntArray
    antecedent_indices: IntArray
    consequents: IntArray
    counts: IntArray
    confidences: FloatArray


class AssociationRules:
    """Rules in descending order of lift, then support.

    They are stored as arrays and converted to objects lazily, so millions fit in memory.
    """

    def __init__(self, baskets: Baskets, itemsets: Itemsets, search: SearchOptions) -> None:
        self.transaction_count = baskets.transaction_count
        self._itemsets = itemsets
        if search.consequent is None:
            self.itemset_count = len(itemsets)
            self._consequents = np.array(itemsets.names, dtype=object)
            consequent_counts = baskets.select_items(itemsets.names).count_items()
            parts = _generate_rules(itemsets, search.min_confidence)
        else:
            # Count the itemsets that contain the consequent: one per antecedent, plus itself.
            self.itemset_count = len(itemsets) + (itemsets.transaction_count >= itemsets.min_count)
            self._consequents = np.array([search.consequent], dtype=object)
            consequent_counts = np.array([itemsets.transaction_count])
            parts = _generate_rules_for_consequent(baskets, itemsets, search.min_confidence)
        empty = np.zeros(0, dtype=np.int32)
        columns = zip(_RuleColumns(empty, empty, empty, empty, np.zeros(0)), *parts, strict=True)
        self._columns = rule_columns = _RuleColumns(*map(np.concatenate, columns))
        self._lifts = (
            rule_columns.confidences
            / (consequent_counts / max(baskets.transaction_count, 1))[rule_columns.consequents]
        )
        self._order = np.lexsort((-rule_columns.counts, -self._lifts))

    def __len__(self) -> int:
        return len(self._order)

    def __iter__(self) -> Iterator[AssociationRule]:
        return chain.from_iterable(self.iter_chunks())

    def iter_chunks(self) -> Iterator[list[AssociationRule]]:
        rule_columns = self._columns
        names = np.array(self._itemsets.names, dtype=object)
        alphabetical = np.argsort(names)
        sorted_names, ranks = names[alphabetical], np.argsort(alphabetical).astype(np.int32)
        members = [np.sort(ranks[level.members], axis=1) for level in self._itemsets.levels]
        for start in range(0, len(self), _CHUNK_SIZE):
            selection = self._order[start : start + _CHUNK_SIZE]
            lengths = rule_columns.lengths[selection]
            indices = rule_columns.antecedent_indices[selection]
            by_length = [
                iter(sorted_names[level[indices[lengths == length]]].tolist())
                for length, level in enumerate(members)
            ]
            yield list(
                map(
                    AssociationRule,
                    map(next, map(by_length.__getitem__, lengths.tolist())),
                    self._consequents[rule_columns.consequents[selection]].tolist(),
                    (rule_columns.counts[selection] / self.transaction_count).tolist(),
                    rule_columns.confidences[selection].tolist(),
                    self._lifts[selection].tolist(),
                )
            )


def mine_rules(baskets: Baskets, search: SearchOptions) -> AssociationRules:
    """Mine the rules. Raises UserError, suggesting a feasible support, if there are too many."""
    return AssociationRules(baskets, mine_frequent_itemsets(baskets, search), search)


def _generate_rules(itemsets: Itemsets, min_confidence: float) -> Iterator[_RuleColumns]:
    for length, level in enumerate(itemsets.levels[2:], 1):
        confidences = level.counts[:, None] / itemsets.levels[length].counts[level.subsets]
        is_confident = confidences >= min_confidence
        counts = np.repeat(level.counts.astype(np.int32), is_confident.sum(axis=1))
        lengths = np.full_like(counts, length)
        yield _RuleColumns(
            lengths,
            level.subsets[is_confident],
            level.members[is_confident],
            counts,
            confidences[is_confident],
        )


def _generate_rules_for_consequent(
    baskets: Baskets, antecedents: Itemsets, min_confidence: float
) -> Iterator[_RuleColumns]:
    bitmap = baskets.select_items(antecedents.names).build_bitmap()
    for length, level in enumerate(antecedents.levels[1:], 1):
        confidences = level.counts / count_support(bitmap, level.members)
        confident_indices = np.flatnonzero(confidences >= min_confidence)
        lengths = np.full_like(confident_indices, length)
        yield _RuleColumns(
            lengths,
            confident_indices,
            np.zeros_like(confident_indices),
            level.counts[confident_indices],
            confidences[confident_indices],
        )
