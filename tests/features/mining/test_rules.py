import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.common.types.errors import UserError
from edge.features.mining import apriori, fp_growth
from edge.features.mining.basket_files import read_transactions
from edge.features.mining.baskets import Baskets
from edge.features.mining.checkpoint import update_itemsets
from edge.features.mining.rules import AssociationRules, mine_rules
from edge.features.mining.search import SearchOptions, mine_frequent_itemsets

ALGORITHMS = ["fp-growth", "apriori"]

transactions = st.lists(st.lists(st.sampled_from("abcdefg"), max_size=7), max_size=30)
searches = st.builds(
    SearchOptions,
    min_support=st.floats(0.01, 1),
    min_confidence=st.floats(0, 1),
    max_length=st.none() | st.integers(2, 4),
    consequent=st.none() | st.just("a"),
    algorithm=st.sampled_from(ALGORITHMS),
)


def get_metrics(rules):
    return {(tuple(r.given), r.then): (r.support, r.confidence, r.lift) for r in rules}


def assert_rules_equal(rules, expected):
    actual = get_metrics(rules)
    assert len(rules) == len(actual)
    assert actual.keys() == expected.keys()
    assert np.allclose([actual[key] for key in expected], list(expected.values()))


def mine_by_brute_force(rows, search):
    def count_rows(*items):
        return sum(set(items) <= set(row) for row in rows)

    rules = {}
    for length in range(1, search.max_length or 7):
        for antecedent in combinations("abcdefg", length):
            for consequent in set(search.consequent or "abcdefg") - set(antecedent):
                joint_count = count_rows(*antecedent, consequent)
                if joint_count and joint_count >= round(search.min_support * len(rows), 8):
                    confidence = joint_count / count_rows(*antecedent)
                    lift = confidence * len(rows) / count_rows(consequent)
                    rules[antecedent, consequent] = (joint_count / len(rows), confidence, lift)
    return {key: rule for key, rule in rules.items() if rule[1] >= search.min_confidence}


def make_random_table(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.uniform(0.05, 0.9 if seed % 2 else 0.4, 11)
    return rng.random((rng.integers(50, 400), 11)) < probabilities


def to_baskets(table):
    return Baskets(tuple(f"i{n:02}" for n in range(table.shape[1])), len(table), *np.nonzero(table))


@given(transactions, searches)
def test_rules_match_brute_force(rows, search):
    search = replace(search, min_support=search.min_support / 3)
    assert_rules_equal(
        mine_rules(Baskets.from_transactions(rows), search), mine_by_brute_force(rows, search)
    )


@pytest.mark.parametrize("seed", range(8))
def test_rules_match_mlxtend_on_random_tables(seed):
    mlxtend = pytest.importorskip("mlxtend.frequent_patterns")
    import pandas as pd

    table = make_random_table(seed)
    baskets = to_baskets(table)
    itemsets = mlxtend.fpgrowth(
        pd.DataFrame(table, columns=baskets.names), 0.0301, use_colnames=True
    )
    expected = {
        (tuple(sorted(r.antecedents)), *r.consequents): (r.support, r.confidence, r.lift)
        for r in mlxtend.association_rules(itemsets, min_threshold=0.3001).itertuples()
        if len(r.consequents) == 1
    }
    assert expected
    for algorithm in ALGORITHMS:
        search = SearchOptions(min_support=0.0301, min_confidence=0.3001, algorithm=algorithm)
        rules = mine_rules(baskets, search)
        assert rules.itemset_count == len(itemsets)
        assert_rules_equal(rules, expected)


@pytest.mark.parametrize(
    ("name", "min_count", "itemsets"),
    [("groceries", 10, 13_492), ("chess", 2_557, 8_227), ("mushroom", 1_625, 53_583)],
)
def test_itemset_counts_match_published_values(shared_data, name, min_count, itemsets):
    baskets = Baskets.from_transactions(
        read_transactions(shared_data / "itemsets" / f"{name}.csv").baskets
    )
    for algorithm in ALGORITHMS:
        search = SearchOptions(
            min_support=min_count / baskets.transaction_count,
            min_confidence=0.5,
            algorithm=algorithm,
        )
        rules = mine_rules(baskets, search)
        assert rules.itemset_count == itemsets
        assert name != "groceries" or len(rules) == 5_668


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_result_is_independent_of_chunk_size_and_numpy_version(monkeypatch, algorithm):
    baskets = to_baskets(make_random_table(1))
    search = SearchOptions(min_support=0.05, min_confidence=0.5, algorithm=algorithm)
    expected = list(mine_rules(baskets, search))
    monkeypatch.setattr(fp_growth, "_CHUNK_SIZE", 40)
    monkeypatch.setattr(apriori, "_CHUNK_SIZE", 7)
    monkeypatch.delattr(np, "bitwise_count", raising=False)
    assert list(mine_rules(baskets, search)) == expected


@given(transactions, transactions, searches, st.floats(0.01, 0.5))
def test_incremental_update_equals_full_run_at_new_support(first, second, search, support):
    old, new = Baskets.from_transactions(first), Baskets.from_transactions(second)
    later = replace(search, min_support=support)
    itemsets = update_itemsets(mine_frequent_itemsets(old, search), old, new, later)
    full = mine_rules(Baskets.from_transactions(first + second), later)
    rules = AssociationRules(old + new, itemsets, later)
    assert (rules.itemset_count, list(rules)) == (full.itemset_count, list(full))


def test_rules_are_sorted_by_lift_regardless_of_row_order():
    table, search = make_random_table(3), SearchOptions(min_support=0.05, min_confidence=0.5)
    rules = list(mine_rules(to_baskets(table), search))
    assert rules == list(mine_rules(to_baskets(table[::-1]), search))
    assert [rule.lift for rule in rules] == sorted((rule.lift for rule in rules), reverse=True)


def test_thresholds_are_inclusive():
    rows = [["a", "b"]] * 7 + [["a"]] * 3 + [["c"]] * 90
    rules = mine_rules(
        Baskets.from_transactions(rows), SearchOptions(min_support=0.07, min_confidence=0.7)
    )
    assert (("a",), "b") in get_metrics(rules)


def make_dense_baskets():
    return to_baskets(np.random.default_rng(0).random((300, 40)) < 0.8)


def make_baskets_with_long_itemset():
    """Return baskets with a combinatorial explosion that sampling is likely to miss."""
    rows = [[f"a{n}", f"b{n}"] for n in range(1500)] + [[f"c{n}" for n in range(22)]]
    return Baskets.from_transactions(rows * 2)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("baskets", [make_dense_baskets, make_baskets_with_long_itemset])
def test_oversized_search_suggests_feasible_support(baskets, algorithm):
    search = SearchOptions(
        min_support=5e-4, min_confidence=0.5, algorithm=algorithm, most_candidates=10**5
    )
    with pytest.raises(UserError, match="too many rules") as raised:
        mine_rules(baskets(), search)
    support = float(re.search(r"A support of ([\d.]+) would work", str(raised.value))[1])
    assert support < 0.6
    mine_rules(baskets(), replace(search, min_support=support))


def test_oversized_search_suggests_length_limit():
    baskets = Baskets.from_transactions([[str(n) for n in range(60)]] * 5)
    with pytest.raises(UserError, match="limit the length"):
        mine_rules(baskets, SearchOptions(min_support=0.5, min_confidence=0.5))
    assert (
        len(mine_rules(baskets, SearchOptions(min_support=0.5, min_confidence=0.5, max_length=2)))
        == 60 * 59
    )


@pytest.mark.parametrize(
    "overrides",
    [{"min_support": 0}, {"min_support": 5}, {"min_confidence": float("nan")}, {"max_length": 1}],
)
def test_invalid_search_options_are_rejected(overrides):
    with pytest.raises(UserError):
        SearchOptions(**{"min_support": 0.1, "min_confidence": 0.5, **overrides})
