"""Worklist items that follow from a due date: dry-off, calving, farrowing and overdue."""

from edge.features.herd.commands import Reply
from edge.features.herd.cycle import Cycle
from edge.features.herd.stages import compute_due_time, has_given_birth
from edge.features.herd.worklist.items import TranslatableMessage, WorkItem, WorklistContext


def build_due_item(animal: str, cycle: Cycle, context: WorklistContext) -> WorkItem | None:
    settings, is_sow = context.settings, cycle.species == "sow"
    due_time = compute_due_time(cycle, settings, context.zone)
    if due_time is None:
        return None
    days_past = context.count_days_since(due_time)
    reasons = (TranslatableMessage("why.due", time=due_time),)
    reply: Reply = "farrowed" if is_sow else "calved"
    if days_past > (settings.sow_overdue_days if is_sow else settings.cow_overdue_days):
        action, deadline = (
            TranslatableMessage("what.overdue", days_past),
            TranslatableMessage("when.today"),
        )
        return WorkItem(
            "overdue",
            animal,
            action,
            deadline,
            reasons,
            (reply, "not_pregnant"),
            "medium",
            days_past,
        )
    if days_past >= -settings.due_notice_days:
        action = TranslatableMessage("what.farrowing" if is_sow else "what.calving")
        return WorkItem(
            "farrowing" if is_sow else "calving",
            animal,
            action,
            None,
            reasons,
            (reply,),
            "low",
            due_time,
        )
    if (
        not is_sow
        and not cycle.dry
        and days_past >= -settings.dry_period_days
        and _can_be_in_milk(cycle)
    ):
        action, deadline = (
            TranslatableMessage("what.dry_off"),
            TranslatableMessage("when.this_week"),
        )
        return WorkItem(
            "dry_off", animal, action, deadline, reasons, ("dried_off",), "low", due_time
        )
    return None


def _can_be_in_milk(cycle: Cycle) -> bool:
    return has_given_birth(cycle) or (cycle.parity is None and cycle.born is None)
