"""The sync service's main loop."""

import logging
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress

import msgspec

from edge.adapters.graph.backend import GraphBackend, open_graph
from edge.adapters.mqtt.connection import ClientOptions, MqttConnection
from edge.adapters.mqtt.session import Message, Session
from edge.common.config.schema import Config
from edge.common.system.logging_utils import ThrottledLogger
from edge.common.system.single_writer import create_graph_lock
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.replication import Shipment
from edge.sync.graph_writer import GraphWriter, build_graph_schema
from edge.sync.queries import execute_query

log = logging.getLogger(__name__)
_throttled_log = ThrottledLogger(log)

# Shipments beyond this are dropped safely: each box has one in flight, and resends it.
_MAX_QUEUED_JOBS = 1000
_MAX_SHIPMENT_BYTES = 20_000_000


def run_sync(
    config: Config, stop: threading.Event, notify_watchdog: Callable[[], None] = lambda: None
) -> None:
    """Run until `stop` is set. `notify_watchdog` is called repeatedly while work progresses."""
    # Shipments and queries take turns on this thread, so that queries cannot starve shipments or
    # reset a corrupt graph in the middle of one.
    jobs: queue.Queue[Callable[[], None]] = queue.Queue(_MAX_QUEUED_JOBS)

    def enqueue_shipment(session: Session, message: Message) -> None:
        with suppress(queue.Full):
            jobs.put_nowait(lambda: _handle_shipment(config, graph, session, message))

    def handle_query(request: bytes) -> bytes:
        response: Future[bytes] = Future()
        jobs.put(lambda: response.set_result(execute_query(graph, request)))
        return response.result()

    broker = config.main_broker.model_copy(update=dict(config.sync.login or {}))
    options = ClientOptions(
        client_id=config.build_client_id("sync"),
        subscriptions=[topic_filters.records for topic_filters in config.synced_topic_filters],
    )
    writer_lock = create_graph_lock(config.data_dir)
    with (
        writer_lock.hold_lock(),
        closing(open_graph(config, build_graph_schema())) as graph,
        writer_lock.serve_requests(handle_query),
        MqttConnection(broker, options, enqueue_shipment),
    ):
        log.info("syncing to %s", config.graph.uri if config.graph else "the embedded graph")
        while not stop.is_set():
            notify_watchdog()
            with suppress(queue.Empty):
                jobs.get(timeout=0.2)()


def _handle_shipment(
    config: Config, graph: GraphBackend, session: Session, message: Message
) -> None:
    sender_topics, _ = config.topics.split_topic(message.topic)
    try:
        if len(message.payload) > _MAX_SHIPMENT_BYTES:
            raise ValueError(f"larger than {_MAX_SHIPMENT_BYTES:,} bytes")
        shipment = msgspec.json.decode(message.payload, type=Shipment)
    except (ValueError, RecursionError) as error:
        _throttled_log.log_warning(
            "unreadable", "skipped a message on %.200r: %s", message.topic, error
        )
        return
    try:
        receipt = GraphWriter(graph, sender_topics.farm, sender_topics.device).build_receipt(
            shipment
        )
    except (UnavailableError, UserError) as error:
        _throttled_log.log_warning("graph", "%s. The boxes keep their records meanwhile.", error)
        return
    session.publish(sender_topics.receipt, msgspec.json.encode(receipt), qos=0)
