"""SQL for activity streams and their bins."""

from collections.abc import Callable, Iterable

from msgspec import json

from edge.engine.store.database import Database
from edge.features.cow.identity.streams import (
    ActivityStream,
    SourceBin,
    StreamKey,
    attribute_bins,
)
from edge.features.cow.types import Bin

_decode_owners = json.Decoder(list[tuple[int, str]]).decode


def save_streams(db: Database, streams: Iterable[ActivityStream]) -> None:
    rows = (
        (
            *(*stream.key, stream.first_hour, stream.last_hour),
            *(stream.first_active_hour, stream.last_active_hour),
            json.encode(stream.owners).decode(),
        )
        for stream in streams
    )
    db.executemany("REPLACE INTO activity_streams VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def load_streams(db: Database, owner: str | None = None) -> dict[StreamKey, ActivityStream]:
    """Load all streams, or those that belong to `owner` in any hour."""
    pattern = "" if owner is None else json.encode(owner).decode()
    rows = db.execute("SELECT * FROM activity_streams WHERE instr(owners, ?)", (pattern,))
    streams = (
        ActivityStream(source_id, bool(is_tag), *fields, owners=_decode_owners(owners))  # type: ignore[misc]
        for source_id, is_tag, *fields, owners in rows
    )
    return {stream.key: stream for stream in streams}


def delete_streams(db: Database, keys: Iterable[StreamKey]) -> None:
    query = "DELETE FROM activity_streams WHERE (source_id, is_tag, measure) = (?, ?, ?)"
    db.executemany(query, keys)


def save_source_bins(db: Database, bins: Iterable[SourceBin]) -> None:
    db.executemany("REPLACE INTO activity_bins VALUES (?, ?, ?, ?, ?, ?)", bins)


def add_source_bins(db: Database, bins: Iterable[SourceBin]) -> None:
    db.executemany("INSERT OR IGNORE INTO activity_bins VALUES (?, ?, ?, ?, ?, ?)", bins)


def load_source_bins(db: Database, first_hour: int, end_hour: int) -> Iterable[SourceBin]:
    query = "SELECT * FROM activity_bins WHERE hour >= ? AND hour < ?"
    return db.execute(query, (first_hour, end_hour))


def load_animal_bins(db: Database, animal: str, first_hour: int, end_hour: int) -> list[Bin]:
    """Load one animal's bins, with one index lookup per hour instead of a scan of the herd."""
    query = """
        WITH RECURSIVE hours(hour) AS (
            SELECT ? UNION ALL SELECT hour + 1 FROM hours WHERE hour + 1 < ?
        )
        SELECT bins.* FROM hours CROSS JOIN activity_bins AS bins
        ON bins.hour = hours.hour AND bins.animal = ?
    """
    streams = load_streams(db, animal)
    rows = (
        row
        for source_id in {stream.source_id for stream in streams.values()}
        for row in db.execute(query, (first_hour, end_hour, source_id))
    )
    return list(attribute_bins(rows, streams, lambda owner: owner == animal))


def delete_bins_before(db: Database, end_hour: int, is_expired: Callable[..., bool]) -> None:
    """Delete the bins before `end_hour` for which `is_expired(hour, *stream_key)` holds."""
    db.create_function("is_expired", 4, is_expired)
    db.execute(
        "DELETE FROM activity_bins WHERE hour < ? AND is_expired(hour, animal, is_tag, measure)",
        (end_hour,),
    )
