"""Parses timestamps: epoch numbers, RFC 3339, or any supported date with a time of day."""

import math
import re
from datetime import date, tzinfo

import numpy as np
import polars as pl

from edge.adapters.tables.cells.dates import (
    SERIAL_DAY_RANGE,
    DateOrderGetter,
    parse_date,
    split_date_and_time,
)
from edge.adapters.tables.cells.local_time import LocalTimeConverter
from edge.adapters.tables.cells.numbers import parse_plain_numbers
from edge.adapters.tables.cells.parsed import (
    CellError,
    CellErrors,
    ParsedColumn,
    parse_distinct_cells,
)
from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.limits import YEAR_1990, YEAR_2100
from edge.common.types.times import DAY
from edge.common.types.timestamps import normalize_epoch, parse_time_of_day

_EPOCH = date(1970, 1, 1)
# The formats for the vectorized fast path: (regex, Polars format, whether it is local time).
_ISO_FORMATS = (
    (r"T[\d:.]+Z$", "%Y-%m-%dT%H:%M:%S%.fZ", False),
    (r"T[\d:.]+[-+][\d:]+$", "%Y-%m-%dT%H:%M:%S%.f%:z", False),
    (r" [\d:.]+[-+][\d:]+$", "%Y-%m-%d %H:%M:%S%.f%:z", False),
    (r"T[\d:.]+$", "%Y-%m-%dT%H:%M:%S%.f", True),
    (r" [\d:.]+$", "%Y-%m-%d %H:%M:%S%.f", True),
)
# Epoch milliseconds as a spreadsheet rounds them, which collapses hours into one timestamp.
_ROUNDED_EPOCH = re.compile(r"\d([.,]\d{1,5})?E\+\d\d")
# The spreadsheet day numbers of 1990 and 2050. A wider range would catch more relative times.
_SERIAL_TIME_RANGE = (32_874, 54_789)
_INVALID_TIME_MESSAGE = "is not a date and time. Write it as 2016-05-02 14:30:00"


class TimeParser:
    """Parses one time column to epoch seconds, retaining state across chunks."""

    def __init__(
        self, zone: tzinfo, get_date_order: DateOrderGetter, *, is_absolute: bool = False
    ) -> None:
        """Unless `is_absolute`, a column of small numbers counts seconds from its start."""
        self._converter = LocalTimeConverter(zone)
        self._get_date_order = get_date_order
        self._min_time: float | None = YEAR_1990 if is_absolute else None
        self._has_numeric_dates: bool | None = True if is_absolute else None

    def parse_cells(self, cells: pl.Series, subjects: IntArray) -> ParsedColumn:
        """Parse `cells`. `subjects` has each row's animal or tag code, to resolve DST folds."""
        seconds, is_local = _parse_uniform_times(cells)
        errors: CellErrors = {}
        if len(unparsed_indices := np.flatnonzero(np.isnan(seconds))):
            parsed, errors = parse_distinct_cells(
                cells, unparsed_indices, self._parse_cell, (math.nan, False)
            )
            seconds[unparsed_indices], is_local[unparsed_indices] = parsed.T
        self._convert_numeric_dates(seconds, is_local)
        errors |= self._find_out_of_range(seconds)
        seconds[list(errors)] = np.nan
        is_empty = np.isnan(seconds)
        if len(local_indices := np.flatnonzero(is_local & ~is_empty)):
            seconds[local_indices], zone_errors = self._converter.to_epoch_seconds(
                seconds[local_indices], subjects[local_indices]
            )
            errors |= {int(local_indices[index]): error for index, error in zone_errors.items()}
        return ParsedColumn(seconds, is_empty, errors)

    def _parse_cell(self, cell: str) -> tuple[float, bool]:
        """Return (seconds, whether they are local time)."""
        date_part, time_part = split_date_and_time(cell)
        if not date_part and not time_part:
            return math.nan, False
        if _ROUNDED_EPOCH.fullmatch(date_part):
            raise CellError("was rounded by a spreadsheet. Use the file as it was exported")
        if re.fullmatch(r"\d+([.,]\d*)?([eE]\+?\d\d?)?", date_part) and not time_part:
            return normalize_epoch(float(date_part.replace(",", "."))), False
        if not date_part:
            raise CellError("has no date. Write it as 2016-05-02 14:30:00")
        midnight = (parse_date(date_part, self._get_date_order) - _EPOCH).days * DAY
        try:
            since_midnight_s, offset = parse_time_of_day(time_part or "0:00")
        except ValueError:
            raise CellError(_INVALID_TIME_MESSAGE) from None
        return midnight + since_midnight_s - (offset or 0), offset is None

    def _convert_numeric_dates(self, seconds: FloatArray, is_local: BoolArray) -> None:
        """Convert spreadsheet day numbers and dates such as 20160502 to local times, in place.

        Among epoch times such numbers come from an unset clock, and stay out of range.
        """
        if self._has_numeric_dates is False:
            return
        is_number = ~is_local & ~np.isnan(seconds)
        is_serial = (
            is_number & (seconds >= _SERIAL_TIME_RANGE[0]) & (seconds < _SERIAL_TIME_RANGE[1])
        )
        is_compact = is_number & (seconds >= 1990_01_01) & (seconds <= 2100_01_01)
        if self._has_numeric_dates is None and is_number.any():
            self._has_numeric_dates = bool((is_serial | is_compact)[is_number].all())
        if not self._has_numeric_dates:
            return
        self._min_time = YEAR_1990
        compact_dates = (
            pl.Series(seconds[is_compact]).cast(pl.String).str.to_date("%Y%m%d.0", strict=False)
        )
        seconds[is_compact] = compact_dates.to_physical().fill_null(0).to_numpy() * DAY
        seconds[is_serial] = np.round((seconds[is_serial] - SERIAL_DAY_RANGE[0]) * DAY)
        is_local |= is_serial | is_compact

    def _find_out_of_range(self, seconds: FloatArray) -> CellErrors:
        if self._min_time is None and len(valid_times := seconds[~np.isnan(seconds)]):
            self._min_time = _infer_min_time(valid_times)
        is_out_of_range = (seconds < (self._min_time or 0)) | (seconds > YEAR_2100)
        error = CellError(
            "is not between 1990 and 2100. Write it as 2016-05-02 14:30:00; "
            "in a spreadsheet, format the column as a date and time"
        )
        return dict.fromkeys(np.flatnonzero(is_out_of_range).tolist(), error)


def _infer_min_time(seconds: FloatArray) -> float:
    """Return the minimum valid time: 0 if the recording uses relative times, otherwise 1990.

    Among absolute times, a value near 1970 comes from an unset clock.
    """
    serial_days = ((seconds >= SERIAL_DAY_RANGE[0]) & (seconds <= SERIAL_DAY_RANGE[1])).all()
    counts_from_zero = np.median(seconds) < YEAR_1990 and not serial_days
    return 0 if counts_from_zero else YEAR_1990


def _parse_uniform_times(cells: pl.Series) -> tuple[FloatArray, BoolArray]:
    """Parse the cells in the first cell's ISO or epoch format. Other cells become NaN.

    Also return a mask of the local times.
    """
    first_cell = next(iter(cells.head(100).drop_nulls()), "")
    for pattern, time_format, is_local in _ISO_FORMATS:
        if re.match(rf"\d{{4}}-\d\d-\d\d{pattern}", first_cell):
            times = cells.str.to_datetime(time_format, time_unit="us", strict=False)
            seconds = times.to_physical().to_numpy() / 1e6
            # Polars parses the 16 of 16-05-02 as the year 16.
            seconds[seconds < 0] = np.nan
            return seconds, np.full(len(cells), is_local)
    if _ROUNDED_EPOCH.fullmatch(first_cell):
        return np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    numbers = parse_plain_numbers(cells, ".").to_numpy()
    return normalize_epoch(numbers), np.zeros(len(cells), bool)
