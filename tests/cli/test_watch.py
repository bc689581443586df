"""`penside watch`."""

from datetime import timezone

from edge.cli.watch import format_change
from edge.engine.alerts.transitions import open_alert
from tests.support.findings import make_finding


def test_format_change_includes_year():
    line = format_change("barn1", open_alert("barn1", make_finding()), timezone.utc)
    assert line == "2020-09-13 12:26  barn1  [medium] 7: In heat"
