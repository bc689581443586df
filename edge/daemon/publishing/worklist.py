"""The retained `<device>/worklist` topic."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import json, structs

from edge.adapters.mqtt.session import PublishResult, Session
from edge.common.system.logging_utils import ThrottledLogger
from edge.common.system.runtime import run_in_thread
from edge.common.types.worklist import Worklist
from edge.daemon.publishing.connection import OutputPublisher
from edge.daemon.publishing.message_publisher import RESEND_INTERVAL_S
from edge.features.proximity.summary import MAX_MESSAGE_BYTES
from edge.panel.context import PanelContext
from edge.panel.pages.layout import compute_revision
from edge.panel.worklist import export_worklist

_throttled_log = ThrottledLogger(logging.getLogger(__name__))

_POLL_INTERVAL_S = 1.0


class WorklistPublisher:
    """Publishes the panel's list whenever it changes, and again in each new MQTT session.

    Like an open alert, it is resent periodically if the broker has refused it or retains nothing.
    It is derived from the store, so it needs no persistent queue.
    """

    def __init__(self, panel_context: PanelContext) -> None:
        self._panel_context = panel_context
        self._revision: str | None = None
        self._payload = b""
        self._last_published: tuple[Session, bytes] | None = None
        self._last_result: PublishResult | None = None
        self._next_resend_time = 0.0

    def publish_if_due(self, session: Session, *, is_retain_working: bool) -> None:
        with self._panel_context.open_page_context() as context:
            if (revision := compute_revision(context)) != self._revision:
                self._payload = encode_worklist(export_worklist(context))
                self._revision = revision
        is_retained = is_retain_working and self._last_result and self._last_result.is_published()
        is_resend_due = not is_retained and time.monotonic() >= self._next_resend_time
        if is_resend_due or (session, self._payload) != self._last_published:
            topic = context.config.topics.worklist
            self._last_result = session.publish(topic, self._payload, retain=True)
            self._last_published = (session, self._payload)
            self._next_resend_time = time.monotonic() + RESEND_INTERVAL_S


def encode_worklist(worklist: Worklist) -> bytes:
    """Encode `worklist`, without its last items if it exceeds `MAX_MESSAGE_BYTES`."""
    while len(payload := json.encode(worklist)) > MAX_MESSAGE_BYTES:
        worklist = structs.replace(worklist, items=worklist.items[: len(worklist.items) * 9 // 10])
    return payload


@contextmanager
def run_worklist_publisher(panel_context: PanelContext, output: OutputPublisher) -> Iterator[None]:
    """Publish from a separate thread, so that building a long list delays no reading."""
    publisher, stop_event = WorklistPublisher(panel_context), threading.Event()

    def publish_until_stopped() -> None:
        while not stop_event.wait(_POLL_INTERVAL_S):
            try:
                if session := output.connection.session:
                    is_retain_working = output.retention_probe.is_retain_working
                    publisher.publish_if_due(session, is_retain_working=is_retain_working)
            except Exception as error:  # noqa: BLE001 - retried at the next interval
                _throttled_log.log_warning("worklist", "cannot publish the worklist: %r", error)

    with run_in_thread("worklist", publish_until_stopped, stop_event):
        yield
