"""Write a box's records to the graph, in one transaction with that box's cursor."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from edge.adapters.graph import cypher
from edge.adapters.graph.backend import GraphBackend
from edge.adapters.graph.schema import ChangeSet, NodeType, Schema
from edge.common.types.errors import UnavailableError
from edge.common.types.replication import HANDOVER_KIND, Cursor, Receipt, Record, Shipment
from edge.sync.mappings import alerts, climate, herd, knowledge, proximity
from edge.sync.mappings.base import RecordMapping, RecordOrigin
from edge.sync.recovery import recover_box

log = logging.getLogger(__name__)

BOX_NODE = NodeType("Box", {"name": str, "format": int, "epoch": str, "through": int})
# The version of the labels and properties that the mappings write.
GRAPH_FORMAT = 1

MAPPINGS: tuple[RecordMapping[Any], ...] = (
    alerts.MAPPING,
    herd.MAPPING,
    herd.ANIMAL_MAPPING,
    proximity.MAPPING,
    knowledge.MAPPING,
    climate.MAPPING,
)
_MAPPING_BY_KIND = {mapping.kind: mapping for mapping in MAPPINGS}


def build_graph_schema() -> Schema:
    edges = dict.fromkeys(edge for mapping in MAPPINGS for edge in mapping.edges)
    endpoints = (endpoint for edge in edges for endpoint in (edge.source, edge.target))
    by_label = {node.label: node for node in (BOX_NODE, *endpoints)}
    for root in (mapping.root_node for mapping in MAPPINGS):
        by_label[root.label] = replace(root, properties={**root.properties, "version": int})
    return Schema(tuple(by_label.values()), tuple(edges))


class GraphWriter:
    """Writes one box's records. `farm` and `device` come from the topic, never from a payload."""

    def __init__(self, graph: GraphBackend, farm: str, device: str) -> None:
        self._graph = graph
        self._farm = farm
        self._device = device

    def build_receipt(self, shipment: Shipment) -> Receipt:
        """Apply `shipment`, and answer its recovery request if it has one."""
        cursor, request = self.apply_shipment(shipment), shipment.recovery
        page = (
            recover_box(self._graph, self._farm, self._device, request)
            if request
            else msgspec.UNSET
        )
        return Receipt(cursor.epoch, cursor.through, page)

    def apply_shipment(self, shipment: Shipment) -> Cursor:
        """Write the records if they follow the stored cursor. Return the cursor to acknowledge."""
        cursor = self._load_cursor()
        if shipment.advance_cursor(cursor) is None:
            return cursor
        self._write_skipping_failures(shipment.epoch, shipment.records)
        return self._load_cursor()

    def _load_cursor(self) -> Cursor:
        # Not cached, since the graph may have been emptied or replaced.
        key = ChangeSet(self._farm).make_key(self._device)
        rows = self._graph.execute_read(
            cypher.build_lookup_statement(BOX_NODE, [key], ("epoch", "through"))
        )
        return Cursor(rows[0]["epoch"], rows[0]["through"]) if rows else Cursor()

    def _write_skipping_failures(self, epoch: str, records: Sequence[Record]) -> None:
        """Write `records`. On an error, bisect them and skip only the failing record."""
        cursor = Cursor(epoch, records[-1].number)
        try:
            self._write_records(records, cursor)
        except UnavailableError:
            raise
        except Exception as error:  # noqa: BLE001
            if len(records) > 1:
                half = len(records) // 2
                self._write_skipping_failures(epoch, records[:half])
                self._write_skipping_failures(epoch, records[half:])
                return
            # Advance the cursor past a poison record, so that it does not block later ones.
            kind, key = records[0].kind, records[0].key
            log.error("skipped %.40r %.80r from %s: %.200r", kind, key, self._device, error)
            self._write_records((), cursor)

    def _write_records(self, records: Sequence[Record], cursor: Cursor) -> None:
        changes = ChangeSet(self._farm)
        for kind in dict.fromkeys(r.kind for r in records if r.kind != HANDOVER_KIND):
            self._add_records(
                changes, _MAPPING_BY_KIND[kind], [r for r in records if r.kind == kind]
            )
        changes.upsert_node(
            BOX_NODE,
            self._device,
            name=self._device,
            format=GRAPH_FORMAT,
            epoch=cursor.epoch,
            through=cursor.through,
        )
        self._graph.execute_write(cypher.build_write_statements(changes))

    def _add_records(
        self, changes: ChangeSet, mapping: RecordMapping[Any], records: list[Record]
    ) -> None:
        keys = [changes.make_key(record.key) for record in records]
        rows = self._graph.execute_read(
            cypher.build_lookup_statement(
                mapping.root_node, keys, ("version", *mapping.stored_properties)
            )
        )
        rows_by_key = {row["key"]: row for row in rows}
        for key, record in zip(keys, records, strict=True):
            stored = rows_by_key.get(key, {})
            if record.version >= (stored.get("version") or 0):
                body = msgspec.json.decode(record.body, type=mapping.body_type)
                mapping.add_record(changes, RecordOrigin(self._device, record.key, stored), body)
                changes.upsert_node(mapping.root_node, record.key, version=record.version)
