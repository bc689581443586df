"""SQL for herd records and for heat findings before advice is applied."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import json, structs

from edge.common.types.alerts import Finding
from edge.engine.store.database import STORE_FILE_NAME, Database, open_snapshot
from edge.engine.store.key_value import get_value, set_value
from edge.features.herd.events import HerdRecord, Listing
from edge.features.herd.importing.mapping import ImportMapping
from edge.features.herd.registry import Herd

_decode_record = json.Decoder(HerdRecord).decode


def append_record(db: Database, record: HerdRecord) -> bool:
    """Insert `record`. Return False if this version or a higher one is already stored."""
    cursor = db.execute(
        "INSERT INTO herd_records (id, version, animal, body) SELECT :id, :version, :animal, :body "
        "WHERE NOT EXISTS (SELECT 1 FROM herd_records WHERE id = :id AND version >= :version)",
        {
            "id": record.id,
            "version": record.version,
            "animal": record.event.animal,
            "body": json.encode(record),
        },
    )
    return cursor.rowcount > 0


def find_record(db: Database, event_id: str) -> HerdRecord | None:
    """Return the highest version of the event `event_id`, if it is stored."""
    return next(_select_records(db, "WHERE id = ? ORDER BY version DESC LIMIT 1", event_id), None)


def is_local_event(db: Database, event_id: str) -> bool:
    query = "SELECT 1 FROM outbox WHERE kind = 'herd_event' AND key = ?"
    return db.execute(query, (event_id,)).fetchone() is not None


def get_last_record_number(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(number), 0) FROM herd_records").fetchone()[0])


def load_records_after(db: Database, number: int = 0) -> Iterator[HerdRecord]:
    return _select_records(db, "WHERE number > ? ORDER BY number", number)


def load_animal_records(db: Database, animal: str) -> list[HerdRecord]:
    """Return all record versions for `animal` in insertion order."""
    return list(_select_records(db, "WHERE animal = ? ORDER BY number", animal))


def load_newest_records(db: Database, limit: int) -> Iterator[HerdRecord]:
    """Return up to `limit` records, newest first."""
    return _select_records(db, "ORDER BY number DESC LIMIT ?", limit)


def _select_records(db: Database, clauses: str, *values: object) -> Iterator[HerdRecord]:
    rows = db.execute(f"SELECT body FROM herd_records {clauses}", values)
    return (_decode_record(body) for (body,) in rows)


def get_last_update_time(db: Database) -> float | None:
    """Return the time of the last record or import, even an import without new events."""
    return get_value(db, "herd_updated", float)


def mark_records_updated(db: Database, at: float) -> None:
    set_value(db, "herd_updated", max(at, get_last_update_time(db) or at))


def get_last_import_time(db: Database) -> float | None:
    return get_value(db, "herd_imported", float)


def mark_list_imported(db: Database, at: float) -> None:
    set_value(db, "herd_imported", at)
    mark_records_updated(db, at)


def find_listing(db: Database, animal: str) -> Listing | None:
    row = db.execute("SELECT body FROM herd_listings WHERE animal = ?", (animal,)).fetchone()
    return json.decode(row[0], type=Listing) if row else None


def save_listings(db: Database, listings: Mapping[str, Listing]) -> None:
    rows = ((animal, json.encode(listing)) for animal, listing in listings.items())
    db.executemany("REPLACE INTO herd_listings VALUES (?, ?)", rows)


def load_import_mapping(db: Database) -> ImportMapping:
    return get_value(db, "herd_mapping", ImportMapping) or ImportMapping()


def read_saved_mapping(data_dir: Path) -> ImportMapping:
    """Like `load_import_mapping`, for a caller without a connection. The store may not exist."""
    if not (data_dir / STORE_FILE_NAME).exists():
        return ImportMapping()
    with open_snapshot(data_dir) as db:
        return load_import_mapping(db)


def save_import_mapping(db: Database, mapping: ImportMapping) -> None:
    set_value(db, "herd_mapping", load_import_mapping(db).merge(mapping))


def save_raw_finding(db: Database, finding: Finding) -> None:
    finding = structs.replace(finding, details=finding.build_details())
    db.execute(
        "REPLACE INTO unadvised_heats VALUES (?, ?, ?)",
        (finding.subject, finding.kind, json.encode(finding)),
    )


def load_raw_findings(db: Database, animal: str) -> list[Finding]:
    rows = db.execute("SELECT body FROM unadvised_heats WHERE animal = ?", (animal,))
    return [json.decode(body, type=Finding) for (body,) in rows]


def load_herd(db: Database) -> Herd:
    herd = Herd()
    herd.apply_records(load_records_after(db))
    return herd
