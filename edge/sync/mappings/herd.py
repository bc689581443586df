"""The graph mapping of herd events, and of each animal's state."""

from typing import Any

from msgspec import to_builtins

from edge.adapters.graph.schema import ChangeSet, EdgeType, NodeType
from edge.features.herd.animal_state import AnimalState
from edge.features.herd.event_fields import get_event_fields
from edge.features.herd.events import KINDS, HerdRecord
from edge.sync.mappings.base import ANIMAL, RecordMapping, RecordOrigin, add_animal_node

_EVENT_PROPERTIES = {field.name: field.type for kind in KINDS for field in get_event_fields(kind)}
_STRING_PROPERTIES = dict.fromkeys(
    ("id", "kind", "animal", "time", "entered", "origin", "device"), str
)

HERD_EVENT = NodeType(
    "HerdEvent",
    {
        **_STRING_PROPERTIES,
        "withdrawn": bool,
        "imported": bool,
        "utc_offset_s": int,
        **_EVENT_PROPERTIES,
    },
)
HAPPENED_TO = EdgeType("HAPPENED_TO", HERD_EVENT, ANIMAL)


def _add_herd_event(changes: ChangeSet, origin: RecordOrigin, record: HerdRecord) -> None:
    event_properties = to_builtins(record.event)
    node = changes.upsert_node(
        HERD_EVENT,
        origin.key,
        id=origin.key,
        device=origin.device,
        entered=to_builtins(record.entered),
        imported=record.imported,
        origin=record.origin,
        utc_offset_s=record.utc_offset_s,
        withdrawn=not record.is_active,
        **event_properties,
    )
    if record.is_active:
        changes.upsert_edge(HAPPENED_TO, node, add_animal_node(changes, record.event.animal))
    else:
        changes.delete_edges(HAPPENED_TO, node)


def build_herd_record(properties: dict[str, Any]) -> dict[str, Any]:
    """Return the HerdRecord, as built-in types, that a node with `properties` was written from."""
    field_names = ("kind", "animal", "time", *_EVENT_PROPERTIES)
    return {
        "event": {name: properties[name] for name in field_names if name in properties},
        "version": properties["version"],
        # A graph of an earlier release lacks these.
        "entered": properties.get("entered", properties["time"]),
        "imported": properties.get("imported", False),
        "origin": properties.get("origin"),
        "utc_offset_s": properties.get("utc_offset_s"),
    }


def _add_animal_state(changes: ChangeSet, origin: RecordOrigin, state: AnimalState) -> None:
    changes.upsert_node(ANIMAL, origin.key, name=origin.key, **to_builtins(state))


MAPPING = RecordMapping("herd_event", HerdRecord, HERD_EVENT, _add_herd_event, edges=(HAPPENED_TO,))
ANIMAL_MAPPING = RecordMapping("animal", AnimalState, ANIMAL, _add_animal_state)
