"""The state that the event loop shares with the daemon's other threads."""

from datetime import datetime
from typing import Any

import msgspec


class _StallSnapshot(msgspec.Struct, frozen=True):
    animal: str


class _CameraSnapshot(msgspec.Struct, frozen=True):
    stalls: dict[str, _StallSnapshot] = {}


class _Snapshot(msgspec.Struct, frozen=True):
    """The fields of the status on which other threads depend."""

    cameras: dict[str, _CameraSnapshot] = {}
    position_time: datetime | None = None


class DaemonState:
    """Written by the event loop, and read by any thread.

    `set_status` replaces whole objects and never mutates them, so readers need no lock.
    """

    def __init__(self) -> None:
        self._status: dict[str, Any] = {}
        self._snapshot = _Snapshot()

    def set_status(self, status: dict[str, Any]) -> None:
        self._snapshot = msgspec.convert(status, _Snapshot)
        self._status = status

    def get_status(self) -> dict[str, Any]:
        """Return the latest status message, which the panel and the metrics endpoint display."""
        return self._status

    def get_stall_animals(self, camera_name: str) -> dict[str, str]:
        """Return the animal id for each tracked stall of a camera."""
        camera = self._snapshot.cameras.get(camera_name, _CameraSnapshot())
        return {name: stall.animal for name, stall in camera.stalls.items()}

    def get_position_watermark(self) -> float:
        """Return the event time of the live positions in epoch seconds, or 0 before the first."""
        position_time = self._snapshot.position_time
        return position_time.timestamp() if position_time else 0
