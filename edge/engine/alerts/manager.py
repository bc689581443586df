"""Create, update and close alerts."""

from collections.abc import Callable, Iterable

from edge.common.config.topics import Topics
from edge.common.types.alerts import Alert, Finding, OpenAlerts
from edge.common.types.commands import Acknowledge, ShareAnswer
from edge.common.types.errors import UserError
from edge.engine.alerts import transitions
from edge.engine.store.alerts import find_alert, load_open_alerts, save_alert
from edge.engine.store.database import Database
from edge.engine.store.key_value import get_value, set_value
from edge.engine.store.message_queue import MessageQueue
from edge.engine.store.outbox import Outbox
from edge.engine.store.peers import AlertCommand, enqueue_peer_command, find_peer_alert


def load_former_topics(db: Database) -> dict[str, list[str]]:
    """Return the topics that the box had published under each former name, by its status topic."""
    return get_value(db, "former topics", dict[str, list[str]]) or {}


class AlertManager:
    """The only writer of alerts. Each change is stored, and queued for MQTT and for sync.

    A user's action on another box's alert is stored as a command for that box.
    """

    def __init__(self, db: Database, topics: Topics, now: Callable[[], float]) -> None:
        self._db = db
        self._now = now
        self._topics = topics
        self._outbox = Outbox(db)
        self._message_queue = MessageQueue(db)
        self._summary: OpenAlerts | None = None
        self._pending_alerts: list[Alert] = []
        self._original_device = self._migrate_topics()
        # Rewrites each reported finding. `features.pipeline` sets it to the herd's advice.
        self.apply_advice: Callable[[Finding], Finding] = lambda finding: finding

    def compute_alert_id(self, kind: str, subject: str, episode_start: float) -> str:
        return transitions.compute_alert_id(self._original_device, kind, subject, episode_start)

    def report_finding(self, finding: Finding) -> Alert:
        """Open the finding's alert, or update it. A closed or answered alert is unchanged."""
        finding = self.apply_advice(finding)
        existing = find_alert(
            self._db, self.compute_alert_id(finding.kind, finding.subject, finding.episode)
        )
        if existing is None:
            return self._save_and_publish(
                None, transitions.open_alert(self._original_device, finding)
            )
        return self._save_and_publish(existing, transitions.update_alert(existing, finding))

    def reconcile_findings(
        self, kinds: Iterable[str], findings: Iterable[Finding], at: float
    ) -> None:
        """Report `findings`, and close every other open alert of `kinds` at event time `at`."""
        reported_ids = {self.report_finding(finding).id for finding in findings}
        for kind in kinds:
            for alert in self.list_open_alerts(kind):
                if alert.id not in reported_ids:
                    self.close_alert(alert.id, at)

    def close_alert(self, alert_id: str, at: float) -> None:
        """Close the alert, if it exists: an episode in imported history has none."""
        if alert := find_alert(self._db, alert_id):
            self._save_and_publish(alert, transitions.close_alert(alert, at))

    def resume_alert(self, alert_id: str) -> None:
        """Reopen the alert, if it exists and was closed although its episode continues."""
        if alert := find_alert(self._db, alert_id):
            self._save_and_publish(alert, transitions.resume_alert(alert))

    def acknowledge_alert(self, alert_id: str) -> Alert:
        return self._apply_action(Acknowledge(alert=alert_id), transitions.acknowledge_alert)

    def answer_alert(self, alert_id: str, answer: str | None) -> Alert:
        return self._apply_action(
            ShareAnswer(alert=alert_id, answer=answer),
            lambda alert: transitions.answer_alert(alert, answer),
        )

    def dismiss_alert(self, alert_id: str) -> Alert:
        """Close an alert that a user's later observation has superseded."""
        return self._apply_action(
            ShareAnswer(alert=alert_id, answer=None),
            lambda alert: transitions.close_alert(alert, alert.updated.timestamp()),
        )

    def get_alert(self, alert_id: str) -> Alert:
        """Return an alert of this box, or an open one of another box."""
        return self._locate_alert(alert_id)[1]

    def list_open_alerts(self, kind: str | None = None) -> list[Alert]:
        return load_open_alerts(self._db, kind)

    def set_pending_alerts(self, pending_alerts: list[Alert]) -> None:
        """Set the answered alerts that still count in the summary, as their work is pending."""
        if pending_alerts != self._pending_alerts:
            self._pending_alerts, self._summary = pending_alerts, None

    def refresh_summary(self) -> OpenAlerts:
        """Return the summary, and enqueue it if it changed. Called before each commit."""
        if self._summary is None:
            self._summary = transitions.summarize_alerts(
                [*self.list_open_alerts(), *self._pending_alerts]
            )
            self._message_queue.enqueue_message(self._topics.open_alerts, self._summary, "retained")
        return self._summary

    def _locate_alert(self, alert_id: str) -> tuple[str | None, Alert]:
        """Return the peer that raised the alert, or None for this box, and the alert."""
        if alert := find_alert(self._db, alert_id):
            return None, alert
        if peer_alert := find_peer_alert(self._db, alert_id):
            return peer_alert
        raise UserError(f"{self._topics.device} has raised no alert {alert_id!r}")

    def _apply_action(self, command: AlertCommand, transition: Callable[[Alert], Alert]) -> Alert:
        peer, alert = self._locate_alert(command.alert)
        if peer is None:
            return self._save_and_publish(alert, transition(alert))
        enqueue_peer_command(self._db, peer, command)
        return transition(alert)

    def _migrate_topics(self) -> str:
        """Move open alerts to the current topics if the box was renamed.

        Returns the original device name, from which alert ids are derived.
        """
        base_topic = self._topics.build_device_topic()
        stored_names = get_value(self._db, "names", tuple[str, str])
        original_device, previous_base_topic = stored_names or (self._topics.device, "")
        if previous_base_topic != base_topic:
            set_value(self._db, "names", (original_device, base_topic))
            former_topics = load_former_topics(self._db)
            former_topics.pop(self._topics.status, None)
            if previous_base_topic:
                former_topics[f"{previous_base_topic}/status"] = [
                    *self._message_queue.list_topics(),
                    f"{previous_base_topic}/worklist",
                ]
                set_value(self._db, "former topics", former_topics)
            self._message_queue.delete_all()
            for alert in self.list_open_alerts():
                self._message_queue.enqueue_message(
                    self._topics.build_alert_topic(alert.id), alert, "retained"
                )
        return original_device

    def _save_and_publish(self, previous: Alert | None, alert: Alert) -> Alert:
        if alert is not previous:
            self._summary = None
            save_alert(self._db, alert)
            self._outbox.put_timestamped_record("alert", alert.id, alert, self._now())
            topic = self._topics.build_alert_topic(alert.id)
            self._message_queue.enqueue_message(
                topic, alert, "retained" if alert.is_open else "last"
            )
        return alert
