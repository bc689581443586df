"""The units that a field map can convert to those of Penside's values."""

import re
from typing import NamedTuple


class Unit(NamedTuple):
    """`value × scale + offset` converts from this unit to `target`."""

    target: str
    scale: float
    offset: float = 0


_UNITS_BY_SPELLINGS = {
    "m metres meters": Unit("m", 1),
    "dm": Unit("m", 0.1),
    "cm": Unit("m", 0.01),
    "mm": Unit("m", 0.001),
    "km": Unit("m", 1000),
    "ft feet": Unit("m", 0.3048),
    "s sec secs seconds": Unit("s", 1),
    "ms": Unit("s", 0.001),
    "min mins minutes": Unit("s", 60),
    "h hrs hours": Unit("s", 3600),
    "c celsius": Unit("c", 1),
    "f fahrenheit": Unit("c", 5 / 9, -160 / 9),
    "kg": Unit("kg", 1),
    "g grams": Unit("kg", 0.001),
    "lb lbs": Unit("kg", 0.45359237),
}
UNITS = {name: unit for names, unit in _UNITS_BY_SPELLINGS.items() for name in names.split()}
_TARGETS = {unit.target for unit in UNITS.values()}


def find_target_unit(value_name: str) -> str | None:
    """Return the unit of one of Penside's values, or None if it is a count or has another unit."""
    suffix = "m" if value_name in ("x", "y") else value_name.partition("_")[2].rpartition("_")[2]
    return suffix if suffix in _TARGETS else None


def list_unit_names(target: str) -> list[str]:
    return [name.split()[0] for name, unit in _UNITS_BY_SPELLINGS.items() if unit.target == target]


def find_unit_in_path(path: str, target: str) -> str | None:
    """Return the unit that ends a key of `path`, as in `pos_cm.x` or `lyingMinutes`."""
    for key in reversed(path.split(".")):
        word = re.split(r"[_\- ]|(?<=[a-z])(?=[A-Z])", key)[-1].lower()
        if word in UNITS and UNITS[word].target == target:
            return word
    return None
