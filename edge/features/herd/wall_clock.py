"""Keep the dates of records when the farm's time zone changes.

An event with only a date is stored at local midnight, which is another instant in another zone.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta, timezone, tzinfo

from msgspec import structs

from edge.common.types.times import DAY, HOUR, MINUTE, compute_day_start, to_datetime, to_local_date
from edge.engine.store.database import Database
from edge.features.herd import store
from edge.features.herd.events import UNDATED, Event, HerdRecord

_OFFSET_STEP_S = 15 * MINUTE
# Offsets a day apart are indistinguishable. This range covers nearly all inhabited zones.
_MIN_OFFSET_S = -10 * HOUR


def compute_utc_offset(event: Event, zone: tzinfo) -> int:
    return int((event.time.astimezone(zone).utcoffset() or timedelta()).total_seconds())


def is_date_only(event: Event, zone: tzinfo) -> bool:
    return (event.at + compute_utc_offset(event, zone)) % DAY == 0


def is_same_time(record: HerdRecord, event: Event, zone: tzinfo) -> bool:
    """Return whether `event`, read in `zone`, has the time or the date of the stored `record`."""
    stored = record.event
    if stored.time == event.time:
        return True
    wall_clock = event.at + compute_utc_offset(event, zone)
    offset: float | None = record.utc_offset_s
    if offset is None:
        offset = _infer_utc_offset(record, zone)
    if wall_clock % DAY == 0:
        return 0 <= stored.at + offset - wall_clock < DAY
    return stored.at + offset == wall_clock


def _infer_utc_offset(record: HerdRecord, zone: tzinfo) -> float:
    """For a record without an offset, assume that an imported time can be some zone's midnight."""
    event = record.event
    if record.imported and event.at % _OFFSET_STEP_S == 0 and not is_date_only(event, zone):
        return (-event.at - _MIN_OFFSET_S) % DAY + _MIN_OFFSET_S
    return compute_utc_offset(event, zone)


def iter_date_corrections(
    db: Database, records: Iterable[HerdRecord], entered: datetime, zone: tzinfo
) -> Iterator[HerdRecord]:
    """Yield the records that move each local date-only event whose date differs in `zone`."""
    for record in records:
        at, offset = record.event.at, record.utc_offset_s
        if offset is None or (at + offset) % DAY or record.event.time == UNDATED:
            continue
        day = to_local_date(at + offset, timezone.utc)
        if (
            record.is_active
            and to_local_date(at, zone) != day
            and store.is_local_event(db, record.id)
        ):
            yield structs.replace(record, version=record.version + 1, entered=entered)
            event = structs.replace(record.event, time=to_datetime(compute_day_start(day, zone)))
            stored = store.find_record(db, event.id)
            version = (stored.version | 1) if stored else 1
            yield structs.replace(
                record, event=event, version=version, utc_offset_s=compute_utc_offset(event, zone)
            )
