"""The cow detector: consumes activity readings and returns the heats and episodes that changed.

An hour is evaluated when the cow's first reading of a later hour arrives. For input in time order,
the whole group has reported that hour by then, and no later data is used. The result is therefore
independent of how the input is batched and of where it ends. `daily` does the same for 24-hour
windows.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from edge.common.config.schema import Config
from edge.common.types.arrays import BoolArray, IntArray
from edge.common.types.times import DAY, HOUR
from edge.features.cow.activity_columns import MAX_ANIMALS, ActivityColumns
from edge.features.cow.anomaly.detector import AnomalyDetector
from edge.features.cow.bins import BinCache, BinLoader
from edge.features.cow.calibration import Calibrator
from edge.features.cow.classifier import HeatClassifier
from edge.features.cow.counters import CounterUnwrapper
from edge.features.cow.daily.evaluator import DailyEvaluator
from edge.features.cow.evidence import EvidenceTiming
from edge.features.cow.health.tracker import HealthTracker
from edge.features.cow.heat_tracker import ANOMALY_CHECK_DELAY_S, CLOSE_DELAY_S, HeatTracker
from edge.features.cow.hourly_evidence import HourlyEvidenceBuilder
from edge.features.cow.measures import MEASURES
from edge.features.cow.records import RecordIndex
from edge.features.cow.score_models import ScoreModels, load_bundled_models
from edge.features.cow.types import AnimalWatermark, Bin, CounterState, HealthEpisode, Heat
from edge.features.cow.watermarks import WatermarkAdvance, WatermarkTable
from edge.features.herd.events import SeenHeat, SeenSign
from edge.features.herd.registry import Herd
from edge.features.knowledge.graph import KnowledgeGraph
from edge.features.knowledge.rules.rule_set import RuleSet


@dataclass
class DetectorUpdate:
    """The result of processing one batch of readings."""

    # Every version of each changed heat and episode, in order.
    heats: list[Heat] = field(default_factory=list)
    episodes: list[HealthEpisode] = field(default_factory=list)
    bins: list[Bin] = field(default_factory=list)
    # Counts of dropped readings, by reason.
    dropped: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class DetectorState:
    """The stored state from which a detector is restored."""

    watermarks: Mapping[str, AnimalWatermark] = field(default_factory=dict)
    heats: Iterable[Heat] = ()
    load_bins: BinLoader | None = None
    episodes: Iterable[HealthEpisode] = ()
    counters: Mapping[str, CounterState] = field(default_factory=dict)


class HeatDetector:
    """Runs the pipeline: bins, baselines, evidence, classification and heat tracking."""

    def __init__(
        self,
        config: Config,
        graph: KnowledgeGraph,
        rules: RuleSet,
        herd: Herd,
        state: DetectorState | None = None,
        models: ScoreModels | None = None,
    ) -> None:
        state, models = state or DetectorState(), models or load_bundled_models()
        self.classifier = HeatClassifier(config.cows, rules)
        self.graph = graph
        self.tracker = HeatTracker(herd, self.classifier, state.heats)
        self.bins = BinCache(state.load_bins)
        self.watermarks = WatermarkTable(self.bins, state.watermarks)
        self.counters = CounterUnwrapper(self.bins, state.counters)
        records = RecordIndex(self.bins, herd, config)
        self.hourly_evidence = HourlyEvidenceBuilder(self.bins, records, models.hourly_heat)
        self._calibrator = Calibrator(
            models.hourly_heat, config.cows, self.hourly_evidence.build_sample
        )
        self._health_tracker = HealthTracker(
            self.bins, self.watermarks, records, models, state.episodes
        )
        self.daily = DailyEvaluator(
            self.bins,
            self.watermarks,
            records,
            models.daily_heat,
            self.tracker,
            self._health_tracker,
        )
        self._anomaly_detector = AnomalyDetector(graph)
        self._schedule_latest_windows()

    def process_readings(self, readings: ActivityColumns) -> DetectorUpdate:
        update = DetectorUpdate()
        rows = self.bins.assign_rows(readings.names, MAX_ANIMALS)
        has_row = rows[readings.animal_index] >= 0
        update.dropped["too_many_animals"] += int((~has_row).sum())
        for day, day_readings in readings[has_row].split_by_period(DAY):
            self._process_day(day, rows[day_readings.animal_index], day_readings, update.dropped)
        return self._drain_changes(update)

    def flush(self, *, require_quorum: bool) -> DetectorUpdate:
        """Evaluate the slow sensors' latest readings, whose successors are up to a day away."""
        self.daily.flush(require_quorum=require_quorum)
        self._health_tracker.close_episodes()
        return self._drain_changes(DetectorUpdate())

    def reevaluate_animals(self, animals: Iterable[str], duration_s: float) -> DetectorUpdate:
        """Evaluate the last `duration_s` of `animals` again, after their stored bins changed."""
        advance = self.watermarks.build_reevaluation(animals, duration_s)
        self.daily.reevaluate_rows(advance)
        self._evaluate_pending(advance)
        return self._drain_changes(DetectorUpdate())

    def apply_observation(self, observation: SeenSign | SeenHeat) -> list[Heat]:
        """Update the heats after `observation` was added to or withdrawn from the records."""
        self.tracker.apply_observation(observation)
        return self._drain_changed_heats()

    def expire_heat(self, heat: Heat) -> list[Heat]:
        """Close a heat that the cow's watermark will not close, as the sensor is silent."""
        self._close_heat(heat)
        return self._drain_changed_heats()

    def release_heat(self, heat: Heat) -> list[Heat]:
        """Stop holding back the alert of `heat` for the group's readings."""
        self.tracker.upsert_heat(replace(heat, held=False))
        return self._drain_changed_heats()

    def _schedule_latest_windows(self) -> None:
        """Schedule the windows that may have been pending when the state was stored."""
        min_time = self.watermarks.get_herd_time() - 2 * DAY
        last_times = {
            self.bins.get_or_add_row(animal): watermark.last
            for animal, watermark in self.watermarks.to_dict().items()
            if watermark.last >= min_time
        }
        rows, times = np.array(list(last_times), np.int64), np.array(list(last_times.values()))
        for day in np.unique(times // DAY):
            self.daily.schedule_windows(rows[times // DAY == day], times[times // DAY == day])

    def _process_day(
        self, day: int, rows: IntArray, readings: ActivityColumns, dropped: Counter[str]
    ) -> None:
        is_valid, is_added = self._add_readings(day, rows, readings)
        dropped["impossible"] += int((~is_valid).sum())
        dropped["repeat"] += int((is_valid & ~is_added).sum())
        rows, times = rows[is_added], readings.time[is_added]
        advance = self.watermarks.advance_watermarks(rows, times)
        if len(times):
            self.hourly_evidence.invalidate_day(day)
            self._calibrator.invalidate_day(day)
            self.daily.add_readings(rows, times)
        for heat in self.tracker.list_open_heats():
            if heat.ahead_of_group:
                advance.mark_for_reevaluation(self.bins.get_or_add_row(heat.animal), heat.onset)
        self._evaluate_pending(advance)

    def _evaluate_pending(self, advance: WatermarkAdvance) -> None:
        for day in advance.days:
            self._evaluate_day(day, advance)
        self._update_heats_by_age()
        self._health_tracker.close_episodes()

    def _add_readings(
        self, day: int, rows: IntArray, readings: ActivityColumns
    ) -> tuple[BoolArray, BoolArray]:
        """Add `readings` to the bins. Return masks of the valid ones and of the new ones."""
        is_valid, is_added = np.zeros((2, len(rows)), np.bool_)
        for name, values in readings.values.items():
            is_in_range = (values >= MEASURES[name].min_value) & (
                values <= MEASURES[name].max_value
            )
            if is_in_range.any():
                valid = rows[is_in_range], readings.time[is_in_range]
                valid_values = values[is_in_range]
                if name == "steps":
                    valid_values = self.counters.unwrap_values(*valid, valid_values)
                is_new = self.bins.add_readings(day, name, *valid, valid_values)
                is_valid |= is_in_range
                is_added[is_in_range] |= is_new
        return is_valid, is_added

    def _evaluate_day(self, day: int, advance: WatermarkAdvance) -> None:
        is_pending = advance.get_pending_hours(day)
        if is_pending.any():
            is_pending &= self.bins.get_reported_mask(day)
        if is_pending.any():
            is_pending &= self.daily.is_fast(day)[:, None]
        if not is_pending.any():
            return
        evidence = self._calibrator.calibrate_scores(self.hourly_evidence.get_evidence(day), day)
        is_candidate = self.classifier.find_candidate_hours(evidence)[:, 24:]
        interval_hours = self.daily.evidence.get_interval_hours(day)
        for row, hour_of_day in np.argwhere(is_pending & is_candidate).tolist():
            hour = day * 24 + hour_of_day
            timing = EvidenceTiming(
                float((hour + 1) * HOUR),
                advance.get_evaluation_time(row, hour),
                int(interval_hours[row]),
            )
            self.tracker.evaluate_cell(
                self.bins.animals[row], timing, evidence, (row, 24 + hour_of_day)
            )
        self._withdraw_unconfirmed(day, is_pending & ~evidence.ahead_of_group[:, 24:])

    def _withdraw_unconfirmed(self, day: int, evaluated_with_group: BoolArray) -> None:
        """Withdraw heats that are still held after evaluation with the group's readings."""
        for heat in self.tracker.list_open_heats():
            last_day, last_hour = divmod(int(heat.last_evidence_time // HOUR) - 1, 24)
            if (
                heat.held
                and last_day == day
                and evaluated_with_group[self.bins.get_or_add_row(heat.animal), last_hour]
            ):
                self.tracker.upsert_heat(replace(heat, closed=True, withdrawn=True))

    def _update_heats_by_age(self) -> None:
        """Check for anomalies and close heats, by their age in the readings' time."""
        herd_watermark = self.watermarks.get_herd_watermark()
        ages = [
            (heat, self.watermarks.compute_age_s(heat.animal, heat.onset, herd_watermark))
            for heat in self.tracker.list_open_heats()
        ]
        unchecked = [
            heat for heat, age in ages if age >= ANOMALY_CHECK_DELAY_S and heat.anomaly is None
        ]
        for heat, anomaly in zip(
            unchecked,
            self._anomaly_detector.describe_anomalies(unchecked, self.tracker),
            strict=True,
        ):
            updated = (
                max(heat.updated, heat.onset + ANOMALY_CHECK_DELAY_S) if anomaly else heat.updated
            )
            self.tracker.upsert_heat(replace(heat, anomaly=anomaly, updated=updated))
        expired = {(heat.animal, heat.onset) for heat, age in ages if age >= CLOSE_DELAY_S}
        for heat in self.tracker.list_open_heats() if expired else ():
            if (heat.animal, heat.onset) in expired:
                self._close_heat(heat)

    def _close_heat(self, heat: Heat) -> None:
        if heat.held:
            heat = replace(heat, held=False)
            self.tracker.upsert_heat(heat)
        updated = max(heat.updated, heat.onset + CLOSE_DELAY_S)
        self.tracker.upsert_heat(replace(heat, closed=True, updated=updated))

    def _drain_changes(self, update: DetectorUpdate) -> DetectorUpdate:
        update.heats, update.bins = self._drain_changed_heats(), self.bins.drain_unsaved()
        update.episodes, self._health_tracker.changed = self._health_tracker.changed, []
        return update

    def _drain_changed_heats(self) -> list[Heat]:
        changed, self.tracker.changed = self.tracker.changed, []
        return changed
