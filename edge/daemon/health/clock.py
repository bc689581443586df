"""Decide whether the wall clock can be trusted. Most boxes have no RTC battery."""

import time
from pathlib import Path

from edge.common.types.times import CLOCK_SET_AFTER, DAY, HOUR
from edge.engine.store.database import Database
from edge.engine.store.key_value import get_value, set_value

# systemd-timesyncd, the default on Raspberry Pi OS and JetPack, creates this directory at startup,
# and the file `synchronized` in it after the first NTP response.
_TIMESYNC_DIRECTORY = Path("/run/systemd/timesync")


def get_clock_sync_error(now: float, latest_seen: float = 0) -> str | None:
    """Return why the clock may be behind, or None if it is trusted.

    A box without an RTC boots with the time of its last shutdown.
    """
    if now < CLOCK_SET_AFTER:
        return "is not set"
    if (_TIMESYNC_DIRECTORY / "synchronized").exists():
        return None
    if now < latest_seen - HOUR:
        return "has gone back"
    return "has not been confirmed by a time server" if _TIMESYNC_DIRECTORY.exists() else None


class WallClockMonitor:
    """Persists the latest wall-clock time, to detect a backward jump after a restart."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._latest_seen = get_value(db, "clock", float) or 0.0
        self._last_save_time = time.monotonic()

    def get_sync_error(self) -> str | None:
        return get_clock_sync_error(time.time(), self._latest_seen)

    def is_trusted(self) -> bool:
        return self.get_sync_error() is None

    def save_time(self) -> None:
        """Store the current time, at most once an hour. Must be called inside a transaction."""
        now = time.time()
        # After a day, it is more likely that the stored, later time was the wrong one.
        is_accepted = self.is_trusted() or time.monotonic() - self._last_save_time > DAY
        if is_accepted and abs(now - self._latest_seen) >= HOUR:
            self._last_save_time = time.monotonic()
            self._latest_seen = now
            set_value(self._db, "clock", now)
