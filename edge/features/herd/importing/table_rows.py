"""Read the rows of a herd program's table, without footers and placeholders."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from edge.adapters.tables.cells.dates import infer_date_order
from edge.adapters.tables.cells.parsed import NULL_VALUES
from edge.adapters.tables.cells.times import TimeParser
from edge.adapters.tables.columns import Column, ReadOptions, normalize_name
from edge.adapters.tables.formats.sheet import open_sheets
from edge.adapters.tables.header import find_best_layout
from edge.adapters.tables.read import read_table
from edge.common.types.errors import UserError
from edge.features.herd.event_fields import get_event_fields
from edge.features.herd.events import MANUAL_KINDS
from edge.features.herd.importing.mapping import ImportMapping
from edge.features.herd.importing.vocabulary import (
    DATE_COLUMNS,
    LIST_COLUMNS,
    load_presets,
    normalize_word,
)

_TIME_COLUMNS = ("date", "heat_or_service", *DATE_COLUMNS)
_LOG_COLUMNS = (
    *("event", "value", "remark", "service_sire"),
    *(field.name for kind in MANUAL_KINDS for field in get_event_fields(kind)),
)
# A row of sums has no value in these.
_DATA_COLUMNS = ("event", "repro_status", "name", "tag", *DATE_COLUMNS)
# Any text is a valid value in these, and "-" is a negative result in the Boolean ones.
_VERBATIM_COLUMNS = ("animal", "value", "pregnant", "standing", "necrosis", "do_not_breed")
_PLACEHOLDER = re.compile(r"[-–—_?.*/\s]*")
# Zeros, and the day zero of spreadsheets and databases.
_NULL_DATE = re.compile(
    r"[-–—_?.,*/:0\sT]*|(00?\W0?1|0?1\W00?)\W00"
    r"|(\d\d?\W\d\d?\W)?(1899|1900|0001)(\W\d\d?\W\d\d?)?([ T]0?0:00.*)?"
)
_DATE = re.compile(r"\d+[-/. ]+\w+[-/. ]+\d+")


class Row(NamedTuple):
    number: int
    # The filled cells by column name. Times are epoch seconds, and all else is text.
    cells: dict[str, Any]


class HerdTable:
    """A table whose headings are matched to column names. Rows are read on request."""

    def __init__(self, path: Path, read_options: ReadOptions, mapping: ImportMapping) -> None:
        self.path = path
        sheets = open_sheets(path, read_options.encoding)
        head_keys = {normalize_name(cell) for s in sheets for row in s.head for cell in row}
        explicit_keys = set(map(normalize_name, read_options.columns.values()))
        mapped = {
            heading: column
            for heading, column in mapping.columns.items()
            if normalize_name(heading) in head_keys - explicit_keys
        }
        mapped_headings = {column: heading for heading, column in mapped.items() if column}
        self._read_options = replace(
            read_options, columns={**mapped_headings, **read_options.columns}
        )
        self._columns = _build_columns(h for h, column in mapped.items() if not column)
        layout = find_best_layout(sheets, self._columns, self._read_options)
        present = dict(layout.column_indices) if layout else {}
        self._animal_heading = (
            layout.header[present["animal"][0]] if layout and "animal" in present else ""
        )
        self.is_of_sows = normalize_word(self._animal_heading).startswith(
            tuple(load_presets().sow_words)
        )
        if layout and "calving" in present and not {"farrowing", "species"} & present.keys():
            if self.is_of_sows:
                # Spanish has one word for both.
                columns = {**self._read_options.columns}
                columns.pop("calving", None)
                columns["farrowing"] = layout.header[present["calving"][0]]
                self._read_options = replace(self._read_options, columns=columns)
                present["farrowing"] = present.pop("calving")
            else:
                # It is the calf's, and would start a sow's cycle.
                present.pop("weaning", None)
        self.is_log = "event" in present or "necrosis" in present
        supported = ("animal", "date", *(_LOG_COLUMNS if self.is_log else LIST_COLUMNS))
        self.used_columns = [name for name in dict.fromkeys(supported) if name in present]
        name_by_index = {index: name for name in self.used_columns for index in present[name]}
        header = layout.header if layout else []
        self.headings = {name: name_by_index.get(i) for i, name in enumerate(header) if name}

    def read_rows(self) -> list[Row]:
        table = read_table(self.path, self._columns, self._read_options)
        if not set(self.used_columns) - {"animal", "date"}:
            raise UserError(
                f"{self.path}: has no column with animal data. Add event and date, or any "
                f"of: {', '.join(LIST_COLUMNS)}."
            )
        values = zip(*map(table.get_values, self.used_columns), strict=True)
        rows = [
            Row(number, _drop_empty_cells(zip(self.used_columns, cells, strict=True)))
            for number, cells in zip(table.row_numbers.tolist(), values, strict=True)
        ]
        while rows and _is_trailer(rows[-1]):
            rows.pop()
        rows = [row for row in rows if not self._is_decoration(row)]
        rows = _drop_section_titles(rows)
        self._reject_row_numbers(rows)
        self._parse_times(rows)
        return rows

    def _is_decoration(self, row: Row) -> bool:
        """Detect a total, a ruled line, or the header repeated on a later page."""
        animal = row.cells.get("animal", "")
        if self.headings.get(animal) == "animal":
            return True
        label = animal or next(iter(row.cells.values()), "")
        if _compile_footer_pattern().fullmatch(label):
            # An animal may be named "Suma", and a total has no date.
            return not any(_DATE.search(row.cells.get(name, "")) for name in _TIME_COLUMNS)
        return not any(map(normalize_name, row.cells.values()))

    def _reject_row_numbers(self, rows: Sequence[Row]) -> None:
        """Raise UserError if the ids are 1, 2, 3 and so on, and another column could have ids."""
        presets = load_presets()
        if (
            "animal" in self._read_options.columns
            or normalize_word(self._animal_heading)
            not in map(normalize_word, presets.row_number_headings)
            or any(row.cells.get("animal") != str(n) for n, row in enumerate(rows, start=1))
        ):
            return
        id_keys = set(map(normalize_word, presets.columns["animal"]))
        for heading, column in self.headings.items():
            if column is None and normalize_word(heading) in id_keys:
                raise UserError(
                    f"{self.path}: {self._animal_heading!r} may only number the rows. Name the "
                    f"animal's column with --column 'animal={heading}' or "
                    f"--column 'animal={self._animal_heading}'."
                )

    def _parse_times(self, rows: Sequence[Row]) -> None:
        """Replace the text of each time cell. All columns share one date order."""
        cells_by_column = {
            name: pl.Series([row.cells.get(name) for row in rows], dtype=pl.String)
            for name in self.used_columns
            if name in _TIME_COLUMNS
        }
        options = self._read_options
        date_order = options.date_order or infer_date_order(cells_by_column.values())
        _, subjects = np.unique([row.cells.get("animal", "") for row in rows], return_inverse=True)
        for name, cells in cells_by_column.items():
            parser = TimeParser(options.zone, lambda: date_order, is_absolute=True)
            parsed = parser.parse_cells(cells, subjects)
            for index, error in sorted(parsed.errors.items()):
                location = f"{self.path}, row {rows[index].number}"
                raise UserError(f"{location}: {name} {cells[index][:60]!r} {error}.")
            for index in np.flatnonzero(~parsed.is_empty).tolist():
                rows[index].cells[name] = float(parsed.values[index])


def _build_columns(ignored_headings: Iterable[str]) -> list[Column]:
    """Request times as text, since footers and placeholders must go before they are parsed."""
    ignored_keys, columns = set(map(normalize_word, ignored_headings)), []
    for name in dict.fromkeys(("animal", "date", *LIST_COLUMNS, *_LOG_COLUMNS)):
        if name != "animal" and normalize_word(name) in ignored_keys:
            continue
        aliases = [
            spelling
            for alias in load_presets().columns.get(name, ())
            if normalize_word(alias) not in ignored_keys
            for spelling in dict.fromkeys((normalize_name(alias), normalize_word(alias)))
        ]
        columns.append(
            Column(
                name,
                "number" if name == "weight_kg" else "text",
                tuple(aliases),
                optional=name != "animal",
                allow_empty=True,
                time_of_day="time" if name == "date" else None,
                is_free_text=name in _TIME_COLUMNS,
                unit="kg" if name == "weight_kg" else None,
            )
        )
    return columns


def _drop_empty_cells(cells: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: cell if isinstance(cell, str) else f"{round(cell, 2):g}"
        for name, cell in cells
        if cell is not None and not _is_placeholder(name, str(cell))
    }


def _is_placeholder(column: str, text: str) -> bool:
    if column in _VERBATIM_COLUMNS:
        return False
    if column in ("tag", "service_sire") and not text.strip("0"):
        return True
    pattern = _NULL_DATE if column in _TIME_COLUMNS else _PLACEHOLDER
    return text.lower() in NULL_VALUES or pattern.fullmatch(text) is not None


def _drop_section_titles(rows: list[Row]) -> list[Row]:
    """Drop rows with only a text such as "Pen 2" or "Page 1 of 3", unless ids have spaces too."""
    ids = [row.cells.get("animal", "") for row in rows if len(row.cells) > 1]
    if not ids or any(" " in animal for animal in ids):
        return rows
    return [row for row in rows if len(row.cells) > 1 or " " not in row.cells.get("animal", "")]


def _is_trailer(row: Row) -> bool:
    """Detect a last row of sums without a label, or of text such as "60 cows listed"."""
    if "animal" not in row.cells:
        return not any(name in row.cells for name in _DATA_COLUMNS)
    return (
        len(row.cells) == 1
        and re.search(r"\d.* [a-z]{3}|[a-z]:? .*\d", row.cells["animal"]) is not None
    )


@cache
def _compile_footer_pattern() -> re.Pattern[str]:
    return re.compile(rf"\W*({'|'.join(load_presets().footers)})\b.*", re.IGNORECASE)
