"""The entry point for reading tables: parses the requested columns into NumPy arrays."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from edge.adapters.tables.cells.ids import parse_id_cell
from edge.adapters.tables.clock_column import has_times_of_day
from edge.adapters.tables.columns import CLOCK_KEY, Column, ReadOptions, normalize_name
from edge.adapters.tables.format_inference import find_numeric_columns
from edge.adapters.tables.formats.chunks import read_chunks_ahead
from edge.adapters.tables.formats.sheet import open_sheets
from edge.adapters.tables.header import (
    TableLayout,
    build_headerless_layout,
    find_best_layout,
    resolve_layout,
)
from edge.adapters.tables.rows import RowParser
from edge.adapters.tables.table import Table, merge_chunks
from edge.common.types.errors import UserError

log = logging.getLogger(__name__)

OtherColumnsMode = Literal["text", "number", "any"]
BadRowPolicy = Literal["raise", "skip"]
DEFAULT_READ_OPTIONS = ReadOptions()


def read_table(
    path: Path,
    columns: Sequence[Column],
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
    *,
    other_columns: OtherColumnsMode | None = None,
    header: Sequence[str] | None = None,
    bad_rows: BadRowPolicy = "raise",
    progress: Callable[[float], None] | None = None,
) -> Table:
    """Read the whole file.

    `other_columns` also reads the unrequested columns; "any" infers each one's type. `header`
    supplies the column names of a headerless format. `bad_rows` selects whether an invalid row
    raises UserError or is counted in `Table.skipped_rows`.
    """
    chunks = read_chunks(
        path,
        columns,
        read_options,
        other_columns=other_columns,
        header=header,
        bad_rows=bad_rows,
        progress=progress,
    )
    return merge_chunks(list(chunks))


def read_chunks(
    path: Path,
    columns: Sequence[Column],
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
    *,
    other_columns: OtherColumnsMode | None = None,
    header: Sequence[str] | None = None,
    bad_rows: BadRowPolicy = "raise",
    progress: Callable[[float], None] | None = None,
) -> Iterator[Table]:
    """Like `read_table`, but yield at least one chunk. Text codes are stable across chunks."""
    sheets = open_sheets(path, read_options.encoding)
    if header is None:
        layout = resolve_layout(sheets, columns, read_options)
    else:
        layout = build_headerless_layout(sheets[0], columns, header)
    indices_by_column = {
        c: layout.column_indices[c.name] for c in columns if c.name in layout.column_indices
    }
    other_indices = layout.find_other_columns() if other_columns else {}
    indices_by_column |= _build_other_columns(layout, other_indices, other_columns)

    reader = RowParser(layout, indices_by_column, read_options, is_strict=bad_rows == "raise")
    for chunk in read_chunks_ahead(reader.iter_chunks()):
        yield reader.parse_chunk(chunk, tuple(other_indices))
        if progress:
            progress(chunk.progress_fraction)
    reader.validate_any_row_accepted()


def has_required_columns(
    path: Path, columns: Sequence[Column], read_options: ReadOptions = DEFAULT_READ_OPTIONS
) -> bool:
    """Return whether the file has all non-optional `columns`."""
    matched_names = find_matched_columns(path, columns, read_options)
    return bool(matched_names) and all(c.optional or c.name in matched_names for c in columns)


def find_matched_columns(
    path: Path, columns: Sequence[Column], read_options: ReadOptions
) -> set[str]:
    """Return the names of the `columns` that the file has."""
    layout = find_best_layout(open_sheets(path, read_options.encoding), columns, read_options)
    return set(layout.column_indices) if layout else set()


def find_id_in_file_name(
    path: Path, columns: Sequence[Column], id_names: Sequence[str], read_options: ReadOptions
) -> str | None:
    """Return the file's name as the id of all its rows, or None if a column has the ids.

    That needs `id_from_name`, unless the file has no unread column that could hold ids.
    """
    if not read_options.id_from_name:
        layout = find_best_layout(open_sheets(path, read_options.encoding), columns, read_options)
        if layout is None or not layout.column_indices.keys().isdisjoint(id_names):
            return None
        if [c for c in layout.find_missing_columns(columns) if c.name not in id_names]:
            return None
        clock_key = normalize_name(read_options.columns.get(CLOCK_KEY, ""))
        rows = layout.sheet.head[layout.rows_above_data :]
        other_names = [
            name
            for name, index in layout.find_other_columns().items()
            if normalize_name(name) != clock_key and not has_times_of_day(rows, index)
        ]
        if other_names:
            raise UserError(
                f"{path}: no column names the {' or '.join(id_names)}. Name it with --column "
                f"{id_names[0]}={other_names[0]}, or pass --id-from-name if each file holds one."
            )
        log.warning("%s: no column names the %s, so the file's name does.", path, id_names[0])
    return parse_id_cell(Path(path.name.removesuffix(".gz")).stem, str(path))


def _build_other_columns(
    layout: TableLayout, indices: dict[str, int], other_columns: OtherColumnsMode | None
) -> dict[Column, tuple[int, ...]]:
    numeric_indices = set(indices.values()) if other_columns in ("number", "any") else set()
    if other_columns == "any":
        numeric_indices = find_numeric_columns(layout, numeric_indices)
    return {
        Column(
            name, "number" if index in numeric_indices else "text", optional=True, is_free_text=True
        ): (index,)
        for name, index in indices.items()
    }
