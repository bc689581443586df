"""The ids of applied commands, which make commands idempotent."""

from edge.engine.store.database import Database


def is_command_applied(db: Database, command_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM commands WHERE id = ?", (command_id,)).fetchone())


def mark_command_applied(db: Database, command_id: str) -> None:
    db.execute("INSERT INTO commands VALUES (?)", (command_id,))
