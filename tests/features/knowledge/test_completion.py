from datetime import datetime, timedelta, timezone

from edge.features.herd.events import Insemination, SeenHeat, SeenSign
from edge.features.knowledge.completion import collect_confirmed_heat_signs, mine_edges


def to_pairs(edges):
    return {("".join(edge.given), edge.then) for edge in edges}


def test_low_support_pairs_are_retained_but_triples_are_not():
    edges = mine_edges(["abc"] * 3 + ["def"] * 20 + ["z"] * 177, "test")
    assert {("a", "b"), ("de", "f")} <= to_pairs(edges)
    assert ("ab", "c") not in to_pairs(edges)
    rare = next(edge for edge in edges if edge.given == ("a",))
    assert (rare.support, rare.confidence, rare.lift, rare.source) == (0.015, 1, 66.67, "test")


def test_independent_or_too_few_cases_yield_no_edges():
    assert mine_edges(["ab"] * 9 + ["b"], "test") == []
    assert mine_edges(["ab", "ab", "cd", "ef"], "test") == []
    assert mine_edges([], "test") == []


def test_only_confirmed_heats_are_counted_once():
    def make_event(day, kind, **fields):
        time = datetime(2026, 3, 1, tzinfo=timezone.utc) + timedelta(days=day)
        return kind(animal="7", time=time, **fields)

    events = [
        make_event(0, SeenSign, sign="mucus"),
        make_event(0.2, SeenHeat),
        make_event(1, Insemination),
        make_event(10, SeenSign, sign="bellowing"),
        make_event(21, SeenSign, sign="standing"),
        make_event(42, Insemination),
    ]
    assert collect_confirmed_heat_signs(events, []) == [{"mucus"}, {"standing"}]
