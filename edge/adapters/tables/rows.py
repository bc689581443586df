"""Parses chunks of text cells into typed rows, and rejects or skips invalid rows."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from edge.adapters.tables.cells.dates import parse_dates
from edge.adapters.tables.cells.numbers import parse_numbers
from edge.adapters.tables.cells.parsed import AmbiguousCellError, CellError, ParsedColumn
from edge.adapters.tables.cells.text import TextParser
from edge.adapters.tables.cells.times import TimeParser
from edge.adapters.tables.clock_column import join_date_and_clock
from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.format_inference import InferredFormat
from edge.adapters.tables.formats.chunks import Chunk, iter_chunks
from edge.adapters.tables.header import TableLayout
from edge.adapters.tables.table import MAX_EXAMPLES, SkippedRows, Table
from edge.adapters.tables.units import CONVERSIONS, find_unit
from edge.common.types.arrays import BoolArray
from edge.common.types.errors import UserError

RowError = tuple[Column | None, CellError]

_EMPTY_CELL_ERROR = CellError("has no value. Fill it in, or delete the row")
_EXTRA_CELLS_ERROR = CellError(
    "has more cells than the header. Put quotes around cells that hold the separator"
)


class RowParser:
    """Parses the consecutive chunks of one file. If `is_strict`, an invalid row raises."""

    def __init__(
        self,
        layout: TableLayout,
        column_indices: Mapping[Column, tuple[int, ...]],
        read_options: ReadOptions,
        is_strict: bool,
    ) -> None:
        self._layout = layout
        self._column_indices = column_indices
        self._is_strict = is_strict
        # The first index past the header. A value there means that the row has extra cells.
        self._overflow_index = len(layout.header)
        self._skipped_rows = SkippedRows()
        self._accepted_row_count = 0
        inferred_format = self._format = InferredFormat(
            layout,
            read_options,
            number_indices={
                indices[0] for column, indices in column_indices.items() if column.kind == "number"
            },
            date_indices={
                indices[0]
                for column, indices in column_indices.items()
                if column.kind in ("date", "time")
            },
        )
        self._conversions = {
            column.name: CONVERSIONS[column.unit][unit]
            for column, indices in column_indices.items()
            if column.unit and (unit := find_unit(layout.header[indices[0]], column.unit))
        }
        self._text_parsers = {
            column.name: TextParser(are_ids=not column.is_free_text)
            for column in column_indices
            if column.kind == "text"
        }
        self._time_parsers = {
            column.name: TimeParser(read_options.zone, lambda: inferred_format.date_order)
            for column in column_indices
            if column.kind == "time"
        }

    def iter_chunks(self) -> Iterator[Chunk]:
        column_indices = {self._overflow_index}.union(*self._column_indices.values())
        return iter_chunks(self._layout.sheet, self._layout.rows_above_data, sorted(column_indices))

    def parse_chunk(self, chunk: Chunk, other_columns: tuple[str, ...]) -> Table:
        parsed = self._parse_columns(chunk)
        is_blank = np.ones(chunk.cells.height, bool)
        for column in parsed.values():
            column.is_empty[list(column.errors)] = False
            is_blank &= column.is_empty
        errors = self._collect_row_errors(chunk, parsed, is_blank)
        self._handle_row_errors(chunk, errors)
        is_accepted = ~is_blank
        is_accepted[list(errors)] = False
        table = Table(
            path=self._layout.sheet.path,
            row_numbers=np.arange(
                chunk.first_row, chunk.first_row + len(is_accepted), dtype=np.int32
            ),
            arrays={column.name: parsed[column].values for column in self._column_indices},
            names={name: parser.names for name, parser in self._text_parsers.items()},
            other_columns=other_columns,
            skipped_rows=self._skipped_rows,
            converted_columns=tuple(self._conversions),
        )
        if not is_accepted.all():
            table = table.select_rows(is_accepted)
        for name, parser in self._text_parsers.items():
            table.arrays[name] = parser.finalize_codes(table.arrays[name])
        self._accepted_row_count += len(table)
        return table

    def validate_any_row_accepted(self) -> None:
        if self._skipped_rows.count and not self._accepted_row_count:
            raise UserError(self._skipped_rows.examples[0])

    def _parse_columns(self, chunk: Chunk) -> dict[Column, ParsedColumn]:
        parsed = {
            column: self._text_parsers[column.name].parse_cells(self._get_cells(chunk, column))
            for column in self._column_indices
            if column.kind == "text"
        }
        # A row's subject (an animal or tag) is its value in the first non-empty text column.
        id_columns = (text.values for text in parsed.values() if not text.is_empty.all())
        subjects = next(id_columns, np.zeros(chunk.cells.height, np.int32))
        for column in self._column_indices:
            cells = self._get_cells(chunk, column)
            match column.kind:
                case "number":
                    parsed[column] = parse_numbers(cells, self._format.decimal)
                    if conversion := self._conversions.get(column.name):
                        values = parsed[column].values
                        values[:] = (values + conversion.offset) * conversion.scale
                case "date":
                    parsed[column] = parse_dates(cells, lambda: self._format.date_order)
                case "time":
                    parsed[column] = self._time_parsers[column.name].parse_cells(cells, subjects)
        return parsed

    def _get_cells(self, chunk: Chunk, column: Column) -> pl.Series:
        cells, *time_cells = (chunk.cells[str(index)] for index in self._column_indices[column])
        return join_date_and_clock(cells, time_cells[0]) if time_cells else cells

    def _collect_row_errors(
        self, chunk: Chunk, parsed: Mapping[Column, ParsedColumn], is_blank: BoolArray
    ) -> dict[int, RowError]:
        """Return the first error of each invalid row, keyed by row index."""
        errors: dict[int, RowError] = {}
        for column in reversed(list(self._column_indices)):
            if not (column.optional or column.allow_empty):
                empty_rows = np.flatnonzero(parsed[column].is_empty & ~is_blank).tolist()
                errors |= dict.fromkeys(empty_rows, (column, _EMPTY_CELL_ERROR))
            errors |= {index: (column, error) for index, error in parsed[column].errors.items()}
        overflow_cells = chunk.cells[str(self._overflow_index)]
        if overflow_cells.null_count() < len(overflow_cells):
            overflow_rows = (overflow_cells.str.strip_chars() != "").arg_true().to_list()
            errors |= dict.fromkeys(overflow_rows, (None, _EXTRA_CELLS_ERROR))
        return errors

    def _handle_row_errors(self, chunk: Chunk, errors: Mapping[int, RowError]) -> None:
        for index in sorted(errors):
            column, error = errors[index]
            if self._is_strict or isinstance(error, AmbiguousCellError):
                raise UserError(self._format_error(chunk, index, column, error))
            self._skipped_rows.count += 1
            if len(self._skipped_rows.examples) < MAX_EXAMPLES:
                self._skipped_rows.examples.append(self._format_error(chunk, index, column, error))

    def _format_error(
        self, chunk: Chunk, index: int, column: Column | None, error: CellError
    ) -> str:
        location = f"{self._layout.sheet.path}, row {chunk.first_row + index}"
        if column is None:
            return f"{location}: {error}."
        value = (self._get_cells(chunk, column)[index] or "").strip()
        quoted_value = f" {value[:60]!r}" if value else ""
        return f"{location}: {column.name}{quoted_value} {error}."
