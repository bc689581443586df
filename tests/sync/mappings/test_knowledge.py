from contextlib import closing
from uuid import uuid4

import pytest

from edge.adapters.graph.backend import open_graph
from edge.common.types.replication import Cursor, Shipment
from edge.engine.store.outbox import Outbox
from edge.sync.graph_writer import GraphWriter, build_graph_schema


@pytest.mark.parametrize("store", ["embedded", "bolt"])
def test_graph_tracks_changes_to_farm_knowledge(box, request, store):
    server = request.getfixturevalue("bolt").settings if store == "bolt" else None
    harness = box(farm=uuid4().hex, graph=server)
    extension_path = harness.config.data_dir / "knowledge" / "ours.yaml"
    extension_path.parent.mkdir()
    extension_path.write_text(
        "format: 1\nconcomitants: [{if: [licking, sniffing], then: mounting, lift: 2}]"
    )

    with closing(open_graph(harness.config, build_graph_schema())) as graph:

        def sync_records(cursor):
            harness.engine.run_maintenance()
            records = Outbox(harness.db).read_after(cursor.through, 2**30)
            shipment = Shipment(epoch="e", follows=cursor, records=records)
            return GraphWriter(graph, harness.config.farm, harness.config.device).apply_shipment(
                shipment
            )

        def query_values(pattern, value):
            query = f"MATCH {pattern} WHERE s.farm = $farm RETURN {value} AS value"
            return sorted(
                row["value"] for row in graph.execute_read((query, {"farm": harness.config.farm}))
            )

        cursor = sync_records(Cursor())
        hormones = "(:Estrus)-[:INCLUDES]->(:Change {name: 'physiology'})-[:HORMONES]->(s:Sign)"
        assert query_values(hormones, "s.name") == ["estradiol", "lh_surge", "progesterone"]
        to_mounting = "(s:Sign)-[e:CONCOMITANT]->(:Sign {name: 'mounting'})"
        assert query_values(to_mounting, "e.lift") == [1.1595, 2, 2]

        extension_path.unlink()
        sync_records(cursor)
        assert query_values(to_mounting, "s.name") == ["activity"]
