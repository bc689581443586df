"""Turn the undated statuses of a list into events, at times that rank them correctly.

A status that changed between two lists is dated at the first of them: it overrides what came
before, and yields to what was recorded since. An animal's first status is dated at the latest date
in its row. A status that stayed the same adds nothing.
"""

from collections.abc import Sequence
from math import inf

from msgspec import structs

from edge.common.types.times import to_datetime
from edge.features.herd.cycle import MIN_DIAGNOSIS_DELAY_S, Cycle, compute_cycle
from edge.features.herd.events import (
    Abortion,
    AnyEvent,
    BreedAgain,
    Calving,
    DoNotBreed,
    Farrowing,
    Insemination,
    Left,
    ListedStatus,
    Listing,
    PregnancyCheck,
    Weaning,
)
from edge.features.herd.importing.changes import AnimalChanges
from edge.features.herd.registry import get_sort_key

# The undated events that are statuses. A command may give "pregnant" as an undated check.
STATUS_KINDS = (ListedStatus, PregnancyCheck, DoNotBreed, BreedAgain, Left)
_PREGNANCY_ENDS = (Calving, Farrowing, Weaning, Abortion)
_BREEDING_KINDS = (Insemination, *_PREGNANCY_ENDS)
_IN_CALF = ("pregnant", "dry")


def apply_statuses(
    changes: AnimalChanges,
    statuses: Sequence[AnyEvent],
    row_events: Sequence[AnyEvent],
    previous: Listing | None,
) -> Listing:
    """Record `statuses`, given the dated events of their row, and return the new listing."""
    previous = previous or _infer_listing(changes)
    listing = structs.replace(previous, at=changes.now.timestamp())
    for event in map(_convert_undated_check, statuses):
        if isinstance(event, ListedStatus):
            _apply_pregnancy_status(changes, event, row_events, previous)
            listing = structs.replace(listing, status=event.status, status_at=listing.at)
        elif isinstance(event, (DoNotBreed, BreedAgain)):
            _apply_breeding_flag(changes, event, previous)
            listing = structs.replace(listing, do_not_breed=isinstance(event, DoNotBreed))
    if statuses:
        departure = next((event for event in statuses if isinstance(event, Left)), None)
        listing = structs.replace(
            listing, left=_apply_departure(changes, departure, row_events, previous)
        )
    return listing


def _convert_undated_check(event: AnyEvent) -> AnyEvent:
    if not isinstance(event, PregnancyCheck):
        return event
    return ListedStatus(
        animal=event.animal, time=event.time, status="pregnant" if event.pregnant else "open"
    )


def _infer_listing(changes: AnimalChanges) -> Listing:
    """Reconstruct the listing from records that another box or an earlier release imported."""
    for record in reversed(changes.get_stored_records(ListedStatus, PregnancyCheck)):
        event, at = record.event, record.entered.timestamp()
        if isinstance(event, ListedStatus):
            return Listing(at, event.status, at)
        if record.imported and event.time == record.entered:
            return Listing(at, "pregnant", at)
    return Listing(0)


def _apply_pregnancy_status(
    changes: AnimalChanges, event: ListedStatus, row_events: Sequence[AnyEvent], previous: Listing
) -> None:
    new_events = [r.event for r in changes.added if isinstance(r.event, _BREEDING_KINDS)]
    row_time = max((e.at for e in row_events if not isinstance(e, Left)), default=0)
    if previous.status not in (None, event.status):
        if previous.status in _IN_CALF and event.status == "unconfirmed":
            # The pregnancy has ended. A new service in the row then outranks the status.
            event = structs.replace(event, status="open")
            at = min([previous.status_at, *(e.at - 1 for e in new_events)])
        else:
            at = _move_before_newer_events(
                changes, event, max(previous.status_at, row_time), new_events
            )
        _add_status(changes, event, at)
    elif previous.status is None or _needs_new_date(changes, new_events):
        at = max(row_time, _find_conception_time(changes, event, row_events))
        _add_status(changes, event, _move_before_newer_events(changes, event, at, row_events))
    elif new_events:
        first_time = min(e.at for e in new_events)
        for record in changes.get_stored_records(ListedStatus):
            if record.is_active and record.event.at >= first_time:
                changes.withdraw_event(record.event)


def _needs_new_date(changes: AnimalChanges, new_events: Sequence[AnyEvent]) -> bool:
    """Detect that an unchanged status refers to a corrected service, or to a later cycle's."""
    services = [e.at for e in new_events if isinstance(e, Insemination)]
    return bool(services) and (
        any(isinstance(record.event, Insemination) for record in changes.withdrawn)
        or any(isinstance(e, _PREGNANCY_ENDS) and e.at < services[0] for e in new_events)
    )


def _find_conception_time(
    changes: AnimalChanges, event: ListedStatus, row_events: Sequence[AnyEvent]
) -> float:
    """For a pregnancy whose row has no service, return the latest recorded event it can follow."""
    if event.status not in _IN_CALF or any(isinstance(e, Insemination) for e in row_events):
        return 0
    latest = changes.now.timestamp() - MIN_DIAGNOSIS_DELAY_S
    events = changes.iter_active_events()
    return max(
        (e.at for e in events if isinstance(e, _BREEDING_KINDS) and e.at <= latest), default=0
    )


def _move_before_newer_events(
    changes: AnimalChanges, event: ListedStatus, at: float, dated_events: Sequence[AnyEvent]
) -> float:
    """Return `at`, or a time before the first of `dated_events` that the status lags behind."""
    last_service = max((e.at for e in dated_events if isinstance(e, Insemination)), default=inf)
    for dated in dated_events:
        is_recent = changes.now.timestamp() - dated.at < MIN_DIAGNOSIS_DELAY_S
        ends_pregnancy = event.status in _IN_CALF and isinstance(dated, _PREGNANCY_ENDS)
        if (isinstance(dated, Insemination) and is_recent) or (
            ends_pregnancy and (is_recent or dated.at > last_service)
        ):
            at = min(at, dated.at - 1)
    return at


def _add_status(changes: AnimalChanges, event: ListedStatus, at: float) -> None:
    """Add the status at time `at`, unless the dated events already give the same state."""
    for record in changes.get_stored_records(ListedStatus):
        if record.event.at >= at:
            changes.withdraw_event(record.event)
    event = structs.replace(event, time=to_datetime(at))
    before, after = _compute_cycle(changes), _compute_cycle(changes, event)
    if (before.pregnant, before.dry, before.served) != (after.pregnant, after.dry, after.served):
        changes.add_event(event, "list")


def _apply_breeding_flag(
    changes: AnimalChanges, event: DoNotBreed | BreedAgain, previous: Listing
) -> None:
    is_barred = isinstance(event, DoNotBreed)
    records = changes.get_stored_records(DoNotBreed, BreedAgain)
    was_barred = previous.do_not_breed
    if was_barred is None:
        listed = [
            r.event for r in records if r.event in changes.imported_events and r.origin != "log"
        ]
        was_barred = bool(listed) and isinstance(listed[-1], DoNotBreed)
    if is_barred == was_barred or is_barred == _compute_cycle(changes).do_not_breed:
        return
    active = [record for record in records if record.is_active]
    manual = [record.event for record in active if not record.imported]
    if not is_barred and manual and isinstance(manual[-1], DoNotBreed):
        return
    at = changes.now.timestamp() if previous.do_not_breed is None else previous.at
    for record in active:
        if record.imported and record.origin != "log" and record.event.at >= at:
            changes.withdraw_event(record.event)
    changes.add_event(structs.replace(event, time=to_datetime(at)), "list")


def _apply_departure(
    changes: AnimalChanges,
    departure: Left | None,
    row_events: Sequence[AnyEvent],
    previous: Listing,
) -> Left | None:
    """Record or withdraw a departure without a date, and return the one that is in effect."""
    if departure and previous.left is None:
        departure = structs.replace(departure, time=changes.now)
        if not _compute_cycle(changes).left:
            changes.add_event(departure, "list")
        return departure
    if (
        departure is None
        and previous.left in changes.imported_events
        and previous.left not in row_events
    ):
        changes.withdraw_event(previous.left)
    return previous.left if departure else None


def _compute_cycle(changes: AnimalChanges, *extra_events: AnyEvent) -> Cycle:
    events = sorted((*changes.iter_active_events(), *extra_events), key=get_sort_key)
    return compute_cycle(events, inf)
