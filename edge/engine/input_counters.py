"""Persistent counters of received and dropped readings."""

import logging
from collections import defaultdict
from datetime import datetime

from msgspec import to_builtins

from edge.common.system.logging_utils import ThrottledLogger
from edge.common.types.status import Counts
from edge.common.types.times import to_datetime
from edge.engine.store.database import Database
from edge.engine.store.key_value import get_value, set_value

_throttled_log = ThrottledLogger(logging.getLogger(__name__))


class InputCounters:
    """The counters for each kind of reading, keyed by its name in the input topics."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._counts = defaultdict(Counts, get_value(db, "tally", dict[str, Counts]) or {})
        self._is_dirty = False

    def count_received(self, kind: str, count: int) -> None:
        self._get_counts_for_update(kind).received += count

    def set_latest_time(self, kind: str, time: float) -> None:
        self._get_counts_for_update(kind).newest = to_datetime(time)

    def count_dropped(self, kind: str, reason: str, count: int = 1, example: str = "") -> None:
        """Count dropped readings. `reason` is a counter key, so it must come from a fixed set."""
        if count:
            dropped = self._get_counts_for_update(kind).dropped
            dropped[reason] = dropped.get(reason, 0) + count
            text = "dropped %s input as %s (%d so far). %.300s"
            _throttled_log.log_warning((kind, reason), text, kind, reason, dropped[reason], example)

    def get_counts(self, kind: str) -> Counts:
        return self._counts.get(kind, Counts())

    def save_if_changed(self) -> None:
        if self._is_dirty:
            set_value(self._db, "tally", self._counts)
            self._is_dirty = False

    def summarize_counts(self) -> object:
        return to_builtins(self._counts, builtin_types=(datetime,))

    def _get_counts_for_update(self, kind: str) -> Counts:
        self._is_dirty = True
        return self._counts[kind]
