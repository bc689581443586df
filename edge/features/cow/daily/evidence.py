"""Build the evidence of the 24-hour windows that end at one hour."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.times import HOUR
from edge.features.cow import nan_stats
from edge.features.cow.baseline import MAX_HOURLY_INTERVAL_HOURS
from edge.features.cow.bins import BinCache
from edge.features.cow.calibration import ScoreSample
from edge.features.cow.daily.deviation import (
    DAILY_BASELINE_DAYS,
    MIN_COVERAGE,
    compute_daily_deviation,
    compute_daily_values,
    is_running_total,
)
from edge.features.cow.daily.windows import (
    INTERVAL_HISTORY_DAYS,
    WindowSummary,
    count_reported_hours,
    summarize_window,
)
from edge.features.cow.evidence import Evidence, EvidenceTiming
from edge.features.cow.measures import MEASURES, SUPPORTING_SIGNS
from edge.features.cow.period_cache import PeriodCache
from edge.features.cow.records import RecordedState, RecordIndex
from edge.features.cow.score_models import ScoreModel

_HISTORY_HOURS = 24 * DAILY_BASELINE_DAYS
# The summary of a measure that no cow reported.
_EMPTY_SUMMARY = np.array([np.nan, np.nan, 0, 0, np.nan, 0, 0])[:, None]


@dataclass(frozen=True)
class DailyEvidence:
    """The evidence for one hour. Its arrays have shape (cows, 1)."""

    hour: int
    evidence: Evidence
    # The mean temperature, which is known also for a cow that has no baseline yet.
    temperature_c: FloatArray
    interval_hours: IntArray
    # A running total covers the interval before its time, and any other reading the one after.
    is_cumulative: BoolArray

    def get_timing(self, row: int) -> EvidenceTiming:
        interval_hours = int(self.interval_hours[row, 0])
        end = float((self.hour + 1) * HOUR)
        if interval_hours > MAX_HOURLY_INTERVAL_HOURS and not self.is_cumulative[row, 0]:
            end += (interval_hours - 1) * HOUR
        return EvidenceTiming(end, end, interval_hours)


class DailyEvidenceBuilder:
    """Builds and caches `DailyEvidence`. No result depends on bins after its hour."""

    def __init__(self, bins: BinCache, records: RecordIndex, model: ScoreModel) -> None:
        self._bins = bins
        self._records = records
        self._model = model
        self._row_capacity = 0
        self._hour_counts = PeriodCache[FloatArray](3 * INTERVAL_HISTORY_DAYS)
        self._intervals = PeriodCache[IntArray](4)
        self._summaries = PeriodCache[dict[str, FloatArray]](_HISTORY_HOURS + 48)
        self._evidence = PeriodCache[DailyEvidence](48)

    def invalidate_hours(self, first_hour: int) -> None:
        """Discard what depends on the bins from `first_hour` to the end of its day."""
        day = first_hour // 24
        self._hour_counts.invalidate_range(day, day + 1)
        self._intervals.invalidate_range(day + 1, day + 1 + INTERVAL_HISTORY_DAYS)
        self._summaries.invalidate_range(first_hour, (day + 3) * 24)
        self._evidence.invalidate_range(first_hour, (day + 3) * 24 + _HISTORY_HOURS)

    def get_interval_hours(self, day: int) -> IntArray:
        """Return each cow's typical hours between readings before `day`, or 0 if unknown."""
        self._clear_if_resized()
        return self._intervals.get_or_build(day, self._estimate_interval_hours)

    def has_quorum(self, hour: int) -> bool:
        """Return whether at least half as many windows are complete as a day earlier."""
        now, earlier = (self._count_complete_windows(end, hour - 24) for end in (hour, hour - 24))
        return 2 * now >= earlier

    def build_evidence(self, hour: int) -> DailyEvidence:
        """Build the evidence with the current records, and cache it for `build_sample`."""
        self._clear_if_resized()
        self._evidence.invalidate_range(hour, hour + 1)
        return self._evidence.get_or_build(hour, self._compute_evidence)

    def build_sample(self, day: int) -> ScoreSample:
        """Return the scores of the slow sensors' readings on `day`."""
        is_slow = self.get_interval_hours(day) > MAX_HOURLY_INTERVAL_HOURS
        is_reported = self._bins.get_reported_mask(day) & is_slow[:, None]
        return ScoreSample.from_evidence(
            [
                (
                    self._evidence.get_or_build(day * 24 + column, self._compute_evidence).evidence,
                    is_reported[:, column, None],
                )
                for column in np.flatnonzero(is_reported.any(axis=0)).tolist()
            ]
        )

    def _clear_if_resized(self) -> None:
        if self._row_capacity != self._bins.row_capacity:
            self._row_capacity = self._bins.row_capacity
            for cache in (self._hour_counts, self._intervals, self._summaries, self._evidence):
                cache.clear()

    def _estimate_interval_hours(self, day: int) -> IntArray:
        count_hours = partial(count_reported_hours, self._bins)
        hour_counts = np.array(
            [
                self._hour_counts.get_or_build(earlier_day, count_hours)
                for earlier_day in range(day - INTERVAL_HISTORY_DAYS, day)
            ]
        )
        interval_hours = 24 / nan_stats.compute_median(hour_counts, axis=0)[0]
        return nan_stats.fill_zeros(interval_hours).round().astype(np.int64)

    def _get_summaries(self, hour: int) -> dict[str, FloatArray]:
        self._clear_if_resized()
        return self._summaries.get_or_build(hour, partial(summarize_window, self._bins))

    def _count_complete_windows(self, hour: int, reference_hour: int) -> int:
        """Count the (cow, measure) windows with nearly as many bins as at `reference_hour`."""
        summaries = self._get_summaries(hour)
        counts = (
            np.count_nonzero(
                WindowSummary(*summaries[name]).hour_count
                > MIN_COVERAGE * WindowSummary(*reference).hour_count
            )
            for name, reference in self._get_summaries(reference_hour).items()
            if name in summaries
        )
        return sum(map(int, counts))

    def _compute_evidence(self, hour: int) -> DailyEvidence:
        days = [self._get_summaries(end) for end in range(hour - _HISTORY_HOURS, hour + 1, 24)]
        shape = (self._bins.row_capacity, 1)
        empty = np.broadcast_to(_EMPTY_SUMMARY, (len(_EMPTY_SUMMARY), shape[0]))
        # Day-major memory order makes the reductions over a cow's days several times faster.
        windows = {
            name: WindowSummary(
                *np.array([day.get(name, empty) for day in days]).transpose(1, 2, 0)
            )
            for name in MEASURES
            if name in days[-1]
        }
        # A window with only zeros means that the sensor was not worn. Judge it, but keep it out of
        # later baselines.
        is_worn = np.zeros((shape[0], len(days)), np.bool_, order="F")
        is_worn[:, -1] = True
        is_reporting, is_cumulative = np.zeros((2, *shape), np.bool_)
        for name, summary in windows.items():
            is_worn |= np.abs(summary.level) > 0
            is_reporting |= summary.hour_count[:, -1:] > 0
            if MEASURES[name].sign not in SUPPORTING_SIGNS:
                is_cumulative |= is_running_total(MEASURES[name], summary)
        values = {
            name: compute_daily_values(MEASURES[name], summary, is_worn)
            for name, summary in windows.items()
        }
        interval_hours = self.get_interval_hours(hour // 24)[:, None]
        evidence = Evidence.from_deviations(
            {name: compute_daily_deviation(MEASURES[name], days) for name, days in values.items()},
            is_reporting,
            self._compute_records(hour, interval_hours),
            self._model,
        )
        temperature_c = values.get("temperature_c", np.full(shape, np.nan))[:, -1:]
        return DailyEvidence(hour, evidence, temperature_c, interval_hours, is_cumulative)

    def _compute_records(self, hour: int, interval_hours: IntArray) -> RecordedState:
        """Return each cow's recorded state in the last second of its reading's interval."""
        lengths = np.where(interval_hours > MAX_HOURLY_INTERVAL_HOURS, interval_hours, 1)
        distinct_lengths = np.flatnonzero(np.bincount(lengths[:, 0]))
        state = self._records.compute_state((hour + distinct_lengths) * float(HOUR) - 1)
        cells = np.flatnonzero(lengths == distinct_lengths)[:, None]
        return RecordedState(*(array.take(cells) for array in vars(state).values()))
