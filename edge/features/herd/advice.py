"""Adjust a heat finding's advice to the animal's herd records."""

from datetime import tzinfo
from typing import Literal, NamedTuple

from msgspec import structs

from edge.common.config.herd import HerdSettings
from edge.common.types.alerts import COW_HEAT, Finding
from edge.common.types.messages import Message, join_messages, make_message
from edge.common.types.times import DAY
from edge.features.herd.answers import is_recent_enough_for_heat
from edge.features.herd.cycle import HEAT_SPAN_S, Cycle, count_calendar_days
from edge.features.herd.events import Illness
from edge.features.herd.registry import Herd
from edge.features.herd.stages import count_days_past_service_age, find_current_illness

BreedingBlocker = Literal["left", "do_not_breed", "possible_loss", "waiting", "too_young", "served"]

_WINDOW_KEYS = ("inseminate_from", "inseminate_to", "best_from", "best_to")


class ReturnToHeat(NamedTuple):
    """A heat after an unconfirmed insemination, at a regular or an irregular interval."""

    advice: Literal["return", "odd_return"]
    # Days since the insemination.
    days: int


def find_breeding_blocker(
    cycle: Cycle, at: float, settings: HerdSettings, zone: tzinfo
) -> BreedingBlocker | None:
    """Return the reason why a heat at time `at` must not lead to an insemination, if any."""
    if cycle.left:
        return "left"
    if cycle.pregnant:
        return "possible_loss"
    if cycle.do_not_breed:
        return "do_not_breed"
    if (count_days_past_service_age(cycle, at, settings, zone) or 0) < 0:
        return "too_young"
    if cycle.species == "sow" or cycle.gave_birth is None:
        return None
    return "waiting" if count_days_since_birth(cycle, at, zone) < settings.waiting_days else None


def count_days_since_birth(cycle: Cycle, at: float, zone: tzinfo) -> int:
    return max(count_calendar_days(cycle.gave_birth or at, at, zone), 0)


def classify_return(
    cycle: Cycle, at: float, settings: HerdSettings, zone: tzinfo
) -> ReturnToHeat | None:
    """Classify a heat at time `at` that follows an insemination with an unknown outcome."""
    if cycle.unchecked_service is None:
        return None
    days = count_calendar_days(cycle.unchecked_service, at, zone)
    if days * DAY <= HEAT_SPAN_S:
        return None
    is_due = settings.return_from_day <= days <= settings.return_to_day
    return ReturnToHeat("return" if is_due else "odd_return", days)


def apply_herd_advice(
    finding: Finding, herd: Herd, now: float, settings: HerdSettings, zone: tzinfo
) -> Finding:
    """Return `finding` with adjusted advice. `details["advice"]` names the adjustment, if any."""
    # Events in the days after a heat still apply to it. `left` and `do_not_breed` are evaluated at
    # the current time, however old the readings are.
    cycle = herd.get_cycle(finding.subject, finding.at + HEAT_SPAN_S)
    current_cycle = herd.get_cycle(finding.subject, max(now, finding.at) + HEAT_SPAN_S)
    cycle.left, cycle.do_not_breed = current_cycle.left, current_cycle.do_not_breed
    if blocker := find_breeding_blocker(cycle, finding.onset, settings, zone):
        return _override_advice(
            finding, blocker, count_days_since_birth(cycle, finding.onset, zone)
        )
    if cycle.served is not None and is_recent_enough_for_heat(finding.onset, cycle.served, zone):
        return _override_advice(finding, "served")
    if return_to_heat := classify_return(cycle, finding.onset, settings, zone):
        finding = _add_return_advice(finding, return_to_heat)
    illness = find_current_illness(cycle, finding.onset, settings, zone)
    return _add_illness_note(finding, illness) if illness else finding


def _describe_blocker(blocker: BreedingBlocker, animal: str, days: int) -> Message:
    return {
        "left": make_message(
            "{animal} is recorded as having left. Is her tag or stall another's?", animal=animal
        ),
        "do_not_breed": make_message(
            "{animal} shows signs of heat, but is marked do-not-breed.", animal=animal
        ),
        "served": make_message("{animal} shows signs of heat, and has been served.", animal=animal),
        "possible_loss": make_message(
            "Check {animal}: possible loss. She is recorded as pregnant, but shows signs of heat.",
            animal=animal,
        ),
        "too_young": make_message(
            "{animal} shows signs of heat, but is too young to be bred.", animal=animal
        ),
        "waiting": make_message(
            "{animal} shows signs of heat, but is in her waiting period, "
            "{days} days after calving.",
            animal=animal,
            days=days,
        ),
    }[blocker]


def _add_illness_note(finding: Finding, illness: Illness) -> Finding:
    if illness.diagnosis:
        note = make_message("She is recorded as ill with {diagnosis}.", diagnosis=illness.diagnosis)
    else:
        note = make_message("She is recorded as ill.")
    details = finding.details | {"illness": illness.diagnosis or "illness"}
    return structs.replace(finding, text=join_messages((finding.text, note)), details=details)


def _override_advice(finding: Finding, blocker: BreedingBlocker, days: int = 0) -> Finding:
    details = {key: value for key, value in finding.details.items() if key not in _WINDOW_KEYS}
    details["advice"] = blocker
    if blocker == "waiting":
        details["days"] = days
    if finding.kind == COW_HEAT:
        details["action"] = "check" if blocker == "possible_loss" else "none"
    return structs.replace(
        finding,
        text=_describe_blocker(blocker, finding.subject, days),
        urgency="high" if blocker == "possible_loss" else "low",
        due=finding.due if blocker == "possible_loss" else None,
        details=details,
    )


def _add_return_advice(finding: Finding, return_to_heat: ReturnToHeat) -> Finding:
    days = return_to_heat.days
    if return_to_heat.advice == "return":
        note = make_message("A return was due: she was served {days} days ago.", days=days)
        text = join_messages((finding.text, note))
    else:
        # The warning goes first: inseminating a pregnant animal can end the pregnancy, and a phone
        # notification shows only the start of the text.
        warning = make_message(
            "First make sure that {animal} is not pregnant: she was served {days} days ago.",
            animal=finding.subject,
            days=days,
        )
        text = join_messages((warning, finding.text))
    return structs.replace(finding, text=text, details=finding.details | return_to_heat._asdict())
