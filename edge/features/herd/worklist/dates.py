"""Worklist items derived from an animal's recorded dates alone."""

from collections.abc import Iterator

from edge.common.types.times import DAY, HOUR
from edge.features.herd.advice import ReturnToHeat, classify_return, find_breeding_blocker
from edge.features.herd.cycle import Cycle
from edge.features.herd.stages import count_days_past_service_age
from edge.features.herd.worklist.births import build_due_item
from edge.features.herd.worklist.items import (
    COW_REPLIES,
    SOW_REPLIES,
    TranslatableMessage,
    WorkItem,
    WorklistContext,
    get_heat_replies,
)

# An observed heat is actionable for this long.
_RECENT_HEAT_S = DAY
# Standing is observed some hours after the onset, so the window is shorter than a day.
_SEEN_WINDOW_S = 18 * HOUR
# After a "not_yet" answer, a sow is not listed until the day's second boar round.
_BOAR_RECHECK_DELAY_S = 6 * HOUR
# A heat in pregnancy that no check has followed is listed for this long.
_POSSIBLE_LOSS_LISTED_DAYS = 60


def iter_calendar_items(animal: str, cycle: Cycle, context: WorklistContext) -> Iterator[WorkItem]:
    if cycle.left:
        return
    if cycle.pregnant:
        yield from _iter_pregnant_items(animal, cycle, context)
        if item := build_due_item(animal, cycle, context):
            yield item
    elif has_recent_unserved_heat(cycle, context.now) and (
        item := _build_seen_heat_item(animal, cycle, context)
    ):
        yield item
    elif cycle.served is not None:
        yield from _iter_served_items(animal, cycle, cycle.served, context)
    elif cycle.do_not_breed:
        return
    elif cycle.last_service is None and (
        (days := count_days_past_service_age(cycle, context.now, context.settings, context.zone))
        is not None
    ):
        if days >= 0 and not has_recent_boar_check(cycle, context.now):
            yield _build_first_service_item(animal, cycle, context)
    elif cycle.species == "sow":
        yield from _iter_unserved_sow_items(animal, cycle, context)
    else:
        yield from _iter_unserved_cow_items(animal, cycle, context)


def has_recent_unserved_heat(cycle: Cycle, now: float) -> bool:
    """Return whether a heat was just observed, with no service or failed boar check since."""
    heat_time = cycle.last_heat
    return (
        heat_time is not None
        and heat_time != cycle.last_service
        and heat_time >= (cycle.boar_checked or 0)
        and now - heat_time < _RECENT_HEAT_S
    )


def has_recent_boar_check(cycle: Cycle, now: float) -> bool:
    return cycle.boar_checked is not None and now - cycle.boar_checked < _BOAR_RECHECK_DELAY_S


def build_return_reasons(return_to_heat: ReturnToHeat | None) -> tuple[TranslatableMessage, ...]:
    return (
        (TranslatableMessage(f"why.{return_to_heat.advice}", return_to_heat.days),)
        if return_to_heat
        else ()
    )


def override_for_irregular_return(
    action: TranslatableMessage, return_to_heat: ReturnToHeat | None
) -> TranslatableMessage:
    return (
        TranslatableMessage("what.odd_return")
        if return_to_heat and return_to_heat.advice == "odd_return"
        else action
    )


def _iter_pregnant_items(animal: str, cycle: Cycle, context: WorklistContext) -> Iterator[WorkItem]:
    """Yield a possible pregnancy loss if a heat was recorded after the last check."""
    heat_time = cycle.last_heat
    if heat_time is None or heat_time <= max(cycle.pregnancy_confirmed or 0, cycle.served or 0):
        return
    if context.count_days_since(heat_time) < _POSSIBLE_LOSS_LISTED_DAYS:
        action, deadline = (
            TranslatableMessage("what.possible_loss"),
            TranslatableMessage("when.today"),
        )
        reasons = (_build_heat_reason(cycle, heat_time),)
        yield WorkItem(
            "look", animal, action, deadline, reasons, ("pregnant", "not_pregnant"), "high"
        )


def _build_seen_heat_item(animal: str, cycle: Cycle, context: WorklistContext) -> WorkItem | None:
    heat_time, settings = cycle.last_heat or context.now, context.settings
    if find_breeding_blocker(cycle, heat_time, settings, context.zone) or _is_served_for_heat(
        cycle, heat_time, context
    ):
        return None
    heat_reasons, window_end = (_build_heat_reason(cycle, heat_time),), heat_time + _SEEN_WINDOW_S
    if cycle.species == "sow":
        action, deadline = TranslatableMessage("what.serve"), TranslatableMessage("when.today")
        return WorkItem(
            "inseminate", animal, action, deadline, heat_reasons, ("served",), "high", window_end
        )
    if context.now > window_end:
        action, deadline = (
            TranslatableMessage("what.window_passed"),
            TranslatableMessage("when.passed", time=window_end),
        )
        return WorkItem(
            "look", animal, action, deadline, heat_reasons, ("served",), "low", -window_end
        )
    return_to_heat = classify_return(cycle, heat_time, settings, context.zone)
    action, deadline = (
        override_for_irregular_return(TranslatableMessage("what.inseminate"), return_to_heat),
        TranslatableMessage("when.by", time=window_end),
    )
    reasons = (*heat_reasons, *build_return_reasons(return_to_heat))
    return WorkItem(
        "inseminate", animal, action, deadline, reasons, ("served",), "high", window_end
    )


def _build_heat_reason(cycle: Cycle, heat_time: float) -> TranslatableMessage:
    return TranslatableMessage(
        "why.stood" if cycle.species == "sow" else "why.seen", time=heat_time
    )


def _is_served_for_heat(cycle: Cycle, heat_time: float, context: WorklistContext) -> bool:
    """A cow is inseminated once per heat, and a sow once per day of standing heat."""
    if cycle.served is None:
        return False
    return cycle.species != "sow" or context.count_days_since(
        cycle.served
    ) == context.count_days_since(heat_time)


def _iter_served_items(
    animal: str, cycle: Cycle, served: float, context: WorklistContext
) -> Iterator[WorkItem]:
    settings, is_sow = context.settings, cycle.species == "sow"
    days_since_service, days = (
        context.count_days_since(served),
        context.count_days_since(cycle.first_served or served),
    )
    reasons = (TranslatableMessage("why.served", days),)
    checked_today = (
        cycle.boar_checked is not None and context.count_days_since(cycle.boar_checked) <= 0
    )
    if is_sow and days_since_service == 1 and not checked_today:
        action, deadline = TranslatableMessage("what.boar_again"), TranslatableMessage("when.today")
        yield WorkItem(
            "boar",
            animal,
            action,
            deadline,
            (TranslatableMessage("why.served_yesterday"),),
            SOW_REPLIES,
            "high",
        )

    may_return = settings.return_from_day <= days and days_since_service <= settings.return_to_day
    if may_return and not (cycle.do_not_breed or checked_today):
        action = TranslatableMessage("what.return_boar" if is_sow else "what.return")
        deadline = TranslatableMessage("when.until_day", time=served + settings.return_to_day * DAY)
        days_from_peak = abs(days - (settings.return_from_day + settings.return_to_day) / 2)
        yield WorkItem(
            "returns",
            animal,
            action,
            deadline,
            reasons,
            get_heat_replies(cycle.species),
            "low",
            days_from_peak,
        )

    check_day = context.get_pregnancy_check_day(is_sow)
    if days >= check_day:
        action, deadline = (
            TranslatableMessage("what.pregnancy"),
            TranslatableMessage("when.this_week"),
        )
        yield WorkItem(
            "pregnancy",
            animal,
            action,
            deadline,
            reasons,
            ("pregnant", "not_pregnant"),
            "low",
            -days,
        )


def _build_first_service_item(animal: str, cycle: Cycle, context: WorklistContext) -> WorkItem:
    age_days = context.count_days_since(cycle.born or context.now)
    reasons = [TranslatableMessage("why.age", age_days)]
    if cycle.last_heat is not None:
        reasons.append(
            TranslatableMessage("why.last_heat", context.count_days_since(cycle.last_heat))
        )
    is_gilt = cycle.species == "sow"
    action = TranslatableMessage("what.boar" if is_gilt else "what.first_service")
    replies = get_heat_replies(cycle.species)
    return WorkItem(
        "first_service", animal, action, None, tuple(reasons), replies, "low", -age_days
    )


def _iter_unserved_sow_items(
    animal: str, cycle: Cycle, context: WorklistContext
) -> Iterator[WorkItem]:
    if has_recent_boar_check(cycle, context.now):
        return
    action, deadline = TranslatableMessage("what.boar"), TranslatableMessage("when.today")
    if cycle.weaned is None:
        if cycle.gave_birth is None and cycle.last_heat is not None:
            reason = TranslatableMessage("why.last_heat", context.count_days_since(cycle.last_heat))
            yield WorkItem("boar", animal, action, deadline, (reason,), SOW_REPLIES, "low")
        return
    days = context.count_days_since(cycle.weaned)
    if days >= context.settings.sow_no_heat_day:
        reason = TranslatableMessage(
            "why.weaned_unserved" if cycle.last_heat else "why.weaned_no_heat", days
        )
        rank = -context.estimate_heat_probability(animal, cycle)
        yield WorkItem("boar", animal, action, deadline, (reason,), SOW_REPLIES, "low", rank)
    elif days >= context.settings.boar_from_day:
        rank = -context.estimate_heat_probability(animal, cycle)
        reason = TranslatableMessage("why.weaned", days)
        yield WorkItem("boar", animal, action, deadline, (reason,), SOW_REPLIES, "medium", rank)


def _iter_unserved_cow_items(
    animal: str, cycle: Cycle, context: WorklistContext
) -> Iterator[WorkItem]:
    settings, overdue_days, reasons = context.settings, [], []
    if (
        cycle.sensed_heat
        and context.count_days_since(cycle.sensed_heat) < settings.cow_no_heat_days
    ):
        return
    if cycle.gave_birth is not None:
        days = context.count_days_since(cycle.gave_birth)
        overdue_days.append(days - settings.waiting_days)
        reasons.append(TranslatableMessage("why.calved", days))
    if cycle.last_heat is not None:
        days = context.count_days_since(cycle.last_heat)
        overdue_days.append(days)
        reasons.append(TranslatableMessage("why.last_heat", days))
    if cycle.aborted is not None:
        days = context.count_days_since(cycle.aborted)
        overdue_days.append(days)
        reasons.append(TranslatableMessage("why.aborted", days))
    if overdue_days and min(overdue_days) >= settings.cow_no_heat_days:
        action, deadline = (
            TranslatableMessage("what.no_heat"),
            TranslatableMessage("when.this_week"),
        )
        yield WorkItem(
            "no_heat",
            animal,
            action,
            deadline,
            tuple(reasons),
            COW_REPLIES,
            "low",
            -min(overdue_days),
        )
