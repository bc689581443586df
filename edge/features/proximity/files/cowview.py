"""Fast reader for GEA CowView FA files, which have over ten million rows per herd and day."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from edge.adapters.tables.cells.parsed import encode_distinct_cells
from edge.adapters.tables.formats.chunks import read_chunks_ahead
from edge.adapters.tables.formats.delimited import DelimitedSheet
from edge.adapters.tables.formats.sheet import open_sheets, read_head_rows
from edge.common.types.limits import YEAR_1990, YEAR_2100
from edge.features.proximity.positions.types import Fixes

HEADER = ("kind", "tag", "hex", "time", "x", "y", "z")
CM_PER_M = 100
_MS_PER_S = 1000
# Integer columns need less memory than text, and each block has a fixed cost for each tag.
_BLOCK_SIZE_FACTOR = 2
_INTEGER_COLUMNS = {"time": pl.Int64, "x": pl.Int32, "y": pl.Int32}
_SCHEMA = {name: _INTEGER_COLUMNS.get(name, pl.String) for name in HEADER}
_REQUIRED_COLUMN_INDICES = [HEADER.index(name) for name in ("tag", *_INTEGER_COLUMNS)]


class NonstandardRowError(Exception):
    """The next row or a later one deviates from CowView's export format."""


def is_cowview_fa(path: Path, encoding: str | None) -> bool:
    return any(row[0].upper() == "FA" and len(row) >= 6 for row in read_head_rows(path, encoding))


def read_cowview_fast(
    path: Path, encoding: str | None, progress: Callable[[float], None] | None
) -> Iterator[Fixes]:
    """Yield chunks with one fix per row, until a NonstandardRowError.

    Parsing directly to integers is much faster than the general table reader.
    """
    sheet = open_sheets(path, encoding)[0]
    if not isinstance(sheet, DelimitedSheet):
        raise NonstandardRowError
    tags: list[str] = []
    # Reading, parsing and the caller each have a thread.
    chunks = (
        (_parse_block(block), progress_fraction)
        for block, progress_fraction in read_chunks_ahead(
            sheet.file.iter_blocks(_BLOCK_SIZE_FACTOR)
        )
    )
    for cells, progress_fraction in read_chunks_ahead(chunks):
        codes, tags = encode_distinct_cells(cells["tag"], expected_texts=tags)
        time = cells["time"].to_numpy() / _MS_PER_S
        are_numbers = all(tag.isascii() and tag.isdigit() for tag in tags)
        if not (are_numbers and YEAR_1990 <= time.min() <= time.max() <= YEAR_2100):
            raise NonstandardRowError
        x, y = (cells[axis].to_numpy() / CM_PER_M for axis in "xy")
        yield Fixes(tags, codes.astype(np.int32), time, x, y)
        if progress:
            progress(progress_fraction)


def _parse_block(block: bytes) -> pl.DataFrame:
    try:
        cells = pl.read_csv(
            block,
            has_header=False,
            columns=_REQUIRED_COLUMN_INDICES,
            schema=_SCHEMA,
            quote_char=None,
        )
    except pl.exceptions.PolarsError:
        raise NonstandardRowError from None
    # Polars silently ignores extra cells in a row, so count the delimiters.
    comma_count = np.count_nonzero(np.frombuffer(block, np.uint8) == ord(","))
    if comma_count != (len(HEADER) - 1) * cells.height:
        raise NonstandardRowError
    return cells
