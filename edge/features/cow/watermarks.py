"""Per-cow event-time watermarks, each advanced only by that cow's readings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isnan

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.times import DAY, HOUR
from edge.features.cow.activity_columns import MAX_ANIMALS
from edge.features.cow.bins import BinCache
from edge.features.cow.time_confirmation import (
    MAX_CHAIN_GAP_S,
    MAX_RUN_GAP_S,
    MAX_STEP_HOURS,
    ReadingTimeline,
    compute_elapsed_s,
)
from edge.features.cow.types import AnimalWatermark


@dataclass(frozen=True)
class WatermarkAdvance:
    """The watermarks that one day's readings reached, in time order, and each row's range."""

    rows: IntArray
    times: FloatArray
    before: FloatArray
    # The minimum of the previous watermark and the time of the first new reading.
    earliest: FloatArray
    after: FloatArray
    # The days that may have pending hours, in ascending order.
    days: list[int]

    def mark_for_reevaluation(self, row: int, time: float) -> None:
        """Mark the hours of `row` from `time` onwards as pending."""
        self.earliest[row] = min(self.earliest[row], time)

    def get_pending_hours(self, day: int) -> BoolArray:
        """Return a mask of the hours that the watermark just passed or a late reading affects."""
        ends = (day * 24 + np.arange(1, 25)) * HOUR
        return (self.earliest[:, None] < ends) & (ends <= self.after[:, None])

    def get_evaluation_time(self, row: int, hour: int) -> float:
        """Return the watermark of `row` at which `hour` could first be evaluated."""
        end = (hour + 1.0) * HOUR
        if self.before[row] >= end:
            return float(self.before[row])
        start = self.times.searchsorted(end)
        return float(self.times[start + (self.rows[start:] == row).argmax()])


def _compute_herd_time(last: FloatArray, last_received: FloatArray) -> float:
    """Return the time that the herd has reached, from the watermarks of its confirmed cows.

    It is the second latest of the cows that still report, leaving out a minority that is far ahead
    of the others, so that neither one tag nor a few with a wrong clock can advance it.
    """
    if not len(last):
        return -np.inf
    ordered = np.sort(last[last_received >= last_received.max() - MAX_RUN_GAP_S])
    ordered = ordered[ordered <= ordered[len(ordered) // 2] + MAX_RUN_GAP_S]
    return float(ordered[-2 if len(ordered) > 2 else -1])


class WatermarkTable:
    """The watermarks of all cows, in arrays with the same rows as the bins."""

    def __init__(self, bins: BinCache, stored: Mapping[str, AnimalWatermark]) -> None:
        # False while old files are imported, whose times say nothing about the sensors' clocks.
        self.can_rewind = True
        self._bins = bins
        # Twice the limit, because the bins allocate spare rows. An unconfirmed run_start is NaN.
        self._times = np.tile([[np.inf], [-np.inf], [-np.inf], [np.nan]], 2 * MAX_ANIMALS)
        self._first, self._last, self._last_received, self._run_start = self._times
        self._candidates: dict[int, tuple[float, ...]] = {}
        self._previous_runs: dict[int, tuple[float, float] | None] = {}
        self._is_unsaved = np.zeros(2 * MAX_ANIMALS, np.bool_)
        for animal, watermark in stored.items():
            self._set_watermark(bins.get_or_add_row(animal), watermark)

    def find_watermark(self, animal: str) -> AnimalWatermark | None:
        if animal not in self._bins:
            return None
        watermark = self._get_watermark(self._bins.get_or_add_row(animal))
        return watermark if watermark.first <= watermark.last else None

    def to_dict(self) -> dict[str, AnimalWatermark]:
        return {
            animal: watermark
            for animal in self._bins.animals
            if (watermark := self.find_watermark(animal))
        }

    def drain_unsaved(self) -> dict[str, AnimalWatermark]:
        """Return the watermarks that changed since the last call, for the caller to store."""
        rows = np.flatnonzero(self._is_unsaved).tolist()
        self._is_unsaved[:] = False
        return {self._bins.animals[row]: self._get_watermark(row) for row in rows}

    def get_herd_time(self) -> float:
        rows = np.flatnonzero(~np.isnan(self._run_start[: self._bins.row_capacity]))
        return _compute_herd_time(self._last[rows], self._last_received[rows])

    def get_herd_watermark(self) -> AnimalWatermark:
        """Return the watermark with the longest run of those that are at the herd time."""
        rows = np.flatnonzero(self._get_confirmed_last() == self.get_herd_time())
        if np.isnan(self._run_start[rows]).all():
            return AnimalWatermark(np.inf, -np.inf, -np.inf)
        return self._get_watermark(int(rows[np.nanargmin(self._run_start[rows])]))

    def compute_age_s(self, animal: str, since: float, herd_watermark: AnimalWatermark) -> float:
        """Return the time past `since` that both `animal` and the herd have reached.

        The herd is left out if `since` is ahead of it, and so is in the time of the cow's clock.
        """
        watermark = self.find_watermark(animal)
        age_s = compute_elapsed_s(watermark, since) if watermark else 0
        if since > herd_watermark.last:
            return age_s
        return min(age_s, compute_elapsed_s(herd_watermark, since))

    def advance_watermarks(self, rows: IntArray, times: FloatArray) -> WatermarkAdvance:
        """Add the times of one day's new readings, which must be in ascending order."""
        before, previous_herd_time = self._get_confirmed_last(), self.get_herd_time()
        earliest = np.where(before > -np.inf, before, np.inf)
        np.minimum.at(earliest, rows, times)
        is_regular = self._find_regular_rows(rows, times)[rows]
        is_regular |= self._extend_sparse_chains(rows, times)
        np.maximum.at(self._last, rows[is_regular], times[is_regular])
        confirmed = self._add_irregular_times(rows[~is_regular], times[~is_regular])
        after = self._get_confirmed_last()
        self._update_last_received(np.flatnonzero(np.bincount(rows)), before, previous_herd_time)

        days = {int(time // DAY) for time in times[:1]}
        if confirmed:
            confirmed_rows, confirmed_times, watermark_times = map(
                np.array, zip(*confirmed, strict=True)
            )
            days.update((confirmed_times // DAY).astype(int).tolist())
            np.minimum.at(earliest, confirmed_rows, confirmed_times)
            times = np.concatenate([times[is_regular], watermark_times])
            order = np.argsort(times, kind="stable")
            rows, times = np.concatenate([rows[is_regular], confirmed_rows])[order], times[order]
        before[after < before] = -np.inf
        return WatermarkAdvance(rows, times, before, earliest, after, _list_affected_days(days))

    def get_confirmed_mask(self, rows: IntArray, hour: int) -> BoolArray:
        """Return which of `rows` have reached `hour`, or all if most cows reported on its day."""
        has_reached: BoolArray = self._get_confirmed_last()[rows] >= hour * HOUR
        if has_reached.all():
            return has_reached
        count, herd_count = (
            self._bins.get_reported_mask(int(time // DAY)).any(axis=1).sum()
            for time in (hour * HOUR, max(self.get_herd_time(), 0))
        )
        return has_reached | bool(2 * count > herd_count)

    def build_reevaluation(self, animals: Iterable[str], duration_s: float) -> WatermarkAdvance:
        """Return an advance that marks the last `duration_s` of each of `animals` as pending."""
        last = self._get_confirmed_last()
        rows = [self._bins.get_or_add_row(animal) for animal in animals if animal in self._bins]
        earliest = np.full_like(last, np.inf)
        earliest[rows] = last[rows] - duration_s
        days = {
            day
            for row in rows
            if last[row] > -np.inf
            for day in range(int(earliest[row] // DAY), int(last[row] // DAY) + 1)
        }
        no_rows, no_times = np.empty(0, np.int64), np.empty(0)
        return WatermarkAdvance(no_rows, no_times, last, earliest, last, sorted(days))

    def _get_confirmed_last(self) -> FloatArray:
        row_count = self._bins.row_capacity
        return np.where(np.isnan(self._run_start[:row_count]), -np.inf, self._last[:row_count])

    def _find_regular_rows(self, rows: IntArray, times: FloatArray) -> BoolArray:
        """Return a mask of the rows whose new times all follow their watermark in small steps.

        For them, `ReadingTimeline` would only advance `last`, which is faster to do in bulk.
        """
        last = self._get_confirmed_last()
        is_regular = last > -np.inf
        is_regular[list(self._candidates)] = False
        is_regular[rows[times < last[rows]]] = False
        hours = np.zeros((len(last), 25))
        hours[:, 0] = np.floor(np.maximum(last, 0) / HOUR)
        reading_hours = (times / HOUR).astype(np.int64)
        hours[rows, 1 + reading_hours % 24] = reading_hours
        steps = np.diff(np.maximum.accumulate(hours, axis=1))
        is_regular &= steps.max(axis=1) <= MAX_STEP_HOURS
        return is_regular

    def _extend_sparse_chains(self, rows: IntArray, times: FloatArray) -> BoolArray:
        """Return a mask of the readings that are their cow's only one and continue its chain.

        This is what `ReadingTimeline` would do for daily totals, without its cost per reading.
        """
        last = self._get_confirmed_last()[rows]
        is_next: BoolArray = (np.bincount(rows)[rows] == 1) & (times - last <= MAX_CHAIN_GAP_S)
        is_next &= times - last >= (MAX_STEP_HOURS + 1) * HOUR
        indices = np.flatnonzero(is_next)
        for index, row, previous, time in zip(
            *(
                column.tolist()
                for column in (indices, rows[indices], last[indices], times[indices])
            ),
            strict=True,
        ):
            chain = self._candidates.get(row, ())
            if (
                len(chain) == 2
                and chain[1] == previous
                and 0 < previous - chain[0] <= MAX_CHAIN_GAP_S
            ):
                self._candidates[row] = previous, time
            else:
                is_next[index] = False
        return is_next

    def _add_irregular_times(
        self, rows: IntArray, times: FloatArray
    ) -> list[tuple[int, float, float]]:
        """Return the row, the time and the resulting watermark of each confirmation."""
        timelines: dict[int, ReadingTimeline] = {}
        confirmed = []
        for row, time in zip(rows.tolist(), times.tolist(), strict=True):
            if (timeline := timelines.get(row)) is None:
                timeline = timelines[row] = ReadingTimeline.from_watermark(self._get_watermark(row))
            confirmed_times = timeline.add_time(time, can_rewind=self.can_rewind)
            confirmed += [(row, each_time, timeline.last) for each_time in confirmed_times]
        for row, timeline in timelines.items():
            self._set_watermark(row, timeline.to_watermark())
        return confirmed

    def _update_last_received(
        self, rows: IntArray, before: FloatArray, previous_herd_time: float
    ) -> None:
        """Set `last_received` of `rows`, which is in herd time even if a cow's clock is wrong.

        It also advances with the cow's own steps, so that the cows that still report take over the
        herd time when the others have stopped.
        """
        last, received = self._last[rows], self._last_received[rows]
        steps = last - before[rows]
        progress = np.where((steps > 0) & (steps <= MAX_CHAIN_GAP_S), steps, 0)
        self._last_received[rows] = np.maximum(received, max(previous_herd_time, 0))
        herd_time = self.get_herd_time()
        self._last_received[rows] = np.maximum(
            self._last_received[rows], np.minimum(last, np.maximum(herd_time, received + progress))
        )
        self._is_unsaved[rows] = True
        # After the herd time has moved back, arrivals that were stamped with the wrong one follow.
        if herd_time < previous_herd_time - MAX_RUN_GAP_S:
            is_ahead = self._last_received > herd_time
            self._last_received[is_ahead] = herd_time
            self._is_unsaved |= is_ahead

    def _get_watermark(self, row: int) -> AnimalWatermark:
        first, last, last_received, run_start = self._times[:, row].tolist()
        return AnimalWatermark(
            first,
            last,
            last_received,
            None if isnan(run_start) else run_start,
            self._candidates.get(row, ()),
            self._previous_runs.get(row),
        )

    def _set_watermark(self, row: int, watermark: AnimalWatermark) -> None:
        self._times[:, row] = watermark[:4]
        self._previous_runs[row] = watermark.previous_run
        self._candidates.pop(row, None)
        if watermark.candidates:
            self._candidates[row] = watermark.candidates


def _list_affected_days(days: set[int]) -> list[int]:
    """The previous day's last hour may be pending, and late readings affect the next day."""
    return sorted({day + offset for day in days for offset in (-1, 0, 1)})
