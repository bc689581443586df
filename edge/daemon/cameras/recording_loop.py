"""The capture loop of a directory of images or a video file."""

import time

from msgspec.structs import replace

from edge.common.config.camera import Camera
from edge.common.system.files import read_modification_time
from edge.common.types.camera import Backlog, CaptureFailure, FrameResult
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.readings import InputFault
from edge.daemon.cameras.capture_loop import CaptureContext, CaptureLoop
from edge.engine.store.database import open_snapshot
from edge.features.sow.store import load_camera_state

_IDLE_POLL_INTERVAL_S = 1.0
_SETUP_PROBLEMS = ("uncalibrated", "no_model", "collecting", "recheck")


class RecordingLoop(CaptureLoop):
    """Reads a recording as fast as its results are stored, and never skips a frame.

    Frames that passed while the camera was not set up are read again when the set-up changes.
    """

    def __init__(self, camera: Camera, context: CaptureContext) -> None:
        super().__init__(camera, context)
        with open_snapshot(context.config.data_dir) as db:
            state = load_camera_state(db, camera.name)
        self._cursor = None if state.time is None else (state.time, state.file)
        self._backlog = state.backlog
        self._has_ended = False

    def run(self) -> None:
        while not self.stop_event.is_set():
            try:
                self._read_frame()
            except UserError as error:
                self._add_result(InputFault(FrameResult.kind, "unreadable", str(error)))
                self._has_ended = False
            except UnavailableError as error:
                self._has_ended = False
                self._report_failure(error)
        self._client.close()

    def _read_frame(self) -> None:
        setup = self._compute_setup_version()
        if self._backlog and self._backlog.setup != setup:
            self._cursor, self._backlog = self._backlog.cursor, replace(self._backlog, setup=setup)
            self._client.close()
        with self._client.capture_frame(self._cursor) as frame:
            try:
                result = frame and self._measure_frame(frame)
            except UnavailableError:
                # Reopening at the cursor delivers this frame again.
                self._client.close()
                raise
        self._retry_delay_s = 0
        if not result:
            self._wait_at_end(setup)
        elif setup != self._compute_setup_version():
            # The frame may have been measured with either version, so it is read again.
            self._client.close()
        else:
            self._update_backlog(result, setup)
            self._cursor, self._has_ended = (result.time, result.file), False
            self._add_result(replace(result, backlog=self._backlog))

    def _update_backlog(self, result: FrameResult, setup: str) -> None:
        if result.problem is None:
            self._backlog = None
        elif result.problem in _SETUP_PROBLEMS and not self._backlog:
            self._backlog = Backlog(self._cursor, setup)

    def _wait_at_end(self, setup: str) -> None:
        """Wait for `every_s`, or until the set-up changes or the panel shows the preview."""
        if not self._has_ended:
            self._has_ended = True
            self._add_result(CaptureFailure(time.time(), self.camera.name, "ended"))
        deadline = time.monotonic() + self.camera.every_s
        while not self.stop_event.wait(min(self.camera.every_s, _IDLE_POLL_INTERVAL_S)):
            has_changed = setup != self._compute_setup_version()
            if has_changed or self._preview.is_watched or time.monotonic() >= deadline:
                return

    def _compute_setup_version(self) -> str:
        """Return a value that changes with the calibration, the model or `simulated`."""
        data_dir = self._context.config.data_dir
        paths = self.camera.get_calibration_path(data_dir), data_dir / "models" / "current"
        return repr((*map(read_modification_time, paths), self.camera.simulated))
