"""Parses calendar dates in ISO, regional and spreadsheet serial formats."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
import polars as pl

from edge.adapters.tables.cells.parsed import (
    NULL_VALUES,
    AmbiguousCellError,
    CellError,
    ParsedColumn,
    parse_distinct_cells,
)
from edge.adapters.tables.columns import DateOrder

# A spreadsheet date without a format shows as days since `_SERIAL_EPOCH`. This is 1970 to 2100.
SERIAL_DAY_RANGE = (25_569, 73_051)
_SERIAL_EPOCH = date(1899, 12, 30)
# Matches the time of day and everything after it.
TIME_SUFFIX_PATTERN = r"(?:^|,?\s+|T)(\d{1,2}:\d\d.*)$"

_FORMATS_BY_ORDER: dict[DateOrder, tuple[str, ...]] = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}
_UNAMBIGUOUS_FORMATS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")

# Called only for an ambiguous date, because it may scan the whole file.
DateOrderGetter = Callable[[], DateOrder | None]


def split_date_and_time(cell: str) -> tuple[str, str]:
    """Split `cell` into (date, time of day). Either may be ""."""
    text = unicodedata.normalize("NFKC", cell).strip()
    if text.lower() in NULL_VALUES:
        return "", ""
    time_part = re.search(TIME_SUFFIX_PATTERN, text)
    return (text[: time_part.start()], time_part[1]) if time_part else (text, "")


def parse_date(text: str, get_date_order: DateOrderGetter) -> date:
    """Parse a date. Raises CellError if invalid, and AmbiguousCellError if ambiguous."""
    candidates = _parse_candidates(text)
    if not candidates:
        raise CellError("is not a date. Write it as 2016-05-02")
    if None in candidates:
        return candidates[None]
    order = get_date_order()
    if order in candidates:
        return candidates[order]
    if order:
        raise CellError(f"is not in the file's date order ({order}). Write it as 2016-05-02")
    days = sorted(set(candidates.values()))
    if len(days) > 1:
        options = " or ".join(f"--date-order {order}" for order in candidates)
        raise AmbiguousCellError(
            f"may mean {' or '.join(map(str, days))}. Say which with {options}"
        )
    return days[0]


def infer_date_order(columns: Iterable[pl.Series]) -> DateOrder | None:
    """Return the date order that fits all the dates, or None unless exactly one does."""
    orders = set(_FORMATS_BY_ORDER)
    for cells in columns:
        for text in cells.str.replace(TIME_SUFFIX_PATTERN, "").drop_nulls().unique():
            candidates = _parse_candidates(text.strip())
            if candidates and None not in candidates:
                # No locale uses dots with the month first.
                is_dotted = "." in text and "dmy" in candidates
                orders.intersection_update(("dmy",) if is_dotted else candidates)
    return orders.pop() if len(orders) == 1 else None


def parse_dates(cells: pl.Series, get_date_order: DateOrderGetter) -> ParsedColumn:
    """Parse a date column, ignoring any time of day."""
    not_a_time: np.datetime64 = np.datetime64("NaT", "D")

    def parse_cell(cell: str) -> np.datetime64:
        text, time_part = split_date_and_time(cell)
        return (
            np.datetime64(parse_date(text, get_date_order), "D")
            if text or time_part
            else not_a_time
        )

    values, errors = parse_distinct_cells(cells, None, parse_cell, not_a_time)
    return ParsedColumn(values, np.isnat(values), errors)


@lru_cache(maxsize=2**15)
def _parse_candidates(text: str) -> dict[DateOrder | None, date]:
    """Return the date for each order that parses. An unambiguous date has the key None."""
    if serial := re.fullmatch(r"(\d{5})([.,]\d*)?", text):
        is_in_range = SERIAL_DAY_RANGE[0] <= int(serial[1]) <= SERIAL_DAY_RANGE[1]
        return {None: _SERIAL_EPOCH + timedelta(int(serial[1]))} if is_in_range else {}
    if not re.fullmatch(r"\d{8}|\w{1,9}[-/., ]+\w{1,9}[-/., ]+\d{1,4}", text):
        return {}
    normalized = re.sub(r"[-/., ]+", " ", text)
    if unambiguous_date := _try_formats(
        normalized, ("%Y%m%d",) if text.isdigit() else _UNAMBIGUOUS_FORMATS
    ):
        return {None: unambiguous_date}
    orders = [order for order in _FORMATS_BY_ORDER if order != "ymd" or re.match(r"\d\d[-.]", text)]
    return {
        order: day
        for order in orders
        if (day := _try_formats(normalized, _FORMATS_BY_ORDER[order]))
    }


def _try_formats(normalized: str, formats: Iterable[str]) -> date | None:
    for date_format in formats:
        with suppress(ValueError):
            return datetime.strptime(normalized, date_format).date()  # noqa: DTZ007 - only the date is kept
    return None
