"""Dictionary-encodes text and id columns."""

import numpy as np
import polars as pl

from edge.adapters.tables.cells.ids import restore_id
from edge.adapters.tables.cells.parsed import CellError, ParsedColumn, parse_distinct_cells
from edge.adapters.tables.formats.grid import normalize_cell
from edge.common.types.arrays import IntArray

MAX_LENGTH = 10_000


class TextParser:
    """Assigns each distinct text a code that is stable across a file's chunks.

    Codes are provisional until `finalize_codes`, so that `names` has no value from a skipped row.
    """

    def __init__(self, *, are_ids: bool) -> None:
        self._are_ids = are_ids
        self.names: list[str] = []
        self._provisional_codes = {"": 0}
        self._provisional_names = [""]
        self._final_codes = np.empty(0, np.int32)

    def parse_cells(self, cells: pl.Series) -> ParsedColumn:
        provisional_codes, errors = parse_distinct_cells(
            cells, None, self._assign_provisional_code, 0
        )
        return ParsedColumn(provisional_codes, provisional_codes == 0, errors)

    def finalize_codes(self, provisional_codes: IntArray) -> IntArray:
        added_count = len(self._provisional_codes) - len(self._final_codes)
        self._final_codes = np.append(self._final_codes, np.full(added_count, -1, np.int32))
        codes = self._final_codes[provisional_codes]
        if not len(unassigned := np.unique(provisional_codes[codes < 0])):
            return codes
        self._final_codes[unassigned] = len(self.names) + np.arange(len(unassigned))
        self.names += [self._provisional_names[code] for code in unassigned.tolist()]
        return self._final_codes[provisional_codes]

    def _assign_provisional_code(self, cell: str) -> int:
        if len(cell) > MAX_LENGTH:
            raise CellError(f"is longer than {MAX_LENGTH:,} characters")
        name = restore_id(normalize_cell(cell)) if self._are_ids else normalize_cell(cell)
        if name not in self._provisional_codes:
            self._provisional_codes[name] = len(self._provisional_names)
            self._provisional_names.append(name)
        return self._provisional_codes[name]
