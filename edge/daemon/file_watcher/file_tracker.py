"""Track which files in the watched directory are complete and not yet imported.

An imported file is left in place: its writer may append to it, and a mirroring program would copy
it back.
"""

import logging
import os
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct, field, json

from edge.common.config.inputs import WatchedDirectorySettings
from edge.common.system.files import move_durably, replace_file

log = logging.getLogger(__name__)

FAILED_DIRECTORY_NAME = "failed"
# Temporary file names of copy tools, browsers and Excel.
_TEMPORARY_PREFIXES = (".", "~")
_TEMPORARY_SUFFIXES = (".tmp", ".part", ".partial", ".filepart", ".crdownload", ".lock")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
# A text file without a final newline may be a stalled copy that ends in a truncated number,
# so it must be unmodified for this many times `quiet_s`.
_UNTERMINATED_DELAY_FACTOR = 5
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


class FileSignature(NamedTuple):
    """A file's modification time and size, which identify a version of it."""

    mtime_ns: int
    size: int


class _ImportIndex(Struct):
    """The format of `inbox.json`."""

    version: Literal[1]
    imported: dict[str, FileSignature] = field(name="taken")


def read_signature(path: Path) -> FileSignature:
    stat_result = path.stat()
    return FileSignature(stat_result.st_mtime_ns, stat_result.st_size)


class FileTracker:
    """The state of each file in the watched directory."""

    def __init__(self, settings: WatchedDirectorySettings, data_dir: Path) -> None:
        self._settings = settings
        self._index_path = data_dir / "inbox.json"
        self._imported = self._load_index()
        # For each pending file: its signature, and when that signature was first observed.
        self._pending: dict[str, tuple[FileSignature, float]] = {}
        self._current_signatures: dict[str, FileSignature] = {}

    def list_ready_files(self, now: float) -> list[tuple[Path, FileSignature]]:
        """Return the files that are ready to import, oldest first.

        `now` is monotonic time, because a file's modification time comes from its writer's clock.
        """
        self._settings.path.mkdir(exist_ok=True)
        self._current_signatures = {
            path.name: read_signature(path)
            for path in self._settings.path.iterdir()
            if _is_importable(path)
        }
        self._pending = {
            name: pending
            if (pending := self._pending.get(name)) and pending[0] == signature
            else (signature, now)
            for name, signature in self._current_signatures.items()
            if signature.size and self._imported.get(name) != signature
        }
        ready_files = [
            (signature, self._settings.path / name)
            for name, (signature, since) in self._pending.items()
            if self._is_complete(self._settings.path / name, now - since)
        ]
        return [(path, signature) for signature, path in sorted(ready_files)]

    def mark_imported(self, path: Path, signature: FileSignature) -> None:
        self._imported = {
            name: old for name, old in self._imported.items() if name in self._current_signatures
        }
        self._imported[path.name] = signature
        replace_file(self._index_path, json.encode(_ImportIndex(1, self._imported)))

    def quarantine_file(self, path: Path, signature: FileSignature, reason: str) -> None:
        """Move `path` to `failed/`, next to a text file with `reason`."""
        failed_directory = self._settings.path / FAILED_DIRECTORY_NAME
        try:
            failed_directory.mkdir(exist_ok=True)
            names = (f"{n}-{path.name}" if n > 1 else path.name for n in count(1))
            name = next(name for name in names if not os.path.lexists(failed_directory / name))
            replace_file(failed_directory / f"{name}.reason.txt", f"{reason}\n".encode())
            move_durably(path, failed_directory / name)
        except OSError as error:
            log.warning("%s cannot be moved, and is ignored until it changes: %s", path, error)
            self.mark_imported(path, signature)

    def _is_complete(self, path: Path, unchanged_s: float) -> bool:
        elapsed_periods = unchanged_s / self._settings.quiet_s
        return elapsed_periods >= _UNTERMINATED_DELAY_FACTOR or (
            elapsed_periods >= 1 and not _has_unterminated_line(path)
        )

    def _load_index(self) -> dict[str, FileSignature]:
        """Read `inbox.json`. If it is lost, files are imported again, which is idempotent."""
        try:
            return json.decode(self._index_path.read_bytes(), type=_ImportIndex).imported
        except (OSError, ValueError):
            return {}


def _is_importable(path: Path) -> bool:
    name = path.name.lower()
    if (
        name.startswith(_TEMPORARY_PREFIXES)
        or name.endswith(_TEMPORARY_SUFFIXES)
        or name in _SYSTEM_FILES
    ):
        return False
    # Reject symlinks, with which a writer of the directory could make the daemon read other files.
    return path.is_file() and not path.is_symlink()


def _has_unterminated_line(path: Path) -> bool:
    if path.suffix.lower() not in _TEXT_SUFFIXES or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        # A line feed is two bytes in UTF-16.
        file.seek(max(0, path.stat().st_size - 2))
        return b"\n" not in file.read(2)
