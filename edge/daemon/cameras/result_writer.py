"""Batches the results of all cameras, so that the store commits once for many frames."""

import threading
from concurrent.futures import wait

from edge.common.types.camera import CaptureFailure, FrameResult, MissedFrames
from edge.common.types.readings import Batch, InputFault
from edge.daemon.work_queue import WorkQueue

# Limits SD card writes, and the rebuilding of the status after each commit.
_MAX_BATCH_DELAY_S = 2.0
# At this count the batch is committed early, and `add_result` blocks (backpressure).
_MAX_BATCH_SIZE = 256
_STOP_POLL_INTERVAL_S = 0.2


class ResultWriter:
    def __init__(self, work_queue: WorkQueue, stop_event: threading.Event) -> None:
        self._work_queue = work_queue
        self._stop_event = stop_event
        self._condition = threading.Condition()
        self._results: list[FrameResult | MissedFrames | InputFault] = []
        # The engine applies a batch's failures after its frames, so only the last event counts.
        self._failure_by_camera: dict[str, CaptureFailure] = {}

    def add_result(self, result: FrameResult | CaptureFailure | MissedFrames | InputFault) -> None:
        with self._condition:
            while self._is_full() and not self._stop_event.is_set():
                self._condition.notify_all()
                self._condition.wait(_STOP_POLL_INTERVAL_S)
            if isinstance(result, CaptureFailure):
                self._failure_by_camera[result.camera] = result
                return
            if isinstance(result, FrameResult):
                self._failure_by_camera.pop(result.camera, None)
            self._results.append(result)

    def run(self) -> None:
        """Submit a batch at a time until the stop event is set."""
        while not self._stop_event.is_set():
            batch = self._collect_batch()
            if (batch.by_type or batch.faults) and not self._stop_event.is_set():
                commit = self._work_queue.submit_batch(batch)
                while not (self._stop_event.is_set() or commit.done()):
                    wait([commit], _STOP_POLL_INTERVAL_S)

    def stop(self) -> None:
        with self._condition:
            self._stop_event.set()
            self._condition.notify_all()

    def _collect_batch(self) -> Batch:
        with self._condition:
            self._condition.wait_for(
                lambda: self._is_full() or self._stop_event.is_set(), _MAX_BATCH_DELAY_S
            )
            results = [*self._results, *self._failure_by_camera.values()]
            self._results, self._failure_by_camera = [], {}
            self._condition.notify_all()
        readings = [result for result in results if not isinstance(result, InputFault)]
        return Batch(
            readings, faults=[result for result in results if isinstance(result, InputFault)]
        )

    def _is_full(self) -> bool:
        return len(self._results) >= _MAX_BATCH_SIZE
