import pytest

from edge.features.herd.commands import Answer, WeanBatch
from edge.features.herd.entry_checks import find_entry_warnings
from edge.features.herd.events import Birth, Calving, Details, DoNotBreed, Insemination, Left
from edge.features.herd.registry import Herd
from tests.support.herd import NOON, make_event_days_ago, record_events

EVENTS = [
    make_event_days_ago(9, Details, "111", name="Zoë"),
    make_event_days_ago(9, Calving, "111"),
    make_event_days_ago(5, Left, "12"),
]


@pytest.fixture
def device(box):
    device = box()
    device.now = NOON
    record_events(device, *EVENTS)
    return device


@pytest.mark.parametrize(
    ("kind", "animal", "expected_warnings"),
    [
        (DoNotBreed, "111", []),
        (DoNotBreed, "sensor only", []),
        (DoNotBreed, "0111", [("ask.lookalike", "111")]),
        (DoNotBreed, "zoe", [("ask.lookalike", "111")]),
        (DoNotBreed, "1111", [("ask.new_animal", "1111")]),
        (Birth, "1111", []),
        (Insemination, "12", [("ask.left", "12")]),
    ],
)
def test_entry_warnings(kind, animal, expected_warnings):
    events = [make_event_days_ago(0, kind, animal)]
    warnings = find_entry_warnings(Herd(EVENTS), events, {"sensor only"})
    assert [(warning.key, warning.text) for warning in warnings] == expected_warnings


def test_served_answer_is_refused_for_animal_that_left(device):
    response = device.engine.apply_command(Answer(answer="served", animal="12"))
    assert "recorded as having left" in response.error


def test_weaning_expands_ranges_and_refuses_cow(device):
    assert device.engine.apply_command(WeanBatch(animals=("201-212", "2024-15"))).ok
    assert set(device.herd.get_animals()) == {"111", "12", "2024-15", *map(str, range(201, 213))}
    assert (
        "111 is recorded as a cow" in device.engine.apply_command(WeanBatch(animals=("111",))).error
    )
