"""Size limits for the tables that would otherwise grow without bound.

The limits are by size and not by age, so that a forward clock jump deletes nothing.
"""

import logging

from edge.engine.store.database import Database
from edge.engine.store.key_value import get_value, set_value

log = logging.getLogger(__name__)

MAX_OUTBOX_BYTES = 500_000_000
MAX_CLOSED_ALERTS = 100_000
MAX_COMMAND_IDS = 100_000
# Only these kinds grow daily. Herd records are never deleted.
_DAILY_KINDS = "('alert', 'proximity', 'cow_handover')"


def save_sync_progress(db: Database, synced_number: int, *, has_backlog: bool) -> None:
    """Store the outbox number that sync has confirmed. Catching up resets the dropped count."""
    if synced_number != get_value(db, "synced number", int):
        set_value(db, "synced number", synced_number)
    if not has_backlog and get_dropped_record_count(db):
        set_value(db, "dropped records", 0)


def get_dropped_record_count(db: Database) -> int:
    """Return the number of records that the quota deleted before they were synced."""
    return get_value(db, "dropped records", int) or 0


def apply_quotas(db: Database) -> None:
    """Delete the oldest rows above each limit. Records already in the graph stay there."""
    excess_rows = db.execute(
        f"""SELECT number FROM (
            SELECT number, sum(length(body)) OVER (ORDER BY number DESC) AS with_newer
            FROM outbox WHERE kind IN {_DAILY_KINDS}
        ) WHERE with_newer > ?""",
        (MAX_OUTBOX_BYTES,),
    ).fetchall()
    db.executemany("DELETE FROM outbox WHERE number = ?", excess_rows)
    synced_number = get_value(db, "synced number", int) or 0
    if dropped_count := sum(number > synced_number for (number,) in excess_rows):
        log.error("the outbox is full: deleted %d records that were not synced", dropped_count)
        set_value(db, "dropped records", get_dropped_record_count(db) + dropped_count)
    db.execute(
        """DELETE FROM alerts WHERE rowid IN (
            SELECT rowid FROM alerts WHERE NOT is_open ORDER BY rowid DESC LIMIT -1 OFFSET ?
        )""",
        (MAX_CLOSED_ALERTS,),
    )
    db.execute(
        "DELETE FROM commands WHERE rowid <= (SELECT max(rowid) FROM commands) - ?",
        (MAX_COMMAND_IDS,),
    )
