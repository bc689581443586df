"""Chunked readers for the activity exports of sensor vendors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.adapters.tables.cells.ids import parse_id_cell
from edge.adapters.tables.cells.parsed import NULL_VALUES
from edge.adapters.tables.columns import TIME_COLUMN, Column, ReadOptions, normalize_name
from edge.adapters.tables.formats.sheet import read_head_rows
from edge.adapters.tables.read import (
    find_id_in_file_name,
    find_matched_columns,
    has_required_columns,
    read_chunks,
    read_table,
)
from edge.adapters.tables.row_filters import encode_sorted_names
from edge.adapters.tables.table import Table
from edge.common.types.arrays import FloatArray
from edge.common.types.errors import UserError
from edge.features.cow.activity_columns import MEASURE_NAMES, ActivityColumns

ProgressCallback = Callable[[float], None] | None


@dataclass(frozen=True)
class ActivityChunk:
    columns: ActivityColumns
    # True if the names are tag ids, which herd records may assign to animals.
    by_tag: bool


_PLAIN_COLUMNS = (
    Column("animal", aliases=("cow", "cow number", "cow id", "animal id"), optional=True),
    Column("tag", optional=True),
    TIME_COLUMN,
    # A measure's name ends in its unit, if it has one.
    *(
        Column(name, "number", optional=True, unit=name.partition("_")[2] or None)
        for name in MEASURE_NAMES
    ),
)


def _read_plain(
    path: Path, read_options: ReadOptions, progress: ProgressCallback
) -> Iterator[ActivityChunk]:
    file_id = find_id_in_file_name(path, _PLAIN_COLUMNS, ("animal", "tag"), read_options)
    for table in read_chunks(path, _PLAIN_COLUMNS, read_options, progress=progress):
        values = {name: table.get_numbers(name) for name in MEASURE_NAMES if name in table}
        if not values:
            raise UserError(
                f"{path}: has none of the columns {', '.join(MEASURE_NAMES)}. "
                "Rename one, or name it with --column, such as --column steps='Step count'."
            )
        if file_id is not None:
            animal_index = np.zeros(len(table), np.int32)
            columns = ActivityColumns([file_id], animal_index, table.get_numbers("time"), values)
            yield ActivityChunk(columns, by_tag=False)
            continue
        lacks_id = np.ones(len(table), np.bool_)
        for column in ("animal", "tag"):
            if column in table:
                text = table.get_text(column)
                has_id = lacks_id & np.array([bool(name) for name in text.names], bool)[text.codes]
                lacks_id &= ~has_id
                yield ActivityChunk(
                    _build_activity_columns(table, column, values)[has_id], by_tag=column == "tag"
                )
        if lacks_id.any():
            raise UserError(
                f"{table.format_location(int(lacks_id.argmax()))}: names no animal or tag. "
                "Fill in a column "
                "called animal or tag, or name yours with --column, such as --column animal=Nr."
            )


_HEATIME_COLUMNS = (
    Column("Cow Number"),
    Column("Date", "time", time_of_day="Time"),
    Column("Raw Activity Data", "number", allow_empty=True),
)


def _read_heatime(
    path: Path, read_options: ReadOptions, progress: ProgressCallback
) -> Iterator[ActivityChunk]:
    if not has_required_columns(path, _HEATIME_COLUMNS[2:], read_options):
        raise UserError(
            f"{path}: this Heatime report lacks the column Raw Activity Data. Export it again with "
            "that column: Activity Change and the heat index are derived, and cannot replace it."
        )
    for table in read_chunks(path, _HEATIME_COLUMNS, read_options, progress=progress):
        values = {"activity": table.get_numbers("Raw Activity Data")}
        yield ActivityChunk(
            _build_activity_columns(table, "Cow Number", values, time_column="Date"), by_tag=False
        )


_ICETAG_COLUMNS = (
    Column("Date", "time", time_of_day="Time"),
    Column("Motion Index", "number", allow_empty=True),
    Column("Steps", "number", allow_empty=True),
    Column("Lying", allow_empty=True),
)


def _read_icetag(
    path: Path, read_options: ReadOptions, progress: ProgressCallback
) -> Iterator[ActivityChunk]:
    preamble = {
        normalize_name(row[0]): next(filter(None, row[1:]), "")
        for row in read_head_rows(path, read_options.encoding)
    }
    animal, tag = (
        parse_id_cell(preamble.get(key, ""), str(path)) for key in ("animalid", "icetagid")
    )
    by_tag = not animal
    name = (tag or path.stem) if by_tag else animal
    for table in read_chunks(path, _ICETAG_COLUMNS, read_options, progress=progress):
        values = {
            "steps": table.get_numbers("Steps"),
            "activity": table.get_numbers("Motion Index"),
            "lying_s": _parse_durations(table, "Lying"),
        }
        animal_index = np.zeros(len(table), np.int32)
        yield ActivityChunk(
            ActivityColumns([name], animal_index, table.get_numbers("Date"), values), by_tag
        )


def _parse_durations(table: Table, column: str) -> FloatArray:
    """Parse minutes:seconds or hours:minutes:seconds cells to seconds."""
    text = table.get_text(column)
    seconds = np.full(len(text.names), np.nan)
    for code, cell in enumerate(text.names):
        if cell.lower() in NULL_VALUES:
            continue
        try:
            parts = [float(part) for part in cell.replace(",", ".").split(":")]
        except ValueError:
            raise UserError(
                f"{table.format_location(int(np.argmax(text.codes == code)))}: "
                f"{column} is {cell!r}. "
                "Write it as minutes and seconds, such as 0:45.0."
            ) from None
        seconds[code] = np.polyval(parts, 60)
    return seconds[text.codes]


_PAA_HEADER = ("kind", "tag", "hex", "time", "length", "activity", "distance", "periods", "ms")
_PAA_COLUMNS = (
    Column("tag"),
    Column("time", "time"),
    *(Column(name, "number") for name in ("length", "activity", "distance", "ms")),
)
# CowView activity codes: 1 standing, 2 walking, 3 in a cubicle, 4 at the feed, 5 at the drinker.
_PAA_ACTIVITY_CODES = {"alley_s": (1, 2, 5), "cubicle_s": (3,), "trough_s": (4,)}


def _read_paa(
    path: Path, read_options: ReadOptions, progress: ProgressCallback
) -> Iterator[ActivityChunk]:
    """Read a CowView PAA file: one row per tag, interval and activity. It is only one day."""
    table = read_table(path, _PAA_COLUMNS, read_options, header=_PAA_HEADER, progress=progress)
    time, activity = table.get_numbers("time"), table.get_numbers("activity")
    names, animal_index = encode_sorted_names(table, "tag")
    keys = np.stack([time, animal_index, activity])
    order = np.lexsort(keys[::-1])
    differs = np.diff(keys[:, order], prepend=np.nan) != 0
    # Exports overlap, so drop duplicate rows.
    rows = order[differs.any(axis=0)]
    starts = np.flatnonzero(differs[:2, differs.any(axis=0)].any(axis=0))

    def sum_by_interval(values: FloatArray) -> FloatArray:
        return np.add.reduceat(values[rows], starts)

    seconds = table.get_numbers("ms") / 1000
    values = {
        name: sum_by_interval(seconds * np.isin(activity, codes))
        for name, codes in _PAA_ACTIVITY_CODES.items()
    }
    # Drop intervals in which the tag was tracked for less than 80% of the time.
    has_coverage = sum(values.values()) >= 0.8 * table.get_numbers("length")[rows[starts]] / 1000
    values["distance_m"] = sum_by_interval(table.get_numbers("distance")) / 100
    readings = ActivityColumns(names, animal_index[rows[starts]], time[rows[starts]], values)
    yield ActivityChunk(readings[np.asarray(has_coverage)], by_tag=True)


def _build_activity_columns(
    table: Table, id_column: str, values: dict[str, FloatArray], time_column: str = "time"
) -> ActivityColumns:
    text = table.get_text(id_column)
    return ActivityColumns(text.names, text.codes, table.get_numbers(time_column), values)


FORMATS = {"plain": _read_plain, "heatime": _read_heatime, "icetag": _read_icetag, "paa": _read_paa}


def detect_format(path: Path, read_options: ReadOptions) -> str | None:
    """Return the format name from the first rows, or None if `path` is not an activity file."""
    rows = read_head_rows(path, read_options.encoding)
    if any(row[0].upper() == "PAA" for row in rows[:5]):
        return "paa"
    cells = {normalize_name(cell) for row in rows for cell in row}
    if {"motionindex", "lying"} <= cells:
        return "icetag"
    if "rawactivitydata" in cells or {"cownumber", "activitychange"} <= cells:
        return "heatime"
    matched_names = find_matched_columns(path, _PLAIN_COLUMNS, read_options)
    has_ids = not matched_names.isdisjoint(("animal", "tag"))
    return "plain" if has_ids and not matched_names.isdisjoint(MEASURE_NAMES) else None
