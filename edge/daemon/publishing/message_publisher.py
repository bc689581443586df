"""Publish the persistent message queue to the broker."""

import logging
import time
from collections import deque
from contextlib import suppress

from edge.adapters.mqtt.session import Message, PublishResult, Session
from edge.common.config.topics import Topics
from edge.common.system.logging_utils import ThrottledLogger
from edge.common.types.errors import UnavailableError
from edge.engine.store.database import Database, open_transaction
from edge.engine.store.message_queue import MessageQueue, PendingMessage

_throttled_log = ThrottledLogger(logging.getLogger(__name__))

_MAX_IN_FLIGHT = 200
RESEND_INTERVAL_S = 30.0


class MessagePublisher:
    """Publishes queued messages in order, and deletes the non-retained ones after delivery.

    Periodically resends refused messages and, if the broker does not retain them, open alerts.
    """

    def __init__(self, db: Database, topics: Topics) -> None:
        self._db = db
        self._topics = topics
        self._message_queue = MessageQueue(db)
        self._session: Session | None = None
        self._last_sent_number = 0
        self._in_flight: deque[tuple[PendingMessage, PublishResult]] = deque()
        self._refusals: dict[str, str] = {}
        self._resend_topics: deque[str] = deque()
        self._next_resend_time = 0.0

    def send_pending(self, session: Session, *, is_retain_working: bool = True) -> None:
        now = time.monotonic()
        if session is not self._session:
            # The broker may have lost its retained messages, so republish everything.
            self._session, self._last_sent_number = session, 0
            self._in_flight.clear()
            self._next_resend_time = now + RESEND_INTERVAL_S
        self._handle_results()
        if now >= self._next_resend_time and not self._resend_topics:
            self._next_resend_time = now + RESEND_INTERVAL_S
            unretained_topics = [] if is_retain_working else self._list_alert_topics()
            self._resend_topics.extend(dict.fromkeys([*self._refusals, *unretained_topics]))
        capacity = _MAX_IN_FLIGHT - len(self._in_flight)
        for pending_message in self._message_queue.read_after(self._last_sent_number, capacity):
            self._publish_message(session, pending_message)
            self._last_sent_number = pending_message.number
        while self._resend_topics and len(self._in_flight) < _MAX_IN_FLIGHT:
            topic = self._resend_topics.popleft()
            if queued_message := self._message_queue.find_message(topic):
                self._publish_message(session, queued_message)
            else:
                self._refusals.pop(topic, None)

    def get_refusal(self) -> str | None:
        """Return why a queued message is undelivered, if the broker has refused one."""
        return next(iter(self._refusals.values()), None)

    def clear_stale_alert(self, session: Session, message: Message) -> None:
        """Clear a retained alert of this box that is no longer in the store."""
        if message.retain and not self._message_queue.has_topic(message.topic):
            session.publish(message.topic, b"", retain=True)

    def _list_alert_topics(self) -> list[str]:
        prefixes = (self._topics.build_alert_topic(""), self._topics.open_alerts)
        return [t for t in self._message_queue.list_topics() if t.startswith(prefixes)]

    def _handle_results(self) -> None:
        delivered = []
        while self._in_flight:
            pending_message, result = self._in_flight[0]
            if result.is_published():
                self._refusals.pop(pending_message.topic, None)
                if pending_message.retention != "retained":
                    delivered.append(pending_message.number)
            elif refusal := result.get_refusal():
                self._refusals[pending_message.topic] = refusal
                _throttled_log.log_warning("refused", "%s. The message stays queued.", refusal)
            else:
                break
            self._in_flight.popleft()
        if delivered:
            # If the deletion fails, the messages are only published again.
            with suppress(UnavailableError), open_transaction(self._db):
                self._message_queue.delete_messages(delivered)

    def _publish_message(self, session: Session, pending_message: PendingMessage) -> None:
        _, topic, retention, payload = pending_message
        result = session.publish(topic, payload, retain=retention == "retained")
        if retention == "last":
            result = session.publish(topic, b"", retain=True)
        self._in_flight.append((pending_message, result))
