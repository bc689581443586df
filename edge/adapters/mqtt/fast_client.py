"""The only uses of paho's private members, isolated here."""

import time

import paho.mqtt.client as paho
from paho.mqtt.enums import MQTTErrorCode, MQTTProtocolVersion


class FastClient(paho.Client):
    """A paho client with a fast path for MQTT 5 messages that have no properties.

    paho rebuilds its property tables for every MQTT 5 message, although sensors send none. With the
    stock client, a position message costs the daemon about twice the CPU of a bare subscriber.
    The fast path applies only with manual acknowledgement.
    """

    def limit_in_flight(self, receive_maximum: int) -> None:
        """Apply the broker's Receive Maximum, which paho's setter rejects once connected."""
        self._max_inflight_messages = min(self._max_inflight_messages, receive_maximum)

    def _handle_publish(self) -> MQTTErrorCode:
        flags, packet = self._in_packet["command"], self._in_packet["packet"]
        qos = flags >> 1 & 3
        topic_end = 2 + int.from_bytes(packet[:2], "big")
        id_end = topic_end + (2 if qos else 0)
        is_v5 = self._protocol == MQTTProtocolVersion.MQTTv5
        has_no_properties = is_v5 and packet[id_end : id_end + 1] == b"\0"
        if not (has_no_properties and self._manual_ack and qos < 2 and self.on_message):
            return super()._handle_publish()
        message_id = int.from_bytes(packet[topic_end:id_end], "big")
        message = paho.MQTTMessage(message_id, bytes(packet[2:topic_end]))
        message.qos, message.retain = qos, bool(flags & 1)
        message.payload, message.timestamp = bytes(packet[id_end + 1 :]), time.monotonic()
        self.on_message(self, None, message)
        return MQTTErrorCode.MQTT_ERR_SUCCESS
