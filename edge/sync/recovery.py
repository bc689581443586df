"""Reconcile the graph with a box that has lost part of its history.

The box gets its herd records back. Its detectors cannot resume the lost alerts or recount the lost
hours, so the graph closes those alerts and protects those days.
"""

from typing import Any

import msgspec

from edge.adapters.graph.backend import GraphBackend
from edge.adapters.graph.cypher import build_write_statements
from edge.adapters.graph.schema import ChangeSet
from edge.common.types.replication import Record, RecoveryPage, RecoveryRequest
from edge.sync.mappings.alerts import ALERT
from edge.sync.mappings.herd import MAPPING as HERD_MAPPING
from edge.sync.mappings.herd import build_herd_record
from edge.sync.mappings.proximity import DAY

# About 75 kB, the size of a shipment.
_PAGE_RECORD_COUNT = 300


def recover_box(
    graph: GraphBackend, farm: str, device: str, request: RecoveryRequest
) -> RecoveryPage:
    def read_rows(cypher: str, **parameters: str) -> list[dict[str, Any]]:
        return graph.execute_read((cypher, {"farm": farm, "device": device, **parameters}))

    if not request.after:
        changes, open_ids = ChangeSet(farm), set(request.open_alerts)
        for row in read_rows(
            "MATCH (a:Alert {farm: $farm, device: $device}) "
            "WHERE a.state IN ['open', 'acknowledged'] RETURN a.id AS id"
        ):
            if row["id"] not in open_ids:
                changes.upsert_node(ALERT, row["id"], state="closed")
        for row in read_rows(
            "MATCH (:Animal {farm: $farm})-[near:NEAR {device: $device}]->(:Animal) "
            "RETURN near.date AS date, sum(near.seconds) AS seconds"
        ):
            changes.upsert_node(DAY, f"{device}/{row['date']}", min_seconds=int(row["seconds"]))
        graph.execute_write(build_write_statements(changes))
    rows = read_rows(
        "MATCH (event:HerdEvent {farm: $farm, device: $device}) WHERE event.id > $after "
        f"RETURN event ORDER BY event.id LIMIT {_PAGE_RECORD_COUNT}",
        after=request.after,
    )
    return RecoveryPage(request.after, [_build_record(row["event"]) for row in rows])


def _build_record(properties: dict[str, Any]) -> Record:
    body = msgspec.Raw(msgspec.json.encode(build_herd_record(properties)))
    return Record(0, HERD_MAPPING.kind, properties["id"], properties["version"], body)
