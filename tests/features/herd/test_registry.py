import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.common.types.errors import UserError
from edge.common.types.times import DAY, to_datetime
from edge.features.herd.events import (
    BoarCheck,
    BreedAgain,
    Calving,
    Details,
    DoNotBreed,
    Insemination,
    Left,
    PenMove,
    PregnancyCheck,
    SeenHeat,
    Stall,
    Tag,
    TagRemoved,
    Weaning,
)
from edge.features.herd.registry import Herd
from edge.features.herd.stalls import build_weaning_events, parse_stall_names
from tests.support.herd import NOON, make_event_days_ago


def resolve_tag_by_day(herd, tag, *days):
    return [herd.resolve_tag(tag, NOON - day * DAY) for day in days]


def test_unassigned_tag_or_stall_resolves_to_its_own_id():
    assert Herd().resolve_tag("007", NOON) == "007"
    assert Herd().resolve_stall("3", NOON) == "3"


def test_reassigned_tag_resolves_by_time():
    herd = Herd(
        [
            make_event_days_ago(9, Tag, "a", tag="t"),
            make_event_days_ago(5, Tag, "b", tag="t"),
            make_event_days_ago(2, Left, "b"),
        ]
    )
    assert resolve_tag_by_day(herd, "t", 10, 9, 6, 5, 3, 2) == ["t", "a", "a", "b", "b", "t"]
    assert herd.list_tags("a", NOON) == []


def test_removing_one_tag_keeps_the_other():
    herd = Herd(
        [
            make_event_days_ago(9, Tag, tag="leg"),
            make_event_days_ago(8, Tag, tag="ear"),
            make_event_days_ago(1, TagRemoved, tag="leg"),
        ]
    )
    assert herd.list_tags("7", NOON - 2 * DAY) == ["ear", "leg"]
    assert herd.list_tags("7", NOON) == ["ear"]


def test_stall_assignment_is_one_to_one():
    herd = Herd(
        [
            make_event_days_ago(9, Stall, "a", stall="1"),
            make_event_days_ago(5, Stall, "a", stall="2"),
            make_event_days_ago(3, Stall, "b", stall="2"),
        ]
    )
    assert herd.resolve_stall("1", NOON - 4 * DAY) == "1"
    assert herd.resolve_stall("2", NOON - 4 * DAY) == "a"
    assert (herd.find_stall("a", NOON), herd.find_stall("b", NOON)) == (None, "2")


def test_calving_resets_cycle_and_increments_parity_once():
    herd = Herd(
        [
            make_event_days_ago(400, Details, parity=1),
            make_event_days_ago(330, Insemination),
            make_event_days_ago(290, PregnancyCheck, pregnant=True),
            make_event_days_ago(50, Calving),
            make_event_days_ago(49, Calving),
        ]
    )
    assert herd.get_cycle("7", NOON - 100 * DAY).pregnant
    cycle = herd.get_cycle("7", NOON)
    assert (cycle.species, cycle.parity, cycle.served, cycle.pregnant) == ("cow", 2, None, False)


@pytest.mark.parametrize(
    "later",
    [make_event_days_ago(1, SeenHeat), make_event_days_ago(1, PregnancyCheck, pregnant=False)],
)
def test_failed_insemination_clears_served(later):
    assert (
        Herd([make_event_days_ago(22, Insemination), make_event_days_ago(21, SeenHeat)])
        .get_cycle("7", NOON)
        .served
    )
    assert Herd([make_event_days_ago(22, Insemination), later]).get_cycle("7", NOON).served is None


def test_reused_id_starts_new_cycle():
    herd = Herd(
        [
            make_event_days_ago(90, DoNotBreed),
            make_event_days_ago(80, Left),
            make_event_days_ago(5, Calving),
        ]
    )
    assert herd.get_cycle("7", NOON - 10 * DAY).left
    assert not herd.get_cycle("7", NOON).left
    assert not herd.get_cycle("7", NOON).do_not_breed


def test_listeners_are_notified_after_all_changes_apply():
    herd, notifications = Herd(), []
    herd.add_listener(
        lambda event, is_active: notifications.append(
            (event.kind, is_active, len(herd.get_animals()))
        )
    )
    herd.apply_changes(
        [
            (make_event_days_ago(1, Weaning, "a"), True),
            (make_event_days_ago(1, SeenHeat, "b"), True),
        ]
    )
    herd.apply_changes([(make_event_days_ago(1, Weaning, "a"), False)])
    assert notifications == [("weaning", True, 2), ("seen_heat", True, 2), ("weaning", False, 1)]


def build_event_strategy(kind, **fields):
    return st.builds(
        make_event_days_ago, st.integers(0, 3), st.just(kind), st.sampled_from("abc"), **fields
    )


RESOURCES = st.sampled_from("xy")
EVENTS = st.one_of(
    build_event_strategy(Tag, tag=RESOURCES),
    build_event_strategy(TagRemoved, tag=RESOURCES),
    build_event_strategy(Stall, stall=RESOURCES),
    build_event_strategy(PenMove, group=RESOURCES),
    build_event_strategy(BoarCheck, standing=st.booleans()),
    *map(build_event_strategy, (Calving, Weaning, Insemination, DoNotBreed, BreedAgain, Left)),
)


@given(st.lists(EVENTS, min_size=8, max_size=30), st.randoms())
def test_herd_state_is_independent_of_arrival_order(events, rng):
    bulk, incremental = Herd(events), Herd()
    for event in rng.sample(events, len(events)):
        incremental.apply_changes([(event, True)])

    def get_state(herd, at):
        assignees = [(herd.resolve_tag(x, at), herd.resolve_stall(x, at)) for x in "xy"]
        return assignees, [herd.get_cycle(animal, at) for animal in "abc"]

    for day in range(5):
        assert get_state(bulk, NOON - day * DAY) == get_state(incremental, NOON - day * DAY)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1-3, 7", ["1", "2", "3", "7"]),
        ("A08 – A10", ["A08", "A09", "A10"]),
        ("B9-11", ["B9", "B10", "B11"]),
        ("3..1", ["3", "2", "1"]),
        ("row-1..row-2; end", ["row-1", "row-2", "end"]),
        ("2-1..2-3", ["2-1", "2-2", "2-3"]),
    ],
)
def test_parse_stall_names_expands_ranges(text, names):
    assert parse_stall_names(text) == names


@pytest.mark.parametrize(
    ("sows", "stalls", "expected_error"),
    [
        (["a", "b", "c"], "1-2", "3 sows do not fit the 2 stalls"),
        (["a", "a"], "", "sow a is named 2 times"),
        (["a"], "1-3,2", "stall 2 is named 2 times"),
        (["a"], "1-999999999", "more than 2000"),
    ],
)
def test_invalid_weaning_batch_is_rejected(sows, stalls, expected_error):
    with pytest.raises(UserError, match=expected_error):
        build_weaning_events(sows, stalls, to_datetime(NOON))
