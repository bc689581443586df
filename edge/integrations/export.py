"""Reads the stored alerts, events and contacts of a date range, and formats them as tables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from math import inf
from typing import NamedTuple

from edge.common.config.schema import Config
from edge.common.types.alerts import Alert
from edge.common.types.times import compute_day_start
from edge.engine.store.alerts import iter_alerts_between
from edge.engine.store.database import Database, open_snapshot
from edge.features.herd.event_fields import get_event_fields
from edge.features.herd.events import KINDS, UNDATED, HerdRecord
from edge.features.herd.store import load_herd, load_records_after
from edge.features.proximity.aggregation.totals import build_contacts
from edge.features.proximity.pairs import iter_named_pairs
from edge.features.proximity.store import load_days

_ALERT_FIELDS = (
    *("onset", "kind", "subject", "animal", "state", "answer", "urgency"),
    *("detected", "due", "ended", "text", "id"),
)
_ALERT_DETAILS = ("action", "advice", "score", "stall")
_EVENT_FIELDS = tuple(
    dict.fromkeys(field.name for kind in KINDS for field in get_event_fields(kind))
)
_PAIRS_PER_CHUNK = 10_000


class ExportTable(NamedTuple):
    header: Sequence[str]
    rows: Iterable[Sequence[object]]


@dataclass(frozen=True)
class ExportSource:
    """A store snapshot and an inclusive range of local dates. None leaves that end open."""

    config: Config
    db: Database
    first_date: date | None
    last_date: date | None

    def load_alerts(self) -> Iterator[Alert]:
        return iter_alerts_between(self.db, *self._get_time_range())

    def load_records(self) -> list[HerdRecord]:
        """Return the latest record of each event, including withdrawals, oldest event first.

        Undated events, such as an animal's first tag, are in no date range.
        """
        start, end = self._get_time_range()
        dated_records = (
            record for record in load_records_after(self.db) if record.event.time != UNDATED
        )
        latest_by_event = {
            record.event: record for record in dated_records if start <= record.event.at < end
        }
        return sorted(latest_by_event.values(), key=lambda record: record.event.time)

    def _get_time_range(self) -> tuple[float, float]:
        zone = self.config.timezone
        start = compute_day_start(self.first_date, zone) if self.first_date else -inf
        if self.last_date is None or self.last_date == date.max:
            return start, inf
        return start, compute_day_start(date.fromordinal(self.last_date.toordinal() + 1), zone)


@contextmanager
def open_export_source(
    config: Config, first_date: date | None, last_date: date | None
) -> Iterator[ExportSource]:
    with open_snapshot(config.data_dir) as db:
        yield ExportSource(config, db, first_date, last_date)


def _build_alerts_table(source: ExportSource) -> ExportTable:
    zone = source.config.timezone
    rows = (
        (
            *(_to_local_time(getattr(alert, name), zone) for name in _ALERT_FIELDS),
            "; ".join(alert.signs),
            *map(alert.details.get, _ALERT_DETAILS),
        )
        for alert in source.load_alerts()
    )
    return ExportTable((*_ALERT_FIELDS, "signs", *_ALERT_DETAILS), rows)


def _build_events_table(source: ExportSource) -> ExportTable:
    """Build the table in the format that `penside herd import` reads."""
    zone = source.config.timezone
    rows = (
        (
            record.event.animal,
            record.event.kind,
            record.event.time.astimezone(zone),
            *(getattr(record.event, name, None) for name in _EVENT_FIELDS),
            record.id,
            record.imported,
        )
        for record in source.load_records()
        if record.is_active
    )
    return ExportTable(("animal", "event", "date", *_EVENT_FIELDS, "event_id", "imported"), rows)


def _build_pairs_table(source: ExportSource) -> ExportTable:
    """Build the table in the format that `penside network` reads, loading one day at a time."""
    day_query = (source.db, source.first_date or date.min, source.last_date or date.max)
    zones = sorted({zone for totals, _ in load_days(*day_query) for zone in totals.zones})
    span_m, resolve_tag = source.config.proximity.static_span_m, load_herd(source.db).resolve_tag

    def iter_rows() -> Iterator[Sequence[object]]:
        for totals, is_complete in load_days(*day_query):
            day = build_contacts(totals, span_m, resolve_tag, complete=is_complete)
            for pairs in iter_named_pairs(day, _PAIRS_PER_CHUNK):
                for pair in pairs:
                    by_zone = (pair.zones.get(zone, 0) for zone in zones)
                    yield (day.date, pair.a, pair.b, pair.seconds, *by_zone, is_complete)

    return ExportTable(
        ("date", "a", "b", "seconds", *(f"{zone}_s" for zone in zones), "complete"), iter_rows()
    )


def _to_local_time(value: object, zone: tzinfo) -> object:
    return value.astimezone(zone) if isinstance(value, datetime) else value


TABLE_BUILDERS = {
    "alerts": _build_alerts_table,
    "events": _build_events_table,
    "pairs": _build_pairs_table,
}
