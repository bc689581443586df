"""The retained status topic."""

import logging
import time
from collections import deque
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import msgspec

from edge.adapters.mqtt.connection import ClientOptions, MqttConnection
from edge.adapters.mqtt.session import PublishResult, Session
from edge.common.config.schema import Config
from edge.common.system.logging_utils import ThrottledLogger
from edge.common.types.status import Status
from edge.common.types.times import MINUTE, to_datetime
from edge.engine.store.epochs import Epochs

_throttled_log = ThrottledLogger(logging.getLogger(__name__))

_HEARTBEAT_INTERVAL_S = 30.0
# A reimaged box receives its predecessor's retained status once. Only repeated statuses with an
# unknown epoch indicate another box with the same name.
_NAME_CONFLICT_MESSAGE_COUNT, _NAME_CONFLICT_WINDOW_S = 3, 5 * MINUTE


class StatusPublisher:
    """Builds and publishes the status, and detects another box with the same name."""

    def __init__(
        self, config: Config, epochs: Epochs, input_connections: Sequence[MqttConnection]
    ) -> None:
        self._topic = config.topics.status
        self._client_id = config.build_client_id("outputs")
        self._epochs = epochs
        self._input_connections = input_connections
        self._identity_fields = {
            "farm": config.farm,
            "device": config.device,
            "version": version("penside"),
            "epoch": epochs.current,
        }
        self._last_published: tuple[Session, dict[str, Any]] | None = None
        self._next_heartbeat_time = 0.0
        self._unknown_epoch_times: deque[float] = deque(maxlen=_NAME_CONFLICT_MESSAGE_COUNT)
        # The event loop's part of the status.
        self.engine_status: dict[str, Any] = {}
        # Why the output connection, which is to the first broker, cannot publish.
        self.output_error: str | None = None
        self.input_topics = [
            topic if connection is input_connections[0] else f"{connection.broker} {topic}"
            for connection in input_connections
            for topic in connection.options.subscriptions
        ]

    def build_client_options(self, subscriptions: Sequence[str] = ()) -> ClientOptions:
        """Return the options for the output connection, with a "lost" status as its last will."""
        return ClientOptions(
            client_id=self._client_id,
            subscriptions=subscriptions,
            will=(self._topic, msgspec.json.encode({"state": "lost", **self._identity_fields})),
        )

    def build_status(self, unsynced_count: int) -> dict[str, Any]:
        errors = {str(c.broker): c.last_error for c in self._input_connections}
        main_broker = str(self._input_connections[0].broker)
        errors[main_broker] = errors[main_broker] or self.output_error or ""
        return {
            **self.engine_status,
            **self._identity_fields,
            "brokers": {broker: error or "connected" for broker, error in errors.items()},
            "inputs": self.input_topics,
            "unsynced": unsynced_count,
        }

    def add_state_and_time(self, status: dict[str, Any], state: str = "online") -> dict[str, Any]:
        return {"state": state, "time": to_datetime(time.time()), **status}

    def publish_if_changed(self, session: Session | None, status: dict[str, Any]) -> None:
        # "online" guarantees that input is received, so wait for the input connection too.
        if not (session and self._input_connections[0].session):
            return
        if (
            session,
            status,
        ) != self._last_published or time.monotonic() >= self._next_heartbeat_time:
            self.publish_status(session, status, "online")

    def publish_status(self, session: Session, status: dict[str, Any], state: str) -> PublishResult:
        self._last_published = (session, status)
        self._next_heartbeat_time = time.monotonic() + _HEARTBEAT_INTERVAL_S
        payload = msgspec.json.encode(self.add_state_and_time(status, state))
        return session.publish(self._topic, payload, retain=True)

    def handle_own_status(self, payload: bytes) -> None:
        if not payload:
            return
        received_status = msgspec.json.decode(payload, type=Status)
        if received_status.epoch == self._epochs.current and received_status.state == "lost":
            # The broker published an old connection's last will after the new "online": republish.
            self._last_published = None
        elif received_status.epoch not in self._epochs.last_numbers:
            self._unknown_epoch_times.append(time.monotonic())
            if self.has_name_conflict():
                text = "another box is also called %s: change `device` in one's config"
                _throttled_log.log_warning("name conflict", text, self._identity_fields["device"])

    def has_name_conflict(self) -> bool:
        recent = [
            at
            for at in self._unknown_epoch_times
            if time.monotonic() - at < _NAME_CONFLICT_WINDOW_S
        ]
        return len(recent) == _NAME_CONFLICT_MESSAGE_COUNT

    def find_lost_connection(self) -> MqttConnection | None:
        """Return the first input connection that has no session."""
        return next((c for c in self._input_connections if c.session is None), None)
