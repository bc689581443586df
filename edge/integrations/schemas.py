"""JSON Schemas of the MQTT payloads, generated from the types that encode and decode them."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial, reduce
from typing import Annotated, Any, get_args

from msgspec import Meta, Struct, defstruct, json, structs

from edge.adapters.mqtt.payloads.messages import MAX_ITEMS
from edge.adapters.mqtt.payloads.readings import ID_FIELDS
from edge.adapters.mqtt.payloads.scalars import MAX_NAME_LENGTH
from edge.common.config.inputs import VALUE_NAMES, ReadingKind
from edge.common.config.topics import Topics
from edge.common.types.alerts import Alert, OpenAlerts
from edge.common.types.commands import Acknowledge, Response, ShareAnswer
from edge.common.types.limits import YEAR_1990
from edge.common.types.replication import HANDOVER_KIND, Cursor, Receipt, Record, Shipment
from edge.common.types.status import Counts, Status
from edge.common.types.worklist import Worklist
from edge.features.climate.types import AdoptRules, MarkRule, PenRule
from edge.features.cow.identity.handover import Handover, ShareHandovers
from edge.features.herd.animal_state import AnimalState
from edge.features.herd.commands import Answer, ImportHerd, RecordEvents, ShareRecords, WeanBatch
from edge.features.herd.events import HerdRecord
from edge.features.knowledge.types import GraphRecord
from edge.features.mating.types import PlanMatings
from edge.features.proximity.summary import Summary
from edge.features.proximity.types import DayNetwork

Schema = dict[str, Any]

COMMANDS = (
    *(Acknowledge, Answer, RecordEvents, WeanBatch, ImportHerd),
    *(ShareRecords, ShareAnswer, ShareHandovers),
    *(AdoptRules, MarkRule, PlanMatings),
)
RECORD_BODIES = {
    "alert": Alert,
    "herd_event": HerdRecord,
    "proximity": DayNetwork,
    "pen_rule": PenRule,
    "knowledge": GraphRecord,
    "animal": AnimalState,
    HANDOVER_KIND: Handover,
}

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)] | int
_Time = Annotated[float, Meta(ge=YEAR_1990)] | datetime


@dataclass(frozen=True)
class PayloadSpec:
    """A payload's name, topics and sender, and the function that builds its schema."""

    name: str
    # A topic level in angle brackets is a placeholder.
    topics: tuple[str, ...]
    sender: str
    build_body: Callable[[], Schema]

    def build_schema(self) -> Schema:
        metadata = {"title": f"Penside {self.name}", "description": ", ".join(self.topics)}
        return {"$schema": _DIALECT, **metadata, **self.build_body()}


def _build_reading_schema(kind: ReadingKind) -> Schema:
    """Build the schema that senders should follow. The parser also accepts quoted numbers."""
    id_fields, value_fields = ID_FIELDS[kind], VALUE_NAMES[kind]
    fields: list[Any] = [("time", _Time, None) if kind == "range" else ("time", _Time)]
    if kind == "activity":
        fields += [(name, _Name, None) for name in id_fields]
        fields += [(name, float | None, None) for name in value_fields]
    else:
        fields += [(name, _Name) for name in id_fields] + [(name, float) for name in value_fields]
    reading_type: Any = defstruct(kind, fields, kw_only=True)
    schema = json.schema(reading_type | Annotated[list[reading_type], Meta(max_length=MAX_ITEMS)])

    definition = schema["$defs"][kind]
    for field in definition["properties"].values():
        field.pop("default", None)
    if kind == "activity":
        definition["allOf"] = [
            {"anyOf": [{"required": [n]} for n in names]} for names in (id_fields, value_fields)
        ]
    if kind == "climate":
        definition["additionalProperties"] = json.schema(float | None)
        definition["minProperties"] = len(fields) + 1
    return schema


def _build_output_schema(payload_type: type) -> Schema:
    schema = json.schema(payload_type)
    # These types decode naive datetimes too, but a box always publishes a UTC offset.
    for struct in (Alert, Status, Counts):
        if definition := schema["$defs"].get(struct.__name__):
            for field in structs.fields(struct):
                if datetime in (field.type, *get_args(field.type)):
                    definition["properties"][field.encode_name]["format"] = "date-time"
    return schema


def _build_status_schema() -> Schema:
    schema = _build_output_schema(Status)
    # A last will has only these fields.
    schema["$defs"]["Status"]["required"] = ["state", "farm", "device", "version", "epoch"]
    return schema


def _build_record_batch_schema() -> Schema:
    """Build the schema with each record's `body`, which is opaque in transit, typed by `kind`."""
    envelope = [(f.name, f.type) for f in structs.fields(Record) if f.name not in ("kind", "body")]
    record_types: list[Any] = [
        defstruct(f"{kind}_record", [*envelope, ("body", body)], tag_field="kind", tag=kind)
        for kind, body in RECORD_BODIES.items()
    ]
    any_record: Any = reduce(operator.or_, record_types)
    fields: list[Any] = [("records", list[any_record], [])]
    return _build_output_schema(defstruct("Shipment", fields, bases=(Shipment,), kw_only=True))


def _build_receipt_schema() -> Schema:
    """Build the schema of Receipt under its public name."""
    return _build_output_schema(defstruct(Cursor.__name__, [], bases=(Receipt,)))


def _list_payloads(device_topics: Topics) -> list[PayloadSpec]:
    def make_output_spec(name: str, struct: type[Struct], *topics: str) -> PayloadSpec:
        return PayloadSpec(name, topics, "box", partial(_build_output_schema, struct))

    day_topic = device_topics.build_device_topic("proximity", "<date>")
    any_command = reduce(operator.or_, COMMANDS)
    readings = [
        PayloadSpec(
            kind,
            (
                device_topics.build_farm_topic("in", kind),
                device_topics.build_device_topic("in", kind),
            ),
            "sensor",
            partial(_build_reading_schema, kind),
        )
        for kind in VALUE_NAMES
    ]
    return [
        *readings,
        PayloadSpec(
            "command", (device_topics.command,), "anyone", partial(json.schema, any_command)
        ),
        make_output_spec("response", Response, device_topics.response),
        PayloadSpec("status", (device_topics.status,), "box", _build_status_schema),
        make_output_spec("alert", Alert, device_topics.build_alert_topic("<id>")),
        make_output_spec("open", OpenAlerts, device_topics.open_alerts),
        make_output_spec("worklist", Worklist, device_topics.worklist),
        make_output_spec("proximity", Summary, day_topic, f"{day_topic}/<part>"),
        PayloadSpec(
            "records",
            (device_topics.records, device_topics.build_herd_topic("<reader>")),
            "box",
            _build_record_batch_schema,
        ),
        PayloadSpec(
            "receipt",
            (device_topics.receipt, device_topics.build_herd_receipt_topic("<writer>")),
            "sync, or a box",
            _build_receipt_schema,
        ),
    ]


PAYLOADS = {p.name: p for p in _list_payloads(Topics("penside", "<farm>", "<device>"))}
