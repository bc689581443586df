"""Quarantine for damaged or replaced stores, which are moved and never deleted."""

import tempfile
from collections.abc import Iterable
from datetime import datetime, timezone
from pathlib import Path

from edge.common.system.files import move_durably


def quarantine_files(data_dir: Path, paths: Iterable[Path], reason: str = "damaged") -> Path:
    """Move `paths` into a new timestamped directory in `data_dir`, and return that directory."""
    quarantine_directory = create_quarantine_directory(data_dir, reason)
    for path in list(paths):
        move_durably(path, quarantine_directory / path.name)
    return quarantine_directory


def create_quarantine_directory(data_dir: Path, reason: str) -> Path:
    prefix = f"{reason}-{datetime.now(timezone.utc):%Y%m%dT%H%M%SZ}-"
    return Path(tempfile.mkdtemp(prefix=prefix, dir=data_dir))


def list_quarantine_directories(data_dir: Path, reason: str = "damaged") -> list[Path]:
    """Return the quarantine directories for `reason`, oldest first."""
    return sorted(data_dir.glob(f"{reason}-*"))
