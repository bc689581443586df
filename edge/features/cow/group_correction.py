"""Remove activity that a whole group shares, as from pen moves, hoof trimming or turnout."""

from typing import NamedTuple

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray
from edge.features.cow import nan_stats
from edge.features.cow.records import RecordedState

# In a smaller group, cows that are in heat together would shift the median.
MIN_GROUP_SIZE = 5
# Cows that were moved together are expected to be restless together.
MIN_MOVED_GROUP_SIZE = 2
# Relative standard deviation, between cows, of the response to a group disturbance.
RESPONSE_RELATIVE_STD = 0.4


class _Group(NamedTuple):
    rows: BoolArray
    # Both masks cover only `rows`.
    is_member: BoolArray
    is_in_median: BoolArray
    min_size: int


class GroupCorrection:
    """Computes the median of each cow's group at each time.

    Synchronised cows are left out of the median, because their heats coincide.
    """

    def __init__(self, records: RecordedState, is_reporting: BoolArray) -> None:
        # True where a cow reported before most of its group, so no correction is possible yet.
        self.ahead_of_group: BoolArray = np.zeros_like(is_reporting)
        self.is_unsettled = records.is_moved.copy()
        self._groups: list[_Group] = []
        is_eligible = ~(records.is_synchronised | records.is_sow)
        for group_id in np.flatnonzero(np.bincount(records.group_ids.ravel())):
            is_member = records.group_ids == group_id
            is_moved = records.is_moved[is_member].any()
            rows = is_member.any(axis=1)
            is_member = is_member[rows]
            is_expected = is_member & is_eligible[rows]
            is_in_median = is_expected & is_reporting[rows]
            reporting_count = is_in_median.sum(axis=0)
            peak_count = np.maximum.accumulate(reporting_count)
            min_size = MIN_MOVED_GROUP_SIZE if is_moved else MIN_GROUP_SIZE
            if peak_count[-1] < min_size:
                continue
            is_complete = reporting_count >= MIN_GROUP_SIZE
            # The group shrinks when members are moved or synchronised.
            expected_count = np.minimum(peak_count, is_expected.sum(axis=0))
            is_waiting = (
                ~is_complete
                & (expected_count >= MIN_GROUP_SIZE)
                & (2 * reporting_count <= expected_count)
            )
            self.ahead_of_group[rows] |= is_member & is_waiting
            self.is_unsettled[rows] &= ~(is_member & is_complete)
            self._groups.append(_Group(rows, is_member, is_in_median, min_size))

    def compute_weights(self, effect_size: FloatArray) -> FloatArray:
        """Return weights from 0 to 1: 1 where a cow exceeds its group by a typical heat's change.

        Z-scores alone are not enough: the same disturbance gives a low-variance cow a much higher
        one.
        """
        group_median = np.maximum(self.compute_group_median(effect_size), 0)
        return np.where(
            np.isnan(effect_size), 1, ((effect_size - group_median) / (1 + group_median)).clip(0, 1)
        )

    def compute_group_median(self, values: FloatArray) -> FloatArray:
        """Return the median of each cow's group, or 0 where too few members reported."""
        group_median = np.zeros_like(values)
        for rows, is_member, is_in_median, min_size in self._groups:
            median = nan_stats.compute_median(
                np.where(is_in_median, values[rows], np.nan), 0, min_count=min_size
            )
            group_median[rows] += is_member * nan_stats.fill_zeros(median)
        return group_median


def subtract_group_median(scores: FloatArray, group_median: FloatArray) -> FloatArray:
    """Subtract `group_median` from `scores`, and rescale for the added variance."""
    response_std = RESPONSE_RELATIVE_STD * group_median
    corrected: FloatArray = (scores - group_median) / np.sqrt(1 + response_std * response_std)
    return corrected
