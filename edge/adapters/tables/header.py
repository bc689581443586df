"""Locates a table in a file: its sheet, its header row and each requested column's index."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache

from edge.adapters.tables.clock_column import find_clock_column
from edge.adapters.tables.columns import CLOCK_KEY, NO_CLOCK, Column, ReadOptions, normalize_name
from edge.adapters.tables.formats.grid import Sheet, normalize_cell
from edge.adapters.tables.units import CONVERSIONS
from edge.common.types.errors import UserError

_MAX_NAMES_SHOWN = 20


@dataclass(frozen=True)
class TableLayout:
    """The position of a table and of its columns within a sheet."""

    sheet: Sheet
    rows_above_data: int
    header: list[str]
    # Keyed by `Column.name`. Two indices are a date column and a time-of-day column.
    column_indices: dict[str, tuple[int, ...]]

    def find_missing_columns(self, columns: Sequence[Column]) -> list[Column]:
        return [c for c in columns if not c.optional and c.name not in self.column_indices]

    def find_other_columns(self) -> dict[str, int]:
        """Return the index of each named column that was not requested."""
        used = {
            index for column_indices in self.column_indices.values() for index in column_indices
        }
        others = {
            index: name for index, name in enumerate(self.header) if name and index not in used
        }
        self.validate_unique_names(list(others))
        return {name: index for index, name in others.items() if name not in self.column_indices}

    def validate_unique_names(self, column_indices: Sequence[int]) -> None:
        index_by_name = {name.casefold(): index for index, name in enumerate(self.header)}
        for index in column_indices:
            if index_by_name[self.header[index].casefold()] != index:
                raise UserError(
                    f"{self.sheet.path}, row {self.rows_above_data}: two columns are named "
                    f"{self.header[index]!r}. Rename or remove one."
                )


def find_best_layout(
    sheets: Sequence[Sheet], columns: Sequence[Column], read_options: ReadOptions
) -> TableLayout | None:
    """Return the layout whose header matches the most `columns`, or None for an empty file."""
    layouts = [
        _match_header_row(sheet, row_number, row, columns, read_options)
        for sheet in sheets
        for row_number, row in enumerate(sheet.head, start=1)
        if "".join(row).strip()
    ]
    return max(layouts, key=lambda layout: _score_layout(layout, columns, sheets[0]), default=None)


def resolve_layout(
    sheets: Sequence[Sheet], columns: Sequence[Column], read_options: ReadOptions
) -> TableLayout:
    """Return the best layout. Raises UserError if it is incomplete or ambiguous."""
    layout = find_best_layout(sheets, columns, read_options)
    if layout is None:
        raise UserError(f"{sheets[0].path}: the file is empty. Export it again.")
    _validate_column_map(layout, columns, read_options)
    _validate_required_columns(layout, columns, read_options)
    layout.validate_unique_names(
        [index for column_indices in layout.column_indices.values() for index in column_indices]
    )
    for sheet in sheets:
        if sheet.title != layout.sheet.title and layout.column_indices:
            other_layout = find_best_layout([sheet], columns, read_options)
            if other_layout and other_layout.column_indices.keys() == layout.column_indices.keys():
                raise UserError(
                    f"{sheet.path}: the sheets {layout.sheet.title!r} and {sheet.title!r} both "
                    "hold such a table. Put the rows on one sheet, or hide the other."
                )
    return _add_clock_columns(layout, columns, read_options)


def _add_clock_columns(
    layout: TableLayout, columns: Sequence[Column], read_options: ReadOptions
) -> TableLayout:
    """Pair each column of dates with its time-of-day column, named by the user or detected."""
    clock_name = _build_column_map(read_options).get(CLOCK_KEY)
    column_indices = dict(layout.column_indices)
    used = {index for indices in column_indices.values() for index in indices}
    for column in columns:
        if not (column.time_of_day and (indices := column_indices.get(column.name))):
            continue
        clock_index = None
        if clock_name:
            keys, clock_key = list(map(normalize_name, layout.header)), normalize_name(clock_name)
            if clock_key not in (*keys, NO_CLOCK):
                raise UserError(f"{layout.sheet.path}: no column {clock_name!r} for {CLOCK_KEY}.")
            clock_index = keys.index(clock_key) if clock_key in keys else None
        elif column.needs_clock and len(indices) == 1:
            clock_index = find_clock_column(
                layout.sheet,
                layout.rows_above_data,
                indices[0],
                [
                    column_indices[c.name][0]
                    for c in columns
                    if c.kind == "text" and c.name in column_indices
                ],
                {
                    index: name
                    for index, name in enumerate(layout.header)
                    if name and index not in used
                },
            )
        if clock_index is not None:
            column_indices[column.name] = (indices[0], clock_index)
    return replace(layout, column_indices=column_indices)


def _build_column_map(read_options: ReadOptions) -> dict[str, str]:
    return {
        normalize_name(column_name): header_name
        for column_name, header_name in read_options.columns.items()
    }


@lru_cache(maxsize=2**10)
def _list_default_keys(column: Column) -> tuple[str, ...]:
    """Return the header keys that match `column`, such as "xcm" and "lyingmin", best first."""
    keys = [normalize_name(name) for name in (column.name, *column.aliases)]
    if column.unit:
        stems = [key.removesuffix(column.unit) for key in keys]
        keys += [stem + unit for stem in stems for unit in CONVERSIONS[column.unit]]
    return tuple(keys)


def build_headerless_layout(
    sheet: Sheet, columns: Sequence[Column], header: Sequence[str]
) -> TableLayout:
    """Build the layout of a headerless file. Rows above the first numeric row are titles."""
    column_indices = _match_header_row(sheet, 0, header, columns, ReadOptions()).column_indices
    numeric_indices = [
        column_indices[c.name][0] for c in columns if c.kind != "text" and c.name in column_indices
    ]
    for row_index, row in enumerate(sheet.head):
        if any(
            re.match(r"\s*[-+]?\d", row[index]) for index in numeric_indices if index < len(row)
        ):
            return TableLayout(
                sheet, row_index, [*header, *[""] * (len(row) - len(header))], column_indices
            )
    return TableLayout(sheet, 0, list(header), column_indices)


def _match_header_row(
    sheet: Sheet,
    row_number: int,
    row: Sequence[str],
    columns: Sequence[Column],
    read_options: ReadOptions,
) -> TableLayout:
    header = list(map(normalize_cell, row))
    keys = list(map(normalize_name, header))
    column_map = _build_column_map(read_options)
    used = {normalize_name(header_name) for header_name in column_map.values()}
    column_keys = {normalize_name(column.name) for column in columns}
    column_indices: dict[str, tuple[int, ...]] = {}
    for column in columns:
        name_key, *alias_keys = _list_default_keys(column)
        alias_keys = [key for key in alias_keys if key not in column_keys]
        # A time column may be mapped in two parts, as `date` and `time`.
        map_keys = (
            ("date", name_key) if column.time_of_day and "date" in alias_keys else (name_key,)
        )
        mapped_keys = [normalize_name(column_map[key]) for key in map_keys if key in column_map]
        candidate_keys = mapped_keys or [key for key in (name_key, *alias_keys) if key not in used]
        matches = [keys.index(key) for key in candidate_keys if key in keys]
        if len(mapped_keys) == len(matches) == 2:
            column_indices[column.name] = tuple(matches)
        elif matches:
            column_indices[column.name] = _combine_date_and_time(column, matches, keys)
    return TableLayout(sheet, row_number, header, column_indices)


def _combine_date_and_time(column: Column, matches: list[int], keys: list[str]) -> tuple[int, ...]:
    if column.time_of_day and (time_key := normalize_name(column.time_of_day)) in keys:
        time_index = keys.index(time_key)
        if date_indices := [index for index in matches if index != time_index]:
            return date_indices[0], time_index
    return (matches[0],)


def _score_layout(
    layout: TableLayout, columns: Sequence[Column], default_sheet: Sheet
) -> tuple[int, ...]:
    # Ignore the first cell, which may be empty above a column of row labels.
    filled_count = sum(map(bool, layout.header[1:]))
    return (
        -len(layout.find_missing_columns(columns)),
        len(layout.column_indices),
        layout.sheet is default_sheet,
        filled_count,
    )


def _validate_column_map(
    layout: TableLayout, columns: Sequence[Column], read_options: ReadOptions
) -> None:
    """Reject unknown --column keys, because a typo would leave the user's column unread."""
    names = {normalize_name(column.name): column.name for column in columns}
    unmatched_keys = [key for key, name in names.items() if name not in layout.column_indices]
    if any(column.time_of_day for column in columns):
        names |= {"date": "date", CLOCK_KEY: CLOCK_KEY}
    header = set(map(normalize_name, layout.header))
    for column_name, header_name in read_options.columns.items():
        if normalize_name(column_name) in names or normalize_name(header_name) not in header:
            continue
        suggestions = get_close_matches(
            normalize_name(column_name), unmatched_keys, n=1, cutoff=0.75
        )
        message = (
            f"{layout.sheet.path}: --column {column_name}={header_name}: "
            f"nothing is read as {column_name!r}."
        )
        if suggestions:
            raise UserError(f"{message} Did you mean {names[suggestions[0]]}?")
        if not read_options.is_shared:
            raise UserError(f"{message} Use {', '.join(names.values())}.")


def _validate_required_columns(
    layout: TableLayout, columns: Sequence[Column], read_options: ReadOptions
) -> None:
    path = layout.sheet.path
    names = [name[:40] for name in layout.header if name]
    header_summary = ", ".join(names[:_MAX_NAMES_SHOWN]) + (
        ", …" if names[_MAX_NAMES_SHOWN:] else ""
    )
    column_map = _build_column_map(read_options)
    for column in columns:
        if column.name not in layout.column_indices and (
            header_name := column_map.get(normalize_name(column.name))
        ):
            raise UserError(
                f"{path}: no column {header_name!r} for {column.name}. It has: {header_summary}."
            )
    if missing := [column.name for column in layout.find_missing_columns(columns)]:
        raise UserError(
            f"{path}, row {layout.rows_above_data}: no column {' or '.join(map(repr, missing))} "
            f"among: {header_summary}. Rename the column, "
            f"or name it with --column {missing[0]}=NAME."
        )
