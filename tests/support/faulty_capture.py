"""A capture process whose cameras fail as their names say, like faulty drivers and decoders."""

import os
import signal
import time

import numpy as np

from edge.daemon.cameras import capture_worker
from edge.vision.capture.frame import PendingFrame

IMAGE = np.arange(4 * 6 * 3, dtype=np.uint8).reshape(4, 6, 3)


class FaultySource:
    def __init__(self, camera, *_):
        self._camera_name = camera.name

    def fetch_frame(self):
        self._inject_fault("fetch")
        # As a camera waits for its keyframe, so that other cameras' crashes interrupt it.
        time.sleep(0.3)
        return PendingFrame(time.time(), self._decode_image)

    def close(self):
        pass

    def _decode_image(self):
        self._inject_fault("decode")
        return IMAGE

    def _inject_fault(self, stage):
        if self._camera_name == f"{stage}-crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if self._camera_name == f"{stage}-hang":
            time.sleep(3600)


def serve_faulty_captures(*arguments):
    capture_worker.open_source = FaultySource
    capture_worker.serve_captures(*arguments)
