"""The in-memory index of herd events."""

from collections import defaultdict
from collections.abc import Callable, Iterable, KeysView, Sequence
from datetime import datetime
from typing import TypeVar

from msgspec import json

from edge.common.types.ids import normalize_id
from edge.features.herd.assignments import (
    AssignmentIndex,
    Interval,
    iter_stall_assignments,
    iter_tag_assignments,
)
from edge.features.herd.cycle import Cycle, compute_cycle
from edge.features.herd.events import KINDS, Details, Event, HerdRecord, Insemination, PenMove, Tag

E = TypeVar("E", bound=Event)
# Called with each event that becomes active (True) or is withdrawn (False).
EventListener = Callable[[Event, bool], object]

# Without a species, these make an animal a cow. Others may be answers to an alert about a stall.
_COW_BY_DEFAULT_EVENTS = (Details, Insemination, PenMove, Tag)
_KIND_ORDER = {kind: rank for rank, kind in enumerate(KINDS.values())}


class Herd:
    """The active events by animal. The state is independent of their arrival order.

    A tag or stall with no assignment resolves to an animal with the same id.
    """

    def __init__(self, events: Iterable[Event] = ()) -> None:
        # Incremented on each change, for use as a cache key.
        self.revision = 0
        # The ids under which this box receives activity readings. The cow processor maintains it.
        self.reporting_ids: set[str] = set()
        # The inseminations from a list, which has only the latest of each animal.
        self.incomplete_events: set[Event] = set()
        self._events: dict[str, tuple[Event, ...]] = {}
        self._tags = AssignmentIndex()
        self._stalls = AssignmentIndex()
        self._listeners: list[EventListener] = []
        self.apply_changes((event, True) for event in events)

    def add_listener(self, listener: EventListener) -> None:
        self._listeners.append(listener)

    def apply_records(self, records: Iterable[HerdRecord]) -> None:
        """Apply `records`. Each event's versions must be in ascending order, as in the store."""
        changes = []
        for record in records:
            changes.append((record.event, record.is_active))
            if isinstance(record.event, Insemination):
                if record.is_complete:
                    self.incomplete_events.discard(record.event)
                else:
                    self.incomplete_events.add(record.event)
        self.apply_changes(changes)

    def apply_changes(self, changes: Iterable[tuple[Event, bool]]) -> None:
        """Add (True) or withdraw (False) all events, and then notify the listeners."""
        by_animal: dict[str, dict[Event, bool]] = defaultdict(dict)
        for event, is_active in changes:
            by_animal[event.animal][event] = is_active
        for animal, animal_changes in by_animal.items():
            merged = dict.fromkeys(self.get_events(animal), True) | animal_changes
            self._set_events(animal, [event for event, is_active in merged.items() if is_active])
        for listener in self._listeners:
            for animal_changes in by_animal.values():
                for event in sorted(animal_changes, key=get_sort_key):
                    listener(event, animal_changes[event])

    def get_animals(self) -> KeysView[str]:
        """Return the ids of all animals with an event, including those that have left."""
        return self._events.keys()

    def get_events(self, animal: str) -> Sequence[Event]:
        """Return the active events of `animal` in ascending time order."""
        return self._events.get(animal, ())

    def find_latest_event(self, animal: str, kind: type[E], at: float) -> E | None:
        for event in reversed(self.get_events(animal)):
            if isinstance(event, kind) and event.at <= at:
                return event
        return None

    def get_cycle(self, animal: str, at: float) -> Cycle:
        return compute_cycle(self.get_events(animal), at)

    def find_group(self, animal: str, at: float) -> str | None:
        move = self.find_latest_event(animal, PenMove, at)
        return move.group if move else None

    def resolve_tag(self, tag: str, at: float) -> str:
        # Contacts that an earlier release stored may have a tag that is not normalized.
        tag = normalize_id(tag)
        return self._tags.find_animal(tag, at) or tag

    def is_tag_assigned(self, tag: str, at: float) -> bool:
        return self._tags.find_animal(tag, at) is not None

    def has_tag_history(self, tag: str) -> bool:
        return self._tags.has_any_assignment(tag)

    def list_recorded_tags(self) -> list[str]:
        return self._tags.list_all_resources()

    def get_tag_history(self, tag: str) -> Sequence[Interval]:
        return self._tags.get_intervals(tag)

    def list_tags(self, animal: str, at: float) -> list[str]:
        return self._tags.list_resources(animal, at)

    def resolve_stall(self, stall: str, at: float) -> str:
        """Return the sow in `stall`. Without a record, that is the animal of the stall's name,
        unless that one is a cow or is recorded in another stall.
        """
        if animal := self._stalls.find_animal(normalize_id(stall), at):
            return animal
        is_other_animal = self._is_cow(stall, at) or self.find_stall(stall, at) is not None
        return f"stall {stall}" if is_other_animal else stall

    def has_stall_history(self, stall: str) -> bool:
        return self._stalls.has_any_assignment(stall)

    def find_stall(self, animal: str, at: float) -> str | None:
        return next(iter(self._stalls.list_resources(animal, at)), None)

    def _is_cow(self, animal: str, at: float) -> bool:
        if species := self.get_cycle(animal, at).species:
            return species == "cow"
        return animal in self.reporting_ids or any(
            isinstance(event, _COW_BY_DEFAULT_EVENTS) for event in self.get_events(animal)
        )

    def _set_events(self, animal: str, events: list[Event]) -> None:
        events.sort(key=get_sort_key)
        if events:
            self._events[animal] = tuple(events)
        else:
            self._events.pop(animal, None)
        self._tags.set_assignments(animal, iter_tag_assignments(events))
        self._stalls.set_assignments(animal, iter_stall_assignments(events))
        self.revision += 1


def get_sort_key(event: Event) -> tuple[datetime, int, bytes]:
    """Sort by time, kind and then JSON, so that all devices get the same order."""
    return event.time, _KIND_ORDER[type(event)], json.encode(event)
