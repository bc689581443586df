"""Parses numbers with either decimal mark and optional thousands separators."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import polars as pl

from edge.adapters.tables.cells.parsed import (
    NULL_VALUES,
    AmbiguousCellError,
    CellError,
    ParsedColumn,
    parse_distinct_cells,
)
from edge.adapters.tables.columns import DecimalMark

_MARKS: tuple[DecimalMark, ...] = (".", ",")
# 1.234 is a fraction in English notation, and the integer 1234 in German notation.
_AMBIGUOUS_PATTERN = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_PATTERN_BY_MARK = {
    mark: rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{groups} '’]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    for mark, groups in (".,", ",.")
}


def infer_decimal_marks(columns: Iterable[pl.Series]) -> set[DecimalMark]:
    """Return the decimal marks that occur in unambiguous cells."""
    marks: set[DecimalMark] = set()
    # Try the first 100 cells first: they usually suffice, which avoids matching the rest.
    for cells in (part for column in columns for part in (column.head(100), column)):
        for mark in set(_MARKS) - marks:
            marked = cells.filter(cells.str.contains(mark, literal=True)).str.strip_chars()
            is_match = marked.str.contains(f"^{_PATTERN_BY_MARK[mark]}$")
            if (is_match & ~marked.str.contains(f"^{_AMBIGUOUS_PATTERN}$")).any():
                marks.add(mark)
    return marks


def parse_number(cell: str, mark: DecimalMark | None) -> float:
    """Parse `cell`; a null value gives NaN. `mark` only disambiguates values like 1.234."""
    text = unicodedata.normalize("NFKC", cell).strip().replace("\N{MINUS SIGN}", "-")
    if text.lower() in NULL_VALUES:
        return math.nan
    if text.lower() in ("true", "false"):
        return float(text.lower() == "true")
    if not re.fullmatch(_AMBIGUOUS_PATTERN, text):
        mark = next((m for m in _MARKS if re.fullmatch(_PATTERN_BY_MARK[m], text)), None)
    elif mark is None:
        raise AmbiguousCellError(
            f"may mean {text.replace(',', '.')} or {re.sub('[.,]', '', text)}. "
            "Name the file's decimal mark with --decimal point or --decimal comma"
        )
    try:
        number = float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", ".")) if mark else None
    except ValueError:
        number = None
    if number is None or not math.isfinite(number):
        raise CellError("is not a number. Write digits alone, with no unit or remark")
    return number


def parse_plain_numbers(cells: pl.Series, mark: DecimalMark | None) -> pl.Series:
    """The vectorized fast path, for digits and the decimal `mark`. Other cells become null."""
    # Positioning systems write integers, which parse twice as fast as floats.
    if len(cells) and (cells[0] or "").isdigit():
        integers = cells.cast(pl.Int64, strict=False)
        if integers.null_count() == cells.null_count():
            return integers.cast(pl.Float64)
    if mark != ".":
        cells = cells.str.replace(".", "?", literal=True)
    if mark == ",":
        cells = cells.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def parse_numbers(cells: pl.Series, mark: DecimalMark | None) -> ParsedColumn:
    values = parse_plain_numbers(cells, mark).to_numpy(writable=True)
    is_empty = ~np.isfinite(values)
    if not is_empty.any():
        return ParsedColumn(values, is_empty)
    unparsed_indices = np.flatnonzero(is_empty)
    values[unparsed_indices], errors = parse_distinct_cells(
        cells, unparsed_indices, lambda cell: parse_number(cell, mark), math.nan
    )
    return ParsedColumn(values, np.isnan(values), errors)
