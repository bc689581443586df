"""The parts of timestamp parsing that messages and files share."""

import math
import re
from collections.abc import Hashable
from datetime import datetime, timedelta, tzinfo
from typing import TypeVar

from edge.common.types.arrays import FloatArray
from edge.common.types.limits import YEAR_1990
from edge.common.types.times import DAY, HOUR, MINUTE

Numbers = TypeVar("Numbers", float, FloatArray)

_TIME_OF_DAY = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?"
    r"\s*(?P<utc>z|utc|gmt)?\s*(?:(?P<sign>[-+])(?P<hours>[01]\d):?(?P<minutes>[0-5]\d)?)?",
    re.IGNORECASE,
)
# A backward step up to this size is out-of-order data, not a DST transition.
_MAX_JITTER_S = MINUTE


def normalize_epoch(numbers: Numbers) -> Numbers:
    """Convert epoch s, ms, µs or ns to seconds. Their valid ranges do not overlap."""
    exponent = sum((numbers >= YEAR_1990 * ticks) * 1 for ticks in (1e3, 1e6, 1e9))
    return numbers / 1000.0**exponent


def parse_time_of_day(text: str) -> tuple[float, int | None]:
    """Return (seconds since midnight, UTC offset in seconds or None). Raises ValueError."""
    match = _TIME_OF_DAY.fullmatch(text)
    if not match or (match["half"] and not 1 <= int(match["hour"]) <= 12):
        raise ValueError(f"{text!r} is not a time of day")
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    second = float((match["second"] or "0").replace(",", "."))
    since_midnight_s = hour * HOUR + int(match["minute"]) * MINUTE + second
    if since_midnight_s > DAY:
        raise ValueError(f"{text!r} is after 24:00")
    if not match["sign"]:
        return since_midnight_s, 0 if match["utc"] else None
    offset = int(match["hours"]) * HOUR + int(match["minutes"] or 0) * MINUTE
    return since_midnight_s, offset if match["sign"] == "+" else -offset


def get_utc_offsets(local_s: float, zone: tzinfo) -> tuple[float, float]:
    """Return the UTC offsets of `local_s`, a local time encoded as if UTC, for fold 0 and 1.

    The first is larger in the repeated autumn hour, and smaller in the skipped spring hour.
    """
    local_time = datetime(1970, 1, 1, tzinfo=zone) + timedelta(seconds=local_s)
    first, second = (local_time.replace(fold=fold).utcoffset() or timedelta() for fold in (0, 1))
    return first.total_seconds(), second.total_seconds()


class FoldTracker:
    """Tells the two passes of the repeated autumn hour apart, from the order of readings."""

    def __init__(self) -> None:
        # Keyed by (subject, day): the last time in the repeated hour, and the backward step count.
        self._states: dict[tuple[Hashable, int], tuple[float, int]] = {}

    def count_backward_steps(self, subject: Hashable, local_s: float) -> int:
        """Add a time in the repeated hour. Return 0 in the first pass and 1 in the second."""
        key = (subject, int(local_s // DAY))
        previous_s, step_count = self._states.get(key, (-math.inf, 0))
        is_hourly_repeat = local_s == previous_s and local_s % HOUR == 0 and not step_count
        step_count += local_s < previous_s - _MAX_JITTER_S or is_hourly_repeat
        self._states[key] = (local_s, step_count)
        return step_count

    def record_first_pass(self, subject: Hashable, local_s: float) -> None:
        """Add a time that is known to be in the first pass."""
        self._states[subject, int(local_s // DAY)] = (local_s, 0)
