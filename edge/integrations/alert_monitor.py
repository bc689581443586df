"""Monitors the alerts and statuses of a farm's boxes over MQTT."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from edge.adapters.mqtt.connection import ClientOptions, MqttConnection
from edge.adapters.mqtt.session import Message, Session
from edge.common.config.schema import Config
from edge.common.types.alerts import Alert
from edge.common.types.status import Status


class AlertMonitor:
    """Subscribes to every box's status and alert topics, and keeps the latest of each."""

    def __init__(self, config: Config) -> None:
        self._topics = config.topics
        self._message_queue: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._retained_event = threading.Event()
        # The latest status by device, and the latest alert by id.
        self.statuses: dict[str, Status] = {}
        self.alerts: dict[str, Alert] = {}
        wildcard_topics = config.topics.all_devices
        client_options = ClientOptions(
            subscriptions=[wildcard_topics.status, wildcard_topics.build_alert_topic("+")]
        )
        self.connection = MqttConnection(config.main_broker, client_options, self._on_message)

    def wait_for_retained_message(self, timeout_s: float) -> bool:
        return self._retained_event.wait(timeout_s)

    def iter_changes(
        self, idle_timeout_s: float, min_duration_s: float = 0
    ) -> Iterator[tuple[str, Alert | Status]]:
        """Yield (device, change) for each new state or urgency.

        Ends after `idle_timeout_s` of silence, but not before `min_duration_s`.
        """
        deadline = time.monotonic() + min_duration_s
        with suppress(queue.Empty):
            while True:
                timeout_s = max(idle_timeout_s, deadline - time.monotonic())
                message = self._message_queue.get(timeout=timeout_s)
                sender, levels = self._topics.split_topic(message.topic)
                update = self._update_status if levels == ["status"] else self._update_alert
                # Skip empty payloads, which clear a retained topic, and malformed ones.
                with suppress(ValueError, RecursionError):
                    if change := update(sender.device, bytes(message.payload)):
                        yield sender.device, change

    def _on_message(self, _session: Session, message: Message) -> None:
        self._message_queue.put(message)
        if message.retain:
            self._retained_event.set()

    def _update_status(self, device: str, payload: bytes) -> Status | None:
        previous = self.statuses.get(device)
        status = self.statuses[device] = msgspec.json.decode(payload, type=Status)
        return status if previous is None or previous.state != status.state else None

    def _update_alert(self, _device: str, payload: bytes) -> Alert | None:
        alert = msgspec.json.decode(payload, type=Alert)
        previous = self.alerts.get(alert.id)
        if previous and previous.version >= alert.version:
            return None
        self.alerts[alert.id] = alert
        is_unchanged = (
            previous and previous.state == alert.state and previous.urgency == alert.urgency
        )
        return None if is_unchanged else alert


@contextmanager
def open_alert_monitor(config: Config) -> Iterator[AlertMonitor]:
    monitor = AlertMonitor(config)
    with monitor.connection:
        yield monitor
