"""Reads delimited text in blocks, so that memory use is independent of file size."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

from edge.adapters.tables.formats.encoding import detect_encoding, get_codec_name, is_plain_ascii
from edge.adapters.tables.formats.grid import HEAD_ROWS
from edge.common.types.errors import UserError

MAX_BYTES = 8_000_000_000
MAX_ROW_BYTES = 1_000_000
BLOCK_BYTES = 4_000_000
# In tie-break order. The comma is last, because it may be a decimal mark.
SEPARATORS = "\t;|,"
# A command opens a file several times, and must warn only once.
_detect_encoding_once = lru_cache(maxsize=1)(detect_encoding)


class TextFile:
    """A text file, optionally gzipped, transcoded to UTF-8. `encoding` overrides detection."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        with _open_binary(path) as (_, stream):
            first_bytes = stream.read(BLOCK_BYTES) + stream.readline(MAX_ROW_BYTES)
        # None for as long as the file is ASCII, which spares most files a detection.
        self._encoding = get_codec_name(encoding) if encoding else self._detect(first_bytes)
        self._is_byte_stream = self._encoding in (None, "utf-8") and b"\n" in first_bytes
        self.first_block, _ = next(self.iter_blocks())

    def iter_blocks(self, size_factor: int = 1) -> Iterator[tuple[bytes, float]]:
        """Yield at least one (block of complete rows, fraction of the file read).

        A block has about `size_factor` times `BLOCK_BYTES`.
        """
        size, bytes_read = self.path.stat().st_size, 0
        with _open_binary(self.path) as (file, raw), self.translate_decode_errors():
            stream: IO[Any] = raw
            if not self._is_byte_stream:
                stream = io.TextIOWrapper(raw, self._encoding or "utf-8")
            while (block := self._read_block(stream, size_factor * BLOCK_BYTES)) or not bytes_read:
                bytes_read += len(block) or 1
                if max(size, bytes_read) > MAX_BYTES:
                    raise UserError(f"{self.path}: larger than {MAX_BYTES:,} bytes. Split it.")
                if self._is_byte_stream:
                    self._encoding = self._encoding or self._detect(block)
                    if self._encoding not in (None, "utf-8"):
                        block = block.decode(self._encoding).encode()
                yield block, file.tell() / max(size, 1)

    def _detect(self, block: bytes) -> str | None:
        return None if is_plain_ascii(block) else _detect_encoding_once(block, self.path)

    @contextmanager
    def translate_decode_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise UserError(
                f"{self.path}: not readable as text in {self._encoding}. "
                "Pass its encoding with --encoding, or save it as CSV in UTF-8."
            ) from None

    def _read_block(self, stream: IO[Any], min_size: int) -> bytes:
        block = _to_utf8(stream.read(min_size)) + self._read_line(stream)
        # A quoted cell may contain newlines, so read on until the quotes are balanced.
        quote_count = block.count(b'"') if b'"' in block else 0
        continuation = bytearray()
        while (
            quote_count % 2
            and len(continuation) < MAX_ROW_BYTES
            and (line := self._read_line(stream))
        ):
            continuation += line
            quote_count += line.count(b'"')
        return block + continuation if continuation else block

    def _read_line(self, stream: IO[Any]) -> bytes:
        line = stream.readline(MAX_ROW_BYTES)
        if len(line) == MAX_ROW_BYTES:
            raise UserError(
                f"{self.path}: a row is longer than {MAX_ROW_BYTES:,} bytes. Is it a table?"
            )
        return _to_utf8(line)


class DelimitedSheet:
    """A Sheet that splits a text file at one separator."""

    title = None

    def __init__(self, file: TextFile, separator: str) -> None:
        self.file = file
        self.path = file.path
        self.separator = separator

    @cached_property
    def head(self) -> list[list[str]]:
        lines = io.TextIOWrapper(io.BytesIO(self.file.first_block), "utf-8", "replace")
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, HEAD_ROWS))
        except csv.Error:
            # The separator is wrong, or the file has an error that `split_block` will report.
            return rows
        return rows

    def iter_rows(self) -> Iterator[list[str]]:
        row_count = 0
        for block, _ in self.file.iter_blocks():
            for row in self.split_block(block, row_count):
                row_count += 1
                yield row

    def split_block(self, block: bytes, row_number: int) -> Iterator[list[str]]:
        """Yield the rows of `block` lazily, because it may contain a million cells."""
        with self.file.translate_decode_errors():
            lines = io.StringIO(block.decode(), newline="")
        try:
            for row in csv.reader(
                lines, delimiter=self.separator, skipinitialspace=True, strict=True
            ):
                row_number += 1
                yield row
        except csv.Error as error:
            raise UserError(
                f"{self.path}, row {row_number + 1}: {error}. "
                "Look for a quotation mark that is not closed."
            ) from None


def open_delimited_sheets(path: Path, encoding: str | None) -> list[DelimitedSheet]:
    """Return a sheet for each plausible separator, the most likely first."""
    file = TextFile(path, encoding)
    first_bytes = file.first_block
    sheets = [
        DelimitedSheet(file, separator)
        for separator in SEPARATORS
        if separator.encode() in first_bytes
    ]
    sheets.sort(key=_count_split_rows, reverse=True)
    if splitting_sheets := [sheet for sheet in sheets if _count_split_rows(sheet)]:
        return splitting_sheets
    # A basket file sorted by size starts with single-cell rows, so examine the rest of the block.
    body = first_bytes.split(b"\n", HEAD_ROWS)[-1]
    return [
        DelimitedSheet(
            file, max(reversed(SEPARATORS), key=lambda candidate: body.count(candidate.encode()))
        )
    ]


def _count_split_rows(sheet: DelimitedSheet) -> int:
    # Skip the first half, because title rows may contain any punctuation.
    rows = [row for row in sheet.head if row]
    return sum(len(row) > 1 for row in rows[len(rows) // 2 if len(rows) > 10 else 0 :])


@contextmanager
def _open_binary(path: Path) -> Iterator[tuple[IO[bytes], Any]]:
    """Yield the file and its decompressed stream. Translates I/O errors to UserError."""
    try:
        with path.open("rb") as file:
            is_gzipped = path.suffix.lower() == ".gz"
            yield file, gzip.GzipFile(fileobj=file) if is_gzipped else file
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path}: {getattr(error, 'strerror', '') or error}") from None


def _to_utf8(part: str | bytes) -> bytes:
    return part.encode() if isinstance(part, str) else part
