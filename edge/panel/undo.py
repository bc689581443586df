"""The entries that users can undo: a browser's own last one, and the farm's most recent."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby, islice

from edge.common.types.times import HOUR
from edge.engine.store.database import Database
from edge.features.herd.commands import MAX_WEANING_BATCH
from edge.features.herd.events import Event, HerdRecord, Insemination, Stall, Weaning
from edge.features.herd.store import load_newest_records, load_records_after
from edge.panel.context import PageContext

_UNDO_WINDOW_S = 12 * HOUR
_MAX_RECENT_ENTRIES = 6
_MAX_REMEMBERED_ENTRIES = 20


@dataclass(frozen=True)
class UndoEntry:
    """The events that one user action recorded, and the events that they replaced."""

    entered: float
    events: tuple[Event, ...]
    replaced: tuple[Event, ...]

    @property
    def service_without_sire(self) -> Insemination | None:
        """The entry's only insemination, if it names no sire."""
        services = [event for event in self.events if isinstance(event, Insemination)]
        return services[0] if len(services) == 1 and not services[0].sire else None


class SubmittedEntries:
    """The entries of the latest forms, by a token that only the submitting page receives."""

    def __init__(self) -> None:
        self._entries: dict[str, UndoEntry] = {}

    def add_entry(
        self, token: str, db: Database, after_number: int, animals: Collection[str]
    ) -> None:
        """Remember the records of `animals` that were stored after record `after_number`."""
        records = [r for r in load_records_after(db, after_number) if r.event.animal in animals]
        if events := tuple(record.event for record in records if record.is_active):
            replaced = tuple(record.event for record in records if not record.is_active)
            retained = list(self._entries.items())[1 - _MAX_REMEMBERED_ENTRIES :]
            entry = UndoEntry(records[0].entered.timestamp(), events, replaced)
            self._entries = dict([*retained, (token, entry)])

    def find_entry(self, token: str) -> UndoEntry | None:
        return self._entries.get(token)


def load_recent_entries(context: PageContext) -> list[UndoEntry]:
    """Return the entries that can still be undone, newest first."""
    recent_records = (
        record
        for record in load_newest_records(context.db, 2 * MAX_WEANING_BATCH)
        if not record.imported and context.now - record.entered.timestamp() < _UNDO_WINDOW_S
    )
    entries = (
        entry
        for _, records in groupby(recent_records, lambda record: record.entered)
        for entry in _group_into_entries(context, list(records))
    )
    return list(islice(entries, _MAX_RECENT_ENTRIES))


def _group_into_entries(context: PageContext, records: list[HerdRecord]) -> Iterator[UndoEntry]:
    """Group `records`, which share one `entered` time, by user action."""
    herd, entered = context.herd_cache.herd, records[0].entered.timestamp()
    active_events = dict.fromkeys(
        r.event for r in records if r.event in herd.get_events(r.event.animal)
    )
    replaced = tuple(r.event for r in records if not r.is_active and r.event not in active_events)
    for _, events in groupby(active_events, _get_grouping_key):
        yield UndoEntry(entered, tuple(events)[::-1], replaced)


def _get_grouping_key(event: Event) -> str | None:
    """Return the event's animal, or None for a batch weaning, which spans several animals."""
    return None if isinstance(event, (Weaning, Stall)) else event.animal
