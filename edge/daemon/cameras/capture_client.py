"""The daemon's side of the capture processes: timeouts, restarts and crash isolation.

Cameras share one process. If it dies, it is restarted and they repeat their requests. A camera that
hung, or that probably caused the crash, uses its own process until an attempt ends normally.
"""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import tzinfo
from multiprocessing import Pipe, reduction
from multiprocessing.connection import Connection
from typing import Any

from edge.common.config.camera import Camera
from edge.common.system.subprocesses import spawn_process
from edge.common.types.errors import UnavailableError
from edge.daemon.cameras.capture_worker import DecodeRequest, FetchRequest, serve_captures
from edge.daemon.cameras.frame_buffer import FrameBuffer, FrameBufferPool
from edge.vision.capture.frame import RecordingCursor

log = logging.getLogger(__name__)

# Above the sum of a network camera's own timeouts, so it expires only for a blocked driver.
_FETCH_TIMEOUT_S = 60.0
_DECODE_TIMEOUT_S = 15.0
_MAX_ISOLATED_PROCESSES = 4
# A crash during a camera's fetch is weak evidence, since many cameras fetch at once.
_MAX_FETCH_CRASHES = 3
_CRASH_MESSAGE = "the process that reads it crashed. If that goes on, set another codec."
_TIMEOUT_MESSAGE = "reading it hung. If that goes on, switch the camera off and on."


@dataclass(frozen=True)
class BufferedFrame:
    """A decoded frame in one of the pool's buffers."""

    time: float
    file: str
    is_newest: bool
    buffer_index: int
    shape: tuple[int, ...]


class _ProcessDiedError(Exception):
    """The capture process exited before it responded."""


class _CaptureProcess:
    def __init__(self, buffers: Sequence[FrameBuffer]) -> None:
        self._control, child_control = Pipe()
        self._lock = threading.Lock()
        with child_control:
            self._process = spawn_process(serve_captures, child_control, buffers)

    def is_running(self) -> bool:
        with self._lock:
            # The child never writes to the control connection, so readable means end of file.
            return not (self._control.closed or self._control.poll())

    def open_connection(self) -> Connection:
        connection, child_connection = Pipe()
        with self._lock, child_connection:
            reduction.send_handle(self._control, child_connection.fileno(), self._process.pid)
        return connection

    def kill(self) -> None:
        with self._lock:
            self._process.kill()
            # A process that is blocked inside a kernel driver does not exit at once.
            self._process.join(5)
            self._control.close()


class CapturePool:
    """Starts capture processes on demand, and kills them all on `close`."""

    def __init__(self, buffer_pool: FrameBufferPool) -> None:
        self.buffer_pool = buffer_pool
        self._lock = threading.Lock()
        self._processes: list[_CaptureProcess] = []
        self._shared_process: _CaptureProcess | None = None
        self._isolation_semaphore = threading.Semaphore(_MAX_ISOLATED_PROCESSES)
        self._is_closed = False

    def get_shared_process(self) -> _CaptureProcess:
        with self._lock:
            if not (self._shared_process and self._shared_process.is_running()):
                previous_process, self._shared_process = self._shared_process, self._start_process()
                if previous_process:
                    log.warning("the capture process died or hung, and was restarted")
            return self._shared_process

    @contextmanager
    def run_isolated_process(self) -> Iterator[_CaptureProcess]:
        with self._isolation_semaphore:
            with self._lock:
                process = self._start_process()
            try:
                yield process
            finally:
                process.kill()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for process in self._processes:
                process.kill()

    def _start_process(self) -> _CaptureProcess:
        if self._is_closed:
            raise UnavailableError("the daemon is stopping")
        self._processes = [process for process in self._processes if process.is_running()]
        try:
            self._processes.append(_CaptureProcess(self.buffer_pool.buffers))
        except OSError as error:
            raise UnavailableError(f"the capture process cannot be started: {error}") from None
        return self._processes[-1]


class CaptureClient:
    """Captures one camera's frames. Not thread-safe."""

    def __init__(self, camera: Camera, timezone: tzinfo, pool: CapturePool) -> None:
        self._camera = camera
        self._timezone = timezone
        self._pool = pool
        self._process: _CaptureProcess | None = None
        self._connection: Connection | None = None
        self._fetch_crash_count = 0
        self._is_isolated = False

    @contextmanager
    def capture_frame(
        self, cursor: RecordingCursor | None = None, buffer_timeout_s: float | None = None
    ) -> Iterator[BufferedFrame | None]:
        """Yield the next frame, or None at the end of a recording. The block holds its buffer.

        Raises Unavailable if the camera fails, UserError for a corrupt file, and
        BufferTimeoutError if the fetched frame gets no buffer in `buffer_timeout_s`.
        """
        while True:
            with ExitStack() as stack:
                try:
                    frame = self._fetch_and_decode(stack, cursor, buffer_timeout_s)
                except _ProcessDiedError:
                    continue
                yield frame
                return

    def close(self) -> None:
        """Close the source. The next capture reopens it, a recording at that call's `cursor`."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def _fetch_and_decode(
        self, stack: ExitStack, cursor: RecordingCursor | None, buffer_timeout_s: float | None
    ) -> BufferedFrame | None:
        if self._is_isolated:
            process = stack.enter_context(self._pool.run_isolated_process())
            stack.callback(self.close)
        else:
            process = self._pool.get_shared_process()
        if process is not self._process:
            self.close()
            self._process = process
        fetch_request = FetchRequest(self._camera, self._timezone, cursor)
        frame = None
        if header := self._send_request(process, fetch_request, _FETCH_TIMEOUT_S):
            index = stack.enter_context(self._pool.buffer_pool.acquire_buffer(buffer_timeout_s))
            shape = self._send_request(process, DecodeRequest(index), _DECODE_TIMEOUT_S)
            frame = BufferedFrame(header[0], header[1], header[2], index, shape)
        self._is_isolated = False
        return frame

    def _send_request(
        self, process: _CaptureProcess, request: FetchRequest | DecodeRequest, timeout_s: float
    ) -> Any:
        is_decoding = False
        try:
            self._connection = self._connection or process.open_connection()
            self._connection.send(request)
            is_decoding = isinstance(request, DecodeRequest)
            if not self._connection.poll(timeout_s):
                # A thread cannot be killed, and this one may hold a device or a buffer.
                process.kill()
                self._is_isolated = True
                raise UnavailableError(_TIMEOUT_MESSAGE)
            response = self._connection.recv()
        except (EOFError, OSError):
            process.kill()
            if self._is_isolated:
                raise UnavailableError(_CRASH_MESSAGE) from None
            self._fetch_crash_count += 1
            self._is_isolated = is_decoding or self._fetch_crash_count >= _MAX_FETCH_CRASHES
            raise _ProcessDiedError from None
        self._fetch_crash_count = 0
        if isinstance(response, Exception):
            self._is_isolated = False
            raise response
        return response
