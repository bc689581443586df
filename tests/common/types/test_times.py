from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from edge.common.types.times import format_alert_time


@pytest.mark.parametrize(
    ("utc", "expected"),
    [
        ("2026-06-06T21:59", "Sat 23:59"),
        ("2026-06-06T22:00", "midnight (Sat to Sun)"),
        ("2026-06-07T00:00", "Sun 02:00"),
        # The day before has 23 hours.
        ("2026-03-29T22:00", "midnight (Sun to Mon)"),
    ],
)
def test_format_alert_time_names_both_days_at_local_midnight(utc, expected):
    seconds = datetime.fromisoformat(f"{utc}+00:00").timestamp()
    assert format_alert_time(seconds, ZoneInfo("Europe/Berlin")) == expected
