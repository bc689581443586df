"""One pen's readings, aggregated into 15-minute intervals.

Both files and the live stream use this. Readings may arrive in any order and in any batches, and a
year takes 8 MB at any reporting rate.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.common.config.climate import SensorSettings
from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.times import MINUTE

INTERVAL_S = 15 * MINUTE
# (interval id, sensor, *fields of `_CELL_DTYPE`)
IntervalRow = tuple[Any, ...]

# `last` is the newest reading's value. The two times are seconds from the interval's start.
_CELL_DTYPE = np.dtype(
    [(name, np.float32) for name in ("total", "count", "last", "first_at", "last_at")]
)


def to_interval_id(times: Any) -> IntArray:
    return np.asarray(np.floor_divide(times, INTERVAL_S), dtype=np.int64)


def drop_outliers(values: FloatArray, sensors: Sequence[SensorSettings]) -> IntArray:
    """Set `values` outside their sensor's limits to NaN in place. Return the count per sensor."""
    limits = [sensor.limits or (-1e12, 1e12) for sensor in sensors]
    low, high = np.array(limits, dtype=float).T
    outside = (values < low) | (values > high)
    values[outside] = np.nan
    return np.asarray(outside.sum(axis=0))


class IntervalAggregates:
    """Aggregates for the sorted `interval_ids`. Readings in other intervals are ignored."""

    def __init__(
        self, interval_ids: IntArray, sensors: Sequence[str], rows: Iterable[IntervalRow] = ()
    ) -> None:
        self.interval_ids = interval_ids
        self.sensors = list(sensors)
        self.cells = np.zeros((len(interval_ids), len(sensors)), _CELL_DTYPE)
        self.cells["first_at"], self.cells["last_at"] = INTERVAL_S, -1
        index_by_id = (
            {interval_id: index for index, interval_id in enumerate(interval_ids.tolist())}
            if rows
            else {}
        )
        column_by_sensor = {sensor: index for index, sensor in enumerate(sensors)}
        for row in rows:
            if row[0] in index_by_id and row[1] in column_by_sensor:
                self.cells[index_by_id[row[0]], column_by_sensor[row[1]]] = row[2:]

    def to_rows(self) -> list[IntervalRow]:
        return [
            (int(self.interval_ids[index]), self.sensors[column], *self.cells[index, column].item())
            for index, column in zip(*np.nonzero(self.cells["count"]), strict=True)
        ]

    def find_duplicates(self, times: FloatArray) -> BoolArray:
        """Return a (time, sensor) mask of the times within the span that a cell already covers."""
        cells = self.cells[self._locate_intervals(times)[0]]
        offsets_s = (times % INTERVAL_S).astype(np.float32)[:, None]
        return np.asarray((cells["first_at"] <= offsets_s) & (offsets_s <= cells["last_at"]))

    def add_readings(self, times: FloatArray, values: FloatArray) -> None:
        """Add `values`, which has a row per time and a column per sensor. NaN is no reading."""
        indices, is_tracked = self._locate_intervals(times)
        order = np.flatnonzero(is_tracked)
        if not len(order):
            return
        order = order[np.argsort(times[order], kind="stable")]
        indices, values = indices[order], values[order]
        starts = np.flatnonzero(np.diff(indices, prepend=-1))
        present = ~np.isnan(values)
        offsets_s = (times[order] % INTERVAL_S).astype(np.float32)
        row = np.arange(len(order), dtype=np.int32)[:, None]
        first = np.minimum.reduceat(np.where(present, row, row[-1]), starts)
        last = np.maximum.reduceat(np.where(present, row, row[0]), starts)
        count = np.add.reduceat(present, starts, dtype=np.int32)

        cells = self.cells[indices[starts]]
        cells["total"] += np.add.reduceat(np.where(present, values, 0), starts)
        cells["count"] += count
        newer = (count > 0) & (offsets_s[last] >= cells["last_at"])
        cells["last"][newer] = np.take_along_axis(values, last, axis=0)[newer]
        cells["last_at"][newer] = offsets_s[last][newer]
        older = (count > 0) & (offsets_s[first] < cells["first_at"])
        cells["first_at"][older] = offsets_s[first][older]
        self.cells[indices[starts]] = cells

    def get_range(self, first: int, stop: int) -> NDArray[Any]:
        """Return the cells of the ids in [first, stop). Untracked intervals have a count of 0."""
        tracked_slice = slice(*np.searchsorted(self.interval_ids, (first, stop)))
        cells = np.zeros((stop - first, len(self.sensors)), _CELL_DTYPE)
        cells[self.interval_ids[tracked_slice] - first] = self.cells[tracked_slice]
        return cells

    def _locate_intervals(self, times: FloatArray) -> tuple[IntArray, BoolArray]:
        interval_ids = to_interval_id(times)
        indices = np.searchsorted(self.interval_ids, interval_ids).clip(
            max=len(self.interval_ids) - 1
        )
        return indices, self.interval_ids[indices] == interval_ids
