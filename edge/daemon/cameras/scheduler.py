"""Starts a capture loop for each camera, and owns the processes and buffers that they share.

camera -> capture process -> frame buffer -> measurement process -> result writer -> engine
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from edge.common.config.camera import Camera
from edge.common.config.camera_list import load_cameras
from edge.common.config.schema import Config
from edge.common.system.logging_utils import ThrottledLogger
from edge.common.types.camera import CameraListChange
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.readings import Batch
from edge.daemon.cameras.capture_client import CapturePool
from edge.daemon.cameras.capture_loop import CaptureContext, CaptureLoop, LiveCaptureLoop
from edge.daemon.cameras.frame_buffer import FrameBufferPool
from edge.daemon.cameras.measurement_client import MeasurementClient
from edge.daemon.cameras.recording_loop import RecordingLoop
from edge.daemon.cameras.result_writer import ResultWriter
from edge.daemon.state import DaemonState
from edge.daemon.work_queue import WorkQueue

_throttled_log = ThrottledLogger(logging.getLogger(__name__))

# Its multiples modulo 1 are evenly spread, however many cameras are added.
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
_MAX_START_DELAY_S = 30.0
_MAX_CONCURRENT_PREVIEWS = 4
_LIST_POLL_INTERVAL_S = 1.0


class CameraScheduler:
    """Keeps one capture loop running for each camera, while the panel adds and changes them."""

    def __init__(self, config: Config, work_queue: WorkQueue, daemon_state: DaemonState) -> None:
        stop_event, buffer_pool = threading.Event(), FrameBufferPool()
        self._work_queue = work_queue
        self._context = CaptureContext(
            config=config,
            daemon_state=daemon_state,
            capture_pool=CapturePool(buffer_pool),
            measurement_client=MeasurementClient(config, buffer_pool.buffers, stop_event),
            result_writer=ResultWriter(work_queue, stop_event),
            preview_semaphore=threading.Semaphore(_MAX_CONCURRENT_PREVIEWS),
        )
        self._stop_event = stop_event
        self._loops: dict[str, CaptureLoop] = {}
        self._threads: list[threading.Thread] = []
        self._list_thread = threading.Thread(target=self._watch_camera_list, name="camera list")

    def start(self) -> None:
        self._start_thread("camera results", self._context.result_writer.run)
        self._update_loops(load_cameras(self._context.config))
        self._list_thread.start()

    def close(self) -> None:
        self._context.result_writer.stop()
        if self._list_thread.is_alive():
            self._list_thread.join()
        for loop in self._loops.values():
            loop.stop_event.set()
        # Killing the capture processes unblocks the threads that wait for a frame.
        self._context.capture_pool.close()
        for thread in self._threads:
            thread.join()
        self._context.measurement_client.close()
        self._context.capture_pool.buffer_pool.close()

    def _watch_camera_list(self) -> None:
        while not self._stop_event.wait(_LIST_POLL_INTERVAL_S):
            try:
                cameras = load_cameras(self._context.config)
                if cameras != {name: loop.camera for name, loop in self._loops.items()}:
                    # Queued before any frame of a new camera or stall.
                    self._work_queue.submit_batch(Batch([CameraListChange(time.time())]))
                    self._update_loops(cameras)
            except (UserError, UnavailableError) as error:
                _throttled_log.log_warning("list", "the camera list was not updated: %s", error)

    def _update_loops(self, cameras: dict[str, Camera]) -> None:
        """Start, stop and restart loops. A change of stalls alone needs no restart."""
        for name, loop in list(self._loops.items()):
            camera = cameras.get(name)
            if camera and camera == loop.camera.model_copy(update={"stalls": camera.stalls}):
                loop.camera = camera
            else:
                self._loops.pop(name).stop_event.set()
        new_cameras = [camera for name, camera in cameras.items() if name not in self._loops]
        for index, camera in enumerate(new_cameras):
            start_delay_s = index * _GOLDEN_RATIO % 1 * min(camera.every_s, _MAX_START_DELAY_S)
            loop = self._loops[camera.name] = (
                RecordingLoop(camera, self._context)
                if camera.kind == "recording"
                else LiveCaptureLoop(camera, self._context, start_delay_s)
            )
            self._start_thread(f"camera {camera.name}", loop.run)

    def _start_thread(self, name: str, target: Callable[[], None]) -> None:
        thread = threading.Thread(target=target, name=name)
        thread.start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]


@contextmanager
def run_cameras(config: Config, work_queue: WorkQueue, daemon_state: DaemonState) -> Iterator[None]:
    with closing(CameraScheduler(config, work_queue, daemon_state)) as scheduler:
        scheduler.start()
        yield
