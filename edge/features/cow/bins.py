"""Activity readings aggregated into hourly bins, cached by day.

Arrays here and in the modules that read them have one row per cow and one column per hour.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.features.cow.types import Bin

# The days of bins that evaluating one day can read: for its calibration, and that one's baselines.
HISTORY_DAYS = 27
# More than that, so readings in time order never need an evicted day.
MAX_CACHED_DAYS = HISTORY_DAYS + 3

BinLoader = Callable[[int, int], Iterable[Bin]]


class HourlyBins(NamedTuple):
    """The sum and the number of the readings in each (cow, hour) bin."""

    total: FloatArray
    reading_count: NDArray[np.uint8]


class _DayGrid:
    """The bins of one measure on one day."""

    def __init__(self, row_count: int) -> None:
        self.total = np.zeros((row_count, 24))
        self.reading_count = np.zeros((row_count, 24), np.uint8)
        self.minutes = np.zeros((row_count, 24), np.uint64)

    def resize_rows(self, row_count: int) -> None:
        padding = ((0, row_count - len(self.total)), (0, 0))
        self.total, self.reading_count = (
            np.pad(self.total, padding),
            np.pad(self.reading_count, padding),
        )
        self.minutes = np.pad(self.minutes, padding)


class BinCache:
    """An LRU cache of days of bins. It also assigns each animal its row index."""

    def __init__(self, load_bins: BinLoader | None = None) -> None:
        """`load_bins(first_hour, end_hour)` returns the stored bins on a cache miss."""
        self.animals: list[str] = []
        self.row_capacity = 0
        self._row_by_animal: dict[str, int] = {}
        self._load_bins = load_bins
        self._days: OrderedDict[int, dict[str, _DayGrid]] = OrderedDict()
        self._unsaved: list[Bin] = []

    def __contains__(self, animal: str) -> bool:
        return animal in self._row_by_animal

    def get_or_add_row(self, animal: str) -> int:
        if animal not in self._row_by_animal:
            self._row_by_animal[animal] = len(self.animals)
            self.animals.append(animal)
            if len(self.animals) > self.row_capacity:
                self._resize_rows(self.row_capacity + self.row_capacity // 8 + 8)
        return self._row_by_animal[animal]

    def assign_rows(self, animals: Sequence[str], max_animals: int) -> IntArray:
        """Return the row index of each of `animals`, or -1 if it would exceed `max_animals`."""
        rows = np.array([self._row_by_animal.get(animal, -1) for animal in animals], np.int64)
        for index in np.flatnonzero(rows < 0).tolist():
            if len(self.animals) < max_animals or animals[index] in self:
                rows[index] = self.get_or_add_row(animals[index])
        return rows

    def add_readings(
        self, day: int, measure: str, rows: IntArray, times: FloatArray, values: FloatArray
    ) -> BoolArray:
        """Add one day's readings. Return a mask of the first reading per cow and minute."""
        grid = self._ensure_grid(self._get_day(day), measure)
        minute_of_day = ((times - day * DAY) // MINUTE).astype(np.int64)
        keys, first_indices = np.unique(rows * (DAY // MINUTE) + minute_of_day, return_index=True)
        cells, minutes = np.divmod(keys, HOUR // MINUTE)
        bits = np.uint64(1) << minutes.astype(np.uint64)
        is_new = grid.minutes.take(cells) & bits == 0
        cells, bits, first_indices = cells[is_new], bits[is_new], first_indices[is_new]
        # Accumulate sequentially in time order, so that rounding does not depend on batching.
        np.add.at(grid.total.reshape(-1), cells, values[first_indices])
        np.add.at(grid.minutes.reshape(-1), cells, bits)
        np.add.at(grid.reading_count.reshape(-1), cells, np.uint8(1))
        if self._load_bins:
            self._unsaved += self._to_bins(day, measure, grid, np.unique(cells))
        is_added = np.zeros(len(times), np.bool_)
        is_added[first_indices] = True
        return is_added

    def list_measures(self, days: Sequence[int]) -> set[str]:
        return {measure for day in days for measure in self._get_day(day)}

    def get_hourly_bins(self, measure: str, days: Sequence[int]) -> HourlyBins:
        """Return the bins of `measure` for `days`, concatenated along the hour axis."""
        grids = [self._get_day(day).get(measure) or _DayGrid(self.row_capacity) for day in days]
        return HourlyBins(
            np.concatenate([grid.total for grid in grids], axis=1),
            np.concatenate([grid.reading_count for grid in grids], axis=1),
        )

    def get_reported_mask(self, day: int) -> BoolArray:
        """Return a mask of the (cow, hour) cells of `day` that have a reading of any measure."""
        is_reported = np.zeros((self.row_capacity, 24), np.bool_)
        for grid in self._get_day(day).values():
            is_reported |= grid.reading_count > 0
        return is_reported

    def drain_unsaved(self) -> list[Bin]:
        """Return the bins that changed since the last call, for the caller to store."""
        unsaved, self._unsaved = self._unsaved, []
        return unsaved

    def _get_day(self, day: int) -> dict[str, _DayGrid]:
        if day not in self._days:
            self._days[day] = self._load_day(day)
            if len(self._days) > MAX_CACHED_DAYS:
                self._days.popitem(last=False)
        self._days.move_to_end(day)
        return self._days[day]

    def _load_day(self, day: int) -> dict[str, _DayGrid]:
        grids: dict[str, _DayGrid] = {}
        saved = self._load_bins(day * 24, day * 24 + 24) if self._load_bins else ()
        # A day can be evicted in the batch that changed it, before the caller has stored it.
        for stored in (*saved, *(each for each in self._unsaved if each.hour // 24 == day)):
            grid = self._ensure_grid(grids, stored.measure)
            cell = self._row_by_animal[stored.animal], stored.hour % 24
            grid.total[cell] = stored.total
            grid.minutes[cell] = stored.minutes
            grid.reading_count[cell] = stored.minutes.bit_count()
        return grids

    def _ensure_grid(self, grids: dict[str, _DayGrid], measure: str) -> _DayGrid:
        if measure not in grids:
            grids[measure] = _DayGrid(self.row_capacity)
        return grids[measure]

    def _resize_rows(self, row_count: int) -> None:
        self.row_capacity = row_count
        for grids in self._days.values():
            for grid in grids.values():
                grid.resize_rows(row_count)

    def _to_bins(self, day: int, measure: str, grid: _DayGrid, cells: IntArray) -> list[Bin]:
        totals, minutes = grid.total.take(cells).tolist(), grid.minutes.take(cells).tolist()
        return [
            Bin(day * 24 + cell % 24, self.animals[cell // 24], measure, total, bits)
            for cell, total, bits in zip(cells.tolist(), totals, minutes, strict=True)
        ]
