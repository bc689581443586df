import numpy as np
import pytest

from edge.common.types.errors import UserError
from edge.features.mining.baskets import Baskets
from edge.features.mining.checkpoint import add_and_mine
from edge.features.mining.rules import mine_rules
from edge.features.mining.search import SearchOptions

SEARCH = SearchOptions(min_support=0.05, min_confidence=0.4)


def make_transactions(seed):
    rng = np.random.default_rng(seed)
    return [[f"i{n}" for n in rng.integers(seed, seed + 8, 5)] for _ in range(40)]


def test_incremental_mining_equals_full_run_after_option_changes(tmp_path):
    searches = [
        SEARCH,
        SEARCH,
        SearchOptions(min_support=0.02, min_confidence=0.1, max_length=2),
        SearchOptions(min_support=0.02, min_confidence=0.1, consequent="i5"),
        SearchOptions(min_support=0.01, min_confidence=0.1, consequent="i5"),
    ]
    rows = []
    for seed, search in enumerate(searches):
        rows += make_transactions(seed)
        rules, is_new = add_and_mine(
            tmp_path / "search", Baskets.from_transactions(make_transactions(seed)), search
        )
        assert is_new
        assert list(rules) == list(mine_rules(Baskets.from_transactions(rows), search)) != []


def test_adding_same_transactions_is_idempotent(tmp_path):
    first, _ = add_and_mine(
        tmp_path / "search", Baskets.from_transactions(make_transactions(0)), SEARCH
    )
    repeated, is_new = add_and_mine(
        tmp_path / "search", Baskets.from_transactions(make_transactions(0)), SEARCH
    )
    assert (is_new, repeated.transaction_count, list(repeated)) == (False, 40, list(first))


@pytest.mark.parametrize("content", [b"", b"a,b\n", b"PK\x03\x04 cut short"])
def test_non_checkpoint_file_is_not_overwritten(tmp_path, content):
    path = tmp_path / "mine.csv"
    path.write_bytes(content)
    with pytest.raises(UserError, match="not a saved search"):
        add_and_mine(path, Baskets.from_transactions(make_transactions(0)), SEARCH)
    assert path.read_bytes() == content
