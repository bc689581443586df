"""Summaries of the 24 hours of bins that end at a given hour, and each cow's reporting interval."""

from typing import NamedTuple

import numpy as np

from edge.common.types.arrays import FloatArray, IntArray
from edge.features.cow import nan_stats
from edge.features.cow.bins import BinCache
from edge.features.cow.measures import MEASURES, SUPPORTING_SIGNS

# The reporting interval is estimated from this many preceding days.
INTERVAL_HISTORY_DAYS = 10


class WindowSummary(NamedTuple):
    """One measure over 24 hours. Each array has one element per cow, and NaN is missing."""

    # The mean over the hours of each hour's mean reading.
    level: FloatArray
    # The level of the window's last hour.
    last_level: FloatArray
    hour_count: FloatArray
    reading_count: FloatArray
    # For running totals: the mean increase per hour, and the counts of rises and falls.
    rate: FloatArray
    rise_count: FloatArray
    fall_count: FloatArray


def summarize_window(bins: BinCache, hour: int) -> dict[str, FloatArray]:
    """Return each measure's stacked `WindowSummary` for the 24 hours up to and including `hour`."""
    day, hour_of_day = divmod(hour, 24)
    # The 24 hours before the window hold the predecessor of its first reading.
    days, columns = range(day - 2, day + 1), slice(hour_of_day + 1, hour_of_day + 49)
    summaries = {}
    for name in bins.list_measures(days[1:]):
        hourly_bins = bins.get_hourly_bins(name, days)
        totals, counts = hourly_bins.total[:, columns], hourly_bins.reading_count[:, columns]
        # Most columns are empty for slow sensors.
        offsets = np.flatnonzero(counts.any(axis=0))
        if len(offsets) and offsets[-1] >= 24:
            summaries[name] = np.array(
                _summarize_columns(totals[:, offsets], counts[:, offsets].astype(float), offsets)
            )
    return summaries


def _summarize_columns(totals: FloatArray, counts: FloatArray, offsets: IntArray) -> WindowSummary:
    """`offsets` are the columns' hours, from 0 to 47. The window starts at 24."""
    levels = nan_stats.compute_ratio(totals, counts)
    latest = np.maximum.accumulate(np.where(counts > 0, np.arange(len(offsets)), 0), axis=1)
    start = int(np.searchsorted(offsets, 24))
    previous = latest[:, np.maximum(np.arange(start, len(offsets)) - 1, 0)]
    in_window = levels[:, start:]
    rates = nan_stats.compute_ratio(
        in_window - levels[np.arange(len(levels))[:, None], previous],
        offsets[start:] - offsets[previous],
    )
    return WindowSummary(
        level=nan_stats.compute_mean(in_window)[:, 0],
        last_level=levels[:, -1] + (0 if offsets[-1] == 47 else np.nan),
        hour_count=(counts[:, start:] > 0).sum(axis=1),
        reading_count=counts[:, start:].sum(axis=1),
        # A counter that decreased has wrapped or was reset, so its increment is unknown.
        rate=nan_stats.compute_mean(np.where(rates >= 0, rates, np.nan))[:, 0],
        rise_count=(rates > 0).sum(axis=1),
        fall_count=(rates < 0).sum(axis=1),
    )


def count_reported_hours(bins: BinCache, day: int) -> FloatArray:
    """Return the most hours of `day` in which a cow reported one measure, or NaN for none.

    Measures of activity and lying take precedence, since heats are found in those.
    """
    leading, supporting = np.zeros((2, bins.row_capacity))
    for name in bins.list_measures([day]):
        counts = supporting if MEASURES[name].sign in SUPPORTING_SIGNS else leading
        is_reported = bins.get_hourly_bins(name, [day]).reading_count > 0
        np.maximum(counts, is_reported.sum(axis=1), out=counts)
    hour_counts = np.where(leading > 0, leading, supporting)
    return np.where(hour_counts > 0, hour_counts, np.nan)
