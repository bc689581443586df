"""A parsed table: NumPy columns, with the source row number of each value."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.common.types.arrays import FloatArray, IntArray

MAX_EXAMPLES = 5


@dataclass(frozen=True)
class TextColumn:
    """A dictionary-encoded column: row `i` is `names[codes[i]]`. An empty cell is ""."""

    codes: IntArray
    names: list[str]

    def tolist(self) -> list[str]:
        return list(map(self.names.__getitem__, self.codes.tolist()))


@dataclass
class SkippedRows:
    """The number of skipped rows, with the error messages of the first few."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def __add__(self, other: "SkippedRows") -> "SkippedRows":
        return SkippedRows(self.count + other.count, self.examples + other.examples)

    def format_warnings(self) -> list[str]:
        heading = [f"Rows set aside: {self.count:,}"] if self.count else []
        return heading + [f"  {example}" for example in self.examples]


@dataclass(frozen=True)
class Table:
    """The parsed rows of a file, or of one chunk of it."""

    path: Path
    row_numbers: IntArray
    arrays: dict[str, NDArray[Any]]
    # For each text column, the strings that its codes index.
    names: dict[str, list[str]]
    # The columns that were read without being requested by name.
    other_columns: tuple[str, ...]
    # One instance per file, shared by its chunks.
    skipped_rows: SkippedRows
    # The number columns whose header names a unit.
    converted_columns: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, column: str) -> bool:
        return column in self.arrays

    def get_numbers(self, column: str) -> FloatArray:
        """Return a number column, or a time column in epoch seconds. Empty cells are NaN."""
        return self.arrays[column]

    def get_dates(self, column: str) -> NDArray[np.datetime64]:
        """Return a date column. Empty cells are NaT."""
        return self.arrays[column]

    def get_text(self, column: str) -> TextColumn:
        return TextColumn(self.arrays[column], self.names[column])

    def get_values(self, column: str) -> list[Any]:
        """Return a column as Python values. Empty cells and absent columns give None."""
        if column not in self:
            return [None] * len(self)
        if column in self.names:
            return [name or None for name in self.get_text(column).tolist()]
        array = self.arrays[column]
        values = array.astype(object)
        values[np.isnan(array)] = None
        return list(values)

    def format_location(self, index: int) -> str:
        return f"{self.path}, row {self.row_numbers[index]}"

    def select_rows(self, selection: NDArray[Any]) -> "Table":
        """Return the rows selected by a Boolean mask or an index array."""
        arrays = {column: array[selection] for column, array in self.arrays.items()}
        return replace(self, row_numbers=self.row_numbers[selection], arrays=arrays)


def merge_chunks(chunks: Sequence[Table]) -> Table:
    """Concatenate `chunks`, removing each column from them in turn to limit peak memory."""
    arrays = {
        column: np.concatenate([chunk.arrays.pop(column) for chunk in chunks])
        for column in list(chunks[0].arrays)
    }
    return replace(
        chunks[-1], row_numbers=np.concatenate([c.row_numbers for c in chunks]), arrays=arrays
    )
