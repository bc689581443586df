"""External sort by timestamp, with bounded memory."""

from collections.abc import Iterator

import numpy as np

from edge.adapters.tables.spill_buffer import SpillBuffer
from edge.common.types.arrays import FloatArray
from edge.common.types.times import HOUR


class ExternalTimeSorter:
    """A stable sort of numeric rows by their first column (epoch seconds), bucketed by hour."""

    def __init__(self) -> None:
        self.row_count = 0
        self.min_time, self.max_time = np.inf, -np.inf
        self._hourly_buckets = SpillBuffer()

    def add_rows(self, rows: FloatArray) -> None:
        if not len(rows):
            return
        rows = _sort_by_time(rows)
        self.row_count += len(rows)
        self.min_time, self.max_time = (
            min(self.min_time, rows[0, 0]),
            max(self.max_time, rows[-1, 0]),
        )
        for run in np.split(rows, 1 + np.flatnonzero(np.diff(rows[:, 0] // HOUR))):
            self._hourly_buckets.add_array(int(run[0, 0] // HOUR), run)

    def iter_chunks(self, chunk_size: int) -> Iterator[FloatArray]:
        remainder: list[FloatArray] = []
        for runs in self._hourly_buckets:
            rows = _sort_by_time(np.concatenate([*remainder, *runs]))
            while len(rows) >= chunk_size:
                chunk, rows = rows[:chunk_size], rows[chunk_size:]
                yield chunk
            remainder = [rows] if len(rows) else []
        yield from remainder


def _sort_by_time(rows: FloatArray) -> FloatArray:
    return rows[np.argsort(rows[:, 0], kind="stable")]
