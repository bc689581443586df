"""Sentences that keep their template and values, so that the panel can translate them later.

Babel extracts the literal templates of `make_message` and `make_plural_message` calls.
"""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timezone
from numbers import Integral, Real

from msgspec import Struct

from edge.common.types.times import format_alert_time


class Message(Struct, frozen=True, omit_defaults=True):
    """An English `str.format` template, which is its gettext id, and its values.

    `str(message)` is the English sentence.
    """

    template: str
    values: dict[str, str | int | float | Message] = {}
    # Apart from `values`, because JSON cannot distinguish a time from a string.
    times: dict[str, datetime] = {}
    # The template for when the value `n` is not 1.
    plural: str | None = None

    def __str__(self) -> str:
        template = self.plural if self.plural and self.values["n"] != 1 else self.template
        times = {name: _EnglishTime(time) for name, time in self.times.items()}
        return template.format_map({**self.values, **times})


# A plain string is shown untranslated.
Text = Message | str
Value = Text | float | datetime


def make_message(template: str, /, **values: Value) -> Message:
    """Mark `template` for translation. It must be a string literal with named placeholders.

    A datetime must be in the farm's zone. In English it reads "Tue 14:30", unless its placeholder
    has a strftime format.
    """
    return _build_message(template, None, values)


def make_plural_message(singular: str, plural: str, /, *, n: int, **values: Value) -> Message:
    """Like `make_message`, for a sentence whose wording depends on the count `n`."""
    return _build_message(singular, plural, {"n": n, **values})


def make_label(label: str) -> Text:
    """Mark a name from data, such as a sign's label, which is translated if a catalogue has it."""
    return label if "{" in label or "}" in label else Message(label)


def join_messages(parts: Iterable[Text], separator: str = " ", terminator: str = "") -> Message:
    """Like `separator.join`, with `terminator` after each part. The parts stay translatable."""
    values: dict[str, Value] = {f"part{index}": part for index, part in enumerate(parts)}
    template = separator.join(f"{{{name}}}{terminator}" for name in values)
    return _build_message(template, None, values)


def _build_message(template: str, plural: str | None, values: dict[str, Value]) -> Message:
    times = {name: value for name, value in values.items() if isinstance(value, datetime)}
    others = {
        name: _convert_number(value)
        for name, value in values.items()
        if not isinstance(value, datetime)
    }
    return Message(template, others, times, plural)


def _convert_number(value: Text | float) -> Text | float:
    """Convert a NumPy scalar, which msgspec cannot encode, to the built-in type."""
    if isinstance(value, Integral):
        return int(value)
    return float(value) if isinstance(value, Real) else value


class _EnglishTime(Struct, frozen=True):
    """A datetime that formats as in alerts, unless its placeholder has a strftime format."""

    time: datetime

    def __format__(self, format_spec: str) -> str:
        if format_spec:
            return format(self.time, format_spec)
        return format_alert_time(self.time.timestamp(), self.time.tzinfo or timezone.utc)
