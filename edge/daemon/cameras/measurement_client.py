"""The daemon's side of the measurement process."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from edge.common.config.camera import Camera
from edge.common.config.schema import Config
from edge.common.system.subprocesses import WorkerProcess
from edge.common.types.camera import FrameResult
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.times import MINUTE
from edge.daemon.cameras.capture_client import BufferedFrame
from edge.daemon.cameras.frame_buffer import FrameBuffer

# The worker sends this before it loads models: TensorRT takes minutes to build its engines.
LOADING_MESSAGE = "loading"
_LOADING_TIMEOUT_S = 30 * MINUTE
_MEASUREMENT_TIMEOUT_S = MINUTE
# A string, so that the daemon never imports OpenCV or onnxruntime.
_WORKER_ENTRY_POINT = "edge.daemon.cameras.measurement_worker:serve_measurements"


@dataclass(frozen=True)
class MeasurementRequest:
    camera: Camera
    frame: BufferedFrame
    # The animal id for each stall whose occupant is known.
    stall_animals: dict[str, str]
    is_preview_only: bool = False


class MeasurementClient:
    """Serializes requests from the cameras' threads, and restarts a worker that hangs or dies."""

    def __init__(
        self, config: Config, buffers: Sequence[FrameBuffer], stop_event: threading.Event
    ) -> None:
        self._config = config
        self._buffers = buffers
        self._stop_event = stop_event
        self._lock = threading.Lock()
        self._worker: WorkerProcess | None = None

    def measure_frame(self, request: MeasurementRequest) -> FrameResult | None:
        """Return the result, or None for a preview. Raises Unavailable if the worker fails."""
        with self._lock:
            if self._stop_event.is_set():
                raise UnavailableError("the daemon is stopping")
            try:
                return self._send_request(request)
            except TimeoutError:
                message = "measuring its picture hung. If that goes on, see the log."
            except (OSError, UnavailableError, UserError) as error:
                message = f"measuring its picture failed: {error}"
            self.close()
            raise UnavailableError(message)

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def _send_request(self, request: MeasurementRequest) -> FrameResult | None:
        self._worker = self._worker or WorkerProcess(
            _WORKER_ENTRY_POINT, self._config, self._buffers
        )
        self._worker.send_message(request)
        response: FrameResult | str | None = self._worker.receive_message(
            _MEASUREMENT_TIMEOUT_S, self._stop_event
        )
        while isinstance(response, str):
            response = self._worker.receive_message(_LOADING_TIMEOUT_S, self._stop_event)
        return response
