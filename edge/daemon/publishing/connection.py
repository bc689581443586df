"""The MQTT connection that publishes the output, and receives from sync and from peers."""

import logging
from collections import deque
from collections.abc import Sequence

from edge.adapters.mqtt.connection import MqttConnection
from edge.adapters.mqtt.session import Message, Session
from edge.common.config.schema import Config
from edge.common.system.logging_utils import ThrottledLogger
from edge.daemon.publishing.herd_replication import HerdReplicator
from edge.daemon.publishing.history_recovery import HistoryRecovery
from edge.daemon.publishing.message_publisher import MessagePublisher
from edge.daemon.publishing.outbox_replicator import OutboxReplicator
from edge.daemon.publishing.peers import PeerRegistry
from edge.daemon.publishing.retention import FormerTopicCleaner, RetentionProbe
from edge.daemon.publishing.status import StatusPublisher
from edge.daemon.state import DaemonState
from edge.daemon.work_queue import WorkQueue
from edge.engine.engine import Engine
from edge.engine.store.epochs import Epochs
from edge.engine.store.outbox import Outbox

_throttled_log = ThrottledLogger(logging.getLogger(__name__))

_FINAL_STATUS_TIMEOUT_S = 2.0
_MAX_RECEIVED_MESSAGES = 50_000


class OutputPublisher:
    """Owns the output connection, and dispatches the messages that arrive on it.

    It is separate from the input connection, so that a burst of readings cannot delay an alert.
    """

    def __init__(
        self,
        config: Config,
        engine: Engine,
        epochs: Epochs,
        work_queue: WorkQueue,
        state: DaemonState,
        input_connections: Sequence[MqttConnection],
    ) -> None:
        db = engine.context.db
        self._topics = topics = config.topics
        self._work_queue = work_queue
        self._state = state
        self._message_publisher = MessagePublisher(db, topics)
        self.retention_probe = RetentionProbe(topics)
        self._topic_cleaner = FormerTopicCleaner(db, epochs)
        self._herd_replicator = HerdReplicator(topics, db, epochs, engine)
        self._received_messages: deque[tuple[Session, Message]] = deque(
            maxlen=_MAX_RECEIVED_MESSAGES
        )
        self._last_session: Session | None = None
        self._unsynced_count = 0
        self.sync_replicator = OutboxReplicator(
            Outbox(db), epochs, topics.records, HistoryRecovery(engine)
        )
        self.peers = PeerRegistry(topics, db)
        self.status_publisher = StatusPublisher(config, epochs, input_connections)
        subscriptions = [
            topics.receipt,
            *self.peers.subscriptions,
            *self._herd_replicator.subscriptions,
            *self._topic_cleaner.subscriptions,
        ]
        self.connection = MqttConnection(
            config.main_broker,
            self.status_publisher.build_client_options(subscriptions),
            self._on_message,
        )

    def publish_pending(self) -> None:
        """Handle the received messages, then publish everything that is pending."""
        while self._received_messages:
            self._handle_message(*self._received_messages.popleft())
        self.peers.synchronize_store()
        self._unsynced_count = self.sync_replicator.count_backlog()
        if session := self.connection.session:
            self.retention_probe.probe_if_due(session)
            self._message_publisher.send_pending(
                session, is_retain_working=self.retention_probe.is_retain_working
            )
            self.peers.send_commands(session)
            self.sync_replicator.send_pending(session)
            self._herd_replicator.send_pending(session, self.peers.get_online_peers())
        self.publish_status()

    def publish_status(self) -> None:
        """Update `DaemonState` and the status topic. Works while the store is unavailable."""
        self.status_publisher.output_error = self.connection.last_error or self.get_refusal()
        status = self.status_publisher.build_status(self._unsynced_count)
        self._state.set_status(
            {
                **self.status_publisher.add_state_and_time(status),
                "neighbours": self.peers.summarize_peers(),
            }
        )
        self.status_publisher.publish_if_changed(self.connection.session, status)

    def get_refusal(self) -> str | None:
        return self._message_publisher.get_refusal()

    def publish_final_status(self) -> None:
        """Publish the "stopped" status. Undelivered messages are sent after the next start."""
        self.publish_pending()
        if session := self.connection.session:
            status = self.status_publisher.build_status(self._unsynced_count)
            self.status_publisher.publish_status(session, status, "stopped").is_published(
                _FINAL_STATUS_TIMEOUT_S
            )
            self._message_publisher.send_pending(session)

    def _on_message(self, session: Session, message: Message) -> None:
        self._received_messages.append((session, message))
        self._work_queue.notify_consumer()

    def _handle_message(self, session: Session, message: Message) -> None:
        if session is not self._last_session:
            self._last_session = session
            self.peers.start_session()
            self.retention_probe.reset()
        try:
            self._topic_cleaner.clear_if_abandoned(session, message)
            self._dispatch_message(session, message)
        except Exception as error:  # noqa: BLE001 - no input may stop the daemon
            _throttled_log.log_warning(
                "unreadable", "skipped a message on %.200r: %s", message.topic, error
            )

    def _dispatch_message(self, session: Session, message: Message) -> None:
        if not message.topic.startswith(self._topics.build_farm_topic("")):
            return
        self.retention_probe.observe_message(message)
        sender, levels = self._topics.split_topic(message.topic)
        is_own_topic, payload = sender == self._topics, bytes(message.payload)
        match levels:
            case ["receipt"]:
                self.sync_replicator.handle_ack(payload)
            case ["status"] if is_own_topic:
                self.status_publisher.handle_own_status(payload)
            case [_, *_] if is_own_topic:
                self._message_publisher.clear_stale_alert(session, message)
            case ["status"]:
                self.peers.handle_status(sender.device, payload, is_retained=bool(message.retain))
            case ["alert", alert_id]:
                self.peers.handle_alert(sender.device, alert_id, payload)
            case ["response"]:
                self.peers.handle_response(sender.device, payload)
            case ["herd", _]:
                self._herd_replicator.handle_shipment(session, sender.device, payload)
            case ["herd-receipt", _]:
                self._herd_replicator.handle_ack(sender.device, payload)
