"""Converts alerts and herd events to ICAR Animal Data Exchange (ADE) events.

Events that lack a value that ADE requires are omitted. For example, ADE distinguishes a live
departure from a death, and `left` does not.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote

from edge.common.types.alerts import COW_HEAT, COW_NO_HEAT, SOW_SWELLING, Alert
from edge.features.cow.inactivity_alerts import SENSOR_SILENT
from edge.features.herd import events
from edge.features.herd.store import load_records_after
from edge.features.proximity.social_withdrawal import COW_WITHDRAWN
from edge.features.proximity.stationary_tags import TAG_STILL
from edge.integrations.export import ExportSource

Fields = dict[str, Any]

_RESOURCE_TYPES = {
    "heats": "icarReproHeatEventResource",
    "inseminations": "icarReproInseminationEventResource",
    "pregnancy-checks": "icarReproPregnancyCheckEventResource",
    "parturitions": "icarReproParturitionEventResource",
    "do-not-breeds": "icarReproDoNotBreedEventResource",
    "attentions": "icarAttentionEventResource",
}
# The ADE category and cause of each animal alert that is not a heat.
_ATTENTIONS = {
    COW_NO_HEAT: ("Reproduction", "Other"),
    SENSOR_SILENT: ("DeviceIssue", "Offline"),
    COW_WITHDRAWN: ("Behaviour", "Other"),
    TAG_STILL: ("Behaviour", "NoMovement"),
}
_PRIORITIES = {"low": "Informational", "medium": "Normal", "high": "Urgent"}
_SEEN_IN_HEAT = {"heatDetectionMethod": "Visual", "certainty": "InHeat"}


@dataclass(frozen=True)
class IcarOptions:
    """The identifier schemes of an export, and which events it includes."""

    # If None, ids use a `penside.` scheme that is local to the farm.
    animal_scheme: str | None = None
    location_scheme: str | None = None
    location: str | None = None
    # Off by default: the herd program that these events came from would get duplicates.
    include_imported: bool = False
    # Off by default: a receiver that ignores `meta.isDeleted` would treat these as valid.
    include_deleted: bool = False


class _AdeEvent(NamedTuple):
    collection: str
    fields: Fields
    id: str
    animal: str
    time: datetime
    modified: datetime
    is_deleted: bool


def build_collections(source: ExportSource, options: IcarOptions) -> dict[str, Fields]:
    """Return one ADE collection for each event type, with its members oldest first."""
    ade_events = [*_convert_alerts(source), *_convert_records(source, options.include_imported)]
    members: dict[str, list[Fields]] = {name: [] for name in _RESOURCE_TYPES}
    for ade_event in sorted(ade_events, key=lambda ade_event: ade_event.time):
        if options.include_deleted or not ade_event.is_deleted:
            members[ade_event.collection].append(
                _build_resource(ade_event, source.config.farm, options)
            )
    return {
        name: {"view": {"totalItems": len(member)}, "member": member}
        for name, member in members.items()
    }


def _build_resource(ade_event: _AdeEvent, farm: str, options: IcarOptions) -> Fields:
    return {
        "resourceType": _RESOURCE_TYPES[ade_event.collection],
        "id": ade_event.id,
        "meta": {
            # The source is the farm, since every box stores the same event under the same id.
            "source": f"penside:{quote(farm)}",
            "sourceId": ade_event.id,
            "modified": ade_event.modified,
            "isDeleted": ade_event.is_deleted,
        },
        "location": {
            "scheme": options.location_scheme or "penside.farm",
            "id": options.location or farm,
        },
        "animal": {
            "scheme": options.animal_scheme or f"penside.{farm}.animal",
            "id": ade_event.animal,
        },
        "eventDateTime": ade_event.time,
        **ade_event.fields,
    }


def _convert_records(source: ExportSource, include_imported: bool) -> Iterator[_AdeEvent]:
    for record in source.load_records():
        event = record.event
        # Skip undated values of a list, such as "pregnant": their time is only the import time.
        if record.imported and (not include_imported or event.time == record.entered):
            continue
        if mapped := _map_herd_event(event, source.config.farm):
            is_deleted = not record.is_active
            yield _AdeEvent(
                *mapped, record.id, event.animal, event.time, record.entered, is_deleted
            )


def _map_herd_event(event: events.Event, farm: str) -> tuple[str, Fields] | None:
    """Return the ADE collection and fields of `event`, or None if ADE has no equivalent."""
    match event:
        case events.SeenHeat():
            return "heats", _SEEN_IN_HEAT
        case events.BoarCheck(standing=True):
            return "heats", {**_SEEN_IN_HEAT, "remark": "Stood for the boar."}
        case events.SeenSign(sign="standing"):
            return "heats", {**_SEEN_IN_HEAT, "visualDetection": {"heatSigns": ["StandsUnder"]}}
        case events.Insemination():
            sires = [{"scheme": f"penside.{farm}.sire", "id": event.sire}]
            sire = {"sireIdentifiers": sires} if event.sire else {}
            return "inseminations", {"inseminationType": "Insemination", **sire}
        case events.PregnancyCheck():
            return "pregnancy-checks", {"result": "Pregnant" if event.pregnant else "Empty"}
        case events.Calving() | events.Farrowing():
            return "parturitions", {}
        case events.DoNotBreed() | events.BreedAgain():
            return "do-not-breeds", {"doNotBreed": isinstance(event, events.DoNotBreed)}
    return None


def _convert_alerts(source: ExportSource) -> Iterator[_AdeEvent]:
    # Herd records change an alert's answer and advice, but not `updated`, which is event time.
    # `modified` must include them, or a receiver that syncs incrementally misses the change.
    last_entered: dict[str, datetime] = {}
    for record in load_records_after(source.db):
        animal = record.event.animal
        last_entered[animal] = max(record.entered, last_entered.get(animal, record.entered))

    for alert in source.load_alerts():
        if alert.animal is None:
            continue
        is_heat = alert.kind in (COW_HEAT, SOW_SWELLING)
        collection, fields = (
            ("heats", _build_heat_fields(alert))
            if is_heat
            else ("attentions", _build_attention_fields(alert))
        )
        yield _AdeEvent(
            collection,
            {**fields, "remark": alert.text},
            alert.id,
            alert.animal,
            alert.onset,
            modified=max(alert.updated, last_entered.get(alert.animal, alert.updated)),
            is_deleted=alert.answer == "false",
        )


def _build_heat_fields(alert: Alert) -> Fields:
    """Build a heat's fields. The method is "Other", since readings do not name the sensor type."""
    fields: Fields = {"heatDetectionMethod": "Other", "certainty": _get_certainty(alert)}
    # Absent if the animal's records rule out an insemination.
    if start := alert.details.get("inseminate_from"):
        window = {"startDateTime": start, "endDateTime": alert.details["inseminate_to"]}
        fields["optimumInseminationWindow"] = [window]
    return fields


def _get_certainty(alert: Alert) -> str:
    if alert.kind == SOW_SWELLING:
        # Swelling precedes the heat. The boar check is exported as a separate event.
        return "Potential"
    is_confirmed = alert.details.get("action") == "inseminate" or alert.answer not in (
        None,
        "false",
    )
    return "InHeat" if is_confirmed else "Suspect"


def _build_attention_fields(alert: Alert) -> Fields:
    category, cause = _ATTENTIONS.get(alert.kind, ("Other", "Other"))
    end = {"alertEndDateTime": alert.ended} if alert.ended else {}
    return {"category": category, "causes": [cause], "priority": _PRIORITIES[alert.urgency], **end}
