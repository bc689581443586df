"""One cow's smoothed readings and baseline, for charts."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.common.types.arrays import FloatArray
from edge.common.types.times import DAY, HOUR
from edge.features.cow import nan_stats
from edge.features.cow.baseline import BASELINE_DAYS, MAX_HOURLY_INTERVAL_HOURS, Baseline
from edge.features.cow.bins import HourlyBins
from edge.features.cow.measures import MEASURES, Measure


@dataclass(frozen=True)
class ChartSeries:
    """Means over the detector's trailing window, which ends at each time. NaN is a gap."""

    label: str
    times: FloatArray
    values: FloatArray
    # NaN until the cow has enough history for a baseline.
    baseline: FloatArray

    def trim_to_range(self, start: float, end: float) -> "ChartSeries":
        """Return the hours that contain `start` and `end`, and those between them."""
        is_in_range = (self.times > start) & (self.times <= end + HOUR)
        return ChartSeries(
            self.label,
            self.times[is_in_range],
            self.values[is_in_range],
            self.baseline[is_in_range],
        )


def select_primary_measure(names: Collection[str]) -> Measure | None:
    """Return the most informative measure in `names`, by the order of `MEASURES`."""
    return next((measure for measure in MEASURES.values() if measure.name in names), None)


def build_chart_series(measure: Measure, hourly_bins: HourlyBins, first_day: int) -> ChartSeries:
    """Build the series from `hourly_bins`, which has one row and covers whole days."""
    # One row per day, with its history, so that all baselines are estimated in one call.
    history_hours = BASELINE_DAYS * 24
    total, reading_count = (
        sliding_window_view(np.pad(row[0], (history_hours, 0)), history_hours + 24)[::24]
        for row in hourly_bins
    )
    baseline = Baseline.from_bins(
        measure, HourlyBins(total[:, :history_hours], reading_count[:, :history_hours])
    )
    levels = baseline.reporting.compute_levels(HourlyBins(total[:, -48:], reading_count[:, -48:]))[
        :, 24:
    ]
    values, expected = levels.reshape(1, -1), baseline.expected.reshape(1, -1)

    # A slow sensor has too few readings for a shorter window.
    is_slow = (reading_count[:, -24:] > 0).sum(axis=1).max() < 24 / MAX_HOURLY_INTERVAL_HOURS
    window_hours = 24 if is_slow else measure.window_hours

    def smooth_series(series: FloatArray) -> FloatArray:
        series = np.where(np.isnan(values), np.nan, series)
        sums = nan_stats.compute_trailing_sums(series, window_hours)
        bin_counts = nan_stats.count_trailing_values(series, window_hours)
        means: FloatArray = np.where(
            2 * bin_counts >= bin_counts.max(), nan_stats.compute_ratio(sums, bin_counts), np.nan
        )[0]
        return means

    times = first_day * DAY + np.arange(1.0, values.size + 1) * HOUR
    return ChartSeries(measure.label, times, smooth_series(values), smooth_series(expected))
