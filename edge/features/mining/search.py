"""Frequent itemset search, with size estimation and limits."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import ceil, floor, inf, log10
from typing import Literal, NamedTuple

import numpy as np

from edge.common.types.errors import UserError
from edge.features.mining.apriori import SupportCounter, mine_next_level
from edge.features.mining.baskets import Baskets, Bitmap, count_support
from edge.features.mining.fp_growth import mine_fp_growth
from edge.features.mining.itemsets import ItemsetBatch, Itemsets

_SAMPLE_SIZE = 64


class SizeEstimate(NamedTuple):
    # An itemset of k items yields k candidate rules.
    candidate_rules: float
    # The approximate number of bitmap words that Apriori would read.
    cost: float


def estimate_search_sizes(bitmap: Bitmap, min_count: int) -> Iterator[SizeEstimate]:
    """Yield cumulative estimates for the maximum lengths 1, 2 and so on.

    An itemset of length k extends k itemsets of length k - 1. The count at length k is therefore
    the previous count times the mean number of frequent extensions, divided by k. Extensions drawn
    uniformly from a uniform sample are again a uniform sample.
    """
    rng = np.random.default_rng(0)
    members = np.zeros((1, 0), dtype=np.intp)
    can_extend = np.ones((1, len(bitmap)), dtype=bool)
    itemset_count, rule_count, cost = 1.0, 0.0, 0.0
    while can_extend.any():
        parents, items = np.nonzero(can_extend)
        candidates = np.column_stack([members[parents], items])
        is_frequent = count_support(bitmap, candidates) >= min_count
        can_extend[parents, items] = is_frequent
        length = candidates.shape[1]
        scale = itemset_count / len(members) / length
        itemset_count = scale * is_frequent.sum()
        rule_count += itemset_count * length
        # Pruning a candidate costs about as much as reading 50 words.
        cost += scale * candidates.size * (bitmap.shape[1] + 50)
        yield SizeEstimate(rule_count, cost)

        sample = rng.permutation(np.flatnonzero(is_frequent))[:_SAMPLE_SIZE]
        members, can_extend = candidates[sample], can_extend[parents[sample]]
        can_extend[np.arange(len(sample)), items[sample]] = False


Algorithm = Literal["fp-growth", "apriori"]
# Receives the transactions restricted to the frequent items, indexed as in the search.
CounterFactory = Callable[[Baskets], SupportCounter]

# Frequent items × transactions. This is a 512 MB bitmap.
MAX_BITMAP_BITS = 1 << 32
# Every pair of frequent items is a candidate.
MAX_FREQUENT_ITEMS = 20_000
_MAX_SUGGESTION_COST = 500_000_000


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """Thresholds and limits for mining. The field names are stored in checkpoints."""

    min_support: float
    min_confidence: float
    # The maximum number of items in a rule, including its consequent.
    max_length: int | None = None
    consequent: str | None = None
    algorithm: Algorithm = "fp-growth"
    # The maximum number of rules before the confidence filter. It bounds memory and output size.
    most_candidates: int = 10_000_000

    def __post_init__(self) -> None:
        if not 0 < self.min_support <= 1:
            raise UserError(
                f"--min-support {self.min_support:g}: must be in (0, 1]; write 5% as 0.05."
            )
        if not 0 <= self.min_confidence <= 1:
            raise UserError(
                f"--min-confidence {self.min_confidence:g}: must be in [0, 1]; write 70% as 0.7."
            )
        if self.max_length is not None and self.max_length < 2:
            raise UserError(f"--max-length {self.max_length}: must be at least 2.")

    def compute_min_count(self, transaction_count: int) -> int:
        # Round first: 0.07 × 100 is slightly above 7 in floating point.
        return max(1, ceil(round(self.min_support * transaction_count, 8)))

    def select_scope(self, baskets: Baskets) -> Baskets:
        """Return the transactions to mine: with a fixed consequent, those that contain it."""
        return baskets if self.consequent is None else baskets.select_containing(self.consequent)

    @property
    def max_itemset_length(self) -> int:
        """The maximum length of the itemsets mined from `select_scope`."""
        return (self.max_length or 1 << 30) - (self.consequent is not None)


class _TooLargeError(Exception):
    pass


def mine_frequent_itemsets(
    baskets: Baskets, search: SearchOptions, make_counter: CounterFactory | None = None
) -> Itemsets:
    """Mine the frequent itemsets of `search.select_scope(baskets)`.

    Passing `make_counter` forces Apriori. Raises UserError if the search exceeds its limits.
    """
    scope = search.select_scope(baskets)
    min_count = search.compute_min_count(baskets.transaction_count)
    try:
        return _mine_itemsets(scope, min_count, search, make_counter)
    except _TooLargeError:
        raise UserError(
            f"a support of {search.min_support:g} would give too many rules to try "
            f"(the limit is {search.most_candidates:,}). "
            f"{_propose_support(scope, baskets.transaction_count, search)}"
        ) from None


def _mine_itemsets(
    scope: Baskets,
    min_count: int,
    search: SearchOptions,
    make_counter: CounterFactory | None = None,
) -> Itemsets:
    ranked = scope.select_items(scope.find_frequent_names(min_count))
    # The estimate is approximate, so allow a factor of 2. `_add_levels` enforces the exact limit.
    if not _is_within_limits(
        ranked, min_count, search.max_itemset_length, 2 * search.most_candidates
    ):
        raise _TooLargeError
    itemsets = Itemsets(ranked.names, ranked.transaction_count, min_count)
    if make_counter is None and search.algorithm == "fp-growth":
        _add_levels(
            itemsets,
            mine_fp_growth(ranked, min_count, search.max_itemset_length),
            search.most_candidates,
        )
        return itemsets
    support_counter = (
        make_counter(ranked) if make_counter else partial(count_support, ranked.build_bitmap())
    )
    for length in range(1, search.max_itemset_length + 1):
        _add_levels(itemsets, mine_next_level(itemsets, support_counter), search.most_candidates)
        if len(itemsets.levels) == length:
            break
    return itemsets


def _add_levels(itemsets: Itemsets, batches: Iterable[ItemsetBatch], max_candidates: int) -> None:
    candidate_count = sum(level.members.size for level in itemsets.levels)
    by_length = defaultdict(list)
    for batch in batches:
        candidate_count += batch.length * len(batch.items)
        # Every subset of a frequent itemset is frequent, so one long itemset gives a lower bound.
        if max(candidate_count, batch.length * 2 ** (batch.length - 1)) > max_candidates:
            raise _TooLargeError
        by_length[batch.length].append(batch[1:])
    for length in sorted(by_length):
        itemsets.add_level(*map(np.concatenate, zip(*by_length[length], strict=True)))


def _is_within_limits(
    scope: Baskets, min_count: int, max_length: int, max_candidates: float, max_cost: float = inf
) -> bool:
    names = scope.find_frequent_names(min_count)
    if len(names) > MAX_FREQUENT_ITEMS or len(names) * scope.transaction_count > MAX_BITMAP_BITS:
        return False
    by_length = islice(
        estimate_search_sizes(scope.select_items(names).build_bitmap(), min_count), max_length
    )
    return all(
        estimate.candidate_rules <= max_candidates and estimate.cost <= max_cost
        for estimate in by_length
    )


def _propose_support(scope: Baskets, transaction_count: int, search: SearchOptions) -> str:
    """Return advice with a verified feasible support. Targets a small search, to verify quickly."""

    def is_small_search(min_count: int) -> bool:
        return _is_within_limits(
            scope,
            min_count,
            search.max_itemset_length,
            search.most_candidates / 10,
            _MAX_SUGGESTION_COST,
        )

    counts = range(search.compute_min_count(transaction_count) + 1, scope.transaction_count + 1)
    index = bisect_left(counts, True, key=is_small_search)
    min_count = counts[index] if index < len(counts) else scope.transaction_count
    while True:
        try:
            _mine_itemsets(scope, min_count, replace(search, algorithm="apriori"))
        except _TooLargeError:
            if min_count == scope.transaction_count:
                return "So many items always go together that no support helps: limit the length."
            min_count = min(2 * min_count, scope.transaction_count)
        else:
            support = _format_rounded_up(min_count / transaction_count)
            return f"A support of {support} would work, and a limit on length may allow less."


def _format_rounded_up(fraction: float) -> str:
    decimals = 1 - floor(log10(fraction))
    return f"{ceil(round(fraction * 10**decimals, 8)) / 10**decimals:.{decimals}f}"
