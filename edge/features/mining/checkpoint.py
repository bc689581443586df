"""Incremental mining: saves a search as an .npz checkpoint, and adds transactions to it."""

from dataclasses import dataclass
from hashlib import blake2b
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from msgspec import Struct, field, json

from edge.common.system.files import save_file
from edge.common.types.arrays import IntArray
from edge.common.types.errors import UserError
from edge.features.mining.apriori import SupportCounter
from edge.features.mining.baskets import Baskets, count_support
from edge.features.mining.itemsets import Itemsets
from edge.features.mining.rules import AssociationRules
from edge.features.mining.search import SearchOptions, mine_frequent_itemsets


def update_itemsets(
    previous: Itemsets, old: Baskets, new: Baskets, search: SearchOptions
) -> Itemsets:
    """Return the frequent itemsets of `old + new`, by FUP (Cheung, Han, Ng and Wong, 1996).

    `previous` must have been mined with the same consequent and maximum length. A previously
    frequent itemset is counted only in `new`. Any other had a count below `previous.min_count`, so
    `old` is scanned only if that bound could reach the new threshold.
    """
    combined = old + new
    min_count = search.compute_min_count(combined.transaction_count)

    def make_counter(ranked: Baskets) -> SupportCounter:
        old_bitmap, new_bitmap = (
            search.select_scope(part).select_items(ranked.names).build_bitmap()
            for part in (old, new)
        )

        def count_incrementally(members: IntArray) -> IntArray:
            new_counts = count_support(new_bitmap, members)
            old_counts = previous.get_counts(members, ranked.names)
            recount_indices = np.flatnonzero(
                (old_counts == 0) & (new_counts + previous.min_count > min_count)
            )
            old_counts[recount_indices] = count_support(old_bitmap, members[recount_indices])
            return old_counts + new_counts

        return count_incrementally

    return mine_frequent_itemsets(combined, search, make_counter)


FORMAT_VERSION = 1


class _Header(Struct):
    format: int
    search: SearchOptions
    digests: list[str]
    names: tuple[str, ...]
    transaction_count: int = field(name="size")
    frequent_names: tuple[str, ...]
    level_count: int = field(name="longest")


@dataclass(frozen=True)
class _Checkpoint:
    search: SearchOptions
    # One digest per added batch of transactions, to make additions idempotent.
    digests: list[str]
    baskets: Baskets
    itemsets: Itemsets


def add_and_mine(path: Path, new: Baskets, search: SearchOptions) -> tuple[AssociationRules, bool]:
    """Add `new` to the checkpoint at `path`, and mine all of its transactions.

    Return (rules, False if this batch had already been added).
    """
    checkpoint = _load_checkpoint(path) if path.exists() else None
    old, digests = (
        (checkpoint.baskets, checkpoint.digests)
        if checkpoint
        else (Baskets.from_transactions([]), [])
    )
    digest = blake2b(
        json.encode([new.names, new.transaction_count]) + _pack_cells(new).tobytes()
    ).hexdigest()
    is_new = digest not in digests
    new, digests = (new, [*digests, digest]) if is_new else (Baskets.from_transactions([]), digests)
    combined = old + new
    if checkpoint and _get_compatibility_key(checkpoint.search) == _get_compatibility_key(search):
        itemsets = update_itemsets(checkpoint.itemsets, old, new, search)
    else:
        itemsets = mine_frequent_itemsets(combined, search)
    _save_checkpoint(path, _Checkpoint(search, digests, combined, itemsets))
    return AssociationRules(combined, itemsets, search), is_new


def _get_compatibility_key(search: SearchOptions) -> tuple[str | None, int | None]:
    """Return the options that must match to reuse saved counts. The support may differ."""
    return search.consequent, search.max_length


def _pack_cells(baskets: Baskets) -> IntArray:
    return np.stack([baskets.rows, baskets.items])


def _save_checkpoint(path: Path, checkpoint: _Checkpoint) -> None:
    baskets, levels = checkpoint.baskets, checkpoint.itemsets.levels[1:]
    header = _Header(
        FORMAT_VERSION,
        checkpoint.search,
        checkpoint.digests,
        baskets.names,
        baskets.transaction_count,
        checkpoint.itemsets.names,
        len(levels),
    )
    content = BytesIO()
    np.savez(
        content,
        *(np.stack([level.keys, level.counts]) for level in levels),
        header=np.frombuffer(json.encode(header), np.uint8),
        cells=_pack_cells(baskets).astype(np.int32),
    )
    save_file(path, content.getvalue())


def _load_checkpoint(path: Path) -> _Checkpoint:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            header = json.decode(arrays["header"].tobytes(), type=_Header)
            cells = arrays["cells"].astype(np.intp)
            levels = [arrays[f"arr_{index}"] for index in range(header.level_count)]
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile):
        raise UserError(f"{path}: not a saved search. Name a new file to start one.") from None
    if header.format > FORMAT_VERSION:
        raise UserError(f"{path}: written by a newer Penside. Upgrade Penside.")
    baskets, search = Baskets(header.names, header.transaction_count, *cells), header.search
    itemsets = Itemsets(
        header.frequent_names,
        search.select_scope(baskets).transaction_count,
        search.compute_min_count(baskets.transaction_count),
    )
    for keys, counts in levels:
        parents, items = np.divmod(keys, len(itemsets.names))
        itemsets.add_level(parents, items, counts)
    return _Checkpoint(search, header.digests, baskets, itemsets)
