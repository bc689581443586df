from contextlib import closing

from edge.adapters.graph.backend import open_graph
from edge.common.types.replication import Shipment
from edge.engine.store.outbox import Outbox
from edge.features.herd.events import Assessment, Insemination, PenMove
from edge.sync.graph_writer import GraphWriter, build_graph_schema
from tests.support.herd import make_event_days_ago, record_events

NAMES = ["007", "<b>Zoë</b>", "=1+1", "O'Neil", "a/b#"]


def test_herd_events_sync_and_withdrawal_removes_animal_edge(box):
    harness = box()
    with closing(open_graph(harness.config, build_graph_schema())) as graph:
        writer = GraphWriter(graph, "oakfield", "barn1")

        def sync_and_query(query):
            cursor = writer.apply_shipment(Shipment(epoch="e"))
            records = Outbox(harness.db).read_after(cursor.through, 2**30)
            writer.apply_shipment(Shipment(epoch="e", follows=cursor, records=records))
            return sorted(tuple(row.values()) for row in graph.execute_read((query, {})))

        moves = [make_event_days_ago(1, PenMove, name, group=name) for name in NAMES]
        assessed = make_event_days_ago(
            1, Assessment, "p", pen="1", batch="b", necrosis=True, weight_kg=7.5
        )
        record_events(harness, *moves, assessed)
        moves_query = (
            "MATCH (e:HerdEvent {kind: 'pen_move'})-[:HAPPENED_TO]->(a) RETURN a.name, e.`group`"
        )
        assert sync_and_query(moves_query) == [(name, name) for name in NAMES]
        assert sync_and_query("MATCH (e:HerdEvent) WHERE e.necrosis RETURN e.weight_kg") == [(7.5,)]

        record_events(harness, withdraw=moves[:1])
        assert sync_and_query(moves_query) == [(name, name) for name in NAMES[1:]]
        assert sync_and_query("MATCH (e:HerdEvent) WHERE e.withdrawn RETURN e.animal") == [("007",)]

        state_query = "MATCH (a:Animal {name: '=1+1'}) RETURN a.state, a.`group`, a.served, a.due"
        service = make_event_days_ago(40, Insemination, "=1+1", outcome="pregnant")
        record_events(harness, service)
        assert sync_and_query(state_query) == [("pregnant", "=1+1", "2026-05-01", "2027-02-05")]
        record_events(harness, withdraw=[service])
        assert sync_and_query(state_query) == [("open", "=1+1", None, None)]
