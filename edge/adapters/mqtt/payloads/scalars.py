"""Parses ids, timestamps and numbers from decoded JSON values."""

import math
import reprlib
from datetime import date, tzinfo
from functools import lru_cache

from edge.common.types.ids import is_valid_id, normalize_id
from edge.common.types.limits import YEAR_1990, YEAR_2100
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.common.types.timestamps import (
    FoldTracker,
    get_utc_offsets,
    normalize_epoch,
    parse_time_of_day,
)

MAX_NAME_LENGTH = 128
# Above any real counter or index, and low enough that sums cannot overflow.
MAX_NUMBER = 1e12
# A reading that is received this close to its time is taken to be current.
_MAX_DELAY_S = 5 * MINUTE


class PayloadError(Exception):
    """An invalid item. `reason` is the drop counter's key; the message is for the log."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def parse_id(value: object, field: str) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    text = str(value) if type(value) in (str, int) else ""
    if len(text) <= MAX_NAME_LENGTH and (name := try_parse_id(text)):
        return name
    raise _make_malformed_error(
        field, value, f"text of 1 to {MAX_NAME_LENGTH} characters, or a whole number"
    )


@lru_cache(maxsize=2**14)
def try_parse_id(text: str) -> str | None:
    """Return the normalized id, or None if `text` is not a valid one."""
    name = normalize_id(text)
    return name if is_valid_id(name) else None


def parse_number(value: object, field: str) -> float | None:
    """Parse a number. Return None for null, "" and NaN, which sensors send for no value."""
    if value is None or value == "":
        return None
    number = _try_parse_float(value)
    if number is None:
        raise _make_malformed_error(field, value, "a number")
    if abs(number) > MAX_NUMBER:
        raise PayloadError("impossible", f"{field} is {number:g}")
    return None if math.isnan(number) else number


class TimestampParser:
    """Parses epoch numbers and ISO dates with a time of day. Naive times are in `zone`."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._fold_tracker = FoldTracker()

    def parse_timestamp(self, value: object, field: str, subject: str, received_at: float) -> float:
        """Return epoch seconds. `subject` and `received_at` resolve the repeated autumn hour."""
        if (number := _try_parse_float(value)) is not None:
            seconds = normalize_epoch(number)
        else:
            try:
                seconds, offset = _parse_iso_time(value)
            except ValueError:
                raise _make_malformed_error(
                    field, value, "2016-05-02T00:00:14Z or epoch seconds"
                ) from None
            if offset is not None:
                seconds -= offset
            elif YEAR_1990 - DAY <= seconds <= YEAR_2100 + DAY:
                seconds = self._resolve_local_time(seconds, subject, received_at)
        if not YEAR_1990 <= seconds <= YEAR_2100:
            raise PayloadError(
                "impossible", f"{field} is {reprlib.repr(value)}. Is the sender's clock set?"
            )
        return seconds

    def _resolve_local_time(self, local_s: float, subject: str, received_at: float) -> float:
        first, second = (local_s - offset for offset in get_utc_offsets(local_s, self._zone))
        if first >= second:
            return first
        # The order fails for a redelivery, or after a restart. The wall clock mends most of that.
        if first - _MAX_DELAY_S <= received_at < second - _MAX_DELAY_S:
            self._fold_tracker.record_first_pass(subject, local_s)
            return first
        is_second_pass = self._fold_tracker.count_backward_steps(subject, local_s) > 0
        # An hourly total is stamped with its start, so the first arrives at the second's time.
        is_current = abs(received_at - second) <= _MAX_DELAY_S and local_s % HOUR != 0
        return second if is_second_pass or is_current else first


def _parse_iso_time(value: object) -> tuple[float, int | None]:
    """Return the time encoded as if UTC, and its UTC offset or None. Raises ValueError."""
    if not (isinstance(value, str) and value[10:11] in ("T", "t", " ")):
        raise ValueError("no date and time")
    since_midnight_s, offset = parse_time_of_day(value[11:])
    midnight = (date.fromisoformat(value[:10]) - date(1970, 1, 1)).days * DAY
    # Microseconds, as on the fast path for positions.
    return midnight + round(since_midnight_s, 6), offset


def _try_parse_float(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        return float(value)
    except OverflowError:
        return math.inf
    except ValueError:
        return None


def _make_malformed_error(field: str, value: object, expected: str) -> PayloadError:
    if value is None:
        return PayloadError("malformed", f"{field} is missing")
    return PayloadError("malformed", f"{field} is {reprlib.repr(value)}, and should be {expected}")
