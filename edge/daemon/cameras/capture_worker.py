"""The capture process: one thread and one connection to the daemon for each camera."""

import logging
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import tzinfo
from multiprocessing import reduction
from multiprocessing.connection import Connection

from edge.common.config.camera import Camera
from edge.common.types.errors import UnavailableError, UserError
from edge.daemon.cameras.frame_buffer import FrameBuffer
from edge.vision.capture.frame import FrameSource, PendingFrame, RecordingCursor
from edge.vision.capture.source import open_source

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FetchRequest:
    """Receive the next frame. The response is (time, file, is_newest), or None after the last."""

    camera: Camera
    timezone: tzinfo
    # Used only if the source is not open yet.
    cursor: RecordingCursor | None


@dataclass(frozen=True)
class DecodeRequest:
    """Decode the fetched frame into a buffer. The response is the image's shape."""

    buffer_index: int


def serve_captures(control: Connection, buffers: Sequence[FrameBuffer]) -> None:
    """Start a thread for each connection whose descriptor arrives on `control`."""
    # Ctrl-C reaches the whole process group, and the daemon stops its children itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # malloc keeps an arena for each thread, so only these few threads allocate images.
    decoders = ThreadPoolExecutor(len(buffers))
    with suppress(EOFError, ConnectionError):
        while True:
            session = _CaptureSession(buffers, decoders)
            connection = Connection(reduction.recv_handle(control))
            threading.Thread(target=session.serve_requests, args=(connection,), daemon=True).start()


class _CaptureSession:
    def __init__(self, buffers: Sequence[FrameBuffer], decoders: Executor) -> None:
        self._buffers = buffers
        self._decoders = decoders
        self._source: FrameSource | None = None
        self._frame: PendingFrame | None = None

    def serve_requests(self, connection: Connection) -> None:
        with closing(self), connection, suppress(EOFError, ConnectionError):
            while True:
                connection.send(self._handle_request(connection.recv()))

    def close(self) -> None:
        source, self._source = self._source, None
        if source:
            source.close()

    def _handle_request(self, request: FetchRequest | DecodeRequest) -> object:
        try:
            if isinstance(request, FetchRequest):
                return self._fetch_frame(request)
            return self._decoders.submit(self._decode_frame, request).result()
        except (UnavailableError, UserError) as error:
            return error
        except Exception as error:
            log.exception("unexpected error in %s", type(request).__name__)
            self.close()
            return UnavailableError(f"reading it failed with {type(error).__name__}. See the log.")

    def _fetch_frame(self, request: FetchRequest) -> tuple[float, str, bool] | None:
        if self._source is None:
            try:
                self._source = open_source(request.camera, request.timezone, request.cursor)
            except UserError as error:
                # To the daemon, UserError means one corrupt frame, and the next can be fetched.
                raise UnavailableError(str(error)) from None
        frame = self._frame = self._source.fetch_frame()
        return (frame.time, frame.file, frame.is_newest) if frame else None

    def _decode_frame(self, request: DecodeRequest) -> tuple[int, ...]:
        frame, self._frame = self._frame, None
        assert frame is not None
        image = frame.decode_image()
        self._buffers[request.buffer_index].write_image(image)
        return image.shape
