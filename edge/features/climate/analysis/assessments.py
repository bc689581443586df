"""Read necrosis assessments from a file or from the herd records."""

from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.adapters.tables.columns import FALSE_VALUES, TRUE_VALUES, Column, ReadOptions
from edge.adapters.tables.formats.sheet import select_read_options
from edge.adapters.tables.read import read_table
from edge.adapters.tables.row_filters import find_duplicate_rows, infer_text_columns, skip_rows
from edge.adapters.tables.table import SkippedRows, Table
from edge.common.types.arrays import BoolArray
from edge.common.types.errors import UserError
from edge.common.types.times import to_local_date
from edge.features.herd.events import Assessment
from edge.features.herd.registry import Herd

_REQUIRED_COLUMNS = (
    Column("animal", aliases=("pig",)),
    Column("pen"),
    Column("batch"),
    Column("date", "date"),
    Column("necrosis"),
)
# Attributes that are categorical even when their values are numbers.
_CATEGORICAL_COLUMNS = ("sex", "sire", "dam", "father", "mother", "litter", "breed")
MAX_ATTRIBUTES = 100


def read_assessments(path: Path, read_options: ReadOptions) -> Table:
    read_options = select_read_options(path, read_options)
    known_columns = (
        *_REQUIRED_COLUMNS,
        *(Column(name, optional=True) for name in _CATEGORICAL_COLUMNS),
    )
    columns = infer_text_columns(path, known_columns, read_options)
    table = read_table(path, columns, read_options, other_columns="number", bad_rows="skip")
    if len(table.arrays) - len(_REQUIRED_COLUMNS) > MAX_ATTRIBUTES:
        raise UserError(f"{path}: more than {MAX_ATTRIBUTES} attribute columns. Remove some.")
    necrosis_cells = table.get_text("necrosis").tolist()
    is_invalid = np.array(
        [text.casefold() not in FALSE_VALUES | TRUE_VALUES for text in necrosis_cells], dtype=bool
    )
    return _drop_same_day_duplicates(
        skip_rows(
            table,
            is_invalid,
            lambda index: f"necrosis {necrosis_cells[index]!r} is neither 0 nor 1",
        )
    )


def load_assessments(herd: Herd, zone: tzinfo, store_path: Path) -> Table:
    events = [
        e for pig in herd.get_animals() for e in herd.get_events(pig) if isinstance(e, Assessment)
    ]
    if not events:
        raise UserError(f"{store_path}: no assessments yet. Enter some with `penside herd`.")
    texts = {
        name: [getattr(event, name) or "" for event in events]
        for name in ("animal", "pen", "batch", "sex", "sire", "dam")
    }
    texts["necrosis"] = [str(event.necrosis) for event in events]
    arrays: dict[str, NDArray[Any]] = {
        "date": np.array([to_local_date(event.at, zone) for event in events], "datetime64[D]"),
        "weight_kg": np.array([event.weight_kg for event in events], dtype=float),
    }
    names = {}
    for name, values in texts.items():
        unique, arrays[name] = np.unique(values, return_inverse=True)
        names[name] = unique.tolist()
    rows = np.arange(len(events), dtype=np.int32)
    return _drop_same_day_duplicates(
        _StoredAssessments(store_path, rows, arrays, names, ("weight_kg",), SkippedRows())
    )


def extract_necrosis(table: Table) -> BoolArray:
    text = table.get_text("necrosis")
    return np.array([name.casefold() in TRUE_VALUES for name in text.names])[text.codes]


def extract_attributes(table: Table) -> dict[str, NDArray[Any]]:
    """Return the optional columns as float arrays, or as str arrays with "" for empty cells."""
    return {
        name: np.array(table.names[name])[table.arrays[name]]
        if name in table.names
        else table.get_numbers(name)
        for name in sorted(
            table.arrays.keys() - {c.name for c in _REQUIRED_COLUMNS}, key=str.casefold
        )
    }


@dataclass(frozen=True)
class _StoredAssessments(Table):
    """A table whose errors name the assessment, since it has no file rows."""

    def format_location(self, index: int) -> str:
        animal = self.get_text("animal")
        name, day = animal.names[animal.codes[index]], self.get_dates("date")[index]
        return f"the assessment of {name} on {day}"


def _drop_same_day_duplicates(table: Table) -> Table:
    key_codes = (table.get_text(name).codes for name in ("animal", "pen", "batch"))
    is_duplicate = find_duplicate_rows(*key_codes, table.get_dates("date"))
    return skip_rows(
        table, is_duplicate, lambda _: "this pig already has an assessment on this day"
    )
