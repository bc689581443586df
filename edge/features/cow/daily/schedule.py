"""Decide when each cow's 24-hour window is evaluated.

An hour is evaluated once the herd time has passed it, and most of the herd has reported it. For
input in time order, the order of evaluation is independent of the batching.
"""

from collections.abc import Callable

import numpy as np

from edge.common.types.arrays import BoolArray, IntArray
from edge.common.types.times import HOUR
from edge.features.cow.time_confirmation import MAX_RUN_GAP_S
from edge.features.cow.watermarks import WatermarkTable

# A fast sensor's window is evaluated at the end of each period of this many hours, and a slow
# sensor's at each reading.
CHECK_PERIOD_HOURS = 6
# An hour that most of the herd never reports is evaluated this much later.
QUORUM_TIMEOUT_HOURS = 24


class EvaluationSchedule:
    """The rows whose window is still to be evaluated, by the window's last hour."""

    def __init__(self, watermarks: WatermarkTable, has_quorum: Callable[[int], bool]) -> None:
        self._watermarks = watermarks
        self._has_quorum = has_quorum
        self._rows_by_hour: dict[int, IntArray] = {}

    def add_readings(self, rows: IntArray, hours: IntArray, is_slow: BoolArray) -> None:
        period_ends = hours - hours % CHECK_PERIOD_HOURS + CHECK_PERIOD_HOURS - 1
        window_hours = np.where(is_slow, hours, period_ends)
        for hour in np.unique(window_hours).tolist():
            self._add_rows(hour, rows[window_hours == hour])

    def pop_due(self, current_hour: int) -> list[tuple[int, IntArray]]:
        """Remove and return the (hour, rows) that are due by `current_hour`, in that order.

        One cow's time makes no hour due that the herd is about to report. Hours further ahead are
        those of cows with their own clocks.
        """
        herd_time = self._watermarks.get_herd_time()
        due_times = sorted(
            (hour if self._has_quorum(hour) else hour + QUORUM_TIMEOUT_HOURS, hour)
            for hour in self._rows_by_hour
            if hour < current_hour
        )
        return [
            (hour, rows)
            for due_hour, hour in due_times
            if due_hour < current_hour
            and not 0 < (due_hour + 1) * HOUR - herd_time <= MAX_RUN_GAP_S
            and len(rows := self._pop_confirmed(hour))
        ]

    def pop_slow(
        self, is_slow: Callable[[int], BoolArray], *, require_quorum: bool
    ) -> list[tuple[int, IntArray]]:
        """Remove and return the rows of slow sensors, whose windows need no further reading.

        `is_slow(day)` returns a mask with one element per row.
        """
        return [
            (hour, rows)
            for hour in sorted(self._rows_by_hour)
            if (is_selected := is_slow(hour // 24)[self._rows_by_hour[hour]]).any()
            and (not require_quorum or self._has_quorum(hour))
            and len(rows := self._pop_confirmed(hour, is_selected))
        ]

    def _pop_confirmed(self, hour: int, is_selected: BoolArray | bool = True) -> IntArray:
        """Remove and return the selected rows of `hour`, except those that may be strays."""
        rows = self._rows_by_hour.pop(hour)
        period_start = hour - hour % CHECK_PERIOD_HOURS
        is_popped = self._watermarks.get_confirmed_mask(rows, period_start) & is_selected
        self._add_rows(hour, rows[~is_popped])
        return rows[is_popped]

    def _add_rows(self, hour: int, rows: IntArray) -> None:
        if len(rows):
            all_rows = np.concatenate([self._rows_by_hour.get(hour, rows[:0]), rows])
            self._rows_by_hour[hour] = np.flatnonzero(np.bincount(all_rows))
