import pytest

from edge.common.types.times import to_datetime
from edge.engine.store.database import open_transaction
from edge.features.herd.commands import RecordEvents
from edge.features.herd.events import Calving, FalseAlert, HerdRecord, Stall, Tag, Weaning
from edge.features.herd.registry import Herd
from edge.features.herd.store import append_record
from tests.support.cows import START, record_events

TIME = to_datetime(START)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([], "7"),
        ([Weaning(animal="7", time=TIME)], "7"),
        ([FalseAlert(animal="7", time=TIME)], "7"),
        ([Calving(animal="7", time=TIME)], "stall 7"),
        ([Tag(animal="7", time=TIME, tag="T1")], "stall 7"),
        ([Stall(animal="7", time=TIME, stall="3")], "stall 7"),
        ([Calving(animal="7", time=TIME), Stall(animal="S9", time=TIME, stall="7")], "S9"),
    ],
)
def test_unrecorded_stall_never_resolves_to_another_animal(events, expected):
    assert Herd(events).resolve_stall("7", START) == expected


@pytest.mark.parametrize(
    ("animal", "tag", "question"),
    [("Daisy", "t1415", "Did you mean T1415?"), ("bella", "T9", "Did you mean Bella?")],
)
def test_id_that_differs_only_in_case_is_questioned(box, animal, tag, question):
    device = box()
    record_events(device, Tag(animal="Bella", time=TIME, tag="T1415"))
    command = RecordEvents(events=(Tag(animal=animal, time=TIME, tag=tag),))
    assert question in device.engine.apply_command(command).error
    assert list(device.herd.get_animals()) == ["Bella"]


def test_stored_event_with_unnormalized_id_is_replaced_once(box):
    device, stored = box(), Tag(animal="201.0", time=TIME, tag="2 421 801")
    with open_transaction(device.db):
        append_record(device.db, HerdRecord(event=stored, version=1, entered=TIME))
    for _ in range(2):
        device.restart()
        assert list(device.herd.get_animals()) == ["201"]
        assert device.herd.resolve_tag("2421801", START) == "201"
        records = device.get_records("herd_event")
        assert [(r["event"]["animal"], r["version"]) for r in records] == [("201.0", 2), ("201", 1)]
