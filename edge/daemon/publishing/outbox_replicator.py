"""The sending side of outbox replication."""

import time
from typing import Literal

import msgspec

from edge.adapters.mqtt.session import Session
from edge.common.types.replication import HANDOVER_KIND, Cursor, Receipt, Record, Shipment
from edge.daemon.publishing.history_recovery import HistoryRecovery
from edge.engine.store.epochs import Epochs
from edge.engine.store.outbox import Outbox
from edge.features.herd.events import HerdRecord, get_shipment_format

# Below the smallest maximum message size of common brokers.
_MAX_SHIPMENT_BYTES = 100_000
# Poll even when there is nothing to send, since the consumer may have lost its data.
_IDLE_POLL_INTERVAL_S = 10.0
_ACK_TIMEOUT_S = 2.0
# A sync service of an earlier release answers a recovery request with a plain cursor.
_MAX_UNANSWERED_REQUESTS = 20


def _get_record_format(record: Record) -> Literal[1, 2]:
    if record.kind != "herd_event":
        return 2 if record.kind in (HANDOVER_KIND, "animal") else 1
    try:
        return get_shipment_format(msgspec.json.decode(record.body, type=HerdRecord).event)
    except ValueError:
        # A consumer of any format skips a corrupt record.
        return 1


class OutboxReplicator:
    """Replicates the outbox to one consumer, with one shipment in flight (stop-and-wait).

    Records are sent only in response to an acknowledgement. An offline consumer costs one small
    poll every few seconds, and nothing accumulates at the broker.
    """

    def __init__(
        self, outbox: Outbox, epochs: Epochs, topic: str, recovery: HistoryRecovery | None = None
    ) -> None:
        self._recovery = recovery
        self._unanswered_request_count = 0
        self._outbox = outbox
        self._epochs = epochs
        self._topic = topic
        self._acked_cursor = Cursor()
        self._is_awaiting_ack = True
        self._last_shipment: tuple[Cursor, float] | None = None
        self._next_poll_time = 0.0
        self._responsive_until = 0.0

    def handle_ack(self, payload: bytes) -> None:
        receipt = msgspec.json.decode(payload, type=Receipt)
        if self._recovery and self._is_recovering():
            self._unanswered_request_count += 1
            if receipt.recovery:
                self._unanswered_request_count = 0
                self._recovery.apply_page(receipt.recovery)
        self._acked_cursor = Cursor(receipt.epoch, receipt.through)
        self._is_awaiting_ack = False
        self._next_poll_time = time.monotonic() + _IDLE_POLL_INTERVAL_S
        self._responsive_until = self._next_poll_time + _IDLE_POLL_INTERVAL_S

    def send_pending(self, session: Session) -> None:
        """Publish the next shipment or a poll, if one is due."""
        now = time.monotonic()
        if self._recovery and not self._is_awaiting_ack and self._is_recovering():
            shipment = Shipment(epoch=self._epochs.current, recovery=self._recovery.build_request())
        elif not self._is_awaiting_ack and (records := self._read_next_records(now)):
            shipment = Shipment(
                format=max(map(_get_record_format, records)),
                epoch=self._epochs.current,
                follows=self._acked_cursor,
                records=records,
            )
            self._last_shipment = (self._acked_cursor, now)
        elif now >= self._next_poll_time:
            shipment = Shipment(epoch=self._epochs.current)
        else:
            return
        session.publish(self._topic, msgspec.json.encode(shipment), qos=0)
        self._is_awaiting_ack = True
        self._next_poll_time = now + _ACK_TIMEOUT_S

    def is_consumer_responsive(self) -> bool:
        return time.monotonic() < self._responsive_until

    def count_backlog(self) -> int:
        return self._outbox.count_after(self.get_acked_number())

    def get_acked_number(self) -> int:
        return self._epochs.resolve_cursor(self._acked_cursor)

    def _is_recovering(self) -> bool:
        """Return whether the consumer has records that this store lacks, and has yet to fetch."""
        return (
            self.get_acked_number() < self._acked_cursor.through
            and not (self._recovery is None or self._recovery.is_complete)
            and self._unanswered_request_count < _MAX_UNANSWERED_REQUESTS
        )

    def _read_next_records(self, now: float) -> list[Record]:
        if self._last_shipment:
            sent_cursor, sent_time = self._last_shipment
            # A slow consumer answers several old polls with the same cursor. Send only one
            # shipment.
            if sent_cursor == self._acked_cursor and now - sent_time < _ACK_TIMEOUT_S:
                return []
        return self._outbox.read_after(self.get_acked_number(), _MAX_SHIPMENT_BYTES)
