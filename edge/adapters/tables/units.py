"""Recognizes the unit in a header such as "Lying (min)", and converts values to the column's."""

import re
from typing import NamedTuple


class Conversion(NamedTuple):
    """`(value + offset) * scale` is in the column's own unit."""

    scale: float
    offset: float = 0


# For each unit that a column may have, the conversion from each spelling of a compatible unit.
CONVERSIONS: dict[str, dict[str, Conversion]] = {
    unit: {name: conversion for names, conversion in spellings.items() for name in names.split()}
    for unit, spellings in {
        "m": {
            "m metres meters meter metros": Conversion(1),
            "dm": Conversion(0.1),
            "cm centimetres centimeters zentimeter": Conversion(0.01),
            "mm millimetres millimeters millimeter": Conversion(0.001),
            "km": Conversion(1000),
            "ft feet": Conversion(0.3048),
            "inch inches": Conversion(0.0254),
        },
        "s": {
            "s sec secs seconds sek sekunden seconden segundos": Conversion(1),
            "ms": Conversion(0.001),
            "min mins minutes minuten minutos": Conversion(60),
            "h hr hrs hours std stunden uur uren horas": Conversion(3600),
        },
        "kg": {"kg": Conversion(1), "lb lbs pounds": Conversion(0.45359237)},
        "c": {"c celsius": Conversion(1), "f fahrenheit": Conversion(5 / 9, -32)},
    }.items()
}
# The denominator of a rate, as in "min/h", is the reporting interval and not the value's unit.
_DENOMINATOR = re.compile(r"(/|(?<![a-z])per(?![a-z])).*")


def find_unit(header_name: str, column_unit: str) -> str | None:
    """Return the last word of `header_name` that is a unit compatible with `column_unit`."""
    words = re.findall(r"[a-z]+", _DENOMINATOR.sub("", header_name.casefold()))
    return next((word for word in reversed(words) if word in CONVERSIONS[column_unit]), None)
