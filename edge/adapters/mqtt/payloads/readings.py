"""Validates an id, a timestamp and named values, and builds the typed reading."""

from typing import Any

from edge.adapters.mqtt.payloads.messages import JsonObject
from edge.adapters.mqtt.payloads.scalars import PayloadError, parse_id, parse_number
from edge.common.config.inputs import VALUE_NAMES, ReadingKind
from edge.common.types.camera import Range
from edge.common.types.readings import Activity, Climate, Fix, Reading

# Large enough for projected map coordinates such as UTM.
MAX_COORDINATE_M = 1e7
MAX_CLIMATE_VALUES = 100
_DISTANCE_LIMITS_M = (0.1, 10.0)

# The fields that identify a reading's subject. A field map sets the first.
ID_FIELDS: dict[ReadingKind, tuple[str, ...]] = {
    "position": ("tag",),
    "activity": ("tag", "animal"),
    "climate": ("pen",),
    "range": ("stall",),
}

Values = dict[str, float | None]


def parse_native_values(kind: ReadingKind, item: JsonObject) -> Values:
    """Parse the fields of `item` that have native names; for climate, every numeric field."""
    if kind != "climate":
        return {name: parse_number(item[name], name) for name in VALUE_NAMES[kind] if name in item}
    values = {}
    for name, value in item.items():
        try:
            if name not in ("pen", "time"):
                values[parse_id(name, "a key")] = parse_number(value, name)
        except PayloadError as error:
            # Ignore non-numeric fields: sensors also send units, versions and states.
            if error.reason != "malformed":
                raise
    return values


def build_reading(kind: ReadingKind, ids: dict[str, Any], time: float, values: Values) -> Reading:
    """Build a reading of `kind`. Raises PayloadError for missing or out-of-range values."""
    non_null = {name: value for name, value in values.items() if value is not None}
    if not non_null or (kind == "position" and len(non_null) < 2):
        expected_names = ", ".join(
            VALUE_NAMES[kind] if kind == "position" else values or VALUE_NAMES[kind]
        )
        raise PayloadError("no_value", f"has no value for {expected_names[:200] or 'anything'}")
    match kind:
        case "position":
            if max(map(abs, non_null.values())) > MAX_COORDINATE_M:
                raise PayloadError("impossible", f"{non_null} exceeds {MAX_COORDINATE_M:g} m")
            return Fix(time, ids["tag"], non_null["x"], non_null["y"])
        case "activity":
            fields: dict[str, Any] = ids | non_null
            return Activity(time, **fields)
        case "climate":
            if len(non_null) > MAX_CLIMATE_VALUES:
                raise PayloadError("too_large", f"more than {MAX_CLIMATE_VALUES} values")
            return Climate(time, ids["pen"], non_null)
        case "range":
            if not _DISTANCE_LIMITS_M[0] <= non_null["distance_m"] <= _DISTANCE_LIMITS_M[1]:
                raise PayloadError("impossible", f"distance_m is {non_null['distance_m']:g}")
            return Range(time, ids["stall"], non_null["distance_m"])
