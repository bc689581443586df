"""Backup and restore. A backup is a zip of a store snapshot and the other files in `data_dir`."""

import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

from edge.common.system.files import move_durably
from edge.common.system.quarantine import create_quarantine_directory
from edge.common.system.single_writer import create_store_lock
from edge.common.types.errors import UserError
from edge.engine.store.database import (
    STORE_FILE_NAME,
    DamagedStoreError,
    open_for_reading,
    open_for_writing,
    verify_integrity,
)

SCRATCH_PREFIX = "scratch-"
# Disk space that the daemon reserves, and releases when the disk is full.
RESERVE_FILE_NAME = "spare-room"

# Exists from the commit of a restore until its files are in place. Contains `new` and `old`.
_JOURNAL_NAME = "restore-journal"
_ARCHIVE_COMMENT = b"Penside backup, format 1"
# The graph is rebuilt from the boxes' outboxes. The rest is runtime state or quarantined data.
_EXCLUDED_GLOBS = (
    "graph.lbdb*",
    "*.lock",
    "*.address",
    "damaged-*",
    "unreadable-*",
    "replaced-*",
    f"{SCRATCH_PREFIX}*",
    RESERVE_FILE_NAME,
    _JOURNAL_NAME,
)


def write_backup(data_dir: Path, target: Path) -> int:
    """Write a backup to `target`, and return its file count. Safe while the daemon runs."""
    if target.exists():
        raise UserError(f"{target}: already exists. Choose another name.")
    if data_dir.resolve() in target.resolve().parents:
        raise UserError(f"{target}: must be outside the data directory, ideally on another disk.")
    with closing(open_for_reading(data_dir)) as db:
        try:
            with tempfile.TemporaryDirectory(
                prefix=SCRATCH_PREFIX, dir=target.parent
            ) as scratch_directory:
                snapshot, temporary_path = (
                    Path(scratch_directory, STORE_FILE_NAME),
                    Path(scratch_directory, "draft"),
                )
                db.execute("VACUUM INTO ?", (str(snapshot),))
                file_count = _write_archive(temporary_path, snapshot, data_dir)
                move_durably(temporary_path, target)
        except (OSError, sqlite3.DatabaseError) as error:
            raise UserError(f"{target}: not written: {error}") from None
    return file_count


def restore_backup(source: Path, data_dir: Path) -> Path | None:
    """Restore `source`. Returns the quarantine directory of the replaced files, if any."""
    with (
        create_store_lock(data_dir).hold_lock(),
        tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=data_dir) as scratch_directory,
    ):
        finish_restore(data_dir)
        journal = Path(scratch_directory, _JOURNAL_NAME)
        (journal / "old").mkdir(mode=0o700, parents=True)
        _extract_archive(source, journal / "new")
        move_durably(journal, data_dir / _JOURNAL_NAME)
        return finish_restore(data_dir)


def finish_restore(data_dir: Path) -> Path | None:
    """Complete a committed restore, from any point at which it was interrupted.

    The caller must hold the store's lock. Returns the directory of the replaced files, if any.
    """
    journal, quarantine_directory = data_dir / _JOURNAL_NAME, None
    if (old_directory := journal / "old").exists():
        for path in _list_included_paths(data_dir):
            move_durably(path, old_directory / path.name)
        if any(old_directory.iterdir()):
            quarantine_directory = create_quarantine_directory(data_dir, "replaced")
            move_durably(old_directory, quarantine_directory)
        else:
            old_directory.rmdir()
    if (new_directory := journal / "new").exists():
        for path in _list_included_paths(new_directory):
            move_durably(path, data_dir / path.name)
    shutil.rmtree(journal, ignore_errors=True)
    return quarantine_directory


def _write_archive(temporary_path: Path, snapshot: Path, data_dir: Path) -> int:
    # The archive may contain the panel's password hash.
    temporary_path.touch(mode=0o600)
    with temporary_path.open("wb") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.comment = _ARCHIVE_COMMENT
            archive.write(snapshot, STORE_FILE_NAME)
            other_entries = (
                top
                for top in _list_included_paths(data_dir)
                if not top.name.startswith(STORE_FILE_NAME)
            )
            for path in (path for top in other_entries for path in (top, *top.rglob("*"))):
                # The daemon may delete an image concurrently.
                with suppress(FileNotFoundError):
                    archive.write(path, path.relative_to(data_dir))
        file.flush()
        os.fsync(file.fileno())
    return sum(not entry.is_dir() for entry in archive.infolist())


def _extract_archive(source: Path, output_directory: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            if archive.comment != _ARCHIVE_COMMENT or STORE_FILE_NAME not in archive.namelist():
                raise UserError(f"{source}: not a backup that this Penside can read")
            if (
                sum(entry.file_size for entry in archive.infolist())
                > shutil.disk_usage(output_directory.parent).free
            ):
                raise UserError(f"{source}: not enough disk space to extract it. Free some space.")
            for entry in archive.infolist():
                # zipfile stores a file's mode, but does not apply it.
                path = Path(archive.extract(entry, output_directory))
                path.chmod(entry.external_attr >> 16 & 0o777 | (0o700 if entry.is_dir() else 0o600))
        with closing(open_for_writing(output_directory)) as db:
            verify_integrity(db)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, DamagedStoreError) as error:
        raise UserError(f"{source}: cannot be restored, and nothing was changed: {error}") from None
    # Flush the extracted files to disk before the old ones are moved, in case of power loss.
    os.sync()


def _list_included_paths(data_dir: Path) -> list[Path]:
    return [path for path in data_dir.iterdir() if not any(map(path.match, _EXCLUDED_GLOBS))]
