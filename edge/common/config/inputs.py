"""The `inputs` config section: MQTT field maps and the watched directory."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from edge.common.config.base import ConfigPath, ConfigSection
from edge.common.config.services import Broker
from edge.common.config.units import (
    UNITS,
    Unit,
    find_target_unit,
    find_unit_in_path,
    list_unit_names,
)
from edge.common.system.resources import get_bundled_directory

ReadingKind = Literal["position", "activity", "climate", "range"]

# The value names of each kind of reading. Climate values may have any name.
VALUE_NAMES: dict[ReadingKind, tuple[str, ...]] = {
    "position": ("x", "y"),
    "activity": (
        *("steps", "activity", "lying_s", "feeding_s", "alley_s", "rumination_s"),
        *("temperature_c", "milk_kg", "distance_m", "cubicle_s", "trough_s"),
    ),
    "climate": (),
    "range": ("distance_m",),
}


def _validate_field_path(path: str) -> str:
    if not re.fullmatch(r"\$topic\.\d{1,2}|[^.$][^.]*(\.[^.]+)*", path):
        raise ValueError("write keys joined by dots, as in data.x, or a topic level as $topic.2")
    return path


def _validate_topic_filter(topic: str) -> str:
    if not re.fullmatch(r"((\+|[^/+#\0]*)/)*(\+|#|[^/+#\0]*)", topic) or not topic:
        raise ValueError(
            "invalid topic filter: '+' must be a whole level, and '#' the whole last one"
        )
    return topic


def _make_shorthand_validator(key: str) -> BeforeValidator:
    """Accept a scalar in place of a section, as shorthand for `{key: scalar}`."""
    return BeforeValidator(
        lambda raw_value: (
            raw_value if isinstance(raw_value, dict | ConfigSection) else {key: raw_value}
        )
    )


FieldPath = Annotated[str, AfterValidator(_validate_field_path)]


class ValueMapping(ConfigSection):
    """A number's path in a message, and its `unit` or its conversion: `number × scale + offset`."""

    path: FieldPath
    unit: str | None = None
    scale: float = 1
    offset: float = 0
    # Used when the field is absent, since some senders omit zeros.
    default: float | None = None

    @property
    def has_conversion(self) -> bool:
        return not self.model_fields_set.isdisjoint(("scale", "offset"))

    def find_unit(self, value_name: str) -> Unit | None:
        """Return the stated unit, or else the one in `path` unless a conversion is configured."""
        name, target = self.unit, find_target_unit(value_name)
        if name is None and target and not self.has_conversion:
            name = find_unit_in_path(self.path, target)
        return UNITS.get((name or "").lower())


class FieldCondition(ConfigSection):
    """A predicate on one field of a message."""

    equals: str | bool | int | None = None
    min: float | None = None
    max: float | None = None


FieldConditions = dict[FieldPath, Annotated[FieldCondition, _make_shorthand_validator("equals")]]


class FieldMap(ConfigSection):
    """How to convert one vendor's MQTT messages to readings."""

    preset: str | None = None
    kind: ReadingKind
    topic: Annotated[str, AfterValidator(_validate_topic_filter)]
    broker: Broker | None = None

    # The path of the tag id, or of the pen for climate, or of the stall for a range.
    id: FieldPath
    # Maps the sender's ids to the farm's.
    names: dict[str, str] = Field(default_factory=dict)
    time: FieldPath | None = None
    # The interval's length, for activity that is timestamped at the end of its interval.
    interval_s: Annotated[float, Field(ge=0, le=86_400)] = 0
    # The path of the object that holds the values, or of a list with one object per reading.
    within: FieldPath | None = None
    # The path of a LoRaWAN uplink's port. With it, an uplink without any of the values is routine.
    port: FieldPath | None = None
    # Default: the fields that have Penside's own value names.
    values: dict[str, Annotated[ValueMapping, _make_shorthand_validator("path")]] = Field(
        default_factory=dict
    )
    # A message that fails these conditions is ignored, and not counted.
    only: FieldConditions = Field(default_factory=dict)
    # A message that fails these conditions is dropped and counted.
    valid: FieldConditions = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _merge_preset(cls, raw_value: Any) -> Any:
        if not isinstance(raw_value, dict) or "preset" not in raw_value:
            return raw_value
        merged = _load_preset(str(raw_value["preset"]))
        for key, value in raw_value.items():
            both_are_dicts = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_are_dicts else value
        return merged

    @model_validator(mode="after")
    def _validate_value_names(self) -> "FieldMap":
        valid_names = VALUE_NAMES[self.kind]
        if valid_names and (
            unknown_names := [name for name in self.values if name not in valid_names]
        ):
            raise ValueError(
                f"{self.kind} has no value {unknown_names[0]}. Use {', '.join(valid_names)}"
            )
        if self.kind == "position" and len(self.values) == 1:
            raise ValueError("a position needs both x and y under `values`")
        return self

    @model_validator(mode="after")
    def _validate_units(self) -> "FieldMap":
        for name, value in self.values.items():
            if value.unit is None:
                continue
            target, unit = find_target_unit(name), value.find_unit(name)
            if target is None:
                raise ValueError(f"{name} takes no `unit`. Convert it with `scale`")
            if unit is None or unit.target != target:
                unit_names = ", ".join(list_unit_names(target))
                raise ValueError(f"{name} has the unit {value.unit!r}. Use one of {unit_names}")
        return self

    def list_assumed_units(self) -> dict[str, str]:
        """Return the unit that is assumed for each value whose unit nothing states."""
        if self.kind == "position" and not self.values:
            return {"x": "m", "y": "m"}
        return {
            name: target
            for name, value in self.values.items()
            if (target := find_target_unit(name))
            and not (value.has_conversion or value.find_unit(name))
        }


def _load_preset(name: str) -> dict[str, Any]:
    # Imported here, because commands that run without a config file read no YAML.
    import yaml

    files = {
        file.stem: file
        for file in sorted((get_bundled_directory("config") / "sensors").glob("*.yaml"))
    }
    if name.lower() not in files:
        raise ValueError(f"no such preset. Use one of {', '.join(files)}")
    return dict(yaml.safe_load(files[name.lower()].read_bytes()))


class WatchedDirectorySettings(ConfigSection):
    """The directory from which the daemon imports recordings and herd lists."""

    path: ConfigPath
    # A file is imported once it has been unmodified for this long.
    quiet_s: Annotated[float, Field(gt=0)] = 60
    # Older readings fill baselines and raise no alerts.
    history_after_h: Annotated[float, Field(gt=0)] = 36
    # Equivalent to the options --column, --date-order, --decimal, --encoding and --unit.
    columns: dict[str, str] = Field(default_factory=dict)
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    unit: Literal["m", "dm", "cm", "mm", "ft"] | None = None


class InputSettings(ConfigSection):
    """The sources of readings."""

    # Whether this box subscribes to the farm's `in/…` topics in addition to its own.
    farm_wide: bool = True
    sensors: tuple[FieldMap, ...] = ()
    folder: Annotated[WatchedDirectorySettings, _make_shorthand_validator("path")] | None = None
