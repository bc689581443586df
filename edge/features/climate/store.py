"""SQL for climate aggregates and pen rules."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import json

from edge.engine.store.database import Database
from edge.features.climate.types import StoredRule


def load_interval_rows(db: Database, pen: str, first_id: int, last_id: int) -> Iterable[Any]:
    return db.execute(
        "SELECT quarter, sensor, total, count, last, first_at, last_at FROM climate_quarters "
        "WHERE pen = ? AND quarter BETWEEN ? AND ?",
        (pen, first_id, last_id),
    )


def save_interval_rows(db: Database, pen: str, rows: Sequence[tuple[Any, ...]]) -> None:
    with_pen = [(pen, *row) for row in rows]
    db.executemany("REPLACE INTO climate_quarters VALUES (?, ?, ?, ?, ?, ?, ?, ?)", with_pen)
    db.executemany(
        "INSERT INTO climate_sensors (pen, quarter, sensor) VALUES (?, ?, ?) "
        "ON CONFLICT (pen, sensor) DO UPDATE SET quarter = excluded.quarter "
        "WHERE excluded.quarter > quarter",
        (row[:3] for row in with_pen),
    )


def delete_intervals(db: Database, pen: str, before_id: int) -> None:
    db.execute("DELETE FROM climate_quarters WHERE pen = ? AND quarter < ?", (pen, before_id))
    db.execute("DELETE FROM climate_sensors WHERE pen = ? AND quarter < ?", (pen, before_id))


def load_sensors_by_pen(db: Database) -> dict[str, dict[str, int]]:
    """Return {pen: {sensor: id of its newest interval}}."""
    pens: dict[str, dict[str, int]] = {}
    for pen, sensor, interval_id in db.execute("SELECT pen, sensor, quarter FROM climate_sensors"):
        pens.setdefault(pen, {})[sensor] = interval_id
    return pens


def load_rules(db: Database) -> list[StoredRule]:
    rows = db.execute("SELECT body FROM pen_rules ORDER BY id")
    return [json.decode(body, type=StoredRule) for (body,) in rows]


def save_rule(db: Database, stored: StoredRule) -> None:
    db.execute("REPLACE INTO pen_rules VALUES (?, ?)", (stored.rule.id, json.encode(stored)))
