"""Reads a list of sires and their published proofs."""

from dataclasses import replace
from math import inf
from pathlib import Path

import numpy as np

from edge.adapters.tables.columns import FALSE_VALUES, Column, ReadOptions, normalize_name
from edge.adapters.tables.formats.sheet import select_read_options
from edge.adapters.tables.read import read_table
from edge.adapters.tables.row_filters import skip_rows, skip_unnamed_rows
from edge.adapters.tables.table import SkippedRows
from edge.features.mating.proofs import Proof

_PROOF_COLUMNS = (
    Column("sire", aliases=("bull", "animal")),
    Column(
        "milk_kg",
        "number",
        aliases=("ebv_milk_kg", "breeding_value", "ebv"),
        optional=True,
        unit="kg",
    ),
    Column("pta_milk_kg", "number", optional=True, unit="kg"),
    Column("date", "date", aliases=("published",), optional=True),
    Column("available", optional=True),
)
_SUMMARY_ROW_NAMES = {"total", "totals", "sum", "mean", "average"}


def read_proofs(
    path: Path, read_options: ReadOptions, index: str | None
) -> tuple[list[Proof], SkippedRows]:
    read_options = select_read_options(path, read_options)
    table = skip_unnamed_rows(
        read_table(path, _PROOF_COLUMNS, read_options, bad_rows="skip"), "sire"
    )
    is_summary = np.array(
        [normalize_name(sire) in _SUMMARY_ROW_NAMES for sire in table.get_text("sire").tolist()],
        dtype=bool,
    )
    table = skip_rows(table, is_summary, lambda _: "this is a summary row, not a sire")
    index_by_row: dict[int, float | None] = {}
    if index:
        # Read the index in a second pass, because it may be the same column as the milk value.
        index_columns = (_PROOF_COLUMNS[0], Column("index", "number", allow_empty=True))
        index_options = replace(read_options, columns={**read_options.columns, "index": index})
        index_table = read_table(path, index_columns, index_options)
        index_by_row = dict(
            zip(index_table.row_numbers.tolist(), index_table.get_values("index"), strict=True)
        )
    columns = map(table.get_values, ("sire", "milk_kg", "pta_milk_kg", "date", "available"))
    proofs = [
        Proof(
            sire,
            # A transmitting ability is half a breeding value.
            kg if pta is None else 2 * pta,
            index_by_row.get(row),
            inf if date is None else int(np.datetime64(date, "D").astype(np.int64)),
            normalize_name(available or "yes") not in FALSE_VALUES,
            is_pta=pta is not None,
        )
        for row, sire, kg, pta, date, available in zip(
            table.row_numbers.tolist(), *columns, strict=True
        )
    ]
    return proofs, table.skipped_rows
