"""The systemd readiness and watchdog protocol (sd_notify)."""

import os
import socket
import time
from contextlib import suppress

_NOTIFY_INTERVAL_S = 10.0


class Watchdog:
    """Notifies systemd that the service is ready and still making progress."""

    def __init__(self) -> None:
        # Removed from the environment, so that a child cannot notify on behalf of a hung parent.
        self._address = os.environ.pop("NOTIFY_SOCKET", None)
        self._next_notify_time = 0.0

    def notify_systemd(self) -> None:
        if self._address is None or time.monotonic() < self._next_notify_time:
            return
        self._next_notify_time = time.monotonic() + _NOTIFY_INTERVAL_S
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifier:
            is_abstract = self._address.startswith("@")
            address = f"\0{self._address[1:]}" if is_abstract else self._address
            notifier.sendto(b"READY=1\nWATCHDOG=1", address)
