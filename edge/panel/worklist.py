"""Today's worklist with the details that locate each animal, for the pages and for export."""

from collections.abc import Iterable
from typing import NamedTuple

from edge.common.types.alerts import URGENCIES
from edge.common.types.times import DAY, to_local_date
from edge.common.types.worklist import Position, Worklist, WorklistLine
from edge.features.herd.events import Insemination
from edge.features.herd.store import load_newest_records
from edge.features.herd.worklist.items import Section, TranslatableMessage, WorkItem
from edge.features.mating.store import load_sire_choices
from edge.features.mating.types import SireChoices
from edge.features.proximity.locations import Location
from edge.panel.context import PageContext
from edge.panel.translations import Translator

# Longer than any heat, so an alert without an update for this long is based on old readings.
_STALE_ALERT_S = 3 * DAY
_SIRE_SEARCH_RECORDS = 1_000
_MAX_RECENT_SIRES = 20


class WorklistCard(NamedTuple):
    """A work item, with the details that identify and locate its animal."""

    item: WorkItem
    name: str | None
    stall: str | None
    group: str | None
    location: Location | None
    # The peer that raised the alert, or None for this box.
    device: str | None
    is_stale: bool
    sires: SireChoices | None


def load_worklist(
    context: PageContext, only_animal: str | None = None
) -> dict[Section, list[WorkItem]]:
    peer_alerts = (alert for _, alert in context.get_peer_alerts())
    return context.herd_cache.build_worklist(
        context.db, context.worklist_context, peer_alerts, only_animal
    )


def build_cards(context: PageContext, items: Iterable[WorkItem]) -> list[WorklistCard]:
    devices = {alert.id: device for device, alert in context.get_peer_alerts()}
    return [
        _build_card(context, item, devices.get(item.alert.id) if item.alert else None)
        for item in items
    ]


def list_recent_sires(context: PageContext) -> list[str]:
    """Return the sires of the latest services, which the forms offer."""
    events = (record.event for record in load_newest_records(context.db, _SIRE_SEARCH_RECORDS))
    sires = (event.sire for event in events if isinstance(event, Insemination) and event.sire)
    return list(dict.fromkeys(sires))[:_MAX_RECENT_SIRES]


def export_worklist(context: PageContext) -> Worklist:
    """Return every line of the list, in the panel's order and the language of `context`."""
    sections = load_worklist(context)
    cards = build_cards(context, (item for items in sections.values() for item in items))
    urgencies = {card.item.urgency for card in cards}
    return Worklist(
        date=to_local_date(context.now, context.config.timezone),
        count=len(cards),
        urgency=max(urgencies, key=URGENCIES.index) if urgencies else "none",
        sections={section: len(items) for section, items in sections.items()},
        items=[_export_line(context, card) for card in cards],
    )


def describe_whereabouts(translator: Translator, card: WorklistCard) -> str:
    """Return the animal's stall, or else its group and its current position."""
    if card.stall:
        return translator("line.stall", name=card.stall)
    position = card.location and describe_location(translator, card.location)
    return " · ".join(filter(None, (card.group, position)))


def describe_location(translator: Translator, location: Location) -> str:
    coordinates = translator("line.position", x=round(location.x), y=round(location.y))
    if location.zone is None:
        return coordinates
    return f"{translator.get_label('zone', location.zone)}, {coordinates}"


def _build_card(context: PageContext, item: WorkItem, device: str | None) -> WorklistCard:
    now, animal, alert = context.now, item.animal, item.alert
    cycle = context.herd_cache.cycles.get(animal) if animal else None
    is_old = alert is not None and now - alert.updated.timestamp() > _STALE_ALERT_S
    return WorklistCard(
        item=item,
        name=cycle.name if cycle else None,
        stall=context.herd_cache.herd.find_stall(animal, now) if animal else None,
        group=cycle.group if cycle else None,
        location=context.locations.get(animal) if animal else None,
        device=device,
        is_stale=is_old and item.section in ("inseminate", "boar", "look"),
        sires=load_sire_choices(context.db, item.subject) if item.section == "inseminate" else None,
    )


def _export_line(context: PageContext, card: WorklistCard) -> WorklistLine:
    item, location = card.item, card.location
    return WorklistLine(
        section=item.section,
        animal=item.animal,
        tags=context.herd_cache.herd.list_tags(item.animal, context.now) if item.animal else [],
        text=_format_line(context.translator, card),
        urgency=item.urgency,
        group=card.group,
        stall=card.stall,
        position=location and Position(round(location.x, 1), round(location.y, 1), location.zone),
        alert=item.alert.id if item.alert else None,
    )


def _format_line(translator: Translator, card: WorklistCard) -> str:
    item = card.item
    deadline = translator.format_message(item.deadline) if item.deadline else ""
    if isinstance(item.action, TranslatableMessage):
        task = [", ".join(filter(None, (translator.format_message(item.action), deadline)))]
    else:
        task = [translator.translate_text(item.action), deadline]
    sentences = (
        translator("line.stale") if card.is_stale else "",
        *task,
        *map(translator.format_message, item.reasons),
        describe_whereabouts(translator, card),
    )
    return " ".join(
        f"{text[0].upper()}{text[1:]}{'' if text[-1] in '.?' else '.'}"
        for text in sentences
        if text
    )
