"""Parses third-party payloads according to a configured field map."""

from datetime import tzinfo
from functools import cache, partial
from typing import Any

from edge.adapters.mqtt.payloads.messages import FaultCollector, JsonObject, ensure_list
from edge.adapters.mqtt.payloads.readings import (
    ID_FIELDS,
    Values,
    build_reading,
    parse_native_values,
)
from edge.adapters.mqtt.payloads.scalars import (
    PayloadError,
    TimestampParser,
    parse_id,
    parse_number,
)
from edge.common.config.inputs import (
    VALUE_NAMES,
    FieldCondition,
    FieldConditions,
    FieldMap,
    ValueMapping,
)
from edge.common.config.units import Unit
from edge.common.types.ids import normalize_id
from edge.common.types.readings import Batch, Reading


class FieldMapParser:
    """Parses the messages of one configured sensor."""

    def __init__(self, field_map: FieldMap, zone: tzinfo) -> None:
        self._field_map = field_map
        self._timestamp_parser = TimestampParser(zone)
        # Match case-insensitively: an EUI is upper case on the label and lower case in messages.
        self._id_aliases = {
            normalize_id(device_id).casefold(): normalize_id(alias)
            for device_id, alias in field_map.names.items()
        }
        self._units = {name: value.find_unit(name) for name, value in field_map.values.items()}

    def parse_message(self, topic: str, payload: bytes, received_at: float, batch: Batch) -> None:
        faults = FaultCollector(self._field_map.kind, topic)

        def parse_item(message: JsonObject) -> None:
            message["$topic"] = topic.split("/")
            if _find_failed_condition(self._field_map.only, message):
                return
            if path := _find_failed_condition(self._field_map.valid, message):
                raise PayloadError("invalid", f"marked as invalid by the sender in {path}")
            entries = (
                _resolve_path(message, self._field_map.within)
                if self._field_map.within
                else message
            )
            if entries is None:
                self._reject_unless_routine(message)
                return
            # Each list entry may have its own id and time, which override the message's.
            is_list_entry = isinstance(entries, list)
            faults.parse_items(ensure_list(entries), partial(parse_entry, message, is_list_entry))

        def parse_entry(message: JsonObject, is_list_entry: bool, entry: JsonObject) -> None:
            if not self._is_other_uplink(entry):
                scopes = [entry, message] if is_list_entry else [message]
                batch.add_readings([self._parse_reading(entry, scopes, received_at)])

        faults.parse_items(faults.decode_items(payload), parse_item)
        faults.append_to_batch(batch)

    def _reject_unless_routine(self, message: JsonObject) -> None:
        """Raise PayloadError for a `message` that lacks `within`, unless it is a routine uplink."""
        port, within = self._field_map.port, self._field_map.within or ""
        if port is None:
            raise PayloadError("no_value", f"{within} is missing")
        # Port 0, or none, carries only MAC commands. If `within` is a field of the decoded payload,
        # a battery report lacks it too.
        parent = within.rpartition(".")[0]
        is_decoded = not port.startswith(parent) and _resolve_path(message, parent) is not None
        if _resolve_path(message, port) and not is_decoded:
            raise PayloadError("no_value", f"{within} is missing. Has the device a payload codec?")

    def _is_other_uplink(self, entry: JsonObject) -> bool:
        """Return whether `entry` is a LoRaWAN uplink about something else, such as the battery.

        If all of its values are zero and left out, it is either empty or on the port in `only`.
        """
        field_map = self._field_map
        if field_map.port is None:
            return False
        values = field_map.values.values()
        has_default = any(value.default is not None for value in values)
        if has_default and (not entry or field_map.port in field_map.only):
            return False
        paths = [value.path for value in values] or VALUE_NAMES[field_map.kind] or list(entry)
        return all(_resolve_path(entry, path) is None for path in paths)

    def _parse_reading(
        self, entry: JsonObject, scopes: list[JsonObject], received_at: float
    ) -> Reading:
        field_map = self._field_map
        name = parse_id(_find_first_value(scopes, field_map.id), field_map.id)
        ids = {ID_FIELDS[field_map.kind][0]: self._id_aliases.get(name.casefold(), name)}
        time = received_at
        if field_map.time and (timestamp := _find_first_value(scopes, field_map.time)) is not None:
            time = self._timestamp_parser.parse_timestamp(
                timestamp, field_map.time, name, received_at
            )
        return build_reading(
            field_map.kind, ids, time - field_map.interval_s, self._extract_values(entry)
        )

    def _extract_values(self, entry: JsonObject) -> Values:
        field_map = self._field_map
        if field_map.values:
            return {
                name: _convert_value(entry, value, self._units[name])
                for name, value in field_map.values.items()
            }
        remaining_fields = {
            k: v for k, v in entry.items() if k not in (field_map.id, field_map.time)
        }
        return parse_native_values(field_map.kind, remaining_fields)


def _convert_value(entry: JsonObject, value: ValueMapping, unit: Unit | None) -> float | None:
    raw_value = _resolve_path(entry, value.path)
    number = value.default if raw_value is None else parse_number(raw_value, value.path)
    if number is None:
        return None
    number = number * value.scale + value.offset
    return number * unit.scale + unit.offset if unit else number


def _find_failed_condition(conditions: FieldConditions, message: JsonObject) -> str | None:
    """Return the path of the first condition that `message` fails, or None."""
    for path, condition in conditions.items():
        if not _is_satisfied(condition, _resolve_path(message, path)):
            return path
    return None


def _is_satisfied(condition: FieldCondition, value: object) -> bool:
    if not isinstance(value, str | int | float):
        return False
    # Compare as strings: the config has text, while a message may have true or 2.
    if condition.equals is not None and str(value).lower() != str(condition.equals).lower():
        return False
    if condition.min is None and condition.max is None:
        return True
    number = parse_number(value, "a tested field")
    return number is not None and (
        (condition.min is None or number >= condition.min)
        and (condition.max is None or number <= condition.max)
    )


def _find_first_value(items: list[JsonObject], path: str) -> object:
    for item in items:
        if (value := _resolve_path(item, path)) is not None:
            return value
    return None


def _resolve_path(value: Any, path: str) -> object:
    """Return the value at the dotted `path`, or None if the path does not exist."""
    for key in _split_path(path):
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            return None
    return value


@cache
def _split_path(path: str) -> list[str]:
    return path.split(".")
