"""Queries on the `alerts` table."""

from collections.abc import Iterator

from msgspec import json

from edge.common.types.alerts import Alert
from edge.engine.store.database import Database, translate_decode_errors

_decode_alert = json.Decoder(Alert).decode


def save_alert(db: Database, alert: Alert) -> None:
    db.execute(
        "REPLACE INTO alerts VALUES (?, ?, ?, ?, ?, ?)",
        (
            alert.id,
            alert.kind,
            alert.subject,
            alert.is_open,
            alert.onset.timestamp(),
            json.encode(alert),
        ),
    )


def find_alert(db: Database, alert_id: str) -> Alert | None:
    return next(iter(_select_alerts(db, "id = ?", alert_id)), None)


def load_open_alerts(db: Database, kind: str | None = None) -> list[Alert]:
    return (
        _select_alerts(db, "is_open AND kind = ?", kind) if kind else _select_alerts(db, "is_open")
    )


def load_alerts_by_subject(db: Database, subject: str) -> list[Alert]:
    return _select_alerts(db, "subject = ?", subject)


def load_alerts_of_kind_since(db: Database, kind: str, onset: float) -> list[Alert]:
    return _select_alerts(db, "onset >= ? AND kind = ?", onset, kind)


def iter_alerts_between(db: Database, start: float, end: float) -> Iterator[Alert]:
    """Iterate over the alerts with `start` <= onset < `end`, ordered by onset."""
    query = "SELECT body FROM alerts WHERE onset >= ? AND onset < ? ORDER BY onset, id"
    return (_decode_alert(body) for (body,) in db.execute(query, (start, end)))


def load_changed_subjects(db: Database, number: int) -> set[str]:
    """Return the subjects of the alerts that changed after outbox sequence number `number`."""
    rows = db.execute(
        # The unary plus stops SQLite from choosing the index on `kind`, which scans every alert.
        "SELECT subject FROM outbox JOIN alerts ON id = key "
        "WHERE number > ? AND +outbox.kind = 'alert'",
        (number,),
    )
    return {subject for (subject,) in rows}


def _select_alerts(db: Database, condition: str, *values: object) -> list[Alert]:
    # The unary plus stops SQLite from scanning every alert by the index on `onset`.
    rows = db.execute(f"SELECT body FROM alerts WHERE {condition} ORDER BY +onset, id", values)
    with translate_decode_errors():
        return [_decode_alert(body) for (body,) in rows]
