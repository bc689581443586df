"""Row filters that count and report invalid rows instead of failing the whole file."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.adapters.tables.columns import Column, ReadOptions, normalize_name
from edge.adapters.tables.read import read_chunks
from edge.adapters.tables.table import MAX_EXAMPLES, Table
from edge.common.types.arrays import BoolArray, IntArray
from edge.common.types.errors import UserError

# A leading zero (007) indicates an id. A value with a unit counts as numeric, so that the number
# parser rejects it.
_NUMBER = re.compile(
    r"[-+−]?(?!0\d)[.,]?\d[\d.,'\s]*(e[-+]?\d+|[\s°%]\S{0,5})?|nan|n/?a|null", re.IGNORECASE
)


def infer_text_columns(
    path: Path, columns: Sequence[Column], read_options: ReadOptions
) -> list[Column]:
    """Return `columns` plus a text column for each other column that is mostly non-numeric.

    With a majority vote, one "ERR" invalidates only its row and does not change the column's type.
    """
    first_chunk = next(
        read_chunks(path, columns, read_options, other_columns="text", bad_rows="skip")
    )

    def is_mostly_text(name: str) -> bool:
        text = first_chunk.get_text(name)
        votes = [0 if not cell else -1 if _NUMBER.fullmatch(cell) else 1 for cell in text.names]
        return bool(np.array(votes)[text.codes].sum() > 0)

    return [
        *columns,
        *(
            Column(name, optional=True)
            for name in filter(is_mostly_text, first_chunk.other_columns)
        ),
    ]


def skip_rows(table: Table, is_invalid: BoolArray, describe_error: Callable[[int], str]) -> Table:
    """Return `table` without the invalid rows, and record them in `table.skipped_rows`.

    `describe_error` maps a row index to its message. Raises UserError if no row remains.
    """
    indices = np.flatnonzero(is_invalid)
    messages = [
        f"{table.format_location(index)}: {describe_error(index)}"
        for index in indices[:MAX_EXAMPLES].tolist()
    ]
    if len(indices) == len(table):
        cause = f"{messages[0]}." if messages else f"{table.path}:"
        raise UserError(f"{cause} There is no row to work with.")
    table.skipped_rows.count += len(indices)
    table.skipped_rows.examples += messages
    return table.select_rows(~is_invalid)


def find_duplicate_rows(*columns: NDArray[Any]) -> BoolArray:
    """Return a mask of the rows that equal an earlier row in all `columns`."""
    order = np.lexsort(columns)
    equals_previous = np.all(
        [column[order][1:] == column[order][:-1] for column in columns], axis=0
    )
    is_duplicate = np.zeros(len(order), dtype=bool)
    is_duplicate[order[1:]] = equals_previous
    return is_duplicate


def encode_sorted_names(table: Table, column: str) -> tuple[list[str], IntArray]:
    """Return a text column's sorted distinct values, and each row's index into them.

    These codes make results independent of the file's row order.
    """
    text = table.get_text(column)
    names = sorted(text.names[code] for code in np.unique(text.codes).tolist())
    index_by_name = {name: index for index, name in enumerate(names)}
    return names, np.array([index_by_name.get(name, -1) for name in text.names])[text.codes]


def skip_unnamed_rows(table: Table, column: str) -> Table:
    """Skip rows whose `column` has no letter or digit, such as a separator line of dashes."""
    names = table.get_text(column).tolist()
    is_unnamed = np.array([not normalize_name(name) for name in names], dtype=bool)
    return skip_rows(table, is_unnamed, lambda index: f"{column} {names[index]!r} is not a name")
