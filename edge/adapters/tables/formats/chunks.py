"""Streams selected columns of a sheet as chunks of text cells."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple, TypeVar

import polars as pl

from edge.adapters.tables.formats.delimited import DelimitedSheet
from edge.adapters.tables.formats.grid import Sheet

T = TypeVar("T")


class Chunk(NamedTuple):
    """Consecutive rows. Each column is named by its index ("0"); empty cells may be null."""

    first_row: int
    cells: pl.DataFrame
    progress_fraction: float


def iter_chunks(
    sheet: Sheet, skip_row_count: int, column_indices: Sequence[int]
) -> Iterator[Chunk]:
    """Yield at least one chunk of the `column_indices`, which must be in ascending order."""
    if not isinstance(sheet, DelimitedSheet):
        yield Chunk(
            skip_row_count + 1,
            _build_data_frame(
                list(islice(sheet.iter_rows(), skip_row_count, None)), column_indices
            ),
            1.0,
        )
        return
    row_count = 0
    for block, progress_fraction in sheet.file.iter_blocks():
        cells = _try_split_with_polars(block, sheet.separator, column_indices)
        if cells is None:
            cells = _build_data_frame(list(sheet.split_block(block, row_count)), column_indices)
        skipped_count = max(skip_row_count - row_count, 0)
        yield Chunk(row_count + skipped_count + 1, cells.slice(skipped_count), progress_fraction)
        row_count += cells.height


def read_chunks_ahead(chunks: Iterator[T]) -> Iterator[T]:
    """Yield `chunks`, prefetching the next one in a worker thread."""
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(next, chunks, None)
        while (chunk := future.result()) is not None:
            future = executor.submit(next, chunks, None)
            yield chunk


def _try_split_with_polars(
    block: bytes, separator: str, column_indices: Sequence[int]
) -> pl.DataFrame | None:
    """Split `block`, or return None if its quoting is irregular.

    Polars would merge all rows after an unbalanced quote into one cell.
    """
    has_quotes = b'"' in block
    if has_quotes and f'{separator} "'.encode() in block:
        return None
    # Polars takes the number of columns from the first line.
    header_line = separator.join(map(str, range(column_indices[-1] + 1))) + "\n"
    try:
        cells = pl.read_csv(
            header_line.encode() + block,
            separator=separator,
            quote_char='"' if has_quotes else None,
            columns=list(column_indices),
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        return None
    if has_quotes and cells.height != block.count(b"\n") + (not block.endswith(b"\n")):
        return None
    return cells


def _build_data_frame(rows: Sequence[Sequence[str]], column_indices: Sequence[int]) -> pl.DataFrame:
    return pl.DataFrame(
        [
            pl.Series(
                str(index), [row[index] if index < len(row) else None for row in rows], pl.String
            )
            for index in column_indices
        ]
    )
