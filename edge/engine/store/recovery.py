"""Recovery from a corrupt store."""

import logging
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from edge.common.system.quarantine import quarantine_files
from edge.common.types.alerts import Alert
from edge.engine.store.database import STORE_FILE_NAME, Database, open_for_writing, open_transaction

log = logging.getLogger(__name__)

# Rows of these tables are independent, so any subset is consistent. Partial detector state is
# not, so detectors relearn it. Each value is the type of the table's `body` column.
_RECOVERABLE_TABLES = {"alerts": Alert, "outbox": msgspec.Raw}


def replace_damaged_store(data_dir: Path, feature_tables: Mapping[str, type]) -> None:
    """Quarantine the store, and copy its readable rows into a new one.

    `feature_tables` maps further recoverable tables to the type of their `body` column.
    """
    quarantine_directory = quarantine_files(data_dir, data_dir.glob(f"{STORE_FILE_NAME}*"))
    with closing(open_for_writing(data_dir)) as new_db, open_transaction(new_db):
        row_counts = {
            table: _copy_readable_rows(
                quarantine_directory / STORE_FILE_NAME, new_db, table, body_type
            )
            for table, body_type in {**feature_tables, **_RECOVERABLE_TABLES}.items()
        }
    log.error(
        "the store was damaged, and is quarantined in %s. Rows recovered: %s",
        quarantine_directory,
        row_counts,
    )


def _copy_readable_rows(damaged_path: Path, new_db: Database, table: str, body_type: type) -> int:
    uri = f"{damaged_path.resolve().as_uri()}?mode=ro"
    # Scan from both ends, to recover the rows on each side of a corrupt page.
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(uri, uri=True)) as old_db:
            for body, *row in old_db.execute(f"SELECT body, * FROM {table} ORDER BY rowid {order}"):
                with suppress(ValueError, TypeError):
                    msgspec.json.decode(body, type=body_type)
                    placeholders = ", ".join("?" * len(row))
                    new_db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({placeholders})", row)
    return int(new_db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])
