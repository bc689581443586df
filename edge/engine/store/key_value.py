"""A key-value store (the `facts` table) for small JSON values."""

from typing import TypeVar

from msgspec import json

from edge.engine.store.database import Database, translate_decode_errors

T = TypeVar("T")


def get_value(db: Database, key: str, value_type: type[T]) -> T | None:
    row = db.execute("SELECT value FROM facts WHERE name = ?", (key,)).fetchone()
    with translate_decode_errors():
        return json.decode(row[0], type=value_type) if row else None


def set_value(db: Database, key: str, value: object) -> None:
    db.execute("REPLACE INTO facts VALUES (?, ?)", (key, json.encode(value)))
