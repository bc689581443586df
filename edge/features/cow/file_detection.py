"""Run the cow detector over recorded files, with the same results as the daemon."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

import numpy as np

from edge.common.config.schema import Config
from edge.common.types.alerts import Finding
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.cow import inactivity_alerts
from edge.features.cow.activity_columns import ActivityColumns
from edge.features.cow.alerts import HeatAlertFormatter
from edge.features.cow.bins import HourlyBins
from edge.features.cow.chart_series import ChartSeries, build_chart_series, select_primary_measure
from edge.features.cow.detector import DetectorUpdate, HeatDetector
from edge.features.cow.health.alerts import build_health_finding
from edge.features.cow.score_models import ScoreModels
from edge.features.cow.types import HealthEpisode, Heat
from edge.features.herd.advice import apply_herd_advice
from edge.features.herd.events import Event, SeenHeat, SeenSign
from edge.features.herd.registry import Herd
from edge.features.knowledge.loader import FarmKnowledge


class FileDetectionRun:
    """Feeds a recording to a `HeatDetector` day by day, and collects the results."""

    def __init__(
        self,
        config: Config,
        knowledge: FarmKnowledge,
        events: Iterable[Event] = (),
        *,
        models: ScoreModels | None = None,
        retain_bins: bool = False,
    ) -> None:
        """Each of `events` is recorded when the readings reach its time.

        `retain_bins` keeps all bins for charts, so memory grows with the recording.
        """
        self._config = config
        self._herd = Herd()
        self._future_events = deque(sorted(events, key=attrgetter("at")))
        self._retain_bins = retain_bins
        self._heats: dict[tuple[float, str], Heat] = {}
        self._episodes: dict[tuple[float, str, str, bool], HealthEpisode] = {}
        self._days: dict[int, dict[str, HourlyBins]] = {}
        self.detector = HeatDetector(
            config, knowledge.graph, knowledge.rules, self._herd, models=models
        )
        self.dropped: Counter[str] = Counter()

    def process_days(self, days: Iterable[ActivityColumns]) -> None:
        """Process the whole recording: each day's readings in time order, and the days too."""
        for readings in days:
            self.process_day(readings)
        end = self.detector.watermarks.get_herd_time()
        # The last readings of slow sensors cover up to a day after their time.
        if np.isfinite(end):
            interval_hours = self.detector.daily.evidence.get_interval_hours(int(end // DAY))
            self._record_events(end + interval_hours.max() * HOUR - 1)
        self._collect_update(self.detector.flush(require_quorum=False))

    def process_day(self, readings: ActivityColumns) -> None:
        day = int(readings.time[0] // DAY)
        while len(readings):
            self._record_events(readings.time[0])
            next_event_time = self._future_events[0].at if self._future_events else np.inf
            end = int(np.searchsorted(readings.time, next_event_time))
            self._collect_update(self.detector.process_readings(readings[:end]))
            readings = readings[end:]
        if self._retain_bins:
            bins = self.detector.bins
            self._days[day] = {
                name: bins.get_hourly_bins(name, [day]) for name in bins.list_measures([day])
            }

    def _record_events(self, until: float) -> None:
        while self._future_events and self._future_events[0].at <= until:
            event = self._future_events.popleft()
            self._herd.apply_changes([(event, True)])
            # A heat that was seen before a cow's readings begin is not a finding of the recording.
            if (
                isinstance(event, (SeenSign, SeenHeat))
                and event.animal in self.detector.bins
                and self._herd.get_cycle(event.animal, event.at).species != "sow"
            ):
                self._collect_update(DetectorUpdate(self.detector.apply_observation(event)))

    def _collect_update(self, update: DetectorUpdate) -> None:
        self.dropped.update(+update.dropped)
        self._heats |= {(heat.onset, heat.animal): heat for heat in update.heats}
        self._episodes |= {
            (episode.onset, episode.subject, episode.kind, episode.is_group): episode
            for episode in update.episodes
        }

    def list_heats(self) -> list[Heat]:
        return [heat for _, heat in sorted(self._heats.items()) if not heat.withdrawn]

    def describe_heats(self) -> Iterator[dict[str, Any]]:
        """Yield each heat with the fields that the daemon's alert would have."""
        formatter = HeatAlertFormatter(
            self.detector.classifier, self.detector.graph, self._config.timezone
        )
        for heat in self.list_heats():
            finding = self._apply_advice(formatter.build_finding(heat), heat.detected)
            yield {
                "animal": heat.animal,
                "onset": to_datetime(heat.onset),
                "detected": to_datetime(heat.detected),
                **finding.build_details(),
                "signs": finding.signs,
                "text": str(finding.text),
            }

    def describe_episodes(self, kind: str, *, is_group: bool = False) -> Iterator[dict[str, Any]]:
        """Yield each illness or calving with the fields that the daemon's alert would have."""
        for _, episode in sorted(self._episodes.items()):
            if (episode.kind, episode.is_group) == (kind, is_group):
                finding = build_health_finding(episode)
                yield {
                    "group" if is_group else "animal": episode.subject,
                    "onset": to_datetime(episode.onset),
                    "detected": to_datetime(episode.detected),
                    **finding.build_details(),
                    "text": str(finding.text),
                }

    def _apply_advice(self, finding: Finding, now: float) -> Finding:
        """Adjust `finding` to the records that existed at time `now`."""
        events = [event for event in self._herd.get_events(finding.subject) if event.at <= now]
        if not events:
            return finding
        config = self._config
        return apply_herd_advice(finding, Herd(events), now, config.herd, config.timezone)

    def get_sensor_states(self) -> dict[str, inactivity_alerts.SensorState]:
        """Return each cow's sensor state at the end of the recording."""
        watermarks, end = (
            self.detector.watermarks.to_dict(),
            self.detector.watermarks.get_herd_time(),
        )
        return {
            cow: inactivity_alerts.get_sensor_state(watermarks[cow], end, self._config)
            for cow in sorted(watermarks)
        }

    def build_inactivity_findings(self) -> list[Finding]:
        return inactivity_alerts.build_inactivity_findings(self.detector, self._herd, self._config)

    def build_series(self, animal: str, max_days: int) -> ChartSeries | None:
        """Return the chart series of the last `max_days` of `animal`, or None without data."""
        watermark, row = (
            self.detector.watermarks.find_watermark(animal),
            self.detector.bins.get_or_add_row(animal),
        )
        if watermark is None:
            return None
        end = int(watermark.last // DAY) + 1
        day_range = range(max(int(watermark.first // DAY), end - max_days), end)
        animal_bins = {
            (name, day): hourly_bins
            for day in day_range
            for name, hourly_bins in self._days.get(day, {}).items()
            if row < len(hourly_bins.total) and hourly_bins.reading_count[row].any()
        }
        measure = select_primary_measure({name for name, _ in animal_bins})
        if measure is None:
            return None
        total, reading_count = (
            np.zeros((len(day_range), 24)),
            np.zeros((len(day_range), 24), np.uint8),
        )
        for index, day in enumerate(day_range):
            if hourly_bins := animal_bins.get((measure.name, day)):
                total[index], reading_count[index] = (
                    hourly_bins.total[row],
                    hourly_bins.reading_count[row],
                )
        series = build_chart_series(
            measure, HourlyBins(total.reshape(1, -1), reading_count.reshape(1, -1)), day_range.start
        )
        return series.trim_to_range(watermark.first, watermark.last)
