"""Publishing on one network connection, within the limits that the broker has announced."""

import socket
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import paho.mqtt.client as paho
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

Message = paho.MQTTMessage

# The fixed header, the topic's length, the packet id and the length of the properties.
_MAX_PUBLISH_OVERHEAD_BYTES = 10


@dataclass(frozen=True)
class BrokerLimits:
    """What an MQTT 5 broker announces in CONNACK. The defaults are the protocol's."""

    receive_maximum: int = 65_535
    max_qos: int = 2
    can_retain: bool = True
    max_packet_bytes: int = 2**28

    @classmethod
    def from_properties(cls, properties: Properties) -> "BrokerLimits":
        return cls(
            receive_maximum=getattr(properties, "ReceiveMaximum", cls.receive_maximum),
            max_qos=getattr(properties, "MaximumQoS", cls.max_qos),
            can_retain=bool(getattr(properties, "RetainAvailable", cls.can_retain)),
            max_packet_bytes=getattr(properties, "MaximumPacketSize", cls.max_packet_bytes),
        )


class PublishResult:
    """The delivery state of one published message."""

    def __init__(self, topic: str, info: paho.MQTTMessageInfo, refusals: dict[int, str]) -> None:
        self._topic, self._info, self._refusals = topic, info, refusals

    def is_published(self, timeout_s: float = 0) -> bool:
        """Return whether the broker has accepted the message."""
        if self._info.rc != paho.MQTT_ERR_SUCCESS:
            return False
        if timeout_s:
            self._info.wait_for_publish(timeout_s)
        return self._info.is_published() and self.get_refusal() is None

    def get_refusal(self) -> str | None:
        """Return why the message was refused. Only MQTT 5 reports this, and only with QoS 1."""
        reason = self._refusals.get(self._info.mid)
        return reason and f"publishing to {self._topic} is refused: {reason}"


class Session:
    """One network connection. Message ids are valid only within it."""

    def __init__(self, client: paho.Client) -> None:
        self._client = client
        # The reason by message id, until the id is used again.
        self._refusals: dict[int, str] = {}
        self.limits = BrokerLimits()
        self.denied_topics: list[str] = []
        client.on_publish = self._on_publish

    def publish(
        self, topic: str, payload: bytes, *, retain: bool = False, qos: Literal[0, 1] = 1
    ) -> PublishResult:
        """Publish with as much of `qos` and `retain` as the broker supports."""
        limits = self.limits
        packet_bytes = len(topic.encode()) + len(payload) + _MAX_PUBLISH_OVERHEAD_BYTES
        if packet_bytes > limits.max_packet_bytes:
            # The broker would disconnect, and again at each retry.
            reason = f"{packet_bytes:,} bytes exceed its limit of {limits.max_packet_bytes:,}"
            info = paho.MQTTMessageInfo(0)
            info.rc = paho.MQTT_ERR_PAYLOAD_SIZE
            return PublishResult(topic, info, {info.mid: reason})
        info = self._client.publish(
            topic, payload, min(qos, limits.max_qos), retain and limits.can_retain
        )
        return PublishResult(topic, info, self._refusals)

    def subscribe(self, topic_filter: str) -> None:
        """Subscribe for this session. Repeating a filter redelivers its retained messages."""
        self._client.subscribe(topic_filter, 1)

    def ack_message(self, message: Message) -> None:
        self._client.ack(message.mid, message.qos)

    def abort(self) -> None:
        """Close the socket without DISCONNECT, so that the broker publishes the last will."""
        with suppress(OSError):
            if isinstance(connection := self._client.socket(), socket.socket):
                connection.shutdown(socket.SHUT_RDWR)

    def _on_publish(
        self, _client: Any, _data: Any, message_id: int, reason_code: ReasonCode, _properties: Any
    ) -> None:
        if reason_code.is_failure:
            self._refusals[message_id] = str(reason_code)
        else:
            self._refusals.pop(message_id, None)
