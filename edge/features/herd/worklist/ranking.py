"""Merge alert items and calendar items into one ranked list per section."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from msgspec import structs

from edge.common.types.alerts import COW_HEAT, URGENCIES, Alert
from edge.features.herd.answers import HEAT_ALERTS, derive_answer
from edge.features.herd.cycle import HEAT_SPAN_S, Cycle
from edge.features.herd.registry import Herd
from edge.features.herd.stages import find_current_illness
from edge.features.herd.worklist.alerts import build_alert_item
from edge.features.herd.worklist.dates import iter_calendar_items
from edge.features.herd.worklist.items import (
    SECTIONS,
    Section,
    TranslatableMessage,
    WorkItem,
    WorklistContext,
)

# A heat alert does not replace the items of these sections.
_DUE_DATE_SECTIONS = ("overdue", "calving", "farrowing", "dry_off")


def build_worklist(
    alerts: Iterable[Alert], herd: Herd, cycles: Mapping[str, Cycle], context: WorklistContext
) -> dict[Section, list[WorkItem]]:
    """`alerts` are those open or recently answered "seen". `cycles` are as of `context.now`."""
    items = [
        item
        for alert in _iter_actionable_alerts(alerts, herd, context)
        if (item := build_alert_item(alert, cycles.get(alert.subject) or Cycle(), context))
    ]
    # An alert item replaces the calendar items for the same animal.
    listed = {(item.subject, item.section) for item in items}
    in_heat = {item.subject for item in items if item.alert and item.alert.kind in HEAT_ALERTS}
    items += (
        item
        for animal, cycle in cycles.items()
        for item in iter_calendar_items(animal, cycle, context)
        if (animal not in in_heat or item.section in _DUE_DATE_SECTIONS)
        and ((animal, item.section) not in listed or item.section == "look")
    )
    items.sort(key=lambda item: (-URGENCIES.index(item.urgency), item.rank, item.subject))
    sections: dict[Section, list[WorkItem]] = {section: [] for section in SECTIONS}
    for item in items:
        sections[item.section].append(_add_illness_reason(item, cycles.get(item.subject), context))
    return sections


def _add_illness_reason(item: WorkItem, cycle: Cycle | None, context: WorklistContext) -> WorkItem:
    """Name a current illness on an item about a heat. Whether to breed is the farmer's decision."""
    is_heat = item.section == "inseminate" or (item.alert and item.alert.kind in HEAT_ALERTS)
    if not (cycle and is_heat):
        return item
    onset = item.alert.onset.timestamp() if item.alert else cycle.last_heat or context.now
    illness = find_current_illness(cycle, onset, context.settings, context.zone)
    if illness is None:
        return item
    key = "why.ill_with" if illness.diagnosis else "why.ill"
    reason = TranslatableMessage(key, time=illness.at, text=illness.diagnosis)
    return replace(item, reasons=(reason, *item.reasons))


def _iter_actionable_alerts(
    alerts: Iterable[Alert], herd: Herd, context: WorklistContext
) -> Iterator[Alert]:
    """Filter by the herd records, which may be newer than the device that raised the alert."""
    newest_heats: dict[str, Alert] = {}
    for alert in sorted(alerts, key=lambda alert: alert.detected):
        if alert.kind in HEAT_ALERTS:
            newest_heats[alert.subject] = alert
        else:
            yield alert
    for alert in newest_heats.values():
        until = alert.detected.timestamp() + HEAT_SPAN_S
        answer = derive_answer(herd.get_events(alert.subject), alert, until, context.zone)
        if answer is None:
            yield alert
        elif answer == "seen" and alert.kind == COW_HEAT:
            yield structs.replace(alert, answer=answer)
