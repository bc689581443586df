"""Parses and encodes Penside's native payloads, on the `in/…` topics."""

from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from edge.adapters.mqtt.payloads.messages import MAX_BYTES, MAX_ITEMS, FaultCollector, JsonObject
from edge.adapters.mqtt.payloads.readings import (
    ID_FIELDS,
    MAX_COORDINATE_M,
    build_reading,
    parse_native_values,
)
from edge.adapters.mqtt.payloads.scalars import (
    MAX_NAME_LENGTH,
    PayloadError,
    TimestampParser,
    parse_id,
    try_parse_id,
)
from edge.common.config.inputs import VALUE_NAMES, ReadingKind
from edge.common.types.limits import YEAR_1990, YEAR_2100
from edge.common.types.readings import Batch, Climate, Fix, Reading

_Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]


class _CanonicalFix(Struct, gc=False):
    tag: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)] | Annotated[int, Meta(ge=0, lt=2**63 - 1)]
    time: float | Annotated[datetime, Meta(tz=True)]
    x: _Coordinate
    y: _Coordinate


_decode_canonical_fixes = msgspec.json.Decoder(
    _CanonicalFix | Annotated[list[_CanonicalFix], Meta(max_length=MAX_ITEMS)]
).decode


class NativeParser:
    """Parses native messages of one reading kind."""

    def __init__(self, kind: ReadingKind, zone: tzinfo) -> None:
        self._kind = kind
        self._timestamp_parser = TimestampParser(zone)
        self._keys = {"time", *ID_FIELDS[kind], *VALUE_NAMES[kind]}

    def parse_message(self, topic: str, payload: bytes, received_at: float, batch: Batch) -> None:
        if self._kind == "position" and (fixes := _try_parse_canonical_fixes(payload)):
            batch.by_type[Fix] += fixes
            return
        faults = FaultCollector(self._kind, topic)
        faults.parse_items(
            faults.decode_items(payload),
            lambda item: batch.add_readings([self._parse_reading(item, received_at)]),
        )
        faults.append_to_batch(batch)

    def _parse_reading(self, item: JsonObject, received_at: float) -> Reading:
        if not self._keys.issuperset(item):
            item = {k.lower() if k.lower() in self._keys else k: v for k, v in item.items()}
        fields = ID_FIELDS[self._kind]
        ids = {
            name: parse_id(item[name], name) for name in fields if item.get(name) not in (None, "")
        }
        if not ids:
            raise PayloadError("malformed", f"{' or '.join(fields)} is missing")
        # A range sensor has no clock, and only its latest reading is used.
        uses_receive_time = self._kind == "range" and item.get("time") is None
        time = (
            received_at
            if uses_receive_time
            else self._timestamp_parser.parse_timestamp(
                item.get("time"), "time", str(ids), received_at
            )
        )
        return build_reading(self._kind, ids, time, parse_native_values(self._kind, item))


def _try_parse_canonical_fixes(payload: bytes) -> list[Fix] | None:
    """The fast path for position messages. Return None if any item needs the general parser."""
    if len(payload) > MAX_BYTES:
        return None
    try:
        decoded = _decode_canonical_fixes(payload)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
    fixes = []
    for fix in decoded if isinstance(decoded, list) else (decoded,):
        tag, time = try_parse_id(str(fix.tag)), fix.time
        if isinstance(time, datetime):
            time = time.timestamp()
        if not (tag and YEAR_1990 <= time <= YEAR_2100):
            return None
        fixes.append(Fix(time, tag, fix.x, fix.y))
    return fixes


def encode_readings(readings: Iterable[Reading]) -> bytes:
    """Encode `readings`, all of one kind, as a payload for that kind's topic."""
    return msgspec.json.encode(
        [
            {**reading.values, "pen": reading.pen, "time": reading.time}
            if isinstance(reading, Climate)
            else reading
            for reading in readings
        ]
    )
