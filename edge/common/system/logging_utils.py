"""Rate-limited logging."""

import logging
import time
from collections.abc import Hashable

from edge.common.types.times import MINUTE


class ThrottledLogger:
    """Logs at most one warning per key per minute, so that a faulty sensor cannot fill the disk."""

    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._suppressed_until: dict[Hashable, float] = {}

    def log_warning(
        self, key: Hashable, message: str, *args: object, exc_info: bool = False
    ) -> None:
        now = time.monotonic()
        if now >= self._suppressed_until.get(key, now):
            self._suppressed_until[key] = now + MINUTE
            self._log.warning(message, *args, exc_info=exc_info)
