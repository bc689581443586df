"""Reads milk records: test days or whole lactations."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.formats.sheet import select_read_options
from edge.adapters.tables.read import read_table
from edge.adapters.tables.row_filters import encode_sorted_names, find_duplicate_rows, skip_rows
from edge.adapters.tables.table import SkippedRows, Table
from edge.features.mating.lactations import (
    STANDARD_DAYS,
    Lactations,
    compute_interval_yields,
    normalize_yields,
)

ANIMAL_COLUMN = Column("animal", aliases=("cow", "id"))
_MILK_COLUMNS = (
    Column("herd", aliases=("farm",), optional=True),
    ANIMAL_COLUMN,
    Column("parity", "number", aliases=("lactation",)),
    Column("calving", "date", aliases=("calving_date", "calved")),
    Column("date", "date", aliases=("test_date", "test_day"), optional=True),
    Column("milk_kg", "number", aliases=("milk", "milk_305_kg", "yield_kg"), unit="kg"),
    Column("days", "number", aliases=("days_in_milk", "lactation_days"), optional=True),
)
_TEST_DAY_LIMITS_KG = (0.1, 150)
_LACTATION_LIMITS_KG = (300, 40_000)
_OUTLIER_DAYS = 2 * 365


def read_lactations(
    path: Path, read_options: ReadOptions, progress: Callable[[float], None] | None = None
) -> tuple[Lactations, SkippedRows]:
    """Read one test day per row if there is a `date` column, otherwise one lactation per row."""
    table = read_table(
        path,
        _MILK_COLUMNS,
        select_read_options(path, read_options),
        bad_rows="skip",
        progress=progress,
    )
    parity = table.get_numbers("parity")
    is_invalid = (parity < 1) | (parity > 30) | (parity % 1 != 0)
    table = skip_rows(
        table, is_invalid, lambda index: f"parity {parity[index]:g} is not one of 1, 2, 3, …"
    )
    table = _filter_test_days(table) if "date" in table else _filter_lactations(table)
    table = _skip_outlier_dates(table, "date" if "date" in table else "calving")

    animals, animal = encode_sorted_names(table, "animal")
    herds, herd = encode_sorted_names(table, "herd") if "herd" in table else ([""], animal * 0)
    calving = table.get_dates("calving").astype(np.int64)
    date = table.get_dates("date").astype(np.int64) if "date" in table else calving
    order = np.lexsort((date, calving, animal))
    is_start = (np.diff(animal[order], prepend=-1) != 0) | (np.diff(calving[order], prepend=0) != 0)
    first_rows, kg = order[is_start], table.get_numbers("milk_kg")[order]
    last_day = np.full(len(first_rows), STANDARD_DAYS)
    if "date" in table:
        kg, last_day = compute_interval_yields(
            np.cumsum(is_start) - 1, (date - calving)[order], kg, len(first_rows)
        )
    elif "days" in table:
        kg = normalize_yields(
            kg, np.nan_to_num(table.get_numbers("days")[order], nan=STANDARD_DAYS)
        )
    parities = table.get_numbers("parity")[first_rows].astype(np.int64)
    lactations = Lactations(
        herds,
        animals,
        herd[first_rows],
        animal[first_rows],
        parities,
        calving[first_rows],
        kg,
        calving[first_rows] + last_day,
        int(date.max()),
    )
    return lactations, table.skipped_rows


def _filter_test_days(table: Table) -> Table:
    table = skip_rows(
        table, np.isnat(table.get_dates("date")), lambda _: "the test day has no date"
    )
    calving, date = table.get_dates("calving"), table.get_dates("date")
    table = skip_rows(
        table,
        date < calving,
        lambda index: f"the test day {date[index]} is before calving on {calving[index]}",
    )
    table = _filter_yield_range(
        table, _TEST_DAY_LIMITS_KG, "a day (for whole lactations, leave out the date column)"
    )
    is_duplicate = find_duplicate_rows(
        table.get_text("animal").codes, table.get_dates("calving"), table.get_dates("date")
    )
    return skip_rows(table, is_duplicate, lambda _: "this cow already has a test on this day")


def _filter_lactations(table: Table) -> Table:
    table = _filter_yield_range(
        table, _LACTATION_LIMITS_KG, "a whole lactation (test days need a date column)"
    )
    is_duplicate = find_duplicate_rows(table.get_text("animal").codes, table.get_dates("calving"))
    return skip_rows(
        table, is_duplicate, lambda _: "this cow already has a lactation from this calving"
    )


def _skip_outlier_dates(table: Table, column: str) -> Table:
    """Skip far-future dates, because one mistyped year would make all other records stale."""
    dates = table.get_dates(column)
    days = dates.astype(np.int64)
    is_outlier = days > np.quantile(days, 0.99, method="lower") + _OUTLIER_DAYS
    return skip_rows(
        table, is_outlier, lambda index: f"{column} {dates[index]} is years after the other records"
    )


def _filter_yield_range(table: Table, limits: tuple[float, float], period: str) -> Table:
    kg, (low, high) = table.get_numbers("milk_kg"), limits
    return skip_rows(
        table,
        (kg < low) | (kg > high),
        lambda index: f"milk_kg {kg[index]:g} is not between {low:g} and {high:,g} for {period}",
    )
