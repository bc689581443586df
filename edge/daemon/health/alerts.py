"""Alerts about the box itself, which open when an issue persists and close when it clears."""

from collections.abc import Iterable
from dataclasses import dataclass

from edge.common.types.alerts import Finding, Urgency
from edge.common.types.messages import Text
from edge.engine.processor import ProcessorContext
from edge.engine.store.key_value import get_value, set_value

_KIND_PREFIX = "box_"


@dataclass(frozen=True)
class HealthIssue:
    """A problem that a health check currently observes."""

    kind: str
    text: Text
    urgency: Urgency = "medium"
    # The alert opens only after the issue has persisted this long, to suppress transient ones.
    alert_delay_s: float = 0
    # When the issue began, if that is known more exactly than by the first check that saw it.
    since: float | None = None


class HealthAlertTracker:
    """Debounces health issues, and converts them to alerts."""

    def __init__(self) -> None:
        self._first_seen: dict[str, float] = {}

    def update_alerts(
        self, context: ProcessorContext, issues: Iterable[HealthIssue], uptime: float
    ) -> None:
        """Reconcile the alerts with `issues`. An open alert stays open across a restart."""
        by_kind = {issue.kind: issue for issue in issues}
        self._first_seen = {kind: self._first_seen.get(kind, uptime) for kind in by_kind}
        stored_episodes = get_value(context.db, "ailments", dict[str, float]) or {}
        device, now = context.config.device, context.now()
        episodes = {
            kind: stored_episodes.get(kind, now - (uptime - self._first_seen[kind]))
            for kind, issue in by_kind.items()
            if kind in stored_episodes or uptime - self._first_seen[kind] >= issue.alert_delay_s
        }
        findings = [
            Finding(
                kind=kind,
                subject=device,
                about_animal=False,
                episode=episode,
                onset=min(by_kind[kind].since or episode, episode),
                at=now,
                text=by_kind[kind].text,
                urgency=by_kind[kind].urgency,
            )
            for kind, episode in episodes.items()
        ]
        open_kinds = {
            alert.kind
            for alert in context.alerts.list_open_alerts()
            if alert.kind.startswith(_KIND_PREFIX)
        }
        context.alerts.reconcile_findings(sorted(open_kinds), findings, now)
        if episodes != stored_episodes:
            set_value(context.db, "ailments", episodes)
