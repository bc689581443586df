"""What the broker retains: whether it works, and what is left under the box's former name."""

import time

import msgspec

from edge.adapters.mqtt.session import Message, Session
from edge.common.config.topics import Topics
from edge.common.types.status import Status
from edge.engine.alerts.manager import load_former_topics
from edge.engine.store.database import Database
from edge.engine.store.epochs import Epochs
from edge.engine.store.message_queue import MessageQueue

_PROBE_DELAY_S = 10.0


class RetentionProbe:
    """Detects a broker that retains nothing, or nothing for wildcard filters (RabbitMQ).

    The box's own status must come back as retained, at the latest after subscribing again.
    """

    def __init__(self, topics: Topics) -> None:
        self._topic_filter = topics.all_devices.status
        self._probe_time: float | None = None
        self.is_retain_working = False

    def reset(self) -> None:
        self._probe_time, self.is_retain_working = time.monotonic() + _PROBE_DELAY_S, False

    def observe_message(self, message: Message) -> None:
        self.is_retain_working |= bool(message.retain)

    def probe_if_due(self, session: Session) -> None:
        if self._probe_time and time.monotonic() >= self._probe_time and not self.is_retain_working:
            self._probe_time = None
            session.subscribe(self._topic_filter)


class FormerTopicCleaner:
    """Clears the retained topics of the box's name before a rename.

    If the SD card was cloned, another box still has that name. So they are cleared only while the
    status there is from one of this store's own runs, which has ended.
    """

    def __init__(self, db: Database, epochs: Epochs) -> None:
        self._message_queue = MessageQueue(db)
        self._epochs = epochs
        self._former_topics = load_former_topics(db)
        self.subscriptions = list(self._former_topics)

    def clear_if_abandoned(self, session: Session, message: Message) -> None:
        if message.topic not in self._former_topics or not message.payload:
            return
        status = msgspec.json.decode(message.payload, type=Status)
        if status.epoch in self._epochs.last_numbers and status.state != "online":
            for topic in (*self._former_topics[message.topic], message.topic):
                if not self._message_queue.has_topic(topic):
                    session.publish(topic, b"", retain=True)
