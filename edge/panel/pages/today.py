"""The home page: today's worklist and the herd's reproduction rates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from starlette.exceptions import HTTPException

from edge.common.types.times import to_local_date
from edge.features.herd.store import get_last_import_time, get_last_update_time
from edge.features.herd.worklist.items import SECTIONS, Section, WorkItem
from edge.panel.context import Page, PageContext, Query
from edge.panel.pages.animals import make_natural_sort_key
from edge.panel.translations import Translator
from edge.panel.undo import load_recent_entries
from edge.panel.worklist import (
    WorklistCard,
    build_cards,
    describe_whereabouts,
    list_recent_sires,
    load_worklist,
)

# Long lists go unread, so only the sections that are due today have a high limit.
_MAX_ITEMS_BY_SECTION: dict[Section, int] = {
    "inseminate": 100,
    "boar": 100,
    "look": 12,
    "equipment": 12,
    "overdue": 12,
    "calving": 12,
    "farrowing": 12,
}
_DEFAULT_MAX_ITEMS = 4
_MAX_BATCH_ITEMS = 200
_get_task = attrgetter("item.action", "item.deadline", "item.reasons", "item.replies", "sires")


class PrintGroup(NamedTuple):
    """Consecutive items with the same task, which is rendered once, from `card`."""

    card: WorklistCard
    # Each item's subject, and its name and whereabouts.
    animals: list[tuple[str, str]]


@dataclass(frozen=True)
class WorklistBlock:
    """One worklist section."""

    section: Section
    cards: Sequence[WorklistCard]
    # The items beyond the section's limit, which appear only in print.
    overflow: Sequence[PrintGroup]
    count: int


def build_today_page(context: PageContext, query: Query) -> Page:
    only_section = query.get("all")
    if only_section is not None and only_section not in SECTIONS:
        raise HTTPException(404)
    sections = [
        _build_block(context, section, items, is_limited=not only_section)
        for section, items in load_worklist(context).items()
        if section == only_section or (items and not only_section)
    ]
    return Page(
        "today.html",
        {
            "sections": sections,
            "only_section": only_section,
            "recent_sires": list_recent_sires(context),
            "entries": load_recent_entries(context),
            "rates": context.herd_cache.rates,
            "records_age_days": _get_age_days(context, get_last_update_time(context.db)),
            # Answers update the records daily, which would hide that list imports have stopped.
            "import_age_days": _get_age_days(context, get_last_import_time(context.db)),
        },
    )


def build_batch_page(context: PageContext, query: Query) -> Page:
    """Build the form that answers many items of one section at once, in the order of their ids."""
    sections = load_worklist(context)
    section = next((name for name in sections if name == query.get("section")), None)
    if section is None:
        raise HTTPException(404)
    items = [item for item in sections[section] if item.replies]
    shown_items = sorted(items[:_MAX_BATCH_ITEMS], key=lambda i: make_natural_sort_key(i.subject))
    return Page(
        "batch.html",
        {
            "section": section,
            "count": len(items),
            "recent_sires": list_recent_sires(context),
            "cards": build_cards(context, shown_items),
            "replies": list(dict.fromkeys(reply for item in items for reply in item.replies)),
            "date": to_local_date(context.now, context.config.timezone),
        },
    )


def _get_age_days(context: PageContext, time: float | None) -> int | None:
    return None if time is None else max(context.worklist_context.count_days_since(time), 0)


def _build_block(
    context: PageContext, section: Section, items: Sequence[WorkItem], *, is_limited: bool
) -> WorklistBlock:
    cards = build_cards(context, items)
    limit = _MAX_ITEMS_BY_SECTION.get(section, _DEFAULT_MAX_ITEMS) if is_limited else len(cards)
    overflow = [
        _build_print_group(context.translator, list(group))
        for _, group in groupby(cards[limit:], _get_task)
    ]
    return WorklistBlock(section, cards[:limit], overflow, len(cards))


def _build_print_group(translator: Translator, cards: list[WorklistCard]) -> PrintGroup:
    details = ((card.name, describe_whereabouts(translator, card)) for card in cards)
    return PrintGroup(
        cards[0],
        [
            (card.item.subject, " · ".join(filter(None, texts)))
            for card, texts in zip(cards, details, strict=True)
        ],
    )
