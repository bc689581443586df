"""The records that an import adds for one animal."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo

from msgspec import structs

from edge.features.herd.events import AnyEvent, HerdRecord, Origin
from edge.features.herd.wall_clock import compute_utc_offset


class AnimalChanges:
    """Collects new record versions on top of an animal's stored `records`."""

    def __init__(self, records: Sequence[HerdRecord], now: datetime, zone: tzinfo) -> None:
        self.now = now
        self.zone = zone
        self.added: list[HerdRecord] = []
        self.withdrawn: list[HerdRecord] = []
        # New versions that change only the origin of an active event.
        self.confirmed: list[HerdRecord] = []
        # Every event that an import has recorded, including those that a user withdrew.
        self.imported_events = dict.fromkeys(r.event for r in records if r.imported)
        self._latest = {record.event: record for record in records}
        self._by_kind: dict[type, list[HerdRecord]] = defaultdict(list)
        for record in sorted(self._latest.values(), key=lambda record: record.event.time):
            self._by_kind[type(record.event)].append(record)

    def get_stored_records(self, *kinds: type) -> list[HerdRecord]:
        """Return the highest stored version of each event of `kinds`, in time order."""
        if len(kinds) == 1:
            return self._by_kind[kinds[0]]
        records = (record for kind in kinds for record in self._by_kind[kind])
        return sorted(records, key=lambda record: record.event.time)

    def iter_active_events(self) -> Iterable[AnyEvent]:
        """Yield the events that are active after the changes so far."""
        return (event for event, record in self._latest.items() if record.is_active)

    def add_event(self, event: AnyEvent, origin: Origin) -> None:
        stored = self._latest.get(event)
        if stored and stored.is_active:
            return
        record = HerdRecord(
            event=event,
            version=stored.version + 1 if stored else 1,
            entered=self.now,
            imported=True,
            origin=origin,
            utc_offset_s=compute_utc_offset(event, self.zone),
        )
        self._latest[event] = record
        self.added.append(record)

    def withdraw_event(self, event: AnyEvent) -> None:
        if self._latest[event].is_active:
            self.withdrawn.append(self._append_version(event, 1))

    def confirm_event(self, event: AnyEvent, origin: Origin) -> None:
        self.confirmed.append(self._append_version(event, 2, origin=origin))

    def _append_version(self, event: AnyEvent, increment: int, **fields: object) -> HerdRecord:
        stored = self._latest[event]
        self._latest[event] = record = structs.replace(
            stored, version=stored.version + increment, entered=self.now, imported=True, **fields
        )
        return record
