"""Parse and validate herd events from the text of forms, command lines and tables."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo
from functools import cache
from typing import NamedTuple

import msgspec
from msgspec import inspect

from edge.common.types.errors import UserError
from edge.common.types.ids import normalize_id
from edge.common.types.times import CLOCK_SET_AFTER, HOUR, to_datetime
from edge.features.herd.events import KINDS, MANUAL_KINDS, AnyEvent
from edge.features.herd.importing.vocabulary import get_word_index, normalize_word

_SIGNS = {"+": "yes", "-": "no"}
_CHOICE_ALIASES = {"cattle": "cow", "heifer": "cow", "pig": "sow", "gilt": "sow"}


class EventField(NamedTuple):
    name: str
    type: type[str | int | float | bool]
    required: bool
    choices: tuple[str, ...] = ()

    @property
    def is_number(self) -> bool:
        return self.type in (int, float)


@cache
def get_event_fields(kind: str) -> tuple[EventField, ...]:
    """Return the fields of the event type `kind`, except `animal` and `time`."""
    struct = inspect.type_info(KINDS[kind])
    assert isinstance(struct, inspect.StructType)
    return tuple(
        _convert_field(field) for field in struct.fields if field.name not in ("animal", "time")
    )


def _convert_field(field: inspect.Field) -> EventField:
    type_info = field.type.types[0] if isinstance(field.type, inspect.UnionType) else field.type
    match type_info:
        case inspect.BoolType():
            return EventField(field.name, bool, field.required)
        case inspect.IntType():
            return EventField(field.name, int, field.required)
        case inspect.FloatType():
            return EventField(field.name, float, field.required)
        case inspect.LiteralType(values=choices):
            return EventField(field.name, str, field.required, tuple(map(str, choices)))
    return EventField(field.name, str, field.required)


def parse_event_kind(text: str) -> str:
    """Parse spellings such as "Pregnancy check", "pregnancy-check" and "PREG CHECK"."""
    kind = get_word_index("kinds").get(normalize_word(text), "")
    if kind not in MANUAL_KINDS:
        problem = f"{text!r:.60} is not a kind of event" if text else "the kind of event is missing"
        raise UserError(f"{problem}. Use one of: {', '.join(MANUAL_KINDS)}.")
    return kind


def parse_boolean(name: str, text: str) -> bool:
    answer = _SIGNS.get(text.strip()) or get_word_index("booleans").get(normalize_word(text))
    if answer is None:
        raise UserError(f"{name} is {text!r}. Write yes or no.")
    return answer == "yes"


def make_event(kind: str, animal: str, time: datetime, texts: Mapping[str, str]) -> AnyEvent:
    """Build an event from `texts`, ignoring empty values and fields that `kind` lacks."""
    values: dict[str, object] = {"kind": kind, "animal": normalize_id(animal), "time": time}
    if not values["animal"]:
        raise UserError("the animal's number is missing.")
    for field in get_event_fields(kind):
        if text := texts.get(field.name, "").strip():
            values[field.name] = _parse_value(field, text)
        elif field.required:
            hint = " (yes or no)" if field.type is bool else ""
            raise UserError(f"{kind} needs a value for {field.name}{hint}.")
    return _validate_event(values)


def parse_field_pairs(kind: str, pairs: Iterable[str]) -> dict[str, str]:
    """Parse pairs such as "sire=Atlas". A `kind` with one field also accepts a bare value."""
    names, values = [field.name for field in get_event_fields(kind)], {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if len(names) == 1 and not equals:
            name, value = names[0], pair
        elif name not in names or not equals:
            accepted_fields = ", ".join(f"{name}=…" for name in names) or "no fields"
            raise UserError(f"{pair!r}: {kind} takes {accepted_fields}.")
        values[name] = value
    return values


def normalize_event(event: AnyEvent, zone: tzinfo) -> AnyEvent:
    """Validate `event` and convert its time to whole UTC seconds, since its id hashes the time.

    msgspec checks constraints only on decoding, so an invalid event could be stored but not read.
    """
    values = msgspec.structs.asdict(event)
    return _validate_event({**values, "kind": event.kind, "time": to_utc(event.time, zone)})


def to_utc(time: datetime, zone: tzinfo) -> datetime:
    if not 1970 <= time.year < 2200:
        raise UserError(f"{time.date()} is outside the supported years, 1970 to 2199.")
    return truncate_to_second((time if time.tzinfo else time.replace(tzinfo=zone)).timestamp())


def truncate_to_second(seconds: float) -> datetime:
    """Round down, so that an event is already in effect at the time it is entered."""
    return to_datetime(int(seconds))


def reject_future_event(event: AnyEvent, now: float, zone: tzinfo) -> None:
    """Raise UserError for a future event, allowing for client clock skew and an unset clock."""
    if now > CLOCK_SET_AFTER and event.at > now + HOUR:
        formatted_time = f"{to_datetime(event.at, zone):%Y-%m-%d %H:%M}"
        raise UserError(
            f"{event.kind} of {event.animal} on {formatted_time} is in the future. Check the date."
        )


def _validate_event(values: dict[str, object]) -> AnyEvent:
    try:
        event: AnyEvent = msgspec.convert(values, AnyEvent)
        msgspec.json.encode(event)
    except ValueError as error:
        raise UserError(f"{values['kind']} of {values['animal']!r:.40}: {error}") from None
    return event


def _parse_value(field: EventField, text: str) -> object:
    if field.type is bool:
        return parse_boolean(field.name, text)
    if field.is_number:
        if not re.fullmatch(r"\d{1,9}([.,]\d{1,2})?", text):
            raise UserError(f"{field.name} is {text!r:.40}. Write a number.")
        number = float(text.replace(",", "."))
        return int(number) if number.is_integer() else number
    if not field.choices:
        return text
    choice = _CHOICE_ALIASES.get(text.lower(), text.lower())
    if field.name == "outcome" and (answer := get_word_index("booleans").get(normalize_word(text))):
        choice = "pregnant" if answer == "yes" else "open"
    if choice not in field.choices:
        raise UserError(f"{field.name} is {text!r}. Write {' or '.join(field.choices)}.")
    return choice
