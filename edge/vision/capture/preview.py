"""A camera's latest frame, passed from the measurement process to the panel through a file.

To limit SD card writes, the file is updated hourly unless the panel is requesting it.
"""

import math
import time
from contextlib import suppress
from pathlib import Path

from edge.common.config.camera import Camera
from edge.common.system.files import read_modification_time, replace_file
from edge.common.types.times import HOUR

_REQUEST_TIMEOUT_S = 15


class Preview:
    def __init__(self, camera: Camera, data_dir: Path) -> None:
        self.image_path = camera.get_directory(data_dir) / "latest.jpg"
        self._request_path = camera.get_directory(data_dir) / "watched"

    def request_updates(self) -> None:
        with suppress(OSError):
            self._request_path.touch()

    def read_image(self) -> tuple[bytes, float] | None:
        """Return the JPEG and its modification time."""
        try:
            return self.image_path.read_bytes(), self.image_path.stat().st_mtime
        except OSError:
            return None

    @property
    def is_watched(self) -> bool:
        return _read_file_age_s(self._request_path) < _REQUEST_TIMEOUT_S

    @property
    def is_stale(self) -> bool:
        return _read_file_age_s(self.image_path) > HOUR

    def save_image(self, jpeg_data: bytes) -> None:
        # If the disk is full, the panel shows the previous image and marks it as not live.
        with suppress(OSError):
            self.image_path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(self.image_path, jpeg_data)


def _read_file_age_s(path: Path) -> float:
    return abs(time.time() - (read_modification_time(path) or -math.inf))
