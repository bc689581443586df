import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.common.types.readings import Fix
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.herd.events import Tag
from edge.features.herd.registry import Herd
from edge.features.proximity.pairs import iter_named_pairs
from edge.features.proximity.positions.types import BarnLayout
from tests.support.positions import (
    MIDNIGHT,
    aggregate_fixes,
    count_contacts_brute_force,
    get_pair_seconds_by_date,
    make_distant_fixes,
    make_random_fixes,
    make_stationary_fixes,
)

TODAY = "2024-05-06"
NOON = MIDNIGHT + 12 * HOUR


def make_square(left, side=10):
    return [(left, 0), (left + side, 0), (left + side, side), (left, side)]


@given(st.integers(0, 10**6), st.sampled_from([10, 10, 7, 60]))
def test_totals_match_reference_for_any_order_and_chunking(seed, interval):
    fixes = make_random_fixes(seed)
    shuffled = random.Random(seed).sample(fixes, len(fixes))

    days = aggregate_fixes(shuffled[:50], shuffled[50:], shuffled[:20], interval_s=interval)

    assert get_pair_seconds_by_date(days) == count_contacts_brute_force(fixes, interval=interval)


def test_distance_threshold_is_exclusive():
    positions = {"a": (1, 0), "b": (2.5, 0), "c": (20, 0), "d": (21.49, 0)}

    days = aggregate_fixes(
        make_distant_fixes(positions, MIDNIGHT), make_stationary_fixes(positions, NOON, NOON + 60)
    )

    assert get_pair_seconds_by_date(days) == {TODAY: {("c", "d"): 60}}


def test_fix_is_held_for_exactly_max_age():
    fixes = [Fix(NOON, "a", 0, 0), *make_stationary_fixes({"b": (1, 0)}, NOON, NOON + HOUR)]

    assert get_pair_seconds_by_date(aggregate_fixes(make_distant_fixes("ab", MIDNIGHT), fixes)) == {
        TODAY: {("a", "b"): 310}
    }


def test_a_tag_that_spans_exactly_the_limit_is_static():
    fixes = [Fix(NOON, "post", 3.3, 0), Fix(NOON + 10, "post", 8.3, 5), Fix(NOON, "cow", 3, 0)]

    (day,) = aggregate_fixes(make_distant_fixes(["cow"], MIDNIGHT), fixes)

    assert (day.static_tags, day.animals, len(day.a)) == (["post"], ["cow"], 0)
    assert {(x, y) for x, y, _ in day.occupancy.tolist()} == {(3, 0), (100, 100)}


@pytest.mark.parametrize(("date", "hours"), [("2024-03-31", 23), ("2024-10-27", 25)])
def test_days_follow_local_midnight_across_dst(date, hours):
    berlin = ZoneInfo("Europe/Berlin")
    start = datetime.fromisoformat(date).replace(tzinfo=berlin).timestamp()
    fixes = make_stationary_fixes(
        {"a": (0, 0), "b": (1, 0)}, start - HOUR, start + 26 * HOUR, interval_s=200
    )
    fixes += make_stationary_fixes({"a": (9, 0), "b": (10, 0)}, start + 5, start + 6)

    assert get_pair_seconds_by_date(aggregate_fixes(fixes, zone=berlin))[date] == {
        ("a", "b"): hours * HOUR
    }


def test_a_pair_is_in_a_named_zone_when_either_is_and_the_earlier_zone_wins():
    layout = BarnLayout({"feed": [make_square(0)], "bed": [make_square(10.5), make_square(40)]})
    x_pairs_by_minute = [(9.8, 10.7), (20, 21), (30, 31), (44, 45), (9.5, 10.2)]
    fixes = [
        fix
        for n, (a, b) in enumerate(x_pairs_by_minute)
        for fix in make_stationary_fixes(
            {"a": (a, 1), "b": (b, 1)}, NOON + 60 * n, NOON + 60 * n + 60
        )
    ]

    (day,) = aggregate_fixes(fixes, layout=layout)

    (pair,) = next(iter_named_pairs(day))
    assert (pair.seconds, pair.zones) == (300, {"feed": 120, "bed": 120, "general": 60})


def test_reassigned_tag_splits_contacts_between_animals():
    reassigned_at = NOON + 125
    herd = Herd(
        [
            Tag(animal="Ada", time=to_datetime(MIDNIGHT - DAY), tag="1"),
            Tag(animal="Bea", time=to_datetime(reassigned_at), tag="1"),
        ]
    )
    fixes = make_stationary_fixes({"1": (0, 0), "2": (1, 0)}, NOON, NOON + 1200)

    days = aggregate_fixes(make_distant_fixes("12", MIDNIGHT), fixes, herd=herd)

    assert get_pair_seconds_by_date(days) == {TODAY: {("2", "Ada"): 130, ("2", "Bea"): 1070}}


def test_outlier_timestamp_years_ahead_creates_no_intermediate_days():
    fixes = [*make_random_fixes(1), Fix(MIDNIGHT + 20 * 365 * DAY, "t0", 0, 0)]

    assert [day.date for day in aggregate_fixes(fixes)] == ["2024-05-05", TODAY, "2044-05-01"]
