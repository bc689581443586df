"""Converts naive local times to epoch seconds across daylight saving time transitions."""

from datetime import tzinfo

import numpy as np

from edge.adapters.tables.cells.parsed import CellError, CellErrors
from edge.common.types.arrays import FloatArray, IntArray
from edge.common.types.times import MINUTE
from edge.common.types.timestamps import FoldTracker, get_utc_offsets

# UTC offsets change only at multiples of 15 minutes.
_QUARTER_HOUR_S = 15 * MINUTE
_TIMEZONE_ADVICE = "Give the times a UTC offset, or name the clock's true zone with --timezone"


class LocalTimeConverter:
    """Resolves the repeated autumn hour from the order of each subject's rows."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._fold_tracker = FoldTracker()

    def to_epoch_seconds(
        self, local_s: FloatArray, subjects: IntArray
    ) -> tuple[FloatArray, CellErrors]:
        """Convert `local_s` (local times encoded as if UTC). Also return the errors by index."""
        if (fixed_offset := self._zone.utcoffset(None)) is not None:
            return local_s - fixed_offset.total_seconds(), {}
        quarters, quarter_indices = np.unique(local_s // _QUARTER_HOUR_S, return_inverse=True)
        offset_before, offset_after = np.array(
            [get_utc_offsets(q * _QUARTER_HOUR_S, self._zone) for q in quarters]
        ).T[:, quarter_indices]
        epoch_s = local_s - offset_before
        gap_message = (
            f"does not exist in {self._zone}, where clocks went forward then. {_TIMEZONE_ADVICE}"
        )
        errors = dict.fromkeys(
            np.flatnonzero(offset_before < offset_after).tolist(), CellError(gap_message)
        )
        for index in np.flatnonzero(offset_before > offset_after).tolist():
            backward_steps = self._fold_tracker.count_backward_steps(
                int(subjects[index]), float(local_s[index])
            )
            if backward_steps == 1:
                epoch_s[index] = local_s[index] - offset_after[index]
            elif backward_steps:
                errors[index] = CellError(
                    f"came twice in {self._zone}, and the rows are out of order. {_TIMEZONE_ADVICE}"
                )
        return epoch_s, errors
