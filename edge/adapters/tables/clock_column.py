"""Finds the time-of-day column that belongs to a column of dates, and joins the two."""

from collections.abc import Mapping, Sequence

import polars as pl

from edge.adapters.tables.formats.chunks import iter_chunks
from edge.adapters.tables.formats.grid import Sheet
from edge.common.types.errors import UserError
from edge.common.types.times import DAY

_TIME_OF_DAY = r"(?i)^\s*\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*$"
# Spreadsheets and databases append midnight to a date.
_MIDNIGHT_SUFFIX = r"(,? +|T)(0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)"
_DATE_ONLY = rf"^\s*(\w+[-/., ]+\w+[-/., ]+\d+\.?|\d{{5}}|(19|20)\d{{6}})({_MIDNIGHT_SUFFIX})?\s*$"
# Times of day without a colon, as (pattern, replacement): 8, then 0830 or 8.30, then 083000.
_HOUR = r"([01]?\d|2[0-4])"
_COMPACT_TIMES = (
    (rf"^{_HOUR}$", "${1}:00"),
    (rf"^{_HOUR}[.h]?([0-5]\d)$", "${1}:${2}"),
    (rf"^{_HOUR}([0-5]\d)([0-5]\d)$", "${1}:${2}:${3}"),
)
_SAMPLE_ROW_COUNT = 50_000
# Above this fraction of rows that repeat an id's date, a file does not have daily totals.
_MAX_REPEATED_FRACTION = 0.25


def has_times_of_day(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Return whether column `index` of `rows` has only times of day."""
    return _matches_all(_get_cells(rows, index), _TIME_OF_DAY)


def find_clock_column(
    sheet: Sheet,
    rows_above_data: int,
    date_index: int,
    id_indices: Sequence[int],
    candidates: Mapping[int, str],
) -> int | None:
    """Return the index of the clock column among `candidates` (index to header name), or None.

    Raises UserError if the rows have several readings a day for one id, but not exactly one clock
    column: all of them would fall on midnight.
    """
    if not _matches_all(_get_cells(sheet.head[rows_above_data:], date_index), _DATE_ONLY):
        return None
    # In a large herd, the head has only the first instant.
    header = sheet.head[rows_above_data - 1]
    chunk = next(iter_chunks(sheet, rows_above_data, range(len(header))))
    sample = chunk.cells.head(_SAMPLE_ROW_COUNT).unique(maintain_order=True)
    sample = sample.drop_nulls(str(date_index))
    if not _matches_all(sample[str(date_index)], _DATE_ONLY):
        return None
    day_count = sample.n_unique([str(index) for index in (date_index, *id_indices)])
    clock_indices = [i for i in candidates if _matches_all(sample[str(i)], _TIME_OF_DAY)]
    if day_count >= (1 - _MAX_REPEATED_FRACTION) * sample.height:
        # Among daily totals, such cells are durations, which are in no order or reach 24:00.
        clock_indices = [i for i in clock_indices if _is_ordered_within_day(sample[str(i)])]
    elif len(clock_indices) != 1:
        example = candidates[clock_indices[0]] if clock_indices else "NAME"
        raise UserError(
            f"{sheet.path}: {header[date_index]!r} has repeated dates with no time of day. Name "
            f"the column that has it with --column clock={example}, or pass --column clock=none "
            "if there is none."
        )
    return clock_indices[0] if len(clock_indices) == 1 else None


def join_date_and_clock(dates: pl.Series, clocks: pl.Series) -> pl.Series:
    """Return the cells of one timestamp column."""
    dates = dates.fill_null("").str.replace(rf"{_MIDNIGHT_SUFFIX}\s*$", "")
    clocks = clocks.fill_null("")
    if not clocks.str.contains(":", literal=True).any():
        clocks = _expand_numeric_times(clocks.str.strip_chars())
    # Even beside a date column, a column named "time" may contain full timestamps.
    return (dates + " " + clocks).zip_with(clocks.str.contains(r"^\s*\d\d?:"), clocks)


def _expand_numeric_times(cells: pl.Series) -> pl.Series:
    """Insert colons if all cells are times of day. Other numbers are epoch or relative times."""
    if _matches_all(cells, r"^0([.,]\d+)?$") and not _matches_all(cells, r"^0[.,]\d\d$"):
        # A spreadsheet's time without its format is a fraction of a day.
        seconds = cells.str.replace(",", ".").cast(pl.Float64, strict=False) * DAY
        nanoseconds = seconds.round().clip(0, DAY - 1).cast(pl.Int64) * 10**9
        return nanoseconds.cast(pl.Time).dt.to_string("%H:%M:%S").fill_null("")
    expanded = cells
    if (lengths := cells.str.len_bytes()).max() in (5, 6) and _matches_all(cells, r"^\d+$"):
        expanded = cells.str.zfill(6).zip_with(lengths > 0, cells)
    for pattern, replacement in _COMPACT_TIMES:
        expanded = expanded.str.replace(pattern, replacement)
    return expanded if _matches_all(expanded, _TIME_OF_DAY) else cells


def _get_cells(rows: Sequence[Sequence[str]], index: int) -> pl.Series:
    return pl.Series([row[index] for row in rows if index < len(row)], dtype=pl.String)


def _matches_all(cells: pl.Series, pattern: str) -> bool:
    """Return whether some cells are filled, and all of those match `pattern`."""
    filled = cells.filter(cells.str.strip_chars() != "")
    return len(filled) > 0 and filled.str.contains(pattern).all()


def _is_ordered_within_day(cells: pl.Series) -> bool:
    times = cells.drop_nulls()
    is_ordered = times.is_sorted() or times.is_sorted(descending=True)
    return is_ordered and not times.str.contains(r"^\s*(2[4-9]|[3-9]\d)").any()
