"""Resamples fixes to regular ticks. Tick n is at time n × `interval_s`.

Data is processed in quarter hours: every local midnight starts one, and its arrays fit in the CPU
cache.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from edge.common.types.arrays import IntArray
from edge.common.types.ragged import expand_ranges_with_indices
from edge.common.types.times import MINUTE
from edge.features.proximity.positions.types import Fixes

QUARTER_S = 15 * MINUTE


@dataclass(frozen=True)
class Samples:
    """Each tag's current fix at each tick of one quarter hour, sorted by tag and tick."""

    quarter: int
    ticks: range
    tick: IntArray
    fixes: Fixes
    zone: IntArray


def to_quarter(time: float) -> int:
    """Return the index of the quarter hour that contains `time`."""
    return int(time // QUARTER_S)


def compute_quarters(fixes: Fixes) -> IntArray:
    return (fixes.time / QUARTER_S).astype(np.int32)


def split_by_quarter(fixes: Fixes) -> Iterator[tuple[int, Fixes]]:
    quarter = compute_quarters(fixes)
    if np.any(quarter[1:] < quarter[:-1]):
        order = np.argsort(quarter, kind="stable")
        fixes, quarter = fixes.select_rows(order), quarter[order]
    start = 0
    while start < len(quarter):
        end = int(np.searchsorted(quarter, quarter[start], "right"))
        yield int(quarter[start]), fixes.select_rows(slice(start, end))
        start = end


def select_latest_per_tick(fixes: Fixes, interval_s: int) -> Fixes:
    """Keep each tag's latest fix per tick, sorted by tag and time.

    Memory grows with the time span of `fixes`, so it must be short.
    """
    return fixes.select_rows(_find_latest_rows(fixes, interval_s)) if fixes else fixes


def select_significant_fixes(
    fixes: Fixes, interval_s: int, moving_tags: Collection[str] = ()
) -> Fixes:
    """Keep the fixes that can affect a day: the latest per tick, and each tag's bounding box.

    The box only decides whether a tag is static, so it is omitted for `moving_tags`.
    """
    rows = [_find_latest_rows(fixes, interval_s)]
    needs_box = np.array([name not in moving_tags for name in fixes.names])
    for values in (fixes.x, -fixes.x, fixes.y, -fixes.y) if needs_box.any() else ():
        maxima, extreme_rows = np.full(len(fixes.names), -np.inf), np.full(len(fixes.names), -1)
        np.maximum.at(maxima, fixes.tag, values)
        at_maximum = np.flatnonzero(values == maxima[fixes.tag])
        extreme_rows[fixes.tag[at_maximum]] = at_maximum
        rows.append(extreme_rows[needs_box & (extreme_rows >= 0)])
    selected = np.unique(np.concatenate(rows))
    # Sorted by tag, neighbouring values are similar and compress well.
    return fixes.select_rows(selected[np.argsort(fixes.tag[selected], kind="stable")])


def _find_latest_rows(fixes: Fixes, interval_s: int) -> IntArray:
    key = _compute_first_tick(fixes, interval_s)
    key -= key.min()
    tick_count = int(key.max()) + 1
    key += fixes.tag.astype(np.int64) * tick_count
    key_count = len(fixes.names) * tick_count

    rows = np.arange(len(fixes))
    # Break ties in time by x and y, so that the result is independent of arrival order.
    for column in (fixes.time, fixes.x, fixes.y):
        values = column if len(rows) == len(column) else column[rows]
        maxima = np.full(key_count, -np.inf)
        np.maximum.at(maxima, key, values)
        at_maximum = np.flatnonzero(values == maxima[key])
        rows, key = rows[at_maximum], key[at_maximum]
        if len(rows) == np.count_nonzero(maxima > -np.inf):
            break
    selected_rows = np.full(key_count, -1)
    selected_rows[key] = rows
    return selected_rows[selected_rows >= 0]


def resample_fixes(
    fixes: Fixes, ticks: range, interval_s: int, max_age_s: float
) -> tuple[IntArray, Fixes]:
    """Repeat each fix until the tag's next fix or `max_age_s` (zero-order hold).

    `fixes` must come from `select_latest_per_tick`. Return the tick and the fix of each sample.
    """
    first = _compute_first_tick(fixes, interval_s)
    stop = np.floor((fixes.time + max_age_s) / interval_s).astype(np.int64) + 1
    rows_with_successor = np.flatnonzero(fixes.tag[:-1] == fixes.tag[1:])
    stop[rows_with_successor] = np.minimum(
        stop[rows_with_successor], first[rows_with_successor + 1]
    )
    first, stop = np.maximum(first, ticks.start), np.minimum(stop, ticks.stop)
    rows, tick = expand_ranges_with_indices(first, np.maximum(stop - first, 0))
    return tick, fixes.select_rows(rows)


def find_tag_runs(tag: IntArray) -> tuple[IntArray, IntArray]:
    """Return the first and last row index of each tag. `tag` must be sorted."""
    return np.flatnonzero(np.diff(tag, prepend=-1)), np.flatnonzero(np.diff(tag, append=-1))


def _compute_first_tick(fixes: Fixes, interval_s: int) -> IntArray:
    return np.ceil(fixes.time / interval_s).astype(np.int64)
