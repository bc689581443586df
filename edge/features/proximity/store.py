"""SQL for checkpoints and daily totals."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple, TypeVar

from edge.engine.store.array_codec import decode_struct, encode_struct
from edge.engine.store.database import Database
from edge.features.proximity.types import DayTotals

T = TypeVar("T")


class DayRow(NamedTuple):
    version: int = 0
    parts: int = 1
    complete: bool = False
    seen_s: int = 0


def pop_journal(db: Database, source: str, value_type: type[T]) -> list[T]:
    """Return and delete the journal entries that store version 1 left."""
    query = "SELECT body FROM position_journal WHERE source = ? ORDER BY number"
    rows = db.execute(query, (source,)).fetchall()
    db.execute("DELETE FROM position_journal WHERE source = ?", (source,))
    return [decode_struct(body, value_type) for (body,) in rows]


def save_checkpoint(db: Database, source: str, state: object) -> None:
    db.execute("REPLACE INTO position_checkpoints VALUES (?, ?)", (source, encode_struct(state)))


def load_checkpoint(db: Database, source: str, value_type: type[T]) -> T | None:
    row = db.execute("SELECT body FROM position_checkpoints WHERE source = ?", (source,)).fetchone()
    return decode_struct(row[0], value_type) if row else None


def save_day(db: Database, totals: DayTotals, row: DayRow) -> None:
    values = (totals.date.isoformat(), *row, encode_struct(totals))
    db.execute("REPLACE INTO proximity_days VALUES (?, ?, ?, ?, ?, ?)", values)


def load_day_row(db: Database, day: date) -> DayRow:
    query = "SELECT version, parts, complete, seen_s FROM proximity_days WHERE date = ?"
    return DayRow(*db.execute(query, (day.isoformat(),)).fetchone() or ())


def load_day_rows(db: Database) -> dict[date, DayRow]:
    """Return the metadata of every stored day, oldest first."""
    return {day: load_day_row(db, day) for day in load_stored_dates(db)}


def load_stored_dates(db: Database) -> list[date]:
    """Return the stored dates in ascending order."""
    rows = db.execute("SELECT date FROM proximity_days ORDER BY date")
    return [date.fromisoformat(day) for (day,) in rows]


def load_days(db: Database, first: date, last: date) -> Iterator[tuple[DayTotals, bool]]:
    """Yield (totals, is complete) from `first` to `last` inclusive, oldest first."""
    query = "SELECT totals, complete FROM proximity_days WHERE date BETWEEN ? AND ? ORDER BY date"
    for totals, complete in db.execute(query, (first.isoformat(), last.isoformat())):
        yield decode_struct(totals, DayTotals), bool(complete)


def find_day(db: Database, day: date) -> DayTotals | None:
    days = list(load_days(db, day, day))
    return days[0][0] if days else None


def delete_days(db: Database, days: Iterable[date]) -> None:
    db.executemany("DELETE FROM proximity_days WHERE date = ?", [(d.isoformat(),) for d in days])
