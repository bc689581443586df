"""Connections, transactions and schema migrations.

`schema/<n>/` holds the SQL that migrates a store from version n - 1 to version n.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from edge.common.types.errors import UnavailableError, UserError

Database = sqlite3.Connection

STORE_FILE_NAME = "penside.db"
# Truncate the write-ahead log to this size, so that one large import does not leave it large.
_MAX_JOURNAL_BYTES = 8_000_000
_SCHEMA_DIRECTORY = Path(__file__).with_name("schema")
SCHEMA_VERSION = max(int(step.name) for step in _SCHEMA_DIRECTORY.iterdir())

# OperationalError covers both a failing disk and invalid SQL. Python 3.10 does not expose SQLite's
# result code, so these are the fixed messages of sqlite3_errstr.
_DISK_ERRORS = (
    "access permission denied",
    "attempt to write a readonly database",
    "database is locked",
    "database or disk is full",
    "disk I/O error",
    "locking protocol",
    "unable to open database file",
)
_CORRUPTION_ERRORS = ("unsupported file format", "Could not decode to UTF-8")


class DamagedStoreError(UnavailableError):
    def __init__(self, cause: Exception) -> None:
        super().__init__(
            f"{STORE_FILE_NAME} is damaged: {cause}. "
            "`penside run` quarantines it and creates a new one."
        )


def open_for_writing(data_dir: Path) -> Database:
    """Open and migrate the store. The caller must hold its `SingleWriterLock`."""
    path = data_dir / STORE_FILE_NAME
    with _translate_sqlite_errors():
        db = sqlite3.connect(path, isolation_level=None)
        db.execute("PRAGMA journal_mode = WAL")
        # Input is acknowledged after the commit, so a commit must survive power loss.
        db.execute("PRAGMA synchronous = FULL")
        # Debian's SQLite defaults to ON, which overwrites every freed page with zeros.
        db.execute("PRAGMA secure_delete = FAST")
        db.execute(f"PRAGMA journal_size_limit = {_MAX_JOURNAL_BYTES}")
        _migrate_schema(db, path)
    return db


def open_for_reading(data_dir: Path) -> Database:
    path = data_dir / STORE_FILE_NAME
    empty_error = UserError(f"{path}: nothing is stored yet. Start `penside run` first.")
    if not path.exists():
        raise empty_error
    with _translate_sqlite_errors():
        db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, isolation_level=None)
        version = _read_schema_version(db, path)
        if version == 0:
            # The file was created, but a full disk prevented the schema from being written.
            db.close()
            raise empty_error
        if version < SCHEMA_VERSION:
            # Only the writer may migrate the file, so read a migrated temporary copy.
            with closing(db) as original:
                db = sqlite3.connect("", isolation_level=None)
                original.backup(db)
            _migrate_schema(db, path)
    return db


@contextmanager
def open_snapshot(data_dir: Path) -> Iterator[Database]:
    """Open a read transaction: queries see a consistent snapshot and do not block the writer."""
    with closing(open_for_reading(data_dir)) as db:
        db.execute("BEGIN")
        yield db


def verify_integrity(db: Database) -> None:
    """Check every page. Raises DamagedStoreError if one is corrupt."""
    with _translate_sqlite_errors():
        (result,) = db.execute("PRAGMA quick_check(1)").fetchone()
        if result != "ok":
            raise sqlite3.DatabaseError(result)


@contextmanager
def open_transaction(db: Database) -> Iterator[None]:
    """Commit or roll back the block. A full, failing or read-only disk raises UnavailableError."""
    with _translate_sqlite_errors(), db:
        db.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def translate_decode_errors() -> Iterator[None]:
    """Raise DamagedStoreError on a decoding error.

    SQLite has no checksums, so a flipped bit appears only as a value that cannot be decoded.
    """
    try:
        yield
    except (msgspec.DecodeError, UnicodeDecodeError, zlib.error) as error:
        raise DamagedStoreError(error) from error


def _migrate_schema(db: Database, path: Path) -> None:
    for version in range(_read_schema_version(db, path) + 1, SCHEMA_VERSION + 1):
        sql_files = sorted((_SCHEMA_DIRECTORY / str(version)).glob("*.sql"))
        migration = "\n".join(sql_file.read_text(encoding="utf-8") for sql_file in sql_files)
        db.executescript(f"BEGIN;\n{migration}\nPRAGMA user_version = {version};\nCOMMIT;")


def _read_schema_version(db: Database, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        raise UserError(f"{path}: written by a newer Penside (format {version}). Upgrade Penside.")
    return version


@contextmanager
def _translate_sqlite_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if str(error).startswith(_DISK_ERRORS):
            raise UnavailableError(f"the store cannot be written: {error}") from error
        # The base class signals corruption. Its subclasses otherwise signal bugs in the SQL.
        if type(error) is sqlite3.DatabaseError or str(error).startswith(_CORRUPTION_ERRORS):
            raise DamagedStoreError(error) from error
        raise
