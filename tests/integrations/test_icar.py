"""The ICAR export, validated with the icar-pydantic models generated from ICAR's schemas."""

import json

import msgspec
import pytest
from icar import collections as models
from pydantic import ValidationError

from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.herd import events as herd
from edge.features.herd.commands import ImportHerd
from edge.integrations.export import open_export_source
from edge.integrations.icar import IcarOptions, build_collections
from tests.support.findings import make_finding, raise_alerts
from tests.support.herd import (
    NOON,
    make_cow_heat_finding,
    make_event_days_ago,
    make_swelling_finding,
    record_events,
)
from tests.support.special_names import SPECIAL_NAMES


@pytest.fixture
def harness(box):
    instance = box(timezone="Europe/Berlin")
    instance.now = NOON
    return instance


def validate_collection(collection):
    """Validate `collection`. The models ignore unknown keys, so also require a round trip."""
    (resource,) = {event["resourceType"] for event in collection["member"]}
    model = getattr(models, "I" + resource[1:].replace("Resource", "Collection"))
    parsed = model.model_validate_json(json.dumps(collection), strict=True)
    assert parsed.model_dump(mode="json", exclude_unset=True, by_alias=True) == collection


def export_collections(harness, **options):
    with open_export_source(harness.config, None, None) as source:
        events_by_collection = json.loads(
            msgspec.json.encode(build_collections(source, IcarOptions(**options)))
        )
    non_empty = {
        name: collection
        for name, collection in events_by_collection.items()
        if collection["member"]
    }
    for collection in non_empty.values():
        validate_collection(collection)
    return {name: collection["member"] for name, collection in non_empty.items()}


def test_mapped_events_are_valid_and_preserve_animal_ids(harness):
    for name in SPECIAL_NAMES:
        record_events(
            harness,
            make_event_days_ago(400, herd.Farrowing, name),
            make_event_days_ago(200, herd.Calving, name),
            make_event_days_ago(100, herd.SeenHeat, name),
            make_event_days_ago(99, herd.SeenSign, name, sign="standing"),
            make_event_days_ago(98, herd.BoarCheck, name, standing=True),
            make_event_days_ago(97, herd.Insemination, name, sire=name),
            make_event_days_ago(96, herd.Insemination, name),
            make_event_days_ago(60, herd.PregnancyCheck, name, pregnant=True),
            make_event_days_ago(50, herd.PregnancyCheck, name, pregnant=False),
            make_event_days_ago(40, herd.DoNotBreed, name),
            make_event_days_ago(30, herd.BreedAgain, name),
        )
    events_by_collection = export_collections(harness)
    for events in events_by_collection.values():
        assert {event["animal"]["id"] for event in events} == set(SPECIAL_NAMES)

    def get_field_values(collection, field):
        return [
            event.get(field)
            for event in events_by_collection[collection]
            if event["animal"]["id"] == "007"
        ]

    assert get_field_values("heats", "certainty") == ["InHeat"] * 3
    assert get_field_values("pregnancy-checks", "result") == ["Pregnant", "Empty"]
    assert get_field_values("do-not-breeds", "doNotBreed") == [True, False]
    assert get_field_values("parturitions", "eventDateTime") == [
        "2025-05-06T12:00:00Z",
        "2025-11-22T12:00:00Z",
    ]
    sire = {"scheme": "penside.oakfield.sire", "id": "007"}
    assert get_field_values("inseminations", "sireIdentifiers") == [[sire], None]


def test_heat_certainty_follows_alert_advice(harness):
    record_events(harness, make_event_days_ago(20, herd.Calving, "fresh"))
    alerts = [
        make_cow_heat_finding("sure"),
        make_cow_heat_finding("fresh"),
        make_swelling_finding("sow"),
    ]
    raise_alerts(
        harness,
        *alerts,
        make_cow_heat_finding("unsure", action="watch"),
        make_cow_heat_finding("seen", action="watch"),
    )
    record_events(harness, make_event_days_ago(0, herd.SeenHeat, "seen"))
    heats = {
        heat["animal"]["id"]: (heat["certainty"], "optimumInseminationWindow" in heat)
        for heat in export_collections(harness)["heats"]
        if heat["heatDetectionMethod"] != "Visual"
    }
    assert heats == {
        "sure": ("InHeat", True),
        "unsure": ("Suspect", True),
        "seen": ("InHeat", True),
        "fresh": ("Suspect", False),
        "sow": ("Potential", False),
    }


def test_non_heat_animal_alerts_become_attentions(harness):
    kinds = ("tag_still", "cow_sensor_silent", "cow_withdrawn", "cow_no_heat", "a_new_kind")
    urgencies = ("high", "medium", "low", "low", "low")
    stationary_alert, *_ = raise_alerts(
        harness,
        *(make_finding(kind=k, urgency=urgencies[n], onset=NOON + n) for n, k in enumerate(kinds)),
        make_finding("barn1", kind="box_disk", about_animal=False),
    )
    with harness.engine.open_transaction() as context:
        context.alerts.close_alert(stationary_alert.id, NOON + HOUR)
    first, *others = export_collections(harness)["attentions"]
    assert (first["causes"], first["priority"]) == (["NoMovement"], "Urgent")
    assert first["alertEndDateTime"] == "2026-06-10T13:00:00Z"
    assert [a["category"] for a in others] == ["DeviceIssue", "Behaviour", "Reproduction", "Other"]


def test_events_without_ade_equivalent_are_omitted(harness):
    record_events(
        harness,
        make_event_days_ago(5, herd.Weaning),
        make_event_days_ago(4, herd.BoarCheck, standing=False),
        make_event_days_ago(3, herd.SeenSign, sign="mucus"),
        make_event_days_ago(1, herd.Left),
    )
    assert export_collections(harness) == {}


def test_withdrawn_events_and_false_alerts_export_only_as_deletions(harness):
    withdrawn_event = make_event_days_ago(9, herd.Insemination, "8")
    record_events(harness, withdrawn_event)
    raise_alerts(harness, make_cow_heat_finding())
    harness.now += DAY
    record_events(harness, make_event_days_ago(0, herd.FalseAlert), withdraw=[withdrawn_event])
    assert export_collections(harness) == {}
    metas = [
        event["meta"]
        for events in export_collections(harness, include_deleted=True).values()
        for event in events
    ]
    assert [(m["isDeleted"], m["modified"]) for m in metas] == [(True, "2026-06-11T12:00:00Z")] * 2


def test_imported_events_export_only_if_requested_and_dated(harness):
    undated = herd.PregnancyCheck(animal="7", time=herd.UNDATED, pregnant=True)
    calving = herd.Calving(animal="7", time=to_datetime(NOON - 200 * DAY))
    assert harness.engine.apply_command(ImportHerd(events=(calving,), undated=(undated,))).ok
    assert export_collections(harness) == {}
    assert list(export_collections(harness, include_imported=True)) == ["parturitions"]


@pytest.mark.parametrize(
    "invalid_fields",
    [{"certainty": "Sure"}, {"certainity": "InHeat"}, {"animal": {"id": "7"}}, {"id": 7}],
)
def test_validation_rejects_invalid_fields(harness, invalid_fields):
    raise_alerts(harness, make_cow_heat_finding())
    (heat,) = export_collections(harness)["heats"]
    with pytest.raises((ValidationError, AssertionError)):
        validate_collection({"member": [heat | invalid_fields]})
