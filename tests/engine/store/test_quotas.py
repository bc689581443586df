from msgspec import json

from edge.common.types.commands import Acknowledge
from edge.engine.store import quotas
from tests.support.farm_inputs import make_weaning_command
from tests.support.findings import ONSET, make_finding, raise_alerts


def test_quotas_delete_oldest_rows_except_herd_records_and_open_alerts(box, monkeypatch):
    monkeypatch.setattr(quotas, "MAX_CLOSED_ALERTS", 2)
    monkeypatch.setattr(quotas, "MAX_COMMAND_IDS", 1)
    harness = box()
    assert harness.engine.apply_command(json.encode(make_weaning_command("Rosa"))).ok
    alerts = raise_alerts(harness, *(make_finding(name, kind="lame_cow") for name in "abcdef"))
    assert harness.engine.apply_command(Acknowledge(id="newest", alert=alerts[0].id)).ok
    with harness.engine.open_transaction() as context:
        for alert in alerts[1:]:
            context.alerts.close_alert(alert.id, ONSET)
    (alert_bytes,) = harness.db.execute("SELECT max(length(body)) FROM alerts").fetchone()
    monkeypatch.setattr(quotas, "MAX_OUTBOX_BYTES", 3 * alert_bytes)
    synced_number = harness.db.execute("SELECT number FROM outbox WHERE key = ?", (alerts[0].id,))
    quotas.save_sync_progress(harness.db, *synced_number.fetchone(), has_backlog=True)

    harness.engine.run_maintenance()

    assert harness.db.execute("SELECT subject FROM alerts ORDER BY 1").fetchall() == [*zip("aef")]
    assert [alert["subject"] for alert in harness.get_alerts()] == ["d", "e", "f"]
    assert quotas.get_dropped_record_count(harness.db) == 2
    assert len(harness.get_records("herd_event")) == 1
    assert harness.db.execute("SELECT id FROM commands").fetchall() == [("newest",)]
