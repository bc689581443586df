"""Replicate herd records and cow handovers between boxes, with the sync service's protocol."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from edge.adapters.mqtt.session import Session
from edge.common.config.topics import Topics
from edge.common.types.commands import Command
from edge.common.types.replication import HANDOVER_KIND, Cursor, Record, Shipment
from edge.daemon.publishing.outbox_replicator import OutboxReplicator
from edge.engine.engine import Engine
from edge.engine.store.database import Database, open_transaction
from edge.engine.store.epochs import Epochs
from edge.engine.store.key_value import get_value, set_value
from edge.engine.store.outbox import Outbox
from edge.features.cow.identity.handover import Handover, ShareHandovers
from edge.features.herd.commands import ShareRecords
from edge.features.herd.events import HerdRecord


class HerdReplicator:
    """Sends this box's herd records to each online peer, and applies the peers' records."""

    def __init__(self, topics: Topics, db: Database, epochs: Epochs, engine: Engine) -> None:
        self._topics = topics
        self._db = db
        self._epochs = epochs
        self._engine = engine
        self._replicators: dict[str, OutboxReplicator] = {}
        all_devices = topics.all_devices
        self.subscriptions = (
            all_devices.build_herd_topic(topics.device),
            all_devices.build_herd_receipt_topic(topics.device),
        )

    def send_pending(self, session: Session, online_peers: Iterable[str]) -> None:
        self._replicators = {
            peer: self._replicators.get(peer) or self._create_replicator(peer)
            for peer in online_peers
        }
        for replicator in self._replicators.values():
            replicator.send_pending(session)

    def handle_ack(self, peer: str, payload: bytes) -> None:
        if peer in self._replicators:
            self._replicators[peer].handle_ack(payload)

    def handle_shipment(self, session: Session, peer: str, payload: bytes) -> None:
        shipment = msgspec.json.decode(payload, type=Shipment)
        cursor_key = f"herd records from {peer}"
        cursor = get_value(self._db, cursor_key, Cursor) or Cursor()
        if new_cursor := shipment.advance_cursor(cursor):
            for command in _build_commands(shipment.records):
                response = self._engine.apply_command(command)
                if not response.ok:
                    raise ValueError(response.error)
            # After a crash before this commit, the records are resent and applied idempotently.
            with open_transaction(self._db):
                set_value(self._db, cursor_key, new_cursor)
        ack = msgspec.json.encode(new_cursor or cursor)
        session.publish(self._topics.build_herd_receipt_topic(peer), ack, qos=0)

    def _create_replicator(self, peer: str) -> OutboxReplicator:
        return OutboxReplicator(
            Outbox(self._db, "herd_event", HANDOVER_KIND),
            self._epochs,
            self._topics.build_herd_topic(peer),
        )


def _build_commands(records: Sequence[Record]) -> Iterator[Command]:
    decode = msgspec.json.decode
    if bodies := [record.body for record in records if record.kind != HANDOVER_KIND]:
        yield ShareRecords(records=tuple(decode(body, type=HerdRecord) for body in bodies))
    if bodies := [record.body for record in records if record.kind == HANDOVER_KIND]:
        yield ShareHandovers(handovers=tuple(decode(body, type=Handover) for body in bodies))
