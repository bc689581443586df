import uuid

import pytest
from msgspec import convert

from edge.adapters.graph.backend import open_graph
from edge.adapters.graph.schema import ChangeSet
from edge.common.types.readings import Fix
from edge.common.types.replication import Shipment
from edge.common.types.times import HOUR
from edge.engine.store.outbox import Outbox
from edge.sync.graph_writer import GraphWriter, build_graph_schema
from edge.sync.mappings.base import RecordOrigin
from edge.sync.mappings.proximity import DAY, MAPPING
from tests.support.box import EngineHarness
from tests.support.positions import MIDNIGHT, make_distant_fixes, make_stationary_fixes

NEAR_QUERY = """
MATCH (a:Animal {farm: $farm})-[n:NEAR]->(b:Animal)
RETURN a.name AS one, b.name AS other, n.date AS date, n.seconds AS seconds ORDER BY one
"""
CENTRALITY_QUERY = """
MATCH (a:Animal {farm: $farm})-[s:SEEN_ON]->(d:Day {device: 'barn1'})
RETURN a.name AS cow, s.degree AS degree, s.betweenness AS central, s.community AS community
ORDER BY cow
"""


@pytest.fixture(params=["embedded", "bolt"])
def boxes(request, tmp_path):
    settings = {"farm": uuid.uuid4().hex}
    if request.param == "bolt":
        settings["graph"] = request.getfixturevalue("bolt").settings
    return [
        EngineHarness(tmp_path / device, device=device, **settings) for device in ("barn1", "barn2")
    ]


def test_newer_day_replaces_only_edges_of_same_box(boxes):
    one, other = boxes
    graph = open_graph(one.config, build_graph_schema())

    def sync_records(box):
        box.engine.flush()
        writer = GraphWriter(graph, box.config.farm, box.config.device)
        cursor = writer.apply_shipment(Shipment(epoch="e"))
        records = Outbox(box.db).read_after(cursor.through, 2**30)
        writer.apply_shipment(Shipment(epoch="e", follows=cursor, records=records))

    def run_query(query):
        return [
            tuple(row.values()) for row in graph.execute_read((query, {"farm": one.config.farm}))
        ]

    chain = {"a": (0, 0), "b": (1, 0), "c": (2, 0), "d": (50, 0)}
    noon, date = MIDNIGHT + 12 * HOUR, "2024-05-06"
    one.process_readings(
        [*make_distant_fixes(chain, noon - 1), *make_stationary_fixes(chain, noon, noon + 1810)]
    )
    other.process_readings(
        [
            *make_distant_fixes("xy", noon - 1),
            *make_stationary_fixes({"x": (0, 0), "y": (1, 0)}, noon, noon + HOUR),
        ]
    )
    sync_records(one)
    sync_records(other)
    assert run_query(NEAR_QUERY) == [
        ("a", "b", date, 1810),
        ("b", "c", date, 1810),
        ("x", "y", date, HOUR),
    ]
    assert run_query(CENTRALITY_QUERY) == [
        ("a", 1, 0, 0),
        ("b", 2, 1 / 3, 0),
        ("c", 1, 0, 0),
        ("d", 0, 0, 1),
    ]

    # A late fix removes one sample from the pair (b, c), and 1,800 s is not above the threshold.
    one.process_readings([Fix(noon + 1800, "c", 30, 0)])
    sync_records(one)

    assert run_query(NEAR_QUERY) == [("a", "b", date, 1810), ("x", "y", date, HOUR)]
    assert [degree for _, degree, *_ in run_query(CENTRALITY_QUERY)] == [1, 1, 0, 0]
    graph.close()


def test_day_with_only_static_tags_has_no_edges(box):
    box = box()
    box.process_readings(
        make_stationary_fixes({"a": (0, 0), "b": (1, 0)}, MIDNIGHT, MIDNIGHT + 100)
    )
    box.engine.flush()
    (day,), changes = box.get_records("proximity"), ChangeSet("oakfield")

    MAPPING.add_record(changes, RecordOrigin("barn1", "today"), convert(day, MAPPING.body_type))

    assert [node["modularity"] for node in changes.nodes[DAY].values()] == [None]
    assert not changes.edges
