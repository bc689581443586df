"""Writes CSV files that are safe from formula injection and spreadsheet auto-conversion."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import date
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from edge.common.system.files import open_atomic_writer

# A spreadsheet evaluates formulas, strips the zeros of 007 and rounds long ear tags. A leading
# apostrophe prevents all three. Text that already looks escaped is escaped again.
_NEEDS_ESCAPING = re.compile(r"'*(?:\s*[-=+@].*|[\t\r\n].*|0\d+|\d{12,})", re.DOTALL)


def escape_cell(text: str) -> str:
    return f"'{text}" if _NEEDS_ESCAPING.fullmatch(text) else text


def strip_cell_escape(text: str) -> str:
    return text[1:] if text.startswith("'") and _NEEDS_ESCAPING.fullmatch(text) else text


def write_csv(
    target: Path | TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Write a CSV file. None becomes an empty cell; dates and times use RFC 3339."""
    if not isinstance(target, Path):
        writer = csv.writer(target)
        writer.writerow(map(escape_cell, header))
        writer.writerows(map(_format_cell, row) for row in rows)
        return
    with open_atomic_writer(target) as file:
        # Without the byte order mark, Excel shows Zoë as ZoÃ«.
        text = TextIOWrapper(file, encoding="utf-8-sig", newline="")
        write_csv(text, header, rows)
        text.detach()


def _format_cell(value: object) -> object:
    if isinstance(value, str):
        return escape_cell(value)
    return value.isoformat() if isinstance(value, date) else value
