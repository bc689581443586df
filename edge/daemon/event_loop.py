"""The daemon's event loop: the only thread that calls the engine and writes to the store."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from msgspec import to_builtins

from edge.common.system.logging_utils import ThrottledLogger
from edge.common.types.commands import Command, Response
from edge.common.types.errors import UnavailableError
from edge.common.types.readings import Batch, InputFault
from edge.common.types.times import MINUTE
from edge.daemon.health.monitor import HealthMonitor
from edge.daemon.publishing.connection import OutputPublisher
from edge.daemon.work_queue import QueuedMessage, WorkQueue
from edge.engine.engine import Engine
from edge.engine.store.database import DamagedStoreError

_throttled_log = ThrottledLogger(logging.getLogger(__name__))

T = TypeVar("T")

_POLL_INTERVAL_S = 0.25
_FLUSH_DELAY_S = 5.0


class _TransactionFailedError(Exception):
    """A bug raised inside a transaction, which was rolled back. Input must not stop the daemon."""


class EventLoop:
    """Drains the work queue into the engine, runs periodic tasks, and publishes the results."""

    def __init__(
        self,
        engine: Engine,
        work_queue: WorkQueue,
        publisher: OutputPublisher,
        health_monitor: HealthMonitor,
        stop_event: threading.Event,
        notify_watchdog: Callable[[], None],
    ) -> None:
        self._engine = engine
        self._work_queue = work_queue
        self._publisher = publisher
        self._health_monitor = health_monitor
        self._stop_event = stop_event
        self._notify_watchdog = notify_watchdog
        # The previous run may have been killed before it flushed.
        self._flush_deadline: float | None = time.monotonic() + _FLUSH_DELAY_S
        self._maintenance_deadline = time.monotonic() + MINUTE

    def run(self) -> None:
        self._run_ignoring_failure(self._health_monitor.run_checks)
        self._collect_status()
        while not self._stop_event.is_set():
            self._run_iteration()
            self._notify_watchdog()
            self._work_queue.wait_for_work(_POLL_INTERVAL_S)
        self._process_messages()
        self._run_ignoring_failure(self._engine.flush)
        self._collect_status()
        self._publisher.publish_final_status()

    def _run_iteration(self) -> None:
        has_changes = self._work_queue.is_commit_due()
        if has_changes:
            self._process_messages()
        for job, future in self._work_queue.drain_jobs():
            has_changes = True
            # The future is in an invalid state if its submitter has cancelled it.
            with suppress(InvalidStateError):
                try:
                    future.set_result(self._run_job(job, future))
                except UnavailableError as error:
                    future.set_exception(error)
                    raise
        if self._run_due_timers() or has_changes:
            self._collect_status()
        self._run_ignoring_failure(self._publisher.publish_pending)

    def _process_messages(self) -> None:
        """Parse and commit the queued MQTT messages, then acknowledge them to the broker."""
        messages = self._work_queue.drain_messages()
        if not messages:
            return
        self._process_batches(_parse_messages(messages))
        for _, session, message in messages:
            session.ack_message(message)
        self._flush_deadline = messages[-1][2].timestamp + _FLUSH_DELAY_S

    def _run_job(self, job: Batch | Command | bytes, future: "Future[Any]") -> Response | None:
        if isinstance(job, Batch):
            self._process_batches([job])
            # Cameras submit continuously, so a batch must not postpone a scheduled flush.
            self._flush_deadline = self._flush_deadline or time.monotonic() + _FLUSH_DELAY_S
            return None
        try:
            return self._run_with_retry(
                lambda: None if future.cancelled() else self._engine.apply_command(job)
            )
        except _TransactionFailedError:
            return Response(None, ok=False, error="internal error in Penside: see the log")

    def _process_batches(self, batches: list[Batch]) -> None:
        """Commit `batches`. If a processor raises, bisect to drop only the failing reading."""
        try:
            self._run_with_retry(partial(self._engine.process_batches, *batches))
        except _TransactionFailedError:
            for sub_batch in batches if len(batches) > 1 else _bisect_batch(batches[0]):
                self._process_batches([sub_batch])

    def _run_due_timers(self) -> bool:
        """Run the flush or the maintenance if it is due. Returns whether one ran."""
        now = time.monotonic()
        if (
            self._flush_deadline
            and now >= self._flush_deadline
            and not self._work_queue.has_messages()
        ):
            self._flush_deadline = None
            self._run_ignoring_failure(self._engine.flush)
            return True
        if now >= self._maintenance_deadline:
            self._maintenance_deadline = now + MINUTE
            self._run_ignoring_failure(self._engine.run_maintenance)
            self._run_ignoring_failure(self._health_monitor.run_checks)
            return True
        return False

    def _collect_status(self) -> None:
        status = {
            "settled": self._flush_deadline is None,
            "health": to_builtins(self._health_monitor.system_metrics),
        }
        self._run_ignoring_failure(lambda: status.update(self._engine.get_status()))
        self._publisher.status_publisher.engine_status = status

    def _run_ignoring_failure(self, operation: Callable[[], object]) -> None:
        with suppress(_TransactionFailedError):
            self._run_with_retry(operation)

    def _run_with_retry(self, operation: Callable[[], T]) -> T:
        """Call `operation`, and retry while the store is not writable.

        Meanwhile, input stays unacknowledged at the broker. Raises _TransactionFailedError on a
        bug.
        """
        while True:
            self._work_queue.store_error = None
            try:
                return operation()
            except DamagedStoreError:
                raise
            except UnavailableError as error:
                _throttled_log.log_warning("store", "%s. Input stays queued at the broker.", error)
                self._publisher.status_publisher.engine_status["trouble"] = str(error)
                self._work_queue.store_error = str(error)
                self._publisher.publish_status()
                # Prevent a watchdog restart, which would free no disk space and hide the error.
                self._notify_watchdog()
                if self._stop_event.wait(1):
                    raise
            except Exception as error:
                _throttled_log.log_warning(
                    type(error).__name__, "a transaction failed and was rolled back", exc_info=True
                )
                raise _TransactionFailedError from error


def _parse_messages(messages: list[QueuedMessage]) -> list[Batch]:
    """Parse messages into one batch per consecutive run of the same kind.

    This preserves the order across kinds, so that findings do not depend on commit boundaries.
    """
    batches, kind = [Batch()], None
    wall_clock_offset = time.time() - time.monotonic()
    for routes, _, message in messages:
        for route in routes:
            if kind not in (None, route.kind):
                batches.append(Batch())
            kind = route.kind
            received_time = message.timestamp + wall_clock_offset
            try:
                route.parse_message(
                    message.topic, bytes(message.payload), received_time, batches[-1]
                )
            except Exception as error:  # noqa: BLE001 - it would be redelivered after a crash
                batches[-1].faults.append(InputFault(kind, "failed", repr(error)))
    return batches


def _bisect_batch(batch: Batch) -> list[Batch]:
    """Split `batch` in two. A single reading is the failing one, and becomes an `InputFault`."""
    readings = [reading for same_type in batch.by_type.values() for reading in same_type]
    if not readings:
        raise UnavailableError("an empty batch also fails, so the input stays queued at the broker")
    middle = len(readings) // 2
    first = Batch(readings[:middle], faults=batch.faults, history=batch.history)
    if middle:
        return [first, Batch(readings[middle:], history=batch.history)]
    first.faults.append(InputFault(readings[0].kind, "failed", repr(readings[0])))
    return [first]
