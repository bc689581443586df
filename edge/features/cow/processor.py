"""The processor that runs heat detection on live activity readings."""

from collections.abc import Iterable
from math import isfinite
from typing import TypeVar

from edge.common.types.alerts import COW_HEAT
from edge.common.types.readings import Activity, Batch
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.engine.processor import CommandHandlers, Processor
from edge.features.cow import inactivity_alerts, store
from edge.features.cow.alerts import HeatAlertFormatter
from edge.features.cow.detector import DetectorState, DetectorUpdate, HeatDetector
from edge.features.cow.health.alerts import build_health_finding
from edge.features.cow.health.store import load_episodes, save_episode
from edge.features.cow.heat_tracker import CLOSE_DELAY_S, SAME_HEAT_WINDOW_S
from edge.features.cow.identity.handover import HandoverExchange, ShareHandovers
from edge.features.cow.identity.index import StreamIndex
from edge.features.cow.identity.maintenance import (
    evict_for_arrivals,
    prune_history,
    store_reassignment,
)
from edge.features.cow.identity.streams import is_spare_name
from edge.features.cow.identity.tag_alerts import TAG_UNASSIGNED, build_tag_findings
from edge.features.cow.time_confirmation import MAX_CHAIN_GAP_S, compute_elapsed_s
from edge.features.cow.types import AnimalWatermark, HealthEpisode, Heat
from edge.features.herd.context import HerdContext
from edge.features.herd.events import Event, Left, SeenHeat, SeenSign, Tag, TagRemoved
from edge.features.herd.store import is_local_event
from edge.features.knowledge.loader import FarmKnowledge

INACTIVITY_CHECK_INTERVAL_S = 10 * MINUTE
# How long an alert waits for the cow's group: time for five cows to pass a milking robot, where
# their sensors upload.
HOLD_TIMEOUT_S = HOUR
_DROP_HINTS = {
    "impossible": "It has no value within its measure's valid range.",
    "too_many_animals": "Check that each reading has the id of its cow or tag.",
}
_Detection = TypeVar("_Detection", Heat, HealthEpisode)


class CowProcessor(Processor):
    """Stores the detector's state and raises its alerts."""

    context: HerdContext

    def __init__(self, context: HerdContext, knowledge: FarmKnowledge) -> None:
        super().__init__(context)
        self._detector_cache: HeatDetector | None = None
        self._last_check_key: object = None
        self._pruned_day: float | None = None
        self._held_since: dict[tuple[str, float], float] = {}
        self._last_reading_arrival = context.now()
        self._knowledge = knowledge
        self._streams = StreamIndex(context.db, context.herd)
        self._handovers = HandoverExchange(context, self._streams)
        # Cows with history from another box, which the next maintenance run evaluates.
        self._extended_animals: set[str] = set()
        self._owners_revision: int | None = None
        self._update_owners()

    def get_handlers(self) -> CommandHandlers:
        return {ShareHandovers: self._handle_handovers}

    def process_batch(self, batch: Batch) -> None:
        readings = batch.get_readings(Activity)
        if not readings:
            return
        self._streams.register_readings(readings)
        self._apply_new_owners()
        columns = self._streams.attribute_readings(readings)
        if evict_for_arrivals(self.context, self._streams, self._get_detector(), columns.names):
            self._detector_cache = None
        db, detector = self.context.db, self._get_detector()
        detector.watermarks.can_rewind = not batch.history
        update = detector.process_readings(columns)
        for reason, count in update.dropped.items():
            self.context.counters.count_dropped(
                Activity.kind, reason, count, _DROP_HINTS.get(reason, "")
            )
        self._streams.save_bins(update.bins)
        store.save_watermarks(db, detector.watermarks.drain_unsaved())
        store.save_counters(db, detector.counters.drain_unsaved())
        self._last_reading_arrival = self.context.now()
        self._save_update(update, raise_alerts=not batch.history)
        if batch.history:
            # Evaluate the last daily totals now, or `flush` would raise their alerts.
            self._save_update(detector.flush(require_quorum=True), raise_alerts=False)
        # Release held historical heats now, or `run_maintenance` would raise their alerts.
        for heat in detector.tracker.list_open_heats() if batch.history else ():
            if heat.held and heat in update.heats:
                self._save_and_alert(detector.release_heat(heat), raise_alerts=False)

    def flush(self) -> None:
        self._save_update(self._get_detector().flush(require_quorum=True))

    def run_maintenance(self) -> None:
        detector = self._get_detector()
        self._reevaluate_animals(self._extended_animals)
        self._extended_animals = set()
        if self.context.now() - self._last_reading_arrival >= HOLD_TIMEOUT_S:
            self._save_update(detector.flush(require_quorum=False))
        self._release_overdue_heats()
        herd_watermark = detector.watermarks.get_herd_watermark()
        herd_time = herd_watermark.last
        for heat in detector.tracker.list_open_heats():
            if self._has_expired(heat, herd_watermark):
                self._save_and_alert(detector.expire_heat(heat))
        if not isfinite(herd_time):
            return
        check_key = (herd_time // INACTIVITY_CHECK_INTERVAL_S, self.context.herd.revision)
        if check_key != self._last_check_key:
            self._last_check_key = check_key
            self._update_inactivity_alerts(herd_time)
            self._handovers.send_claims(detector.watermarks.to_dict())
        if herd_time // DAY != self._pruned_day:
            self._pruned_day = herd_time // DAY
            if prune_history(self.context, self._streams, detector):
                self._detector_cache = None

    def _get_detector(self) -> HeatDetector:
        """Restore the detector from the store on first use, and after a knowledge graph change."""
        context, knowledge = self.context, self._knowledge
        if self._detector_cache is None or self._detector_cache.graph is not knowledge.graph:
            watermarks = store.load_watermarks(context.db)
            self._streams.known_owners = set(watermarks)
            state = DetectorState(
                watermarks,
                store.load_heats(context.db),
                self._streams.load_bins,
                load_episodes(context.db),
                store.load_counters(context.db),
            )
            self._detector_cache = HeatDetector(
                context.config, knowledge.graph, knowledge.rules, context.herd, state
            )
        return self._detector_cache

    def on_herd_event(self, event: Event, in_force: bool) -> None:
        herd = self.context.herd
        if isinstance(event, (Tag, TagRemoved, Left)) or herd.has_tag_history(event.animal):
            self._update_owners()
        if not isinstance(event, (SeenSign, SeenHeat)):
            return
        detector = self._get_detector()
        watermark = detector.watermarks.find_watermark(event.animal)
        is_old = (watermark.last if watermark else self.context.now()) - event.at >= CLOSE_DELAY_S
        is_sow = self.context.herd.get_cycle(event.animal, event.at).species == "sow"
        # Observations are replicated to all devices, and only one of them should raise the alert.
        is_other_device = watermark is None and not is_local_event(self.context.db, event.id)
        if not is_sow and not (in_force and (is_old or is_other_device)):
            self._save_and_alert(detector.apply_observation(event))

    def _handle_handovers(self, command: ShareHandovers) -> None:
        self._last_check_key = None
        if extended_animals := self._handovers.apply_handovers(command):
            self._extended_animals |= extended_animals
            self._detector_cache = None

    def _update_owners(self) -> None:
        if self._owners_revision != self.context.herd.revision:
            self._owners_revision = self.context.herd.revision
            self._streams.update_owners()
            self._apply_new_owners()

    def _apply_new_owners(self) -> None:
        """If stored readings now belong to other cows, move their detections and evaluate again."""
        if not (spans := self._streams.drain_owned_spans()):
            return
        alerts, reassignment = self.context.alerts, store_reassignment(self.context, spans)
        self._detector_cache = None
        open_ids = {alert.id for alert in alerts.list_open_alerts()}
        self._save_reassigned(
            DetectorUpdate(
                self._select_renamed(reassignment.heats, open_ids),
                self._select_renamed(reassignment.episodes, open_ids),
            )
        )
        # What is detected again with the same onset keeps its alert.
        update = self._reevaluate_animals(reassignment.animals)
        kept_ids = {self._compute_alert_id(each) for each in update.heats + update.episodes}
        for moved, _ in reassignment.heats + reassignment.episodes:
            if (alert_id := self._compute_alert_id(moved)) not in kept_ids:
                alerts.close_alert(alert_id, moved.updated)

    def _reevaluate_animals(self, animals: set[str]) -> DetectorUpdate:
        if not animals:
            return DetectorUpdate()
        update = self._get_detector().reevaluate_animals(animals, CLOSE_DELAY_S)
        self._save_reassigned(update)
        return update

    def _select_renamed(
        self, moves: Iterable[tuple[_Detection, _Detection | None]], open_ids: set[str]
    ) -> list[_Detection]:
        """Return the renamed detections whose alert was open, or was withheld from a spare name."""
        return [
            renamed
            for moved, renamed in moves
            if renamed
            and (
                self._compute_alert_id(moved) in open_ids
                or is_spare_name(moved.animal if isinstance(moved, Heat) else moved.subject)
            )
        ]

    def _save_reassigned(self, update: DetectorUpdate) -> None:
        """Save `update`. A corrected record can bring back a detection whose alert was closed."""
        for detection in update.heats + update.episodes:
            if not detection.closed:
                self.context.alerts.resume_alert(self._compute_alert_id(detection))
        self._save_update(update)

    def _compute_alert_id(self, detection: Heat | HealthEpisode) -> str:
        compute_alert_id = self.context.alerts.compute_alert_id
        if isinstance(detection, Heat):
            return compute_alert_id(COW_HEAT, detection.animal, detection.onset)
        return compute_alert_id(detection.kind, detection.subject, detection.onset)

    def _save_update(self, update: DetectorUpdate, *, raise_alerts: bool = True) -> None:
        self._save_and_alert(update.heats, raise_alerts=raise_alerts)
        self._save_episodes(update.episodes, raise_alerts=raise_alerts)

    def _save_episodes(
        self, episodes: Iterable[HealthEpisode], *, raise_alerts: bool = True
    ) -> None:
        for episode in episodes:
            save_episode(self.context.db, episode)
            if episode.closed:
                self.context.alerts.close_alert(self._compute_alert_id(episode), episode.updated)
            elif raise_alerts and not is_spare_name(episode.subject):
                self.context.alerts.report_finding(build_health_finding(episode))

    def _save_and_alert(self, heats: Iterable[Heat], *, raise_alerts: bool = True) -> None:
        context, detector = self.context, self._get_detector()
        formatter = HeatAlertFormatter(detector.classifier, detector.graph, context.config.timezone)
        for heat in heats:
            store.save_heat(context.db, heat)
            if heat.closed:
                context.alerts.close_alert(self._compute_alert_id(heat), heat.updated)
            elif raise_alerts and not heat.held and not is_spare_name(heat.animal):
                context.alerts.report_finding(formatter.build_finding(heat))

    def _release_overdue_heats(self) -> None:
        """Raise alerts that were held for HOLD_TIMEOUT_S, in case the group's sensors
        are silent.
        """
        detector, now = self._get_detector(), self.context.now()
        held = {
            (heat.animal, heat.onset): heat
            for heat in detector.tracker.list_open_heats()
            if heat.held
        }
        self._held_since = {key: self._held_since.get(key, now) for key in held}
        for key, since in self._held_since.items():
            if now - since >= HOLD_TIMEOUT_S:
                self._save_and_alert(detector.release_heat(held[key]))

    def _has_expired(self, heat: Heat, herd_watermark: AnimalWatermark) -> bool:
        """Return whether `heat` has expired although the readings alone do not close it."""
        watermark = self._get_detector().watermarks.find_watermark(heat.animal)
        now, close_time = self.context.now(), heat.onset + CLOSE_DELAY_S
        if watermark is None or (
            not heat.sensed and watermark.last < heat.onset - SAME_HEAT_WINDOW_S
        ):
            return now >= close_time
        # After an outage, the wall clock can confirm the jump of her times.
        if min(now, watermark.last) >= close_time and abs(now - watermark.last) <= MAX_CHAIN_GAP_S:
            return True
        is_silent = inactivity_alerts.is_silent(watermark, herd_watermark.last, self.context.config)
        return is_silent and compute_elapsed_s(herd_watermark, heat.onset) >= CLOSE_DELAY_S

    def _update_inactivity_alerts(self, herd_time: float) -> None:
        herd, config = self.context.herd, self.context.config
        findings = inactivity_alerts.build_inactivity_findings(
            self._get_detector(), herd, config, self._handovers.has_moved_away
        )
        findings += build_tag_findings(self._streams.streams.values(), herd, herd_time, config)
        kinds = (*inactivity_alerts.KINDS, TAG_UNASSIGNED)
        self.context.alerts.reconcile_findings(kinds, findings, herd_time)
