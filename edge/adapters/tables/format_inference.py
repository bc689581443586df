"""Infers a file's decimal mark, date order and column types from its unambiguous cells."""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain

import polars as pl

from edge.adapters.tables.cells.dates import infer_date_order
from edge.adapters.tables.cells.numbers import infer_decimal_marks, parse_numbers
from edge.adapters.tables.columns import DateOrder, DecimalMark, ReadOptions
from edge.adapters.tables.formats.chunks import iter_chunks
from edge.adapters.tables.header import TableLayout


class InferredFormat:
    """A file's decimal mark and date order, inferred lazily unless the user specified them."""

    def __init__(
        self,
        layout: TableLayout,
        read_options: ReadOptions,
        number_indices: Collection[int],
        date_indices: Collection[int],
    ) -> None:
        self._layout = layout
        self._read_options = read_options
        self._number_indices = number_indices
        self._date_indices = date_indices

    @cached_property
    def decimal(self) -> DecimalMark | None:
        if self._read_options.decimal:
            return self._read_options.decimal
        for columns in _scan_columns(self._layout, self._number_indices):
            if marks := infer_decimal_marks(columns):
                return marks.pop() if len(marks) == 1 else None
            # In a comma-separated file or a workbook, a point is a decimal point.
            if self._layout.sheet.separator in (",", None):
                has_commas = any(cells.str.contains(",", literal=True).any() for cells in columns)
                return None if has_commas else "."
        return None

    @cached_property
    def date_order(self) -> DateOrder | None:
        columns = chain.from_iterable(_scan_columns(self._layout, self._date_indices))
        return self._read_options.date_order or infer_date_order(columns)


def find_numeric_columns(layout: TableLayout, column_indices: Collection[int]) -> set[int]:
    """Return the indices of the all-numeric columns. A leading zero (007) indicates an id."""
    numeric_indices = set(column_indices)
    for cells in chain.from_iterable(_scan_columns(layout, column_indices)):
        if int(cells.name) in numeric_indices and (
            cells.str.contains(r"^\s*0\d").any() or parse_numbers(cells, ".").errors
        ):
            numeric_indices.remove(int(cells.name))
    return numeric_indices


def _scan_columns(
    layout: TableLayout, column_indices: Collection[int]
) -> Iterator[list[pl.Series]]:
    if column_indices:
        for chunk in iter_chunks(layout.sheet, layout.rows_above_data, sorted(column_indices)):
            yield chunk.cells.get_columns()
