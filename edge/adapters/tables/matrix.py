"""Reads a headerless numeric matrix."""

from pathlib import Path

import numpy as np
import polars as pl

from edge.adapters.tables.cells.numbers import infer_decimal_marks, parse_numbers
from edge.adapters.tables.columns import ReadOptions
from edge.adapters.tables.formats.chunks import iter_chunks
from edge.adapters.tables.formats.sheet import open_sheets
from edge.common.types.arrays import FloatArray
from edge.common.types.errors import UserError


def read_matrix(path: Path, read_options: ReadOptions) -> FloatArray:
    """Read a matrix. Empty cells are NaN; empty rows and trailing empty columns are dropped."""
    sheet = open_sheets(path, read_options.encoding)[0]
    width = max(map(len, sheet.head), default=0)
    title_row_count = next((n for n, row in enumerate(sheet.head) if _has_numbers(row)), 0)
    chunks = iter_chunks(sheet, title_row_count, range(width + 1))
    grid = pl.concat([chunk.cells for chunk in chunks])
    # Parsing one long series is much faster than parsing hundreds of short ones.
    cells = pl.concat(grid.get_columns(), rechunk=True)
    marks = infer_decimal_marks([cells]) or ({"."} if sheet.separator in (",", None) else set())
    parsed = parse_numbers(
        cells, read_options.decimal or (marks.pop() if len(marks) == 1 else None)
    )
    for index, error in parsed.errors.items():
        column, row = divmod(index, grid.height)
        location = f"{path}, row {title_row_count + row + 1}, column {column + 1}"
        raise UserError(f"{location}: {cells[index][:60]!r} {error}.")

    values = parsed.values.reshape(grid.width, grid.height).T
    is_filled = ~np.isnan(values)
    if not is_filled.any():
        raise UserError(f"{path}: holds no numbers. Export it again.")
    if is_filled[:, -1].any():
        row = title_row_count + int(is_filled[:, -1].argmax()) + 1
        raise UserError(f"{path}, row {row}: has more cells than the rows above it.")
    used_columns = np.flatnonzero(is_filled.any(axis=0))
    return np.ascontiguousarray(values[is_filled.any(axis=1), : used_columns[-1] + 1], np.float64)


def _has_numbers(row: list[str]) -> bool:
    return any(cell.strip().lstrip("+-")[:1].isdigit() for cell in row)
