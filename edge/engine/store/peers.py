"""The other boxes' open alerts, and the commands about them that are yet to be delivered."""

from collections.abc import Iterable, Mapping

from msgspec import json, structs

from edge.common.types.alerts import Alert
from edge.common.types.commands import Acknowledge, ShareAnswer
from edge.engine.store.database import Database, translate_decode_errors

AlertCommand = Acknowledge | ShareAnswer

_decode_alert = json.Decoder(Alert).decode
_decode_command = json.Decoder(AlertCommand).decode


def save_peer_alerts(db: Database, changes: Mapping[tuple[str, str], Alert | None]) -> None:
    """Apply `changes`, which are keyed by (device, alert id). None deletes an alert."""
    for (device, alert_id), alert in changes.items():
        db.execute("DELETE FROM peer_alerts WHERE id = ? AND device = ?", (alert_id, device))
        if alert:
            row = (alert_id, device, json.encode(alert))
            db.execute("INSERT INTO peer_alerts VALUES (?, ?, ?)", row)


def find_peer_alert(db: Database, alert_id: str) -> tuple[str, Alert] | None:
    """Return the device that raised `alert_id`, and the alert as it last published it."""
    return next(iter(_select_alerts(db, "WHERE id = ?", alert_id)), None)


def load_published_peer_alerts(db: Database) -> list[tuple[str, Alert]]:
    return _select_alerts(db, "")


def load_peer_alerts(db: Database) -> list[tuple[str, Alert]]:
    """Return (device, alert) for each alert of another box that is not answered on this one."""
    return apply_pending_commands(load_published_peer_alerts(db), load_peer_commands(db))


def apply_pending_commands(
    alerts: Iterable[tuple[str, Alert]], commands: Iterable[tuple[str, AlertCommand]]
) -> list[tuple[str, Alert]]:
    """Return the alerts that remain open, as they will be once `commands` are delivered."""
    pending = {(device, command.alert, type(command)) for device, command in commands}
    return [
        (device, structs.replace(alert, state="acknowledged"))
        if (device, alert.id, Acknowledge) in pending
        else (device, alert)
        for device, alert in alerts
        if (device, alert.id, ShareAnswer) not in pending
    ]


def enqueue_peer_command(db: Database, device: str, command: AlertCommand) -> None:
    row = (command.id, device, json.encode(command))
    db.execute("INSERT INTO peer_commands VALUES (?, ?, ?)", row)


def load_peer_commands(db: Database) -> list[tuple[str, AlertCommand]]:
    """Return (device, command) in the order of entry."""
    rows = db.execute("SELECT device, body FROM peer_commands ORDER BY rowid")
    with translate_decode_errors():
        return [(device, _decode_command(body)) for device, body in rows]


def delete_peer_commands(db: Database, command_ids: Iterable[str]) -> None:
    db.executemany("DELETE FROM peer_commands WHERE id = ?", zip(command_ids))


def _select_alerts(db: Database, clause: str, *values: str) -> list[tuple[str, Alert]]:
    rows = db.execute(f"SELECT device, body FROM peer_alerts {clause}", values)
    with translate_decode_errors():
        return [(device, _decode_alert(body)) for device, body in rows]
