"""The bounded queues through which other threads pass work to the event loop."""

import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError
from concurrent.futures import TimeoutError as FutureTimeoutError
from contextlib import suppress
from typing import Any

from edge.adapters.mqtt.payloads.routes import Route
from edge.adapters.mqtt.session import Message, Session
from edge.common.types.commands import Command, Response
from edge.common.types.errors import UnavailableError
from edge.common.types.readings import Batch

QueuedMessage = tuple[list[Route], Session, Message]
Job = tuple[Batch | Command | bytes, "Future[Any]"]

# Batch messages for up to this long before a commit, to limit SD card writes.
_MAX_BATCH_DELAY_S = 2.0
# The same under heavy input: every commit writes about 30 kB, however few messages it has.
MAX_BULK_DELAY_S = 5.0
_MIN_BULK_BYTES = 20_000
# Commit early at this count, which bounds what the broker must redeliver after a crash.
BATCH_MESSAGE_COUNT = 2500
# At either limit, `enqueue_message` blocks the MQTT network thread (backpressure).
_MAX_QUEUED_MESSAGES = 10_000
_MAX_QUEUED_BYTES = 1_000_000
_MIN_WINDOW_SIZE = 10
_WINDOW_ESTIMATE_TTL_S = 60.0
_MIN_IDLE_S = 0.01
_MAX_QUEUED_JOBS = 64


class _InFlightWindowEstimator:
    """Estimates the broker's in-flight window, so that a full window is committed early.

    With a full window, a broker sends nothing until messages are acknowledged, and does not signal
    this. So the length of a burst that is followed by a long idle period is used as the estimate,
    for `_WINDOW_ESTIMATE_TTL_S`.
    """

    def __init__(self) -> None:
        self._size, self._valid_until = 0, 0.0

    def update_estimate(self, queued_count: int, idle_s: float) -> None:
        if queued_count >= _MIN_WINDOW_SIZE and idle_s >= _MAX_BATCH_DELAY_S / 2:
            self._size, self._valid_until = queued_count, time.monotonic() + _WINDOW_ESTIMATE_TTL_S

    def has_estimate(self) -> bool:
        return time.monotonic() < self._valid_until

    def is_full(self, queued_count: int, idle_s: float) -> bool:
        return self.has_estimate() and queued_count >= self._size and idle_s >= _MIN_IDLE_S


class WorkQueue:
    """A queue of MQTT messages, and a queue of jobs (batches and commands) with futures."""

    def __init__(self) -> None:
        self._messages: deque[QueuedMessage] = deque()
        self._queued_bytes = 0
        self._window = _InFlightWindowEstimator()
        self._drained_event = threading.Event()
        self._jobs: queue.Queue[Job] = queue.Queue(_MAX_QUEUED_JOBS)
        self._wakeup_event = threading.Event()
        self.is_closed = False
        # Set by the event loop while it waits for the store to become writable.
        self.store_error: str | None = None

    def enqueue_message(self, routes: list[Route], session: Session, message: Message) -> None:
        """Queue a message. Blocks the calling network thread while the queue is full."""
        self._messages.append((routes, session, message))
        self._queued_bytes += len(message.payload)
        while self._is_full() and not self.is_closed:
            self._drained_event.clear()
            self.notify_consumer()
            self._drained_event.wait(0.2)

    def submit_batch(self, batch: Batch) -> "Future[None]":
        """Queue `batch`. The future completes when it is committed."""
        return self._submit_job(batch)

    def submit_command(self, command: Command | bytes) -> "Future[Response]":
        """Queue a command or its JSON. The future's result is the response."""
        return self._submit_job(command)

    def run_command(self, command: Command | bytes) -> Response:
        """Return the response to a user who is waiting for it.

        While the store is not writable, cancels the command and raises UnavailableError.
        """
        future = None if (error := self.store_error) else self.submit_command(command)
        while future and not future.cancelled():
            with suppress(FutureTimeoutError):
                return future.result(0.2)
            if error := self.store_error:
                future.cancel()
        raise UnavailableError(f"nothing was saved, since {error}. Free some space and try again.")

    def notify_consumer(self) -> None:
        self._wakeup_event.set()

    def wait_for_work(self, timeout_s: float) -> None:
        """Block until there is work for the event loop, or for `timeout_s`."""
        deadline = time.monotonic() + timeout_s
        while not (self.is_commit_due() or time.monotonic() >= deadline):
            if self._wakeup_event.wait(_MIN_IDLE_S if self._window.has_estimate() else timeout_s):
                break
        self._wakeup_event.clear()

    def is_commit_due(self) -> bool:
        messages, now = self._messages, time.monotonic()
        if not messages:
            return False
        queued_count, idle_s = len(messages), now - messages[-1][2].timestamp
        self._window.update_estimate(queued_count, idle_s)
        is_bulk = self._queued_bytes >= _MIN_BULK_BYTES and idle_s < _MAX_BATCH_DELAY_S
        return (
            queued_count >= BATCH_MESSAGE_COUNT
            or self._is_full()
            or self._window.is_full(queued_count, idle_s)
            or now - messages[0][2].timestamp
            >= (MAX_BULK_DELAY_S if is_bulk else _MAX_BATCH_DELAY_S)
        )

    def has_messages(self) -> bool:
        return bool(self._messages)

    def drain_messages(self) -> list[QueuedMessage]:
        self._queued_bytes = 0
        messages = [self._messages.popleft() for _ in range(len(self._messages))]
        self._drained_event.set()
        return messages

    def drain_jobs(self) -> Iterator[Job]:
        with suppress(queue.Empty):
            for _ in range(self._jobs.qsize()):
                yield self._jobs.get_nowait()

    def close(self) -> None:
        """Unblock all producers. Pending jobs fail with UnavailableError."""
        self.is_closed = True
        for _, future in self.drain_jobs():
            with suppress(InvalidStateError):
                future.set_exception(UnavailableError("the daemon is stopping"))

    def _is_full(self) -> bool:
        return (
            len(self._messages) >= _MAX_QUEUED_MESSAGES or self._queued_bytes >= _MAX_QUEUED_BYTES
        )

    def _submit_job(self, job: Batch | Command | bytes) -> "Future[Any]":
        future: Future[Any] = Future()
        while not self.is_closed:
            try:
                self._jobs.put((job, future), timeout=0.2)
            except queue.Full:
                continue
            self.notify_consumer()
            if self.is_closed:
                # The queue was closed during `put`, so this job must be failed too.
                self.close()
            return future
        future.set_exception(UnavailableError("the daemon is stopping"))
        return future
