"""One camera's thread in the daemon: when to capture, and what to report."""

import math
import threading
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass

from edge.common.config.camera import Camera
from edge.common.config.schema import Config
from edge.common.types.camera import CaptureFailure, FrameResult, MissedFrames
from edge.common.types.errors import UnavailableError, UserError
from edge.daemon.cameras.capture_client import BufferedFrame, CaptureClient, CapturePool
from edge.daemon.cameras.frame_buffer import BufferTimeoutError
from edge.daemon.cameras.measurement_client import MeasurementClient, MeasurementRequest
from edge.daemon.cameras.result_writer import ResultWriter
from edge.daemon.state import DaemonState
from edge.vision.capture.preview import Preview

_PREVIEW_INTERVAL_S = 1.0
_MIN_RETRY_DELAY_S = 1.0
_MAX_RETRY_DELAY_S = 60.0


@dataclass(frozen=True)
class CaptureContext:
    """What all cameras' loops share."""

    config: Config
    daemon_state: DaemonState
    capture_pool: CapturePool
    measurement_client: MeasurementClient
    result_writer: ResultWriter
    # Limits the cameras that capture extra frames for the panel at once.
    preview_semaphore: threading.Semaphore


class FrameSchedule:
    """Divides time into periods of `interval_s`, each of which ends up captured or missed."""

    def __init__(self, start_time: float, interval_s: float) -> None:
        # The start of the first period that is neither captured nor missed.
        self.due_time = start_time
        self._interval_s = interval_s

    def mark_captured(self) -> None:
        self.due_time += self._interval_s

    def expire_periods(self, now: float) -> int:
        """Skip the periods that ended by `now`, and return their count."""
        expired_count = max(0, math.floor((now - self.due_time) / self._interval_s))
        self.due_time += expired_count * self._interval_s
        return expired_count


class CaptureLoop(ABC):
    """Runs until `stop_event` is set. `camera` may be replaced by one with other stalls."""

    def __init__(self, camera: Camera, context: CaptureContext) -> None:
        self.camera = camera
        self.stop_event = threading.Event()
        self._context = context
        self._client = CaptureClient(camera, context.config.timezone, context.capture_pool)
        self._add_result = context.result_writer.add_result
        self._preview = Preview(camera, context.config.data_dir)
        self._retry_delay_s = 0.0

    @abstractmethod
    def run(self) -> None: ...

    def _measure_frame(
        self, frame: BufferedFrame, *, is_preview_only: bool = False
    ) -> FrameResult | None:
        stall_animals = self._context.daemon_state.get_stall_animals(self.camera.name)
        request = MeasurementRequest(self.camera, frame, stall_animals, is_preview_only)
        return self._context.measurement_client.measure_frame(request)

    def _report_failure(self, error: Exception) -> None:
        """Report the camera as silent, and wait with exponential backoff."""
        self._add_result(CaptureFailure(time.time(), self.camera.name, "silent", str(error)))
        doubled_delay_s = max(2 * self._retry_delay_s, _MIN_RETRY_DELAY_S)
        self._retry_delay_s = min(doubled_delay_s, _MAX_RETRY_DELAY_S)
        self.stop_event.wait(self._retry_delay_s)


class LiveCaptureLoop(CaptureLoop):
    """Captures a frame in each period of `every_s`, and counts the periods that get none."""

    def __init__(self, camera: Camera, context: CaptureContext, start_delay_s: float) -> None:
        super().__init__(camera, context)
        self._schedule = FrameSchedule(time.monotonic() + start_delay_s, camera.every_s)

    def run(self) -> None:
        while not self.stop_event.is_set():
            try:
                if (delay_s := self._schedule.due_time - time.monotonic()) <= 0:
                    self._capture_frame()
                elif not self.stop_event.wait(min(delay_s, _PREVIEW_INTERVAL_S)):
                    self._capture_preview()
            except (UnavailableError, UserError) as error:
                self._report_failure(error)
                self._report_missed_frames(is_overloaded=False)
        self._client.close()

    def _capture_preview(self) -> None:
        if self._preview.is_watched and self._context.preview_semaphore.acquire(blocking=False):
            try:
                self._capture_frame()
            finally:
                self._context.preview_semaphore.release()

    def _capture_frame(self) -> None:
        result, start_time, fetch_duration_s = None, time.time(), 0.0
        try:
            with self._client.capture_frame(buffer_timeout_s=self.camera.every_s) as frame:
                assert frame is not None
                fetch_duration_s = frame.time - start_time
                # A frame that was requested for the preview also serves a period that has begun.
                is_due = time.monotonic() >= self._schedule.due_time
                result = self._measure_frame(frame, is_preview_only=not is_due)
        except BufferTimeoutError:
            pass
        if result:
            self._add_result(result)
            self._schedule.mark_captured()
        self._retry_delay_s = 0
        # If the camera took a whole period to deliver, its keyframe interval is the cause.
        self._report_missed_frames(is_overloaded=fetch_duration_s < self.camera.every_s)

    def _report_missed_frames(self, *, is_overloaded: bool) -> None:
        if count := self._schedule.expire_periods(time.monotonic()):
            self._add_result(MissedFrames(time.time(), self.camera.name, count, is_overloaded))
