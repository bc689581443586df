"""Periodic health checks. Issues are raised as alerts, because nobody in a barn reads logs."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from edge.common.system.quarantine import list_quarantine_directories
from edge.common.types.alerts import NO_READINGS_PREFIX
from edge.common.types.messages import make_label, make_message
from edge.common.types.status import Vitals
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.daemon.health.alerts import HealthAlertTracker, HealthIssue
from edge.daemon.health.clock import WallClockMonitor
from edge.daemon.publishing.connection import OutputPublisher
from edge.engine.engine import Engine
from edge.engine.processor import ProcessorContext
from edge.engine.store.key_value import get_value, set_value
from edge.engine.store.quotas import get_dropped_record_count, save_sync_progress

LOW_DISK_MB = 500
# A Raspberry Pi starts thermal throttling at this temperature.
OVERHEAT_TEMPERATURE_C = 80


def get_disk_free_mb(directory: Path) -> int:
    return shutil.disk_usage(directory).free // 1_000_000


def read_cpu_temperature_c() -> int | None:
    """Return the CPU temperature (thermal zone 0 on a Pi and a Jetson), or None if unavailable."""
    with suppress(OSError, ValueError):
        return int(Path("/sys/class/thermal/thermal_zone0/temp").read_bytes()) // 1000
    return None


# Pedometers often upload in bulk, when the cows pass the parlour.
_INPUT_TIMEOUTS_S = {"position": 15 * MINUTE, "climate": 2 * HOUR, "activity": 14 * HOUR}
# A kind with no newer reading is not monitored: it was a replay, or its sensors were retired.
_RETIRED_AFTER_S = 14 * DAY


class HealthMonitor:
    """Checks the machine, the inputs and the network. The event loop runs it once a minute."""

    def __init__(self, engine: Engine, clock: WallClockMonitor, publisher: OutputPublisher) -> None:
        self._engine = engine
        self._clock = clock
        self._publisher = publisher
        self._alert_tracker = HealthAlertTracker()
        self._accepted_counts = self._get_accepted_counts(engine.context)
        self.system_metrics = self._read_system_metrics()

    def run_checks(self) -> None:
        self.system_metrics = self._read_system_metrics()
        with self._engine.open_transaction() as context:
            self._clock.save_time()
            issues = [
                *self._check_machine(context),
                *self._check_inputs(context),
                *self._check_network(context),
                *self._check_sync(context),
            ]
            self._alert_tracker.update_alerts(context, issues, time.monotonic())

    def _read_system_metrics(self) -> Vitals:
        return Vitals(
            clock=self._clock.get_sync_error() or "trusted",
            disk_free_mb=get_disk_free_mb(self._engine.context.config.data_dir),
            temperature_c=read_cpu_temperature_c(),
        )

    def _check_machine(self, context: ProcessorContext) -> Iterator[HealthIssue]:
        if self.system_metrics.disk_free_mb < LOW_DISK_MB:
            text = make_message(
                "The box's disk is nearly full. Free some space: when it is full, alerts stop."
            )
            yield HealthIssue("box_disk", text, "high")
        if (self.system_metrics.temperature_c or 0) >= OVERHEAT_TEMPERATURE_C:
            text = make_message(
                "The box is too hot, and slows down. Clean its vents, or move it out of the sun."
            )
            yield HealthIssue("box_hot", text, alert_delay_s=10 * MINUTE)
        if sync_error := self._clock.get_sync_error():
            text = make_message(
                "The box's clock {problem}. Let it reach a time server, or set the time.",
                problem=sync_error,
            )
            yield HealthIssue("box_clock", text, "low", alert_delay_s=HOUR)
        if quarantine_directories := list_quarantine_directories(context.config.data_dir):
            text = make_message(
                "A damaged store was set aside in {directory}, and a new one begun. "
                "Restore a backup if there is one, and replace the SD card.",
                directory=quarantine_directories[-1].name,
            )
            yield HealthIssue("box_damage", text, "high")

    def _check_inputs(self, context: ProcessorContext) -> Iterator[HealthIssue]:
        previous_counts, self._accepted_counts = (
            self._accepted_counts,
            self._get_accepted_counts(context),
        )
        for kind, count in self._accepted_counts.items():
            newest = context.counters.get_counts(kind).newest
            is_active = newest and context.now() - newest.timestamp() < _RETIRED_AFTER_S
            if newest and is_active and count == previous_counts[kind]:
                text = make_message(
                    "No usable {kind} readings reach the box. Check the gateway's power, network "
                    "and clock.",
                    kind=make_label(kind),
                )
                since = newest.timestamp()
                yield HealthIssue(
                    NO_READINGS_PREFIX + kind, text, "high", _INPUT_TIMEOUTS_S[kind], since
                )
        overlapping_peers = self._publisher.peers.find_overlapping_peers(
            self._publisher.status_publisher.input_topics
        )
        if overlapping_peers and any(self._accepted_counts.values()):
            text = make_message(
                "This box and {devices} read the same sensors, so alerts come twice. "
                "Set inputs.farm_wide to false on all boxes but one.",
                devices=", ".join(overlapping_peers),
            )
            yield HealthIssue("box_overlap", text, alert_delay_s=MINUTE)

    def _check_network(self, context: ProcessorContext) -> Iterator[HealthIssue]:
        if connection := self._publisher.status_publisher.find_lost_connection():
            text = make_message(
                "The box cannot reach its broker, {broker}. Check the network and that machine.",
                broker=str(connection.broker),
            )
            yield HealthIssue("box_broker", text, "high", 10 * MINUTE, connection.lost_at)
        elif refusal := self._publisher.get_refusal():
            text = make_message(
                "The broker does not accept this box's messages ({reason}). Run penside check.",
                reason=refusal,
            )
            yield HealthIssue("box_broker", text, "high", alert_delay_s=MINUTE)
        if self._publisher.status_publisher.has_name_conflict():
            text = make_message(
                "Two boxes are called {device}. Change `device` in one's config.",
                device=context.config.device,
            )
            yield HealthIssue("box_name_clash", text, "high")

    def _check_sync(self, context: ProcessorContext) -> Iterator[HealthIssue]:
        # Report a backlog only if the sync service has ever acknowledged this box.
        had_sync = get_value(context.db, "had sync", bool)
        replicator = self._publisher.sync_replicator
        has_sync = replicator.is_consumer_responsive()
        if has_sync and not had_sync:
            set_value(context.db, "had sync", True)
        if has_sync:
            has_backlog = replicator.count_backlog() > 0
            save_sync_progress(context.db, replicator.get_acked_number(), has_backlog=has_backlog)
        if dropped_count := get_dropped_record_count(context.db):
            text = make_message(
                "The box is full, and deleted {count} old alerts and daily networks that "
                "never reached the graph. Start sync.",
                count=dropped_count,
            )
            yield HealthIssue("box_backlog", text)
        elif had_sync and not has_sync:
            text = make_message(
                "The graph is falling behind: start sync. The box keeps its records meanwhile."
            )
            yield HealthIssue("box_backlog", text, "low", alert_delay_s=DAY)

    @staticmethod
    def _get_accepted_counts(context: ProcessorContext) -> dict[str, int]:
        return {kind: context.counters.get_counts(kind).accepted for kind in _INPUT_TIMEOUTS_S}
