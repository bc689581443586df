from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.features.mating.pedigree import (
    compute_calf_inbreeding,
    find_cyclic_animals,
    find_invalid_parents,
)

FULL_SIBS = {"cow": ("a", "b"), "sire": ("a", "b")}


@pytest.mark.parametrize(
    ("pedigree", "expected"),
    [
        ({}, 0),
        ({"cow": ("a", None), "sire": ("b", None)}, 0),
        ({"cow": ("sire", "b")}, 1 / 4),
        (FULL_SIBS, 1 / 4),
        ({"cow": ("a", "b"), "sire": ("a", "c")}, 1 / 8),
        ({"cow": ("x", "m"), "m": ("sire", "y")}, 1 / 8),
        ({"cow": ("p", None), "sire": ("q", None), "p": ("a", "b"), "q": ("a", "b")}, 1 / 16),
        # Half-sibs whose common sire has an inbreeding coefficient of 1/4.
        ({"cow": ("a", "x"), "sire": ("a", "y"), "a": ("g", "d"), "d": ("g", "z")}, 5 / 32),
    ],
)
def test_inbreeding_matches_textbook_values(pedigree, expected):
    assert compute_calf_inbreeding(pedigree, ["cow"], ["sire"])[0, 0] == pytest.approx(expected)


def test_repeated_full_sib_mating_gives_wrights_series():
    pedigree = {f"{sex}{n}": (f"m{n - 1}", f"f{n - 1}") for n in range(1, 7) for sex in "mf"}
    actual = [compute_calf_inbreeding(pedigree, [f"f{n}"], [f"m{n}"])[0, 0] for n in range(1, 7)]
    assert actual == pytest.approx([0.25, 0.375, 0.5, 0.594, 0.672, 0.734], abs=5e-4)


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), min_size=2, max_size=11))
def test_inbreeding_matches_recursive_definition(draws):
    # Even numbers are males. Parents have lower numbers than their calves.
    parents = {n: (2 * (s % (n // 2)), 2 * (d % (n // 2)) + 1) for n, (s, d) in enumerate(draws, 2)}

    @cache
    def compute_kinship(a, b):
        older, younger = sorted((a, b))
        if younger not in parents:
            return 0.5 * (a == b)
        if a == b:
            return (1 + compute_kinship(*parents[a])) / 2
        return sum(compute_kinship(older, parent) for parent in parents[younger]) / 2

    pedigree_by_name = {str(n): tuple(map(str, pair)) for n, pair in parents.items()}
    actual = compute_calf_inbreeding(
        pedigree_by_name, list(pedigree_by_name), list(pedigree_by_name)
    )
    assert actual.ravel() == pytest.approx(
        [compute_kinship(a, b) for a in parents for b in parents]
    )


def test_cycle_detection_excludes_descendants():
    pedigree = {"a": (None, "b"), "b": (None, "a"), "calf": (None, "a"), "own": ("own", None)}
    assert find_cyclic_animals(pedigree) == ["a", "b", "own"]


def test_entry_error_retains_majority_role_and_placeholder_has_none():
    pedigree = {f"d{n}": ("bull", "X") for n in range(5)} | {"slip": ("X", "bull")}
    assert find_invalid_parents(pedigree) == ({"X"}, {"bull"})
    pedigree |= {f"e{n}": ("X", None) for n in range(5)}
    assert find_invalid_parents(pedigree) == ({"X"}, {"X", "bull"})
