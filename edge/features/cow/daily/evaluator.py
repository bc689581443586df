"""Evaluate the scheduled 24-hour windows, and pass their evidence to the trackers."""

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.times import HOUR
from edge.features.cow.baseline import MAX_HOURLY_INTERVAL_HOURS
from edge.features.cow.bins import BinCache
from edge.features.cow.calibration import Calibrator
from edge.features.cow.daily.evidence import DailyEvidence, DailyEvidenceBuilder
from edge.features.cow.daily.schedule import EvaluationSchedule
from edge.features.cow.health.tracker import HealthTracker
from edge.features.cow.heat_tracker import HeatTracker
from edge.features.cow.records import RecordIndex
from edge.features.cow.score_models import ScoreModel
from edge.features.cow.watermarks import WatermarkAdvance, WatermarkTable


class DailyEvaluator:
    """Finds illness and calving in every cow, and heats in those with slow sensors."""

    def __init__(
        self,
        bins: BinCache,
        watermarks: WatermarkTable,
        records: RecordIndex,
        heat_model: ScoreModel,
        heat_tracker: HeatTracker,
        health_tracker: HealthTracker,
    ) -> None:
        self._bins = bins
        self._heat_tracker = heat_tracker
        self._health_tracker = health_tracker
        self.evidence = DailyEvidenceBuilder(bins, records, heat_model)
        self._schedule = EvaluationSchedule(watermarks, self.evidence.has_quorum)
        self._calibrator = Calibrator(
            heat_model, heat_tracker.classifier.settings, self.evidence.build_sample
        )

    def is_slow(self, day: int) -> BoolArray:
        """Return a mask of the rows whose heats are found in 24-hour windows on `day`."""
        return self.evidence.get_interval_hours(day) > MAX_HOURLY_INTERVAL_HOURS

    def is_fast(self, day: int) -> BoolArray:
        """Return a mask of the rows whose heats are found in hourly windows on `day`."""
        return (self.evidence.get_interval_hours(day) > 0) & ~self.is_slow(day)

    def add_readings(self, rows: IntArray, times: FloatArray) -> None:
        """Take note of one day's newly binned readings, in time order, and evaluate what is due."""
        first_hour, last_hour = int(times[0] // HOUR), int(times[-1] // HOUR)
        self.evidence.invalidate_hours(first_hour)
        self._calibrator.invalidate_day(first_hour // 24)
        self.schedule_windows(rows, times)
        self._evaluate_due(last_hour)

    def reevaluate_rows(self, advance: WatermarkAdvance) -> None:
        """Evaluate again the windows of the readings in the hours that `advance` spans."""
        for day in advance.days:
            starts = (day * 24.0 + np.arange(24)) * HOUR
            is_in_range = (advance.earliest[:, None] <= starts) & (starts <= advance.after[:, None])
            rows, columns = np.nonzero(self._bins.get_reported_mask(day) & is_in_range)
            if len(rows):
                self.schedule_windows(rows, starts[columns])
        if advance.days:
            self._evaluate_due(int(advance.after.max() // HOUR))
            self.flush(require_quorum=True)

    def schedule_windows(self, rows: IntArray, times: FloatArray) -> None:
        """Schedule the windows of readings at `times`, which must be of one day."""
        hours = (times / HOUR).astype(np.int64)
        interval_hours = self.evidence.get_interval_hours(int(hours[0]) // 24)[rows]
        is_known = interval_hours > 0
        self._schedule.add_readings(
            rows[is_known], hours[is_known], interval_hours[is_known] > MAX_HOURLY_INTERVAL_HOURS
        )

    def flush(self, *, require_quorum: bool) -> None:
        for hour, rows in self._schedule.pop_slow(self.is_slow, require_quorum=require_quorum):
            self._evaluate_hour(hour, rows)

    def _evaluate_due(self, current_hour: int) -> None:
        for hour, rows in self._schedule.pop_due(current_hour):
            self._evaluate_hour(hour, rows)

    def _evaluate_hour(self, hour: int, rows: IntArray) -> None:
        daily = self.evidence.build_evidence(hour)
        if len(slow_rows := rows[self.is_slow(hour // 24)[rows]]):
            self._evaluate_heats(daily, slow_rows)
        self._health_tracker.evaluate_rows(daily, rows)

    def _evaluate_heats(self, daily: DailyEvidence, rows: IntArray) -> None:
        evidence = self._calibrator.calibrate_scores(daily.evidence, daily.hour // 24)
        is_candidate = self._heat_tracker.classifier.find_candidate_hours(evidence)
        for row in rows[is_candidate[rows, 0]].tolist():
            self._heat_tracker.evaluate_cell(
                self._bins.animals[row], daily.get_timing(row), evidence, (row, 0)
            )
