"""The processor that stores climate readings and raises pen alerts."""

from collections import defaultdict
from itertools import chain

import numpy as np
from msgspec import Struct

from edge.common.types.arrays import FloatArray
from edge.common.types.confirmed_time import ConfirmedTime, Tolerances
from edge.common.types.readings import Batch, Climate
from edge.common.types.times import DAY, HOUR, compute_day_start, to_local_date
from edge.engine.processor import CommandHandlers, Processor, ProcessorContext
from edge.engine.store.key_value import get_value, set_value
from edge.features.climate.alerts import (
    CLIMATE_SILENT,
    PEN_CLIMATE,
    build_rule_finding,
    build_silence_finding,
)
from edge.features.climate.intervals import (
    INTERVAL_S,
    IntervalAggregates,
    drop_outliers,
    to_interval_id,
)
from edge.features.climate.rule_registry import PenRuleRegistry
from edge.features.climate.store import (
    delete_intervals,
    load_interval_rows,
    load_sensors_by_pen,
    save_interval_rows,
)
from edge.features.climate.types import AdoptRules, MarkRule
from edge.features.climate.weekly_features import (
    MAX_SENSORS,
    WeeklyFeatureExtractor,
    list_week_intervals,
)

MAX_PENS = 1000
_STATE_KEY = "pen_watches"
# A reading this far ahead can only bring forward an evaluation, which later readings repeat.
_TOLERANCES = Tolerances(step_s=6 * HOUR, window_s=6 * HOUR)


class _PenState(Struct):
    """The stored state of a pen that has reported live, not only in a historical file."""

    # The end of the last evaluated week.
    midnight: float = 0
    episode: float = 0
    alerted: bool = False


class ClimateProcessor(Processor):
    """Evaluates the active rules on each pen's last week, whenever its data passes midnight."""

    def __init__(self, context: ProcessorContext) -> None:
        super().__init__(context)
        self._settings = context.config.climate
        self._rules = PenRuleRegistry(context)
        self._sensors = load_sensors_by_pen(context.db)
        self._confirmed_times = {
            pen: get_value(context.db, f"pen_clock/{pen}", ConfirmedTime)
            or ConfirmedTime(max(sensors.values()) * INTERVAL_S)
            for pen, sensors in self._sensors.items()
        }
        self._pen_states = get_value(context.db, _STATE_KEY, dict[str, _PenState]) or {}
        self._last_received = dict.fromkeys(self._pen_states, context.now())
        self._silence_alert_ids = {
            alert.subject: alert.id for alert in context.alerts.list_open_alerts(CLIMATE_SILENT)
        }
        # Pens that received late readings for the week that was already evaluated.
        self._dirty_pens: set[str] = set()

    def process_batch(self, batch: Batch) -> None:
        by_pen = defaultdict(list)
        for reading in batch.get_readings(Climate):
            by_pen[reading.pen].append(reading)
        for pen, readings in by_pen.items():
            if not self._store_readings(pen, readings):
                continue
            self._advance_confirmed_time(pen, readings, is_history=batch.history)
            if batch.history:
                self._delete_expired_intervals(pen)
            else:
                self._update_pen_state(pen, min(reading.time for reading in readings))

    def flush(self) -> None:
        while self._dirty_pens:
            self._evaluate_rules(self._dirty_pens.pop())

    def run_maintenance(self) -> None:
        self.flush()
        for pen, last_received in self._last_received.items():
            is_silent = self.context.now() - last_received > self._settings.silent_hours * HOUR
            if is_silent and pen not in self._silence_alert_ids:
                finding = build_silence_finding(
                    pen, self._get_watermark(pen), self.context.config.timezone
                )
                self._silence_alert_ids[pen] = self.context.alerts.report_finding(finding).id

    def get_handlers(self) -> CommandHandlers:
        return {AdoptRules: self._handle_rule_command, MarkRule: self._handle_rule_command}

    def _handle_rule_command(self, command: AdoptRules | MarkRule) -> None:
        self._rules.apply_command(command)
        for pen in self._pen_states:
            self._evaluate_rules(pen)

    def _store_readings(self, pen: str, readings: list[Climate]) -> bool:
        """Store `readings`, and return whether any of them was new."""
        # Keying by time merges duplicate messages within the batch.
        by_time: dict[float, dict[str, float]] = defaultdict(dict)
        for reading in readings:
            by_time[reading.time].update((k.casefold(), v) for k, v in reading.values.items())
        sensors = sorted(set().union(*by_time.values()))
        if not self._is_within_limits(pen, sensors):
            hint = f"Pen {pen}: the limits are {MAX_PENS} pens, each with {MAX_SENSORS} sensors."
            self.context.counters.count_dropped(Climate.kind, "too_many", len(readings), hint)
            return False

        times = np.array(list(by_time), dtype=float)
        values = np.array(
            [[row.get(name, np.nan) for name in sensors] for row in by_time.values()], dtype=float
        )
        interval_ids = np.unique(to_interval_id(times))
        stored = (
            load_interval_rows(self.context.db, pen, interval_id, interval_id)
            for interval_id in interval_ids.tolist()
        )
        aggregates = IntervalAggregates(interval_ids, sensors, chain.from_iterable(stored))
        drop_outliers(values, list(map(self._settings.get_sensor_settings, sensors)))
        out_of_range_count = _count_empty_rows(values)
        values[aggregates.find_duplicates(times)] = np.nan
        duplicate_count = _count_empty_rows(values) - out_of_range_count
        self.context.counters.count_dropped(
            Climate.kind, "out_of_limits", out_of_range_count, f"Pen {pen}."
        )
        self.context.counters.count_dropped(Climate.kind, "repeat", duplicate_count)
        if out_of_range_count + duplicate_count == len(times):
            return False

        aggregates.add_readings(times, values)
        rows = aggregates.to_rows()
        save_interval_rows(self.context.db, pen, rows)
        newest = self._sensors.setdefault(pen, {})
        for interval_id, sensor, *_ in rows:
            newest[sensor] = max(int(interval_id), newest.get(sensor, 0))
        return True

    def _is_within_limits(self, pen: str, sensors: list[str]) -> bool:
        known = self._sensors.get(pen, {})
        return bool(known or len(self._sensors) < MAX_PENS) and (
            0 < len({*known, *sensors}) <= MAX_SENSORS
        )

    def _update_pen_state(self, pen: str, oldest_time: float) -> None:
        self._last_received[pen] = self.context.now()
        if alert_id := self._silence_alert_ids.pop(pen, None):
            self.context.alerts.close_alert(alert_id, self._get_watermark(pen))
        state = self._pen_states.setdefault(pen, _PenState())
        zone = self.context.config.timezone
        midnight = compute_day_start(to_local_date(self._get_watermark(pen), zone), zone)
        if midnight != state.midnight:
            state.midnight = midnight
            self._delete_expired_intervals(pen)
            self._evaluate_rules(pen)
        elif oldest_time < state.midnight:
            self._dirty_pens.add(pen)

    def _advance_confirmed_time(
        self, pen: str, readings: list[Climate], *, is_history: bool
    ) -> None:
        confirmed = self._confirmed_times.setdefault(pen, ConfirmedTime())
        timestamps = [(r.time, pen) for r in readings if r.time > confirmed.time or not is_history]
        confirmed.observe_timestamps(timestamps, _TOLERANCES, self.context.now())
        set_value(self.context.db, f"pen_clock/{pen}", confirmed)

    def _delete_expired_intervals(self, pen: str) -> None:
        retention_time = self._confirmed_times[pen].get_retention_time()
        cutoff_time = retention_time - self._settings.keep_days * DAY
        delete_intervals(self.context.db, pen, int(to_interval_id(cutoff_time)))

    def _evaluate_rules(self, pen: str) -> None:
        state, alerts, now = self._pen_states[pen], self.context.alerts, self._get_watermark(pen)
        episode = state.episode if state.alerted else max(now, state.episode + 1)
        finding = None
        if rules := self._rules.list_active_rules():
            sensors = sorted(self._sensors[pen])
            interval_ids = list_week_intervals(state.midnight, self._settings)
            rows = load_interval_rows(
                self.context.db, pen, int(interval_ids[0]), int(interval_ids[-1])
            )
            extractor = WeeklyFeatureExtractor(sensors, self._settings)
            week = extractor.extract_features(
                extractor.resample_hourly(
                    IntervalAggregates(interval_ids, sensors, rows), state.midnight
                )
            )
            finding = build_rule_finding(pen, list(week), rules, episode, now)
        if finding:
            alerts.report_finding(finding)
            state.episode = episode
        elif state.alerted:
            alerts.close_alert(alerts.compute_alert_id(PEN_CLIMATE, pen, episode), now)
        state.alerted = finding is not None
        set_value(self.context.db, _STATE_KEY, self._pen_states)

    def _get_watermark(self, pen: str) -> float:
        """Return the start of the interval of the confirmed time, or else of the newest one."""
        time = self._confirmed_times[pen].time
        return (time // INTERVAL_S if time else max(self._sensors[pen].values())) * INTERVAL_S


def _count_empty_rows(values: FloatArray) -> int:
    return int(np.isnan(values).all(axis=1).sum())
