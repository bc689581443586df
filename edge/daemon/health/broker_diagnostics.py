"""Subscribe briefly to the input topics, and report what was received and how it was parsed."""

import queue
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from msgspec import structs

from edge.adapters.mqtt.connection import ClientOptions, MqttConnection, topic_matches
from edge.adapters.mqtt.payloads.routes import Route
from edge.adapters.mqtt.session import Message
from edge.common.config.schema import Config
from edge.common.config.services import Broker
from edge.common.types.checks import CheckResult
from edge.common.types.readings import Batch, Reading
from edge.common.types.times import to_datetime
from edge.daemon.subscriptions import group_routes_by_broker

_CONNECT_TIMEOUT_S = 4.0
_ECHO_TIMEOUT_S = 5.0
_RIGHTS_HINT = "`penside rights` prints what this user needs."
_MAX_MESSAGES = 2000
_MAX_EXAMPLE_BYTES = 160


def check_brokers(
    config: Config, listen_s: float, exclude: Broker | None = None
) -> Iterator[CheckResult]:
    for broker, routes in group_routes_by_broker(config).items():
        if broker != exclude:
            yield from _check_broker(config, broker, routes, listen_s)


def check_home_assistant(config: Config) -> Iterator[CheckResult]:
    """Report the embedded broker's lack of MQTT 5, as a warning if other machines can reach it."""
    if config.broker is None and config.home_assistant.enabled:
        yield CheckResult(
            "home assistant",
            "ok" if config.embedded_broker.host.is_loopback else "warning",
            "it needs MQTT 5 from its 2027.1 release on, which the embedded broker lacks. "
            "To use it, name Mosquitto under `broker`, and run `penside sync`.",
        )


def _check_publishing(config: Config) -> CheckResult:
    """Send a retained message to this client, since MQTT 3.1.1 reports no refused publish."""
    broker, topic = config.main_broker, config.topics.build_device_topic("check")
    received: queue.SimpleQueue[Message] = queue.SimpleQueue()

    def wait_for_message(*, must_be_retained: bool) -> bool:
        with suppress(queue.Empty):
            while True:
                if received.get(timeout=_ECHO_TIMEOUT_S).retain or not must_be_retained:
                    return True
        return False

    options = ClientOptions(subscriptions=[topic])
    with MqttConnection(broker, options, lambda _, message: received.put(message)) as connection:
        if (session := connection.wait_for_session(_CONNECT_TIMEOUT_S)) is None:
            return CheckResult("broker", "failed", f"{broker}: {connection.last_error}")
        result = session.publish(topic, b"{}", retain=True)
        if not (result.is_published(_ECHO_TIMEOUT_S) and wait_for_message(must_be_retained=False)):
            error = result.get_refusal() or f"a message to {topic} did not come back"
            return CheckResult("broker", "failed", f"{broker}: {error}. {_RIGHTS_HINT}")
        session.subscribe(f"{topic}/#")
        is_retained = session.limits.can_retain and wait_for_message(must_be_retained=True)
        session.publish(topic, b"", retain=True).is_published(_ECHO_TIMEOUT_S)
    if session.limits.max_qos == 0:
        text = "supports only QoS 0, so readings that are in transit at a crash are lost"
        return CheckResult("broker", "warning", f"{broker} {text}")
    if not is_retained:
        text = "sends no retained messages to wildcards, so new clients see alerts up to 30 s late"
        return CheckResult("broker", "warning", f"{broker} {text}")
    return CheckResult("broker", "ok", f"connected to {broker}, and published a test message")


def _check_broker(
    config: Config, broker: Broker, routes: list[Route], listen_s: float
) -> Iterator[CheckResult]:
    received: deque[Message] = deque(maxlen=_MAX_MESSAGES)
    options = ClientOptions(subscriptions=[route.topic for route in routes])
    with MqttConnection(broker, options, lambda _, message: received.append(message)) as connection:
        if (session := connection.wait_for_session(_CONNECT_TIMEOUT_S)) is None:
            yield CheckResult("broker", "failed", f"{broker}: {connection.last_error}")
            return
        if session.denied_topics:
            text = f"{broker} denies reading {', '.join(session.denied_topics)}. {_RIGHTS_HINT}"
            yield CheckResult("broker", "failed", text)
        elif broker == config.main_broker:
            yield _check_publishing(config)
        else:
            yield CheckResult("broker", "ok", f"connected to {broker}")
        time.sleep(listen_s)
    if listen_s and not received:
        topics = ", ".join(options.subscriptions)
        yield CheckResult("sensors", "warning", f"nothing came in {listen_s:g} s on {topics}")
    for route in routes:
        if route.unit_warning:
            yield CheckResult("sensors", "warning", route.unit_warning)
        if messages := [
            message for message in received if topic_matches(route.topic, message.topic)
        ]:
            yield _check_route(route, messages)


def _check_route(route: Route, messages: list[Message]) -> CheckResult:
    batch, example = Batch(), ""
    for message in messages:
        route.parse_message(message.topic, bytes(message.payload), time.time(), batch)
        if not example and (first := next(filter(None, batch.by_type.values()), None)):
            payload_text = message.payload[:_MAX_EXAMPLE_BYTES].decode(errors="replace")
            example = f"\n  {payload_text}\n  was read as {_format_reading(first[0])}"
    reading_count = sum(map(len, batch.by_type.values()))
    text = f"{route.topic}: {len(messages):,} messages, {reading_count:,} readings{example}"
    if not batch.faults:
        if not reading_count:
            text += "\n  None had a mapped value, as with a battery report or another device."
        return CheckResult("sensors", "ok", text)
    fault_count = sum(fault.count for fault in batch.faults)
    text += f"\n  {fault_count:,} could not be read: {batch.faults[0].detail}"
    return CheckResult("sensors", "warning" if reading_count else "failed", text)


def _format_reading(reading: Reading) -> str:
    values = {**structs.asdict(reading), "time": to_datetime(reading.time).isoformat()}
    return ", ".join(f"{name} {value}" for name, value in values.items() if value is not None)
