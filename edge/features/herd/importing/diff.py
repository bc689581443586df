"""Compare an export with the stored records, and plan the changes.

An export is compared with earlier imports, not with the current state. A stale export therefore
does not undo a later pen move, and an event that a user withdrew is not recorded again.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from msgspec import structs

from edge.common.types.errors import UserError
from edge.common.types.times import DAY, to_local_date
from edge.engine.store.database import Database
from edge.features.herd import store
from edge.features.herd.commands import ImportHerd
from edge.features.herd.cycle import HEAT_SPAN_S, MIN_DIAGNOSIS_DELAY_S, infer_species
from edge.features.herd.events import (
    UNDATED,
    AnyEvent,
    Birth,
    Calving,
    Details,
    DryOff,
    Farrowing,
    HerdRecord,
    Insemination,
    Left,
    Listing,
    Origin,
    PenMove,
    PregnancyCheck,
    SeenHeat,
    Stall,
    Tag,
    TagRemoved,
    Weaning,
)
from edge.features.herd.importing.changes import AnimalChanges
from edge.features.herd.importing.statuses import STATUS_KINDS, apply_statuses
from edge.features.herd.registry import Herd
from edge.features.herd.wall_clock import is_same_time

# The kinds whose date a list can correct. A later date within this time is a correction, since
# the event cannot recur so soon. An earlier date is always one.
_RECURRENCE_S: dict[type, float] = {
    Birth: float("inf"),
    Calving: 100 * DAY,
    Farrowing: 100 * DAY,
    DryOff: 100 * DAY,
    Weaning: 10 * DAY,
    Left: 100 * DAY,
    Insemination: HEAT_SPAN_S,
}
_MAX_ZONE_DIFFERENCE_S = 2 * DAY
# A list that takes back the newest dates of this many animals is an older export.
_MIN_REVERTED_ANIMALS = 2


@dataclass
class ImportPlan:
    """The record versions that an import appends, and each animal's new listing."""

    added: list[HerdRecord] = field(default_factory=list)
    withdrawn: list[HerdRecord] = field(default_factory=list)
    confirmed: list[HerdRecord] = field(default_factory=list)
    listings: dict[str, Listing] = field(default_factory=dict)


def build_import_plan(
    command: ImportHerd, db: Database | None, herd: Herd, now: datetime, zone: tzinfo
) -> ImportPlan:
    """`db` is None if there is no store yet."""
    dated, undated = defaultdict(list), defaultdict(list)
    for event in dict.fromkeys(command.events):
        # A log may have one kind for both, as ICAR ADE does.
        is_farrowing = (
            command.source == "log" and isinstance(event, Calving) and _is_sow(herd, event.animal)
        )
        dated[event.animal].append(
            Farrowing(animal=event.animal, time=event.time) if is_farrowing else event
        )
    for event in command.undated:
        undated[event.animal].append(event)

    plan = ImportPlan()
    if db and command.source == "list" and _is_superseded(dated, db, now, zone):
        return plan
    for animal in dated | undated:
        changes = AnimalChanges(store.load_animal_records(db, animal) if db else (), now, zone)
        listing = store.find_listing(db, animal) if db else None
        exported = set(dated[animal])
        for event in dated[animal]:
            origin = _get_origin(command, event, listing, now.timestamp())
            _apply_dated_event(changes, event, origin, exported)
        statuses = [event for event in undated[animal] if isinstance(event, STATUS_KINDS)]
        for event in undated[animal]:
            if event not in statuses:
                _apply_attribute(changes, event, dated[animal], herd)
        if statuses or command.source == "list":
            plan.listings[animal] = apply_statuses(changes, statuses, dated[animal], listing)
        plan.added += changes.added
        plan.withdrawn += changes.withdrawn
        plan.confirmed += changes.confirmed
    return plan


def _is_sow(herd: Herd, animal: str) -> bool:
    events = herd.get_events(animal)
    is_stated = any(isinstance(e, (Birth, Details)) and e.species for e in events)
    has_farrowed = any(isinstance(event, Farrowing) for event in events)
    return (is_stated or has_farrowed) and infer_species(events) == "sow"


def _is_superseded(
    dated: Mapping[str, Sequence[AnyEvent]], db: Database, now: datetime, zone: tzinfo
) -> bool:
    """Return whether the list is an older export whose dates have all been imported.

    Raises UserError for an older export with other dates, which would be read as corrections.
    """
    events = [e for row in dated.values() for e in row if type(e) in _RECURRENCE_S]
    newest = max((event.at for event in events), default=0) + _MAX_ZONE_DIFFERENCE_S
    later_events, has_new_dates = {}, False
    for animal, row in dated.items():
        changes = AnimalChanges(store.load_animal_records(db, animal), now, zone)
        for event in (event for event in row if type(event) in _RECURRENCE_S):
            has_new_dates |= not any(_iter_simultaneous_records(changes, event, type(event)))
            for record in changes.get_stored_records(type(event)):
                is_listed = record.is_active and record.origin in ("list", "list_series")
                if is_listed and record.event.at > newest:
                    later_events[animal] = record.event
    is_older = len(later_events) >= _MIN_REVERTED_ANIMALS
    if is_older and has_new_dates:
        example = max(later_events.values(), key=lambda event: event.at)
        raise UserError(
            f"This list is older than one that was imported: {len(later_events):,} animals have "
            f"dates after its newest, such as the {example.kind} of {example.animal} on "
            f"{to_local_date(example.at, zone)}. Import a current list, or an event log for the "
            "history. If the later dates are wrong, withdraw them first."
        )
    return is_older


def _get_origin(
    command: ImportHerd, event: AnyEvent, listing: Listing | None, now: float
) -> Origin:
    if command.source == "log":
        return "log"
    # No service can be missing between two lists that are less than a cycle apart.
    is_gapless = listing is not None and now - min(listing.at, event.at) < MIN_DIAGNOSIS_DELAY_S
    return "list_series" if is_gapless else "list"


def _apply_dated_event(
    changes: AnimalChanges, event: AnyEvent, origin: Origin, exported: Collection[AnyEvent]
) -> None:
    """Add `event` unless a record stands for it, and withdraw the record that it corrects."""
    replaced = None
    for record in _iter_simultaneous_records(changes, event, type(event)):
        if record.imported and not record.is_active:
            continue
        if _is_covered_by(record, event, origin):
            if origin == "log" and record.is_active and not record.is_complete:
                changes.confirm_event(record.event, origin)
            return
        if isinstance(event, Insemination) and record.imported and record.event not in exported:
            replaced = record.event
    if origin != "log":
        # DairyComp lists a heat without a service in the same column as a service.
        heats = _iter_simultaneous_records(changes, event, SeenHeat)
        is_heat = any(r.imported and r.origin != "log" and r.event not in exported for r in heats)
        if is_heat and isinstance(event, Insemination) and origin == "list":
            return
        replaced = replaced or _find_corrected_event(changes, event, exported)
    if replaced:
        changes.withdraw_event(replaced)
    changes.add_event(event, origin)


def _iter_simultaneous_records(
    changes: AnimalChanges, event: AnyEvent, kind: type
) -> Iterator[HerdRecord]:
    records = changes.get_stored_records(kind)
    first, end = (
        bisect_left(records, event.at + offset, key=lambda record: record.event.at)
        for offset in (-_MAX_ZONE_DIFFERENCE_S, _MAX_ZONE_DIFFERENCE_S)
    )
    return (record for record in records[first:end] if is_same_time(record, event, changes.zone))


def _is_covered_by(record: HerdRecord, event: AnyEvent, origin: Origin) -> bool:
    """Return whether `event` adds nothing to `record`, which has the same kind and time."""
    if isinstance(event, Insemination) and (
        not record.is_active or (record.origin == "log" and origin != "log")
    ):
        return True
    # A list gives a check the animal's current status, which may have changed since.
    if isinstance(event, PregnancyCheck) and origin != "log":
        return True
    if isinstance(event, Stall):
        return structs.replace(event, time=record.event.time) == record.event
    return all(
        value is None or name == "time" or value == getattr(record.event, name)
        for name, value in structs.asdict(event).items()
    )


def _find_corrected_event(
    changes: AnimalChanges, event: AnyEvent, exported: Collection[AnyEvent]
) -> AnyEvent | None:
    """Return the event of an earlier list whose date the new `event` corrects, if any."""
    max_shift_s = _RECURRENCE_S.get(type(event))
    listed = [
        record.event
        for record in changes.get_stored_records(type(event))
        if record.is_active and record.imported and record.origin != "log"
    ]
    if max_shift_s is None or not listed or listed[-1] in exported:
        return None
    # A sow is served on each day of one heat.
    if isinstance(event, Insemination) and infer_species(changes.iter_active_events()) == "sow":
        max_shift_s = 0
    return listed[-1] if event.at - listed[-1].at <= max_shift_s else None


def _apply_attribute(
    changes: AnimalChanges, event: AnyEvent, dated_events: Sequence[AnyEvent], herd: Herd
) -> None:
    """Record an undated detail, tag, stall or group, if it differs from the last imported one."""
    imported = [e for e in (*changes.imported_events, *dated_events) if type(e) is type(event)]
    previous = max(reversed(imported), key=lambda e: e.time, default=None)
    if previous is not None and structs.replace(event, time=previous.time) == previous:
        return
    if isinstance(previous, Tag):
        removal = TagRemoved(animal=event.animal, time=changes.now, tag=previous.tag)
        changes.add_event(removal, "list")
    is_first = previous is None and _is_first_assignment(event, herd)
    changes.add_event(structs.replace(event, time=UNDATED if is_first else changes.now), "list")


def _is_first_assignment(undated_event: AnyEvent, herd: Herd) -> bool:
    """Return whether the event can be backdated, so that it applies to earlier recordings too."""
    if any(type(event) is type(undated_event) for event in herd.get_events(undated_event.animal)):
        return False
    match undated_event:
        case Tag():
            return not herd.has_tag_history(undated_event.tag)
        case Stall(stall=str(stall)):
            return not herd.has_stall_history(stall)
    return isinstance(undated_event, PenMove)
