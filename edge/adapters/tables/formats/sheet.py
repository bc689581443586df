"""Opens any table file, and reads raw rows without a column specification."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from edge.adapters.tables.columns import CLOCK_KEY, NO_CLOCK, ReadOptions, normalize_name
from edge.adapters.tables.formats.delimited import open_delimited_sheets
from edge.adapters.tables.formats.grid import Sheet, normalize_cell
from edge.common.types.errors import UserError

MAX_COLUMNS = 10_000
# Limits `read_rows`, which creates a Python object for each cell.
MAX_CELLS = 30_000_000
# The magic numbers of ZIP (.xlsx, .ods) and .xls. Exports often have the wrong file extension.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Row(NamedTuple):
    line: int
    cells: list[str]


def open_sheets(path: Path, encoding: str | None = None) -> list[Sheet]:
    """Return each candidate interpretation of the file as a grid, the most likely first."""
    sheets: list[Sheet] = []
    if _is_workbook(path):
        from edge.adapters.tables.formats.workbook import read_worksheets

        sheets += read_worksheets(path)
    else:
        sheets += open_delimited_sheets(path, encoding)
    if any(len(row) > MAX_COLUMNS for row in sheets[0].head):
        raise UserError(f"{path}: has more than {MAX_COLUMNS:,} columns. Leave some out.")
    return sheets


def read_head_rows(path: Path, encoding: str | None = None) -> list[list[str]]:
    """Return the first non-empty rows, including title rows."""
    rows = ([normalize_cell(cell) for cell in row] for row in open_sheets(path, encoding)[0].head)
    return [row for row in rows if any(row)]


def select_read_options(path: Path, read_options: ReadOptions) -> ReadOptions:
    """Restrict a column map shared by several tables to the header names in this file."""
    if not read_options.columns:
        return read_options
    cells = {
        normalize_name(cell) for row in read_head_rows(path, read_options.encoding) for cell in row
    }
    columns = {
        column_name: header_name
        for column_name, header_name in read_options.columns.items()
        if normalize_name(header_name) in cells
        or (column_name, header_name) == (CLOCK_KEY, NO_CLOCK)
    }
    return replace(read_options, columns=columns, is_shared=True)


def read_rows(path: Path, encoding: str | None = None) -> list[Row]:
    """Return all non-empty rows of a headerless file. Rows may differ in length."""
    rows, cell_count = [], 0
    for line, raw_cells in enumerate(open_sheets(path, encoding)[0].iter_rows(), start=1):
        cell_count += len(raw_cells)
        if cell_count > MAX_CELLS:
            raise UserError(f"{path}: holds more than {MAX_CELLS:,} cells. Split it.")
        cells = list(map(normalize_cell, raw_cells))
        if any(cells) and not (line == 1 and cells[0].startswith("sep=")):
            rows.append(Row(line, cells))
    return rows


def _is_workbook(path: Path) -> bool:
    if path.exists() and not path.is_file():
        raise UserError(f"{path}: not a plain file. Name a CSV file or a workbook.")
    try:
        with path.open("rb") as file:
            return file.read(4) in _WORKBOOK_SIGNATURES
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
