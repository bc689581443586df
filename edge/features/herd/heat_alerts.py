"""Keep heat alerts consistent with the herd records."""

from datetime import datetime, timedelta

from edge.common.types.alerts import COW_HEAT, Alert, Finding
from edge.common.types.errors import UserError
from edge.common.types.times import to_datetime
from edge.engine.store.alerts import load_alerts_by_subject, load_alerts_of_kind_since
from edge.features.herd.advice import apply_herd_advice
from edge.features.herd.answers import HEAT_ALERTS, derive_answer, iter_heat_spans
from edge.features.herd.commands import Reply
from edge.features.herd.context import HerdContext
from edge.features.herd.cycle import HEAT_SPAN_S
from edge.features.herd.store import load_raw_findings, save_raw_finding
from edge.features.herd.worklist.items import WorklistContext
from edge.features.herd.worklist.ranking import build_worklist

_HEAT_REPLIES = ("served", "seen", "false", "standing", "not_yet")


class HeatAlertAdvisor:
    """Derives each heat alert's advice and answer from the animal's records."""

    def __init__(self, context: HerdContext) -> None:
        self._context = context
        self._zone = context.config.timezone
        self._unchecked_animals = {
            alert.subject for kind in HEAT_ALERTS for alert in context.alerts.list_open_alerts(kind)
        }

    def apply_advice(self, finding: Finding) -> Finding:
        """Store the raw `finding`, so it can be advised again later, and return it adjusted."""
        if finding.kind not in HEAT_ALERTS:
            return finding
        context = self._context
        self._unchecked_animals.add(finding.subject)
        save_raw_finding(context.db, finding)
        return apply_herd_advice(
            finding, context.herd, context.now(), context.config.herd, self._zone
        )

    def refresh_alerts(self, animal: str) -> None:
        """Recompute the answers and the advice after the records of `animal` changed."""
        self._sync_answers(animal)
        for finding in load_raw_findings(self._context.db, animal):
            self._context.alerts.report_finding(finding)

    def apply_recorded_answers(self) -> None:
        """Answer new alerts from existing events: a late upload can report a handled heat."""
        for animal in sorted(self._unchecked_animals & self._context.herd.get_animals()):
            self._sync_answers(animal)
        self._unchecked_animals.clear()

    def update_unserved_count(self) -> None:
        """Count alerts answered "seen" as open while the worklist still says to inseminate."""
        context, now = self._context, self._context.now()
        worklist_context = WorklistContext(
            now, self._zone, context.config.herd, estimate_heat_probability=lambda _sow, _cycle: 0
        )
        recent = load_alerts_of_kind_since(context.db, COW_HEAT, now - HEAT_SPAN_S)
        seen = [alert for alert in recent if alert.answer == "seen"]
        cycles = {alert.subject: context.herd.get_cycle(alert.subject, now) for alert in seen}
        due = {
            item.subject
            for item in build_worklist(seen, context.herd, cycles, worklist_context)["inseminate"]
        }
        newest = {alert.subject: alert for alert in seen if alert.subject in due}
        context.alerts.set_pending_alerts(list(newest.values()))

    def accept_answer(self, alert: Alert, reply: Reply, time: datetime) -> datetime:
        """Validate `reply` to a heat alert, and return the time for the answer's events."""
        if reply not in _HEAT_REPLIES:
            raise UserError(
                f"invalid answer {reply!r} to a heat alert. Use one of: {', '.join(_HEAT_REPLIES)}"
            )
        if reply == "false" and alert.answer == "served":
            raise UserError(f"{alert.subject} is recorded as served. Withdraw that event first.")
        until = self._get_span_end(alert)
        if time.timestamp() < until:
            return max(time, alert.detected)
        if alert.kind == COW_HEAT:
            # The insemination window has passed, so date the answer back into it.
            return max(alert.detected, min(alert.due or alert.updated, to_datetime(until - 1)))
        # A boar check keeps its own time, and supersedes a swelling alert from days ago.
        self._context.alerts.dismiss_alert(alert.id)
        return time

    def _sync_answers(self, animal: str) -> None:
        events = self._context.herd.get_events(animal)
        for alert, until in iter_heat_spans(load_alerts_by_subject(self._context.db, animal)):
            answer = derive_answer(events, alert, until, self._zone)
            if answer != alert.answer:
                self._context.alerts.answer_alert(alert.id, answer)
                if answer is None:
                    self._close_if_expired(alert)

    def _get_span_end(self, alert: Alert) -> float:
        spans = iter_heat_spans(load_alerts_by_subject(self._context.db, alert.subject))
        # Another box's alert is not among them.
        full_span_end = alert.detected.timestamp() + HEAT_SPAN_S
        return next((until for other, until in spans if other.id == alert.id), full_span_end)

    def _close_if_expired(self, alert: Alert) -> None:
        """Close a reopened alert if its heat ended while the alert was answered."""
        if self._context.now() > (alert.due or alert.onset + timedelta(days=1)).timestamp():
            self._context.alerts.close_alert(alert.id, alert.updated.timestamp())
