"""Stores fixes by quarter hour. A batch appends a chunk, and chunks are merged later."""

import zlib
from collections.abc import Iterator
from itertools import groupby

from edge.engine.store.array_codec import decode_struct, encode_struct
from edge.engine.store.database import Database, translate_decode_errors
from edge.features.proximity.positions.sampling import select_significant_fixes
from edge.features.proximity.positions.types import Fixes, join_fixes

_CHUNKS_PER_QUARTER = 1024
_IN_RANGE = "FROM position_chunks WHERE number >= ? AND number < ?"


class FixStore:
    """The `position_chunks` table. Every range of quarter hours is half-open."""

    def __init__(self, db: Database, interval_s: int) -> None:
        self._db, self._interval_s = db, interval_s

    def append_chunk(self, quarter: int, fixes: Fixes) -> None:
        """Store `fixes`, which must all be in `quarter`."""
        first, end = _to_numbers(quarter, quarter + 1)
        (last,) = self._db.execute(f"SELECT max(number) {_IN_RANGE}", (first, end)).fetchone()
        number = first if last is None else last + 1
        body = zlib.compress(encode_struct(join_fixes([fixes])), 1)
        self._db.execute("INSERT INTO position_chunks VALUES (?, ?)", (number, body))
        if number == end - 1:
            self.compact_quarter(quarter)

    def compact_quarter(self, quarter: int) -> None:
        """Merge the chunks of `quarter`, without the fixes that others supersede."""
        numbers = _to_numbers(quarter, quarter + 1)
        if self._db.execute(f"SELECT count(*) {_IN_RANGE}", numbers).fetchone()[0] > 1:
            fixes = select_significant_fixes(
                self.load_fixes(quarter, quarter + 1), self._interval_s
            )
            self.delete_quarters(quarter, quarter + 1)
            self.append_chunk(quarter, fixes)

    def iter_quarters(self, first: int, end: int) -> Iterator[tuple[int, Fixes]]:
        """Yield the index and the fixes of each quarter hour that has any, in order."""
        query = f"SELECT number, body {_IN_RANGE} ORDER BY number"
        rows = self._db.execute(query, _to_numbers(first, end))
        for quarter, chunks in groupby(rows, lambda row: row[0] // _CHUNKS_PER_QUARTER):
            with translate_decode_errors():
                fixes = [decode_struct(zlib.decompress(body), Fixes) for _, body in chunks]
            yield quarter, join_fixes(fixes)

    def load_fixes(self, first: int, end: int) -> Fixes:
        return join_fixes([fixes for _, fixes in self.iter_quarters(first, end)])

    def delete_quarters(self, first: int, end: int) -> None:
        self._db.execute(f"DELETE {_IN_RANGE}", _to_numbers(first, end))

    def find_first_quarter_within(self, max_bytes: int) -> int:
        """Return the first quarter hour from which all stored fixes fit in `max_bytes`."""
        query = "SELECT number, length(body) FROM position_chunks ORDER BY number DESC"
        for number, byte_count in self._db.execute(query).fetchall():
            max_bytes -= byte_count
            if max_bytes < 0:
                return int(number // _CHUNKS_PER_QUARTER + 1)
        return 0


def _to_numbers(first_quarter: int, end_quarter: int) -> tuple[int, int]:
    return first_quarter * _CHUNKS_PER_QUARTER, end_quarter * _CHUNKS_PER_QUARTER
