"""Types and helpers shared by the cell parsers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from edge.common.types.arrays import BoolArray, IntArray

T = TypeVar("T")

# Null markers in number and date columns, in lower case.
NULL_VALUES = frozenset(("", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"))


class CellError(ValueError):
    """An invalid cell. The message is a predicate that is printed after the cell's value."""


class AmbiguousCellError(CellError):
    """A valid cell with two interpretations. It always fails the read and is never skipped."""


# Keyed by cell index.
CellErrors = dict[int, CellError]


@dataclass
class ParsedColumn:
    """One parsed column of one chunk."""

    values: NDArray[Any]
    is_empty: BoolArray
    errors: CellErrors = field(default_factory=dict)


def encode_distinct_cells(
    cells: pl.Series, expected_texts: list[str] | None = None
) -> tuple[NDArray[Any], list[str]]:
    """Return (codes, distinct texts). Reuses `expected_texts` if it covers every cell."""
    if (
        expected_texts
        and not (codes := cells.cast(pl.Enum(expected_texts), strict=False)).has_nulls()
    ):
        return codes.to_physical().to_numpy(), expected_texts
    cells = cells.fill_null("")
    texts = cells.unique(maintain_order=True)
    return cells.cast(pl.Enum(texts)).to_physical().to_numpy(), texts.to_list()


def parse_distinct_cells(
    cells: pl.Series, indices: IntArray | None, parse: Callable[[str], T], fill_value: T
) -> tuple[NDArray[Any], CellErrors]:
    """Parse the cells at `indices` (None for all), calling `parse` once per distinct text.

    Return the values, with `fill_value` for invalid cells, and the errors.
    """
    codes, texts = encode_distinct_cells(cells if indices is None else cells.gather(indices))
    values, errors_by_code = [], {}
    for code, text in enumerate(texts):
        try:
            values.append(parse(text))
        except CellError as error:
            values.append(fill_value)
            errors_by_code[code] = error.with_traceback(None)
    failed_indices = np.flatnonzero(np.isin(codes, list(errors_by_code))) if errors_by_code else ()
    errors = {
        int(i if indices is None else indices[i]): errors_by_code[codes[i]] for i in failed_indices
    }
    return np.array([*values, fill_value])[codes], errors
