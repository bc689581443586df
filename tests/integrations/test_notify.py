"""Notifications through Apprise to a local webhook."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from edge.common.types.commands import Acknowledge
from edge.common.types.errors import UserError
from edge.common.types.times import DAY, HOUR
from edge.integrations.notify import Notifier
from tests.support.findings import ONSET, make_finding, raise_alerts

pytest.importorskip("apprise")

# ONSET is at 14:26 in Berlin.
NIGHT, MORNING = ONSET + 10 * HOUR, ONSET + 15 * HOUR


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status_code = 404 if "cancelled" in self.path else server.status_code
            if status_code == 200:
                server.messages.append(body["message"])
            self.send_response(status_code)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.status_code = [], 200
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def harness(box, webhook, tmp_path):
    urls_file = tmp_path / "urls"
    urls_file.write_text(f"# Anna's phone\n\njson://127.0.0.1:{webhook.server_port}/token\n")
    quiet_hours = {"start": "22:00", "end": "05:00"}
    return box(
        timezone="Europe/Berlin", notify={"urls_file": urls_file, "quiet_hours": quiet_hours}
    )


def notify_after_restart(harness, now):
    """Send pending alerts with a new Notifier, as after a restart."""
    Notifier(harness.config, harness.config.notify).send_pending_alerts(now)


def test_alert_is_sent_once_and_again_when_urgency_increases(harness, webhook):
    raise_alerts(
        harness, make_finding("<b>Zoë</b>", text="Watch her"), make_finding("8", urgency="low")
    )
    notify_after_restart(harness, ONSET)
    notify_after_restart(harness, ONSET)
    raise_alerts(harness, make_finding("<b>Zoë</b>", text="Inseminate", urgency="high"))
    notify_after_restart(harness, ONSET)

    assert webhook.messages == ["<b>Zoë</b>: Watch her", "<b>Zoë</b>: Inseminate"]


def test_quiet_hours_delay_unacknowledged_alerts(harness, webhook):
    acknowledged_alert, *_ = raise_alerts(
        harness, make_finding("1"), make_finding("2"), make_finding("3", urgency="high")
    )
    notify_after_restart(harness, NIGHT)
    assert webhook.messages == []

    harness.engine.apply_command(Acknowledge(alert=acknowledged_alert.id))
    notify_after_restart(harness, MORNING)

    assert webhook.messages == ["3: In heat\n2: In heat"]


def test_old_alert_is_not_sent(harness, webhook):
    raise_alerts(harness, make_finding())
    notify_after_restart(harness, ONSET + 30 * DAY)

    assert webhook.messages == []


def test_failed_notification_is_retried(harness, webhook, caplog):
    raise_alerts(harness, make_finding())
    webhook.status_code = 500
    notify_after_restart(harness, ONSET)
    webhook.status_code = 200
    notify_after_restart(harness, ONSET)

    assert webhook.messages == ["7: In heat"]
    assert "token" not in caplog.text


def test_failing_recipient_does_not_delay_or_duplicate_others(harness, webhook):
    urls_file = harness.config.notify.urls_file
    urls_file.write_text(
        f"json://127.0.0.1:{webhook.server_port}/cancelled\n{urls_file.read_text()}"
    )
    notifier = Notifier(harness.config, harness.config.notify)
    for cow in "12":
        raise_alerts(harness, make_finding(cow))
        notifier.send_pending_alerts(ONSET)
    notify_after_restart(harness, ONSET)

    assert webhook.messages == ["1: In heat", "2: In heat"]


def test_invalid_url_error_names_line_and_hides_token(harness):
    harness.config.notify.urls_file.write_text("\nnosuch://secret-token\n")

    with pytest.raises(UserError, match="line 2") as raised:
        notify_after_restart(harness, ONSET)
    assert "secret-token" not in str(raised.value)
