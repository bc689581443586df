"""Time constants and conversions. Internally, every time is in epoch seconds."""

from datetime import date, datetime, time, timedelta, timezone, tzinfo

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR

# A box without an RTC battery boots with a past date. A wall clock before this is unset.
CLOCK_SET_AFTER = datetime(2026, 1, 1, tzinfo=timezone.utc).timestamp()


def to_datetime(timestamp: float, zone: tzinfo = timezone.utc) -> datetime:
    """Convert epoch seconds to a datetime, rounded to the second. In JSON it is RFC 3339."""
    return datetime.fromtimestamp(round(timestamp), zone)


def to_local_date(timestamp: float, zone: tzinfo) -> date:
    return datetime.fromtimestamp(timestamp, zone).date()


def compute_day_start(day: date, zone: tzinfo) -> float:
    """Return local midnight in epoch seconds. With daylight saving, a day has 23 to 25 hours."""
    return datetime.combine(day, time.min, zone).timestamp()


def format_alert_time(timestamp: float, zone: tzinfo) -> str:
    """Format a time for alert texts, as in "Tue 14:30".

    Midnight names both days, because readers take "Sun 00:00" for Sunday night.
    """
    local = to_datetime(timestamp, zone)
    if local.hour == local.minute == 0:
        return f"midnight ({local - timedelta(days=1):%a} to {local:%a})"
    return f"{local:%a %H:%M}"
