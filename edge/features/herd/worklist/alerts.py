"""Worklist items derived from open alerts."""

from datetime import datetime, timedelta
from typing import get_args

import msgspec

from edge.common.types.alerts import (
    COW_CALVING,
    COW_HEAT,
    COW_NO_HEAT,
    NO_READINGS_PREFIX,
    Alert,
    Urgency,
)
from edge.common.types.messages import Text
from edge.features.herd.advice import (
    BreedingBlocker,
    ReturnToHeat,
    classify_return,
    count_days_since_birth,
    find_breeding_blocker,
)
from edge.features.herd.answers import HEAT_ALERTS
from edge.features.herd.commands import Reply
from edge.features.herd.cycle import HEAT_SPAN_S, Cycle
from edge.features.herd.worklist.dates import (
    build_return_reasons,
    has_recent_boar_check,
    override_for_irregular_return,
)
from edge.features.herd.worklist.items import (
    COW_REPLIES,
    SOW_REPLIES,
    Reasons,
    Section,
    TranslatableMessage,
    WorkItem,
    WorklistContext,
)

_BLOCKERS = get_args(BreedingBlocker)
# An input may be dismissed as unused only after this long. A shorter silence is a fault, which an
# accidental tap must not hide.
_MIN_UNUSED_DAYS = 3


class _HeatDetails(msgspec.Struct):
    """The fields of a heat alert's `details` that the worklist reads."""

    action: str = "watch"
    advice: str | None = None
    days: int | None = None
    score: float = 0
    reasons: tuple[Text, ...] = ()
    inseminate_from: datetime | None = None
    inseminate_to: datetime | None = None
    best_from: datetime | None = None
    look_for: tuple[str, ...] = ()


def build_alert_item(alert: Alert, cycle: Cycle, context: WorklistContext) -> WorkItem | None:
    """Return the item for `alert`, or None if it needs no action.

    `cycle` overrides the alert's advice, which is stale if the alert is answered or its device is
    unreachable.
    """
    if alert.kind not in HEAT_ALERTS:
        return _build_generic_item(alert, context)
    try:
        details = msgspec.convert(alert.details, _HeatDetails)
    except msgspec.ValidationError:
        # The alert comes from a device that runs another version of Penside.
        return _build_generic_item(alert, context)
    if alert.translatable and alert.translatable.reasons:
        details.reasons = alert.translatable.reasons
    onset = alert.onset.timestamp()
    if context.now - onset < HEAT_SPAN_S and (
        blocker := find_breeding_blocker(cycle, onset, context.settings, context.zone)
    ):
        details.advice, details.days = blocker, count_days_since_birth(cycle, onset, context.zone)
    if details.advice in _BLOCKERS:
        return None if alert.answer else _build_blocked_item(alert, details)
    return_to_heat = classify_return(cycle, onset, context.settings, context.zone)
    if alert.kind == COW_HEAT:
        return _build_cow_item(alert, details, return_to_heat, context)
    return (
        None
        if has_recent_boar_check(cycle, context.now)
        else _build_sow_item(alert, details, return_to_heat)
    )


def _build_cow_item(
    alert: Alert,
    details: _HeatDetails,
    return_to_heat: ReturnToHeat | None,
    context: WorklistContext,
) -> WorkItem | None:
    is_seen = alert.answer == "seen"
    replies: tuple[Reply, ...] = ("served",) if is_seen else (*COW_REPLIES, "false")
    reasons: Reasons = (
        *([TranslatableMessage("why.confirmed")] if is_seen else []),
        *build_return_reasons(return_to_heat),
        *details.reasons,
    )
    window_start = (details.inseminate_from or alert.onset).timestamp()
    window_end = (details.inseminate_to or alert.due or alert.onset + timedelta(days=1)).timestamp()
    if context.now > window_end and is_seen:
        # The observation overrides the detected onset, and gets its own calendar item.
        return None
    if context.now > window_end:
        action, deadline = (
            TranslatableMessage("what.window_passed"),
            TranslatableMessage("when.passed", time=window_end),
        )
        return WorkItem(
            "look", alert.subject, action, deadline, reasons, replies, "low", -window_end, alert
        )
    if details.action != "inseminate" and not is_seen:
        action, deadline = (
            TranslatableMessage("what.watch"),
            TranslatableMessage("when.by", time=window_end),
        )
        if details.look_for:
            reasons += (TranslatableMessage("why.look_for", labels=details.look_for),)
        return WorkItem(
            "look",
            alert.subject,
            action,
            deadline,
            reasons,
            replies,
            "medium",
            -details.score,
            alert,
        )
    if details.best_from and context.now < details.best_from.timestamp():
        reasons += (TranslatableMessage("why.best_from", time=details.best_from.timestamp()),)
    if context.now < window_start:
        action = override_for_irregular_return(
            TranslatableMessage("what.inseminate_later"), return_to_heat
        )
        deadline = TranslatableMessage("when.from", time=window_start, until=window_end)
        return WorkItem(
            "inseminate",
            alert.subject,
            action,
            deadline,
            reasons,
            replies,
            "medium",
            window_start,
            alert,
        )
    action, deadline = (
        override_for_irregular_return(TranslatableMessage("what.inseminate"), return_to_heat),
        TranslatableMessage("when.by", time=window_end),
    )
    return WorkItem(
        "inseminate", alert.subject, action, deadline, reasons, replies, "high", window_end, alert
    )


def _build_sow_item(
    alert: Alert, details: _HeatDetails, return_to_heat: ReturnToHeat | None
) -> WorkItem:
    action, deadline = TranslatableMessage("what.boar_swollen"), TranslatableMessage("when.today")
    reasons: Reasons = (*build_return_reasons(return_to_heat), *details.reasons)
    return WorkItem(
        "boar", alert.subject, action, deadline, reasons, SOW_REPLIES, "high", -details.score, alert
    )


def _build_blocked_item(alert: Alert, details: _HeatDetails) -> WorkItem:
    action, is_loss = (
        TranslatableMessage(f"what.{details.advice}", details.days),
        details.advice == "possible_loss",
    )
    deadline = TranslatableMessage("when.today") if is_loss else None
    replies: tuple[Reply, ...] = ("seen" if alert.kind == COW_HEAT else "standing", "false")
    urgency: Urgency = "high" if is_loss else "low"
    return WorkItem(
        "look", alert.subject, action, deadline, details.reasons, replies, urgency, 0, alert
    )


def _build_generic_item(alert: Alert, context: WorklistContext) -> WorkItem:
    section: Section = "look"
    replies: tuple[Reply, ...] = ("done",)
    if (
        alert.kind.startswith(NO_READINGS_PREFIX)
        and context.count_days_since(alert.onset.timestamp()) >= _MIN_UNUSED_DAYS
    ):
        section, replies = "equipment", ("unused",)
    elif alert.animal is None or alert.kind.endswith("_silent"):
        # No replies: the item stays until its detector sees that the fault has cleared.
        section, replies = "equipment", ()
    elif alert.kind == COW_CALVING:
        section, replies = "calving", ("calved", "done")
    elif alert.kind == COW_NO_HEAT:
        section, replies = "no_heat", (*COW_REPLIES, "done")
    deadline = TranslatableMessage("when.by", time=alert.due.timestamp()) if alert.due else None
    reasons: Reasons = (TranslatableMessage("why.since", time=alert.onset.timestamp()),)
    if alert.animal and alert.translatable:
        reasons = (*alert.translatable.reasons, *reasons)
    urgency = "low" if alert.state == "acknowledged" else alert.urgency
    rank = -alert.onset.timestamp()
    return WorkItem(
        section, alert.subject, alert.message, deadline, reasons, replies, urgency, rank, alert
    )
