"""The transactional outbox, from which records are replicated to the graph and to peers."""

from msgspec import Raw, json

from edge.common.types.replication import Record
from edge.engine.store.database import Database


class Outbox:
    """A compacted, numbered log of every record that the graph should contain.

    Rows are retained after delivery, so that a new graph can be rebuilt from the start. Each key
    has one row, so the size depends on the number of records and not on the number of updates.
    """

    def __init__(self, db: Database, *only_kinds: str) -> None:
        self._db = db
        self._only_kinds = only_kinds
        kind_filter = f"AND kind IN ({', '.join('?' * len(only_kinds))})" if only_kinds else ""
        self._from_clause = f"FROM outbox WHERE number > ? {kind_filter}"

    def put_record(self, kind: str, key: str, version: int, body: object) -> None:
        """Upsert a record. `key` is unique per farm; the graph ignores a lower `version`."""
        self._db.execute(
            "REPLACE INTO outbox (kind, key, version, body) VALUES (?, ?, ?, ?)",
            (kind, key, version, json.encode(body)),
        )

    def put_timestamped_record(self, kind: str, key: str, body: object, now: float) -> None:
        """Upsert with a timestamp-based version, so that updates still win after a restore."""
        self.put_record(kind, key, max(self.get_version(kind, key) + 1, round(now * 1000)), body)

    def get_version(self, kind: str, key: str) -> int:
        """Return the record's version, or 0 if there is none."""
        row = self._db.execute("SELECT version FROM outbox WHERE kind = ? AND key = ?", (kind, key))
        return int((row.fetchone() or (0,))[0])

    def read_after(self, number: int, max_bytes: int) -> list[Record]:
        """Return the records after `number` that fit in `max_bytes`, but at least one."""
        records: list[Record] = []
        rows = self._db.execute(
            f"SELECT number, kind, key, version, body {self._from_clause} ORDER BY number",
            (number, *self._only_kinds),
        )
        for next_number, kind, key, version, body in rows:
            max_bytes -= len(body) + len(key)
            if records and max_bytes < 0:
                break
            records.append(Record(next_number, kind, key, version, _to_raw_json(body)))
        return records

    def count_after(self, number: int) -> int:
        rows = self._db.execute(f"SELECT count(*) {self._from_clause}", (number, *self._only_kinds))
        return int(rows.fetchone()[0])


def get_last_outbox_number(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(number), 0) FROM outbox").fetchone()[0])


def _to_raw_json(body: bytes) -> Raw:
    """Return null for corrupt JSON, so that the consumer skips one record and not its shipment."""
    try:
        return json.decode(body, type=Raw)
    except ValueError:
        return Raw(b"null")
