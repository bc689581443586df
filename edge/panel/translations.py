"""Formats texts, times and events in the language of one catalogue."""

import re
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Literal

from edge.common.types.errors import UserError
from edge.common.types.messages import Message, Text, make_label
from edge.common.types.times import MINUTE, to_datetime
from edge.features.herd.cycle import count_calendar_days
from edge.features.herd.event_fields import get_event_fields
from edge.features.herd.events import UNDATED, Event
from edge.features.herd.worklist.items import TranslatableMessage
from edge.panel.catalogs import Catalog

_PLURAL_SUFFIXES = {0: ".zero", 1: ".one"}
_RELATIVE_DAY_KEYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}
_MORNING_HOUR = 5
_CHOICE_FIELDS = ("species", "outcome", "status")
# A peer's alert brings its own template, so `str.format`, which reads attributes and pads to any
# width, is not applied to it.
_PLACEHOLDER = re.compile(r"\{(\w+)(!r)?(?::([^{}]*))?\}")
_NUMBER_FORMAT = re.compile(r"\+?,?(\.\d)?[fg%]")


class FormError(UserError):
    """Invalid input, whose message is a key of words.yaml with the values of its placeholders."""

    def __init__(self, key: str, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values


@dataclass(frozen=True)
class Translator:
    """Formats texts, times and events for display, relative to `now` in `zone`."""

    catalog: Catalog
    zone: tzinfo
    now: float
    # Many worklist lines share a message.
    _formatted: dict[TranslatableMessage, str] = field(default_factory=dict)

    def __call__(self, key: str, /, **values: object) -> str:
        """Format the text of `key`. An integer `n` selects its `.zero` or `.one` form, if any."""
        count, words = values.get("n"), self.catalog.words
        suffix = _PLURAL_SUFFIXES.get(count, "") if isinstance(count, int) else ""
        return words.get(key + suffix, words[key]).format_map(values)

    def get_label(self, prefix: str, name: str) -> str:
        """Return the text of `prefix.name`, or `name` itself if words.yaml has no such key."""
        return self.catalog.words.get(f"{prefix}.{name}") or name.replace("_", " ")

    def format_message(self, message: TranslatableMessage | Text) -> str:
        if not isinstance(message, TranslatableMessage):
            text = self.translate_text(message)
            return text[:1].upper() + text[1:]
        if message not in self._formatted:
            self._formatted[message] = self._format_worklist_message(message)
        return self._formatted[message]

    def _format_worklist_message(self, message: TranslatableMessage) -> str:
        values: dict[str, object] = {"n": message.days, "text": message.text}
        if message.labels:
            values["text"] = ", ".join(map(self.translate_label, message.labels))
        if message.time is not None:
            values |= {"time": self.format_time(message.time), "day": self.format_day(message.time)}
        if message.until is not None:
            values["until"] = self.format_time(message.until)
        return self(message.key, **values)

    def translate_text(self, text: Text) -> str:
        """Translate a `Message` and the messages among its values. A string is left unchanged."""
        if isinstance(text, str):
            return text
        sentences, count = self.catalog.sentences, text.values.get("n")
        template = (
            sentences.ngettext(text.template, text.plural, count)
            if text.plural and isinstance(count, int)
            else text.template and sentences.gettext(text.template)
        )
        return _PLACEHOLDER.sub(lambda match: self._fill_placeholder(text, match), template)

    def translate_label(self, label: str) -> str:
        """Translate a label from a data file, such as the name of a sign of heat."""
        return self.translate_text(make_label(label))

    def format_reply(self, reply: str, section: str) -> str:
        is_repeat_service = reply == "served" and section == "returns"
        return self("reply.served_again" if is_repeat_service else f"reply.{reply}")

    def format_error(self, error: Exception) -> str:
        if isinstance(error, FormError):
            return self(error.key, **error.values)
        reason = error.args[0] if error.args else None
        return self.translate_text(reason) if isinstance(reason, Message) else str(error)

    def format_number(self, value: float, number_format: str = "g") -> str:
        separators = {".": self("number.decimal"), ",": self("number.thousands")}
        return format(value, number_format).translate(str.maketrans(separators))

    def _fill_placeholder(self, message: Message, placeholder: re.Match[str]) -> str:
        name, conversion, spec = placeholder.groups("")
        if time := message.times.get(name):
            has_time_of_day = not spec or "%H" in spec
            return self.format_time(time) if has_time_of_day else self.format_day(time)
        value = message.values.get(name, placeholder[0])
        if isinstance(value, str | Message):
            text = self.translate_text(value)
            return repr(text) if conversion else text
        is_supported = _NUMBER_FORMAT.fullmatch(spec)
        return self.format_number(value, spec if is_supported else "+" if "+" in spec else "")

    def format_day(self, time: float | datetime) -> str:
        """Format a date relative to today, such as "tomorrow" or "Sat 13 Jun"."""
        timestamp = _to_timestamp(time)
        days_ahead = count_calendar_days(self.now, timestamp, self.zone)
        if days_ahead in _RELATIVE_DAY_KEYS:
            return self(f"day.{_RELATIVE_DAY_KEYS[days_ahead]}")
        return self.format_date(timestamp, "near" if abs(days_ahead) < 7 else "far")

    def format_date(
        self, time: float | datetime, style: Literal["near", "far", "axis"] = "far"
    ) -> str:
        local_time = to_datetime(_to_timestamp(time), self.zone)
        return self(
            f"day.{style}",
            weekday=self(f"weekday.{local_time.isoweekday()}"),
            day=local_time.day,
            month=self(f"month.{local_time.month}"),
            year=local_time.year,
        )

    def format_time(self, time: float | datetime) -> str:
        local_time = to_datetime(_to_timestamp(time), self.zone)
        key = self._select_time_key(local_time)
        return self(
            key, day=self.format_day(time), hour=f"{local_time:%H}", minute=f"{local_time:%M}"
        )

    def _select_time_key(self, local_time: datetime) -> str:
        """Select "tonight" for the early hours: readers take "01:00 tomorrow" for a day later."""
        days_ahead = count_calendar_days(self.now, local_time.timestamp(), self.zone)
        if days_ahead == 1 and local_time.hour == local_time.minute == 0:
            return "time.midnight"
        if (
            days_ahead == 1
            and local_time.hour < _MORNING_HOUR <= to_datetime(self.now, self.zone).hour
        ):
            return "time.tonight"
        return "time.near" if days_ahead in _RELATIVE_DAY_KEYS else "time"

    def format_timestamp(self, time: float) -> str:
        """Format an absolute date and time, for a page that may be read on a later day."""
        local_time = to_datetime(time, self.zone)
        return self(
            "time", day=self.format_date(time), hour=f"{local_time:%H}", minute=f"{local_time:%M}"
        )

    def format_duration(self, seconds: float) -> str:
        hours, minutes = divmod(round(seconds / MINUTE), 60)
        return self("duration.hours" if hours else "duration.minutes", hours=hours, minutes=minutes)

    def format_event_time(self, event: Event) -> str:
        """Format the time of `event`, which may be undated or have only a date."""
        if event.time == UNDATED:
            return self("day.undated")
        local_time = to_datetime(event.at, self.zone)
        return (
            self.format_time(event.at)
            if local_time.hour or local_time.minute
            else self.format_day(event.at)
        )

    def format_event(self, event: Event) -> str:
        details = [
            self.format_value(event_field.name, value)
            for event_field in get_event_fields(event.kind)
            if (value := getattr(event, event_field.name)) is not None
        ]
        kind = self.get_label("event", event.kind)
        return f"{kind}: {', '.join(details)}" if details else kind

    def format_value(self, field_name: str, value: object) -> str:
        if isinstance(value, bool):
            answer = "yes" if value else "no"
            return self.catalog.words.get(f"value.{field_name}.{answer}") or self(answer)
        if field_name == "sign":
            return self.translate_label(str(value).replace("_", " "))
        words = self.catalog.words
        if field_name in _CHOICE_FIELDS and (text := words.get(f"value.{field_name}.{value}")):
            return text
        return words.get(f"value.{field_name}", "{value}").format(value=value)


def _to_timestamp(time: float | datetime) -> float:
    return time.timestamp() if isinstance(time, datetime) else time
