"""Recognise 8-bit step counters, and turn their readings into running totals.

Such a counter wraps several times a day, so it must be unwrapped before readings are binned.
"""

from collections.abc import Mapping

import numpy as np

from edge.common.types.arrays import FloatArray, IntArray
from edge.common.types.times import DAY
from edge.features.cow.activity_columns import MAX_ANIMALS
from edge.features.cow.bins import BinCache
from edge.features.cow.types import CounterState

MODULUS = 256
# A step of under half the modulus forwards scores +1, and any other change this. A counter nearly
# always steps forwards, and per-interval amounts do so half of the time.
_BACKWARD_SCORE = -2
_OUT_OF_RANGE_SCORE = -100
_MIN_SCORE = 12
_MIN_WRAP_COUNT = 1.5
# The score and the wrap count decay by this factor each day, so that a new sensor is recognised.
_DAILY_DECAY = 0.9


class CounterUnwrapper:
    """Holds each cow's `CounterState`, in arrays with the same rows as the bins."""

    def __init__(self, bins: BinCache, stored: Mapping[str, CounterState]) -> None:
        self._bins = bins
        # Twice the limit, because the bins allocate spare rows.
        self._states = np.zeros((2 * MAX_ANIMALS, len(CounterState._fields)))
        self._is_unsaved = np.zeros(2 * MAX_ANIMALS, np.bool_)
        for animal, state in stored.items():
            if animal in bins:
                self._states[bins.get_or_add_row(animal)] = state

    def unwrap_values(self, rows: IntArray, times: FloatArray, values: FloatArray) -> FloatArray:
        """Return one day's `values`, which are in time order, with those of counters unwrapped.

        A reading that is not newer than its cow's last one is left as it is.
        """
        indices = np.flatnonzero(times > self._states[rows, 0])
        if not len(indices):
            return values
        indices = indices[np.argsort(rows[indices], kind="stable")]
        rows, times, new_values = rows[indices], times[indices], values[indices]
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        lengths = np.diff(starts, append=len(rows))
        last_time, last_value, total, score, wrap_count = self._states[rows[starts]].T
        decay = np.where(last_time // DAY < times[0] // DAY, _DAILY_DECAY, 1)

        def accumulate(initial: FloatArray, increments: FloatArray) -> FloatArray:
            """Return each cow's running sum. Integer `increments` keep it free of rounding."""
            sums = np.cumsum(increments)
            before = np.repeat(sums[starts] - increments[starts], lengths)
            return np.repeat(initial, lengths) + (sums - before)

        is_in_range = (new_values < MODULUS) & (new_values == np.rint(new_values))
        counts = np.where(is_in_range, new_values, 0)
        changes = np.diff(counts, prepend=0)
        changes[starts] = counts[starts] - last_value
        steps = changes + MODULUS * (changes < 0)
        is_forward = steps < MODULUS / 2
        scores = np.where(is_forward, steps > 0, _BACKWARD_SCORE)
        totals = accumulate(total, steps)
        scores = accumulate(
            np.rint(score * decay), np.where(is_in_range, scores, _OUT_OF_RANGE_SCORE)
        )
        wrap_counts = accumulate(wrap_count * decay, 1.0 * (is_forward & (changes < 0)))

        ends = starts + lengths - 1
        self._states[rows[ends]] = np.column_stack(
            [column[ends] for column in (times, counts, totals, scores, wrap_counts)]
        )
        self._is_unsaved[rows[ends]] = True
        is_counter = is_in_range & (scores >= _MIN_SCORE) & (wrap_counts >= _MIN_WRAP_COUNT)
        values = values.copy()
        values[indices[is_counter]] = totals[is_counter]
        return values

    def drain_unsaved(self) -> dict[str, CounterState]:
        """Return the states that changed since the last call, for the caller to store."""
        rows = np.flatnonzero(self._is_unsaved)
        self._is_unsaved[rows] = False
        return {
            self._bins.animals[row]: CounterState(*state)
            for row, state in zip(rows.tolist(), self._states[rows].tolist(), strict=True)
        }
