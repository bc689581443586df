"""Pure state transitions of alerts, and their summary.

Each transition returns the alert's next version, or the same object if nothing changes.
"""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from msgspec import json, structs

from edge.common.types.alerts import URGENCIES, Alert, Finding, OpenAlerts, Translatable
from edge.common.types.times import to_datetime


def compute_alert_id(device: str, kind: str, subject: str, episode: float) -> str:
    """Return a deterministic id that is safe in a topic or URL for any `subject`."""
    digest = blake2b(json.encode((device, subject, round(episode))), digest_size=8)
    return f"{kind}-{digest.hexdigest()}"


def open_alert(device: str, finding: Finding) -> Alert:
    return Alert(
        id=compute_alert_id(device, finding.kind, finding.subject, finding.episode),
        kind=finding.kind,
        subject=finding.subject,
        animal=finding.subject if finding.about_animal else None,
        state="open",
        detected=to_datetime(finding.detected or finding.at),
        updated=to_datetime(finding.at),
        translatable=Translatable(finding.text, finding.reasons),
        **_extract_alert_fields(finding),
    )


def update_alert(alert: Alert, finding: Finding) -> Alert:
    fields = _extract_alert_fields(finding)
    if not alert.is_open or structs.replace(alert, **fields) == alert:
        return alert
    # Higher urgency resets the acknowledgement: a user who saw "watch" has not seen "inseminate".
    is_more_urgent = URGENCIES.index(finding.urgency) > URGENCIES.index(alert.urgency)
    state = "open" if is_more_urgent else alert.state
    return _create_next_version(
        alert,
        state=state,
        updated=max(alert.updated, to_datetime(finding.at)),
        # Not among the compared `fields`: its unrounded values change while the text does not.
        translatable=Translatable(finding.text, finding.reasons),
        **fields,
    )


def acknowledge_alert(alert: Alert) -> Alert:
    return _create_next_version(alert, state="acknowledged") if alert.state == "open" else alert


def answer_alert(alert: Alert, answer: str | None) -> Alert:
    """Set or correct the answer, even on a closed alert. An `answer` of None retracts it."""
    if alert.answer == answer:
        return alert
    unanswered_state = "closed" if alert.ended else "open"
    return _create_next_version(
        alert, state="answered" if answer else unanswered_state, answer=answer
    )


def close_alert(alert: Alert, at: float) -> Alert:
    """End the episode. An answered alert keeps its state, but a retraction will not reopen it."""
    if alert.ended:
        return alert
    state = "closed" if alert.is_open else alert.state
    return _create_next_version(
        alert, state=state, ended=to_datetime(at), updated=max(alert.updated, to_datetime(at))
    )


def resume_alert(alert: Alert) -> Alert:
    """Undo `close_alert`."""
    if not alert.ended:
        return alert
    return _create_next_version(alert, state="answered" if alert.answer else "open", ended=None)


def sort_by_urgency(alerts: Iterable[Alert]) -> list[Alert]:
    """Sort by descending urgency, then by due time."""
    return sorted(alerts, key=lambda a: (-URGENCIES.index(a.urgency), a.due or a.onset))


def format_headline(alert: Alert) -> str:
    """Return the alert's text, prefixed with its subject unless the text already names it."""
    is_named = re.search(rf"(?<![\w:]){re.escape(alert.subject)}(?![\w:%])", alert.text)
    return alert.text if is_named else f"{alert.subject}: {alert.text}"


def summarize_alerts(open_alerts: Iterable[Alert]) -> OpenAlerts:
    alerts = sort_by_urgency(open_alerts)
    return OpenAlerts(
        count=len(alerts),
        urgency=alerts[0].urgency if alerts else "none",
        first=format_headline(alerts[0]) if alerts else "",
        kinds=dict(Counter(alert.kind for alert in alerts)),
    )


def _extract_alert_fields(finding: Finding) -> dict[str, Any]:
    return {
        "text": str(finding.text),
        "urgency": finding.urgency,
        "onset": to_datetime(finding.onset),
        "due": None if finding.due is None else to_datetime(finding.due),
        "signs": finding.signs,
        # Round-trip through JSON, as the store does, so that an unchanged finding compares equal.
        "details": json.decode(json.encode(finding.build_details())),
    }


def _create_next_version(alert: Alert, **changes: Any) -> Alert:
    return structs.replace(alert, version=alert.version + 1, **changes)
