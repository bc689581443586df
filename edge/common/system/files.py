"""Atomic file writes, and the guard against overwriting a user's other files."""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from edge.common.types.errors import UserError

_HEAD_BYTES = 1000
# The part of a file's first bytes that identifies its kind. Other files are plain text or unknown.
_KIND_SIGNATURE = re.compile(
    rb"""\xef\xbb\xbf[^,\r\n]*(?:,[^,\r\n]*)?  # Penside's CSV: its first two headers
    | \s*\{\s*"[^"]*"                            # JSON: its first key
    | <!doctype\ html>.*?<meta\ name="generator"\ content="Penside">
    | <\?xml[^>]*>\s*<[!\w]+                     # XML: its root
    | \x89PNG | \xff\xd8 | %PDF | RIFF | PK\x03\x04
    """,
    re.VERBOSE | re.DOTALL,
)


def replace_file(path: Path, content: bytes) -> None:
    """Replace `path` atomically: after a crash or power loss it has the old or the new content."""
    with _open_replacement(path) as file:
        file.write(content)


def read_modification_time(path: Path) -> float | None:
    """Return None if `path` does not exist or is inaccessible."""
    try:
        return path.stat().st_mtime
    except OSError:
        return None


def move_durably(source: Path, target: Path) -> None:
    """Rename `source`, and flush both directories so that the rename survives a power loss."""
    source.replace(target)
    for directory in {target.parent, source.parent}:
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            # Some network and FUSE file systems cannot flush a directory.
            if error.errno != errno.EINVAL:
                raise
        finally:
            os.close(descriptor)


def save_file(path: Path, content: bytes) -> None:
    """Write a user's output file. See `open_atomic_writer`."""
    with open_atomic_writer(path) as file:
        file.write(content)


@contextmanager
def open_atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """Open a user's output file, creating its directory.

    Raises UserError on an OS error, and instead of replacing a file of another kind.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A pipe or device is written directly. For a symlink, the target is replaced.
        is_stream = path.exists() and not path.is_file()
        if is_stream:
            with path.open("wb") as stream:
                yield stream
            return
        with _open_replacement(Path(os.path.realpath(path))) as file:
            yield file
            file.seek(0)
            validate_output_path(path, new_head=file.read(_HEAD_BYTES))
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}") from None


def validate_output_path(
    path: Path, inputs: Iterable[Path] = (), new_head: bytes | None = None
) -> None:
    """Raise UserError if writing `path` would destroy one of `inputs`, or a file of another kind.

    `new_head` is the start of the content that is to be written, if that is known.
    """
    if not path.is_file():
        return
    if any(input_path.exists() and path.samefile(input_path) for input_path in inputs):
        raise UserError(f"{path}: is an input of this command. Name another output.")
    with path.open("rb") as file:
        old_head = file.read(_HEAD_BYTES)
    if old_head and new_head is not None and _get_kind(old_head) != _get_kind(new_head):
        raise UserError(
            f"{path}: is a file of another kind, so it is left as it is. "
            "Name another output, or delete this file first."
        )


def _get_kind(head: bytes) -> bytes | None:
    match = _KIND_SIGNATURE.match(head)
    return match[0] if match else None


@contextmanager
def _open_replacement(path: Path) -> Iterator[BinaryIO]:
    temporary_path = path.with_name(f".{path.name}.draft")
    try:
        with temporary_path.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move_durably(temporary_path, path)
    finally:
        temporary_path.unlink(missing_ok=True)
