"""The MQTT connections that receive readings and commands."""

import logging
from collections import defaultdict
from concurrent.futures import Future
from functools import lru_cache

import msgspec

from edge.adapters.mqtt.connection import ClientOptions, MqttConnection, topic_matches
from edge.adapters.mqtt.payloads.routes import Route, build_input_routes
from edge.adapters.mqtt.session import Message, Session
from edge.common.config.schema import Config
from edge.common.config.services import Broker
from edge.common.system.logging_utils import ThrottledLogger
from edge.common.types.commands import Response
from edge.daemon.work_queue import WorkQueue

_throttled_log = ThrottledLogger(logging.getLogger(__name__))


def group_routes_by_broker(config: Config) -> dict[Broker, list[Route]]:
    """Group the input routes by broker: the main broker first, then the gateways' brokers."""
    by_broker: dict[Broker, list[Route]] = defaultdict(list, {config.main_broker: []})
    for route in build_input_routes(config):
        by_broker[route.broker or config.main_broker].append(route)
    return by_broker


def create_input_connections(config: Config, work_queue: WorkQueue) -> list[MqttConnection]:
    return [
        _create_connection(config, work_queue, *entry)
        for entry in group_routes_by_broker(config).items()
    ]


def _create_connection(
    config: Config, work_queue: WorkQueue, broker: Broker, routes: list[Route]
) -> MqttConnection:
    command_topics = [config.topics.command] if broker == config.main_broker else []
    untimed_topics = [sensor.topic for sensor in config.inputs.sensors if sensor.time is None]

    for warning in filter(None, (route.unit_warning for route in routes)):
        logging.getLogger(__name__).warning("%s", warning)

    @lru_cache(maxsize=20_000)
    def find_routes(topic: str) -> list[Route]:
        # Empty if the persistent session still has a subscription from an earlier config.
        return [route for route in routes if topic_matches(route.topic, topic)]

    def on_message(session: Session, message: Message) -> None:
        topic = message.topic
        if topic in command_topics:
            _handle_command(config, work_queue, session, message)
        elif message.retain and any(
            topic_matches(topic_filter, topic) for topic_filter in untimed_topics
        ):
            # Without a timestamp, a retained reading of any age would be treated as new.
            session.ack_message(message)
        else:
            work_queue.enqueue_message(find_routes(topic), session, message)

    # Two connections may reach one broker under different host names, so client ids must differ.
    role = "inputs" if command_topics else f"inputs:{broker}:{broker.username or ''}"
    options = ClientOptions(
        client_id=config.build_client_id(role),
        subscriptions=list(dict.fromkeys([*(route.topic for route in routes), *command_topics])),
        persistent=True,
    )
    return MqttConnection(broker, options, on_message)


def _handle_command(
    config: Config, work_queue: WorkQueue, session: Session, message: Message
) -> None:
    if message.retain or not message.payload:
        # The broker would redeliver a retained command at every connection.
        _throttled_log.log_warning("retained", "ignored a retained or empty command")
        session.ack_message(message)
        return

    def publish_response(future: "Future[Response]") -> None:
        # A command that was not committed stays unacknowledged, so that the broker redelivers it.
        if future.exception() is None:
            session.publish(config.topics.response, msgspec.json.encode(future.result()))
            session.ack_message(message)

    work_queue.submit_command(bytes(message.payload)).add_done_callback(publish_response)
