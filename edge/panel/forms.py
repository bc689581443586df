"""Parses submitted forms into commands."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, datetime, time
from hashlib import blake2b
from typing import NamedTuple, get_args
from urllib.parse import parse_qsl
from uuid import uuid4

from edge.common.types.commands import Acknowledge, Command
from edge.common.types.times import to_local_date
from edge.features.herd.commands import MAX_WEANING_BATCH, Answer, RecordEvents, Reply, WeanBatch
from edge.features.herd.entry_checks import find_entry_warnings
from edge.features.herd.event_fields import make_event, parse_event_kind
from edge.features.herd.events import UNDATED, Event, Weaning
from edge.features.herd.stalls import build_weaning_events
from edge.features.herd.store import find_record
from edge.features.herd.worklist.items import TranslatableMessage
from edge.panel.context import PageContext, PanelContext, build_url
from edge.panel.pages.animals import load_known_animals
from edge.panel.translations import FormError

Form = Mapping[str, str]

_LINE_PREFIX = "line:"
_REPLIES: dict[str, Reply] = {reply: reply for reply in get_args(Reply)}


class FormAction(NamedTuple):
    """The commands to submit, and the page to show afterwards."""

    commands: Sequence[Command]
    # None redirects to the page that the form was on.
    redirect_url: str | None = None
    # The animals whose new records that page offers to undo.
    animals: Collection[str] = ()
    # Likely mistakes, which the user must confirm first.
    questions: Sequence[TranslatableMessage] = ()


def parse_answer_form(panel_context: PanelContext, form: Form) -> FormAction:
    command = _parse_answer(panel_context, form)
    return FormAction([command], animals=[form.get("animal", "")])


def parse_batch_form(panel_context: PanelContext, form: Form) -> FormAction:
    """Parse the answers to several worklist items.

    Each field `line:<query string>` names an item as its own answer form would, and holds a reply.
    """
    shared_fields = {name: form[name] for name in ("revision", "date", "sire") if form.get(name)}
    answer_forms = [
        {**dict(parse_qsl(name.removeprefix(_LINE_PREFIX))), **shared_fields, "answer": reply}
        for name, reply in form.items()
        if name.startswith(_LINE_PREFIX) and reply
    ]
    if not answer_forms:
        raise FormError("mistake.no_answers")
    return FormAction(
        [_parse_answer(panel_context, answer_form) for answer_form in answer_forms],
        redirect_url="/",
        animals={answer_form.get("animal", "") for answer_form in answer_forms},
    )


def _parse_answer(panel_context: PanelContext, form: Form) -> Command:
    alert_id, command_id = form.get("alert") or None, _derive_command_id(panel_context, form)
    if form.get("answer") == "acknowledge" and alert_id:
        return Acknowledge(id=command_id, alert=alert_id)
    reply = _REPLIES.get(form.get("answer", ""))
    if reply is None:
        raise FormError("mistake.answer")
    today = to_local_date(panel_context.get_time(), panel_context.config.timezone)
    is_backdated = form.get("date", "") not in ("", today.isoformat())
    return Answer(
        id=command_id,
        answer=reply,
        alert=alert_id,
        animal=None if alert_id else form.get("animal") or None,
        time=_parse_event_time(panel_context, form) if is_backdated else None,
        sire=form.get("sire", "").strip() or None,
    )


def parse_withdraw_form(panel_context: PanelContext, form: Form) -> FormAction:
    """Withdraw the events in `ids`, and record again the events in `restore`."""
    redirect_url = build_url("/animal", name=form["animal"]) if "animal" in form else None
    with panel_context.open_page_context() as context:
        records = (
            find_record(context.db, event_id) for event_id in form.get("restore", "").split()
        )
        restored_events = tuple(record.event for record in records if record)
    command = RecordEvents(events=restored_events, withdraw=tuple(form.get("ids", "").split()))
    return FormAction([command], redirect_url)


def parse_record_form(panel_context: PanelContext, form: Form) -> FormAction:
    """Parse an event for `animal`, or the same event for each of `animals`."""
    kind, replaced_ids = parse_event_kind(form.get("kind", "")), form.get("replaces", "").split()
    stays_undated = replaced_ids and not form.get("date")
    event_time = UNDATED if stays_undated else _parse_event_time(panel_context, form)
    with panel_context.open_page_context() as context:
        animals = (
            _parse_group_members(context, form["animals"])
            if "animals" in form
            else (form.get("animal", ""),)
        )
        replaced = [r.event for i in replaced_ids if (r := find_record(context.db, i))]
        # The form has no seconds, and an unchanged time must keep its order among other events.
        event_time = next(
            (e.time for e in replaced if e.time.replace(second=0) == event_time), event_time
        )
        events = tuple(make_event(kind, animal, event_time, form) for animal in animals)
        questions = _find_questions(context, events)
    command = RecordEvents(
        id=_derive_command_id(panel_context, form), events=events, withdraw=tuple(replaced_ids)
    )
    redirect_url = build_url("/animal", name=events[0].animal) if len(events) == 1 else "/animals"
    return FormAction([command], redirect_url, {e.animal for e in (*events, *replaced)}, questions)


def parse_weaning_form(panel_context: PanelContext, form: Form) -> FormAction:
    stalls, event_time = form.get("stalls", ""), _parse_event_time(panel_context, form)
    with panel_context.open_page_context() as context:
        known_animals = context.herd_cache.cycles
        animals = _parse_animal_list(form.get("animals", ""), known_animals)
        if not 1 <= len(animals) <= MAX_WEANING_BATCH:
            raise FormError("mistake.sows", n=MAX_WEANING_BATCH)
        events = build_weaning_events(animals, stalls, event_time, known_animals)
        questions = _find_questions(context, (e for e in events if isinstance(e, Weaning)))
    command = WeanBatch(
        id=_derive_command_id(panel_context, form), animals=animals, stalls=stalls, time=event_time
    )
    return FormAction([command], "/animals", {event.animal for event in events}, questions)


def _derive_command_id(panel_context: PanelContext, form: Form) -> str:
    """Derive an idempotency key: the same form from the same page revision gets the same id."""
    form_identity = repr(
        (panel_context.config.device, form.get("revision") or uuid4(), sorted(form.items()))
    )
    return blake2b(form_identity.encode(), digest_size=16).hexdigest()


def _find_questions(context: PageContext, events: Iterable[Event]) -> list[TranslatableMessage]:
    return find_entry_warnings(context.herd_cache.herd, events, load_known_animals(context))


def _parse_group_members(context: PageContext, text: str) -> tuple[str, ...]:
    """Return the animals of the group that `text` names, or else the animals that it lists."""
    cycles = context.herd_cache.cycles
    members = tuple(
        animal
        for animal, cycle in cycles.items()
        if cycle.group and cycle.group.casefold() == text.strip().casefold() and not cycle.left
    )
    if members and text.strip() in cycles:
        raise FormError("mistake.group_or_animal", text=text.strip())
    animals = members or _parse_animal_list(text, cycles)
    if not 1 <= len(animals) <= MAX_WEANING_BATCH:
        raise FormError("mistake.animals", n=MAX_WEANING_BATCH)
    return animals


def _parse_animal_list(text: str, known_animals: Mapping[str, object]) -> tuple[str, ...]:
    """Split `text` into animal ids. Spaces separate numbers, but not names or known ids."""
    animals: list[str] = []
    for part in filter(None, map(str.strip, re.split(r"[,;\n\t]", text))):
        are_numbers = all(any(map(str.isdigit, word)) for word in part.split())
        animals += part.split() if are_numbers and part not in known_animals else [part]
    return tuple(animals)


def _parse_event_time(panel_context: PanelContext, form: Form) -> datetime:
    """Parse `date` and `clock`. Without `clock`, today means now and any other date 00:00."""
    zone = panel_context.config.timezone
    now = datetime.fromtimestamp(panel_context.get_time(), zone)
    try:
        day = date.fromisoformat(form.get("date") or now.date().isoformat())
        time_of_day = time.fromisoformat(form.get("clock") or "00:00")
    except ValueError:
        raise FormError("mistake.date") from None
    if day == now.date() and not form.get("clock"):
        return now
    return datetime.combine(day, time_of_day, zone)
