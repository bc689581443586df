"""Derive an animal's breeding state from its events."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from operator import attrgetter

from edge.common.types.times import DAY, to_local_date
from edge.features.herd.events import (
    Abortion,
    Birth,
    BoarCheck,
    BreedAgain,
    Calving,
    Details,
    DoNotBreed,
    DryOff,
    Event,
    Farrowing,
    Illness,
    Insemination,
    Left,
    ListedStatus,
    PenMove,
    PregnancyCheck,
    Recovered,
    SeenHeat,
    Species,
    Stall,
    Synchronised,
    Tag,
    Weaning,
)

# Signs and inseminations within this time belong to the same heat.
HEAT_SPAN_S = 4 * DAY
# Two births within this time are one birth that was entered with two dates.
SAME_BIRTH_WINDOW_S = 60 * DAY
# Farms reuse ids. After a `Left` event, these event types refer to a new animal.
_ID_REUSE_EVENTS = (Birth, Tag, Calving, Farrowing, Weaning, Insemination)
# Neither a check nor a return to heat can show the outcome of a service sooner.
MIN_DIAGNOSIS_DELAY_S = 18 * DAY
# An insemination's `outcome` takes effect after this long, when a check could have shown it.
OUTCOME_DELAY_S = 28 * DAY
_EVENT_TIME = attrgetter("at")


@dataclass(slots=True)
class Cycle:
    """An animal's breeding state. Times are epoch seconds, and a birth resets the
    breeding fields.
    """

    species: Species | None = None
    name: str | None = None
    parity: int | None = None
    group: str | None = None
    born: float | None = None
    gave_birth: float | None = None
    aborted: float | None = None
    weaned: float | None = None
    last_heat: float | None = None
    # The onset of a heat that only sensors detected. It has no event, so `compute_cycle` leaves it
    # None.
    sensed_heat: float | None = None
    # The latest insemination, unless a later heat or a negative check showed that it failed.
    served: float | None = None
    # The latest insemination of this cycle, whatever its outcome.
    last_service: float | None = None
    # The first insemination of the same heat.
    first_served: float | None = None
    # Equal to `first_served` until a pregnancy check or a birth gives the outcome.
    unchecked_service: float | None = None
    boar_checked: float | None = None
    # The time of the latest check or status that says "pregnant".
    pregnancy_confirmed: float | None = None
    pregnant: bool = False
    dry: bool = False
    synchronised: float | None = None
    # The latest illness with no recorded recovery.
    illness: Illness | None = None
    do_not_breed: bool = False
    left: bool = False


def compute_cycle(events: Sequence[Event], at: float) -> Cycle:
    """Return the state at time `at`. `events` are one animal's, in ascending time order."""
    cycle = Cycle(species=infer_species(events))
    pending: Insemination | None = None
    for event in events:
        if event.at > at:
            break
        if pending and event.at - pending.at >= OUTCOME_DELAY_S:
            _apply_outcome(cycle, pending)
            pending = None
        if cycle.left and isinstance(event, _ID_REUSE_EVENTS):
            cycle = Cycle(species=cycle.species)
        _update_attributes(cycle, event)
        _update_breeding_state(cycle, event)
        _update_pregnancy(cycle, event)
        if isinstance(event, Insemination) and event.outcome:
            pending = event
    if pending and at - pending.at >= OUTCOME_DELAY_S:
        _apply_outcome(cycle, pending)
    return cycle


def infer_species(events: Iterable[Event]) -> Species | None:
    """Return the last stated species, or else the species that the event types imply."""
    stated: Species | None = None
    implied: Species | None = None
    for event in events:
        if isinstance(event, (Details, Birth)):
            stated = event.species or stated
        elif isinstance(event, (Calving, DryOff)):
            implied = "cow"
        elif isinstance(event, (Farrowing, Weaning, BoarCheck, Stall)):
            implied = implied or "sow"
    return stated or implied


def select_events_between(events: Sequence[Event], start: float, end: float) -> Sequence[Event]:
    """Return the events in [start, end). `events` must be in ascending time order."""
    return events[
        bisect_left(events, start, key=_EVENT_TIME) : bisect_left(events, end, key=_EVENT_TIME)
    ]


def count_calendar_days(earlier: float, later: float, zone: tzinfo) -> int:
    """Return the difference between the local dates of the two times."""
    return (to_local_date(later, zone) - to_local_date(earlier, zone)).days


def is_heat_event(event: Event) -> bool:
    return isinstance(event, (SeenHeat, Insemination)) or (
        isinstance(event, BoarCheck) and event.standing
    )


def _update_attributes(cycle: Cycle, event: Event) -> None:
    match event:
        case Details():
            cycle.name = event.name or cycle.name
            cycle.parity = cycle.parity if event.parity is None else event.parity
        case PenMove():
            cycle.group = event.group
        case DoNotBreed() | BreedAgain():
            cycle.do_not_breed = isinstance(event, DoNotBreed)
        case BoarCheck():
            cycle.boar_checked = event.at
        case Birth():
            cycle.born = event.at
        case Synchronised():
            cycle.synchronised = event.at
        case Illness():
            cycle.illness = event
        case Recovered():
            cycle.illness = None
        case Left():
            cycle.left = True


def _update_breeding_state(cycle: Cycle, event: Event) -> None:
    match event:
        case Calving() | Farrowing():
            is_new = cycle.gave_birth is None or event.at - cycle.gave_birth > SAME_BIRTH_WINDOW_S
            if cycle.parity is not None and is_new:
                cycle.parity += 1
            _reset_cycle(cycle, gave_birth=event.at, weaned=None)
        case Weaning() if cycle.species == "sow":
            # Many sow units record weaning but not farrowing.
            _reset_cycle(cycle, gave_birth=cycle.gave_birth, weaned=event.at)
        case Insemination():
            if cycle.served is None or event.at - cycle.served > HEAT_SPAN_S:
                cycle.first_served = event.at
            cycle.served = cycle.last_service = cycle.last_heat = event.at
            cycle.unchecked_service = cycle.first_served
            cycle.pregnant = False
        case _ if is_heat_event(event):
            cycle.last_heat = event.at
            if cycle.served and not cycle.pregnant and event.at - cycle.served > HEAT_SPAN_S:
                cycle.served = None


def _update_pregnancy(cycle: Cycle, event: Event) -> None:
    match event:
        case PregnancyCheck():
            cycle.pregnancy_confirmed = event.at if event.pregnant else None
            _set_pregnancy(cycle, event.pregnant)
        case Abortion():
            cycle.aborted = event.at
            _set_pregnancy(cycle, False)
        case DryOff():
            cycle.dry = True
            # A cow is dried off before calving, unless its records show that it is open.
            if cycle.served is not None or (cycle.last_service or cycle.gave_birth) is None:
                cycle.pregnancy_confirmed = event.at
                _set_pregnancy(cycle, True)
        case ListedStatus():
            _apply_listed_status(cycle, event)


def _reset_cycle(cycle: Cycle, gave_birth: float | None, weaned: float | None) -> None:
    cycle.gave_birth, cycle.weaned = gave_birth, weaned
    cycle.last_heat = cycle.last_service = cycle.aborted = None
    cycle.dry = False
    _set_pregnancy(cycle, False)


def _set_pregnancy(cycle: Cycle, is_pregnant: bool) -> None:
    cycle.pregnant, cycle.unchecked_service = is_pregnant, None
    if not is_pregnant:
        cycle.served = None
    elif cycle.served is None and (cycle.last_service or 0) > (cycle.aborted or 0):
        # The heat that cleared `served` was a heat in pregnancy.
        cycle.served = cycle.last_service


def _apply_listed_status(cycle: Cycle, event: ListedStatus) -> None:
    cycle.dry = event.status == "dry" or (cycle.dry and event.status != "open")
    if event.status == "unconfirmed":
        cycle.pregnant = False
    elif event.status == "open":
        _set_pregnancy(cycle, False)
    else:
        # "dry" replaces "pregnant" in herd programs that have a single status column.
        cycle.pregnancy_confirmed = event.at
        _set_pregnancy(cycle, True)


def _apply_outcome(cycle: Cycle, service: Insemination) -> None:
    """Apply `service.outcome`, unless a later event has already given a result."""
    if (
        cycle.unchecked_service is not None
        and cycle.unchecked_service <= service.at
        and (service.outcome == "pregnant" or cycle.last_service == service.at)
    ):
        _set_pregnancy(cycle, service.outcome == "pregnant")
