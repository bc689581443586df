"""Reads Excel and OpenDocument workbooks as text cells, so that they share the CSV parsers."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from edge.adapters.tables.formats.grid import HEAD_ROWS
from edge.common.types.errors import UserError

MAX_UNPACKED_BYTES = 200_000_000
MAX_SHEET_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


class Worksheet:
    separator = None

    def __init__(self, path: Path, title: str, values: Sequence[Sequence[object]]) -> None:
        self.path = path
        self.title = title
        self._rows = [list(map(_format_value, row)) for row in values]
        self.head = self._rows[:HEAD_ROWS]

    def iter_rows(self) -> Iterator[list[str]]:
        return iter(self._rows)


def read_worksheets(path: Path) -> list[Worksheet]:
    """Return the visible worksheets, in descending order of row count."""
    try:
        _validate_size(path)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        grids = {
            sheet.name: _read_sheet_values(workbook, sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError) as error:
        raise UserError(
            f"{path}: not readable as a workbook ({error}). Save it again as .xlsx or CSV."
        ) from None
    titles = sorted(grids, key=lambda title: -len(grids[title]))
    return [Worksheet(path, title, grids[title]) for title in titles] or [Worksheet(path, "", [])]


def _read_sheet_values(workbook: CalamineWorkbook, title: str) -> Sequence[Sequence[object]]:
    with warnings.catch_warnings():
        # Merged ranges are unused, but calamine for Python 3.10 has no option to disable them.
        warnings.filterwarnings("ignore", "The default load_merged_cells", DeprecationWarning)
        return workbook.get_sheet_by_name(title).to_python(skip_empty_area=False)


def _validate_size(path: Path) -> None:
    size_error = UserError(f"{path}: holds more than {MAX_UNPACKED_BYTES:,} bytes. Save it as CSV.")
    if path.stat().st_size > MAX_UNPACKED_BYTES:
        raise size_error
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise size_error
        for name in archive.namelist():
            if (
                name.startswith("xl/worksheets/")
                and _count_spanned_cells(archive.read(name)) > MAX_SHEET_CELLS
            ):
                raise UserError(
                    f"{path}: a sheet spans more than {MAX_SHEET_CELLS:,} cells. "
                    "Press Ctrl+End to find "
                    "a stray cell far from the table, or save it as CSV."
                )


def _count_spanned_cells(sheet_xml: bytes) -> int:
    """Return rows × columns up to the last filled cell.

    Calamine allocates all of these cells, and aborts the process if the allocation fails.
    """
    columns, last_row = set(), b"0"
    for cell in _FILLED_CELL.finditer(sheet_xml):
        columns.add(cell[1])
        last_row = cell[2]
    return max(map(_parse_column_letters, columns), default=0) * int(last_row)


def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**n for n, letter in enumerate(reversed(letters)))


def _format_value(value: object) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(int(value))
        case float() if abs(value) >= 1e15:
            # Spreadsheets store 15 digits. Scientific notation lets `restore_id` detect the loss.
            return f"{value:.16E}"
        case float() if value.is_integer():
            return str(int(value))
        case float():
            # Append a zero to three decimals, because the text 1.234 would be ambiguous.
            text = repr(value)
            return f"{text}0" if text[-4:-3] == "." else text
        case datetime():
            return value.isoformat()
        case timedelta():
            return _format_value(value.total_seconds())
        case _:
            return str(value)
