"""An MQTT connection that reconnects with exponential backoff."""

import logging
import random
import socket
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edge.adapters.mqtt.fast_client import FastClient
from edge.adapters.mqtt.session import BrokerLimits, Message, Session
from edge.common.config.services import Broker, TlsSettings
from edge.common.types.errors import UserError
from edge.common.types.times import DAY

log = logging.getLogger(__name__)

topic_matches = paho.topic_matches_sub

_KEEPALIVE_S = 30
_MIN_RETRY_DELAY_S, _WARNING_RETRY_DELAY_S, _MAX_RETRY_DELAY_S = 0.1, 3.0, 4.0
_SESSION_EXPIRY_S = 60 * DAY
# Messages stay unacknowledged until they are committed, and Mosquitto's default in-flight limit is
# 20.
_RECEIVE_MAXIMUM = 30_000
_V5, _V311 = MQTTProtocolVersion.MQTTv5, MQTTProtocolVersion.MQTTv311
# CONNACK reason codes.
_UNSUPPORTED_PROTOCOL, _RETAIN_NOT_SUPPORTED, _QOS_NOT_SUPPORTED = 132, 154, 155
_LOGIN_FAILURES = (134, 135)
# The limit of AWS IoT Core for one SUBSCRIBE packet.
_MAX_FILTERS_PER_SUBSCRIBE = 8
_CONNACK_TIMEOUT_S = {_V5: 3.0, _V311: 20.0}


@dataclass(frozen=True, kw_only=True)
class ClientOptions:
    """The client id, subscriptions, session persistence and last will of a connection."""

    client_id: str = field(default_factory=lambda: f"penside:{uuid4().hex}")
    subscriptions: Sequence[str] = ()
    # If set, the broker queues messages while the client is offline, and the client acks manually.
    persistent: bool = False
    # The last will: a topic and its retained payload.
    will: tuple[str, bytes] | None = None


class MqttConnection:
    """A context manager that maintains a Session in a background thread.

    `on_message` runs on paho's network thread, so it should only enqueue.
    """

    def __init__(
        self,
        broker: Broker,
        options: ClientOptions,
        on_message: Callable[[Session, Message], None] = lambda _session, _message: None,
    ) -> None:
        self.broker = broker
        # None unless connected and subscribed.
        self.session: Session | None = None
        # The wall-clock time at which the last session ended.
        self.lost_at: float | None = None
        # The reason why `session` is None.
        self.last_error = "no answer yet"
        self.options = options
        self._on_message = on_message
        self._will_qos, self._is_will_retained = 1, True
        self._password = broker.get_password()
        self._tls = _create_tls_context(broker.tls) if broker.tls else None
        self._connected_event = threading.Event()
        self._disconnected_event = threading.Event()
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._run_reconnect_loop, name="mqtt", daemon=True)

    def __enter__(self) -> "MqttConnection":
        self._thread.start()
        return self

    def __exit__(self, exception_type: object, *_: object) -> None:
        if exception_type and self.session:
            self.session.abort()
        self._stop_event.set()
        self._disconnected_event.set()
        self._thread.join(timeout=3)

    def wait_for_session(self, timeout_s: float) -> Session | None:
        self._connected_event.wait(timeout_s)
        return self.session

    def _run_reconnect_loop(self) -> None:
        delay_s, logged_error = _MIN_RETRY_DELAY_S, ""
        while not self._stop_event.is_set():
            try:
                # An older broker rejects MQTT 5, closes the socket, or never responds.
                if (self.broker.mqtt5 and self._run_session(_V5)) or self._run_session(_V311):
                    delay_s, logged_error = _MIN_RETRY_DELAY_S, ""
                else:
                    self.last_error = (
                        "no CONNACK. Check that the port is MQTT, and if it needs TLS."
                    )
            except Exception as error:  # noqa: BLE001 - retry after any error
                self.last_error = getattr(error, "strerror", None) or str(error)
            # Don't log the first failures: a broker on the same host may still be starting.
            if delay_s >= _WARNING_RETRY_DELAY_S and self.last_error != logged_error:
                logged_error = self.last_error
                log.warning("broker %s: %s; retrying", self.broker, logged_error)
            self._stop_event.wait(delay_s * random.uniform(1, 1.25))
            delay_s = min(1.5 * delay_s, _MAX_RETRY_DELAY_S)

    def _run_session(self, protocol: MQTTProtocolVersion) -> bool:
        """Connect and block until disconnected. Return False if `protocol` is unsupported."""
        self._disconnected_event.clear()
        if self._stop_event.is_set():
            return True
        connack_codes: list[ReasonCode] = []
        client = self._create_client(protocol)
        self._set_callbacks(client, connack_codes)
        client.connect(
            self.broker.host,
            self.broker.port,
            _KEEPALIVE_S,
            **self._build_connect_arguments(protocol),
        )
        # Otherwise Nagle's algorithm delays a receipt 40 ms behind the preceding PUBACK.
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[union-attr]
        client.loop_start()
        if not self._disconnected_event.wait(_CONNACK_TIMEOUT_S[protocol]) and connack_codes:
            self._disconnected_event.wait()
        if self.session:
            self.lost_at = time.time()
        self.session = None
        self._connected_event.clear()
        client.disconnect()
        client.loop_stop()
        if not connack_codes or connack_codes[0] == _UNSUPPORTED_PROTOCOL:
            return False
        if connack_codes[0].is_failure:
            self._handle_refusal(connack_codes[0])
        self.last_error = self.last_error or "connection lost"
        return True

    def _handle_refusal(self, reason_code: ReasonCode) -> None:
        """Raise ConnectionRefusedError, after adapting the next will to what the broker lacks."""
        if reason_code == _RETAIN_NOT_SUPPORTED:
            self._is_will_retained = False
        elif reason_code == _QOS_NOT_SUPPORTED:
            self._will_qos = 0
        raise ConnectionRefusedError(
            f"login refused: {reason_code}. Check username and password."
            if reason_code.value in _LOGIN_FAILURES
            else f"connection refused: {reason_code}"
        )

    def _create_client(self, protocol: MQTTProtocolVersion) -> FastClient:
        options = self.options
        client = FastClient(
            CallbackAPIVersion.VERSION2,
            options.client_id,
            clean_session=None if protocol == _V5 else not options.persistent,
            protocol=protocol,
            reconnect_on_failure=False,
            manual_ack=options.persistent,
        )
        client.username_pw_set(self.broker.username, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        if options.will:
            client.will_set(*options.will, qos=self._will_qos, retain=self._is_will_retained)
        return client

    def _set_callbacks(self, client: FastClient, connack_codes: list[ReasonCode]) -> None:
        session = Session(client)
        pending_topics = list(self.options.subscriptions)

        def subscribe_next() -> None:
            if pending_topics:
                client.subscribe(
                    [(topic, 1) for topic in pending_topics[:_MAX_FILTERS_PER_SUBSCRIBE]]
                )
            else:
                self._start_session(session)

        def on_connect(
            _client: Any, _data: Any, _flags: Any, reason_code: ReasonCode, properties: Any
        ) -> None:
            connack_codes.append(reason_code)
            if reason_code.is_failure:
                self._disconnected_event.set()
                return
            session.limits = BrokerLimits.from_properties(properties)
            client.limit_in_flight(session.limits.receive_maximum)
            subscribe_next()

        def on_subscribe(
            _client: Any, _data: Any, _id: int, suback_codes: list[ReasonCode], _properties: Any
        ) -> None:
            # A later SUBACK answers `Session.subscribe`.
            if pending_topics:
                results = zip(pending_topics, suback_codes, strict=False)
                session.denied_topics += [topic for topic, code in results if code.is_failure]
                del pending_topics[:_MAX_FILTERS_PER_SUBSCRIBE]
                subscribe_next()

        def on_disconnect(
            _client: Any,
            _data: Any,
            flags: paho.DisconnectFlags,
            reason_code: ReasonCode,
            _properties: Any,
        ) -> None:
            if flags.is_disconnect_packet_from_server and reason_code.is_failure:
                self.last_error = f"disconnected by the broker: {reason_code}"
            self._disconnected_event.set()

        client.on_connect = on_connect
        client.on_subscribe = on_subscribe
        client.on_message = lambda _client, _data, message: self._on_message(session, message)
        client.on_disconnect = on_disconnect

    def _build_connect_arguments(self, protocol: MQTTProtocolVersion) -> dict[str, Any]:
        if protocol != _V5:
            return {}
        properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        properties.ReceiveMaximum = _RECEIVE_MAXIMUM
        if self.options.persistent:
            properties.SessionExpiryInterval = _SESSION_EXPIRY_S
        return {"clean_start": not self.options.persistent, "properties": properties}

    def _start_session(self, session: Session) -> None:
        for topic in session.denied_topics:
            log.error("broker %s denied this user's subscription to %s", self.broker, topic)
        log.info("connected to broker %s", self.broker)
        self.last_error = ""
        self.session = session
        self._connected_event.set()


def _create_tls_context(tls: TlsSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=tls.ca_file)
        if tls.cert_file:
            context.load_cert_chain(tls.cert_file, tls.key_file)
    except OSError as error:
        raise UserError(f"broker.tls: cannot load its certificate files: {error}") from None
    return context
