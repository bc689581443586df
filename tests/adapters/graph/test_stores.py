"""Runs the same tests against the embedded and Bolt backends."""

import json
from contextlib import closing, suppress
from uuid import uuid4

import pytest

from edge.adapters.graph import cypher, embedded_file, read_only
from edge.adapters.graph.backend import open_graph
from edge.adapters.graph.cypher import StatementError
from edge.adapters.graph.schema import ChangeSet, EdgeType, NodeType, Schema
from edge.common.config.schema import Config
from edge.common.types.errors import UnavailableError
from tests.support.waiting import find_free_port

HEN = NodeType("Hen", {"name": str, "eggs": int, "weight": float, "broody": bool})
COOP = NodeType("Coop", {"name": str})
PECKS = EdgeType("PECKS", HEN, HEN, {"date": str, "times": int}, identity=("date",))
PECKS_AT_COOP = EdgeType("PECKS", HEN, COOP)
SCHEMA = Schema((HEN, COOP), (PECKS, PECKS_AT_COOP))

SPECIAL_CHARACTER_NAMES = [
    "<b>Zoë</b>",
    "O'Neil",
    'a"}) DELETE it //',
    "007",
    "[1, 2]",
    '{"a": 1}',
    "$rows",
    "\\",
]


@pytest.fixture(params=["embedded", "bolt"])
def graph(request, tmp_path):
    server = request.getfixturevalue("bolt").settings if request.param == "bolt" else None
    config = Config(farm="f", device="d", data_dir=tmp_path, graph=server)
    with closing(open_graph(config, SCHEMA)) as graph:
        yield graph


@pytest.fixture
def farm_name():
    return uuid4().hex


def build_peck_statements(farm_name, date, pairs, times=1):
    changes = ChangeSet(farm_name)
    changes.delete_edges(PECKS, date=date)
    for pair in pairs:
        endpoints = [changes.upsert_node(HEN, name, name=name) for name in pair]
        changes.upsert_edge(PECKS, *endpoints, date=date, times=times)
    return list(cypher.build_write_statements(changes))


def query_pecks(graph, farm_name):
    rows = graph.execute_read(
        (
            "MATCH (a:Hen {farm: $farm})-[e:PECKS]->(b:Hen) "
            "RETURN a.name AS a, b.name AS b, e.date AS date, e.times AS times",
            {"farm": farm_name},
        )
    )
    return sorted(tuple(row.values()) for row in rows)


def test_edge_upsert_is_idempotent(graph, farm_name):
    pairs = [(str(a), str(b)) for a in range(70) for b in range(a)]
    for date in ("2020-01-01", "2020-01-02", "2020-01-01"):
        graph.execute_write(build_peck_statements(farm_name, date, pairs)[::2])

    assert query_pecks(graph, farm_name) == sorted(
        (*pair, date, 1) for pair in pairs for date in ("2020-01-01", "2020-01-02")
    )


def test_delete_edges_is_scoped_to_date_and_farm(graph, farm_name):
    other_farm = f"{farm_name}-other"
    graph.execute_write(build_peck_statements(other_farm, "2020-01-01", ["ab"]))
    graph.execute_write(build_peck_statements(farm_name, "2020-01-01", ["ab", "ac"]))
    graph.execute_write(build_peck_statements(farm_name, "2020-01-02", ["ab"]))
    graph.execute_write(build_peck_statements(farm_name, "2020-01-01", ["ac", "bc"], times=2))

    assert query_pecks(graph, other_farm) == [("a", "b", "2020-01-01", 1)]
    assert query_pecks(graph, farm_name) == [
        ("a", "b", "2020-01-02", 1),
        ("a", "c", "2020-01-01", 2),
        ("b", "c", "2020-01-01", 2),
    ]


@pytest.mark.parametrize("names", [SPECIAL_CHARACTER_NAMES, ["[1, 2]"]])
def test_special_characters_round_trip_as_parameters(graph, farm_name, names):
    graph.execute_write(
        build_peck_statements(farm_name, "[1]", [(name, names[0]) for name in names])
    )

    assert query_pecks(graph, farm_name) == sorted((name, names[0], "[1]", 1) for name in names)


def test_upsert_sets_only_given_properties_and_none_clears(graph, farm_name):
    for properties in ({"eggs": 2**40, "weight": 1.5, "broody": True}, {"broody": None}):
        changes = ChangeSet(farm_name)
        key = changes.upsert_node(HEN, "a", **properties)
        changes.upsert_node(HEN, "b", eggs=1, weight=2.0, broody=False)
        graph.execute_write(cypher.build_write_statements(changes))

    rows = graph.execute_read(("MATCH (hen:Hen {key: $key}) RETURN hen", {"key": key}))
    assert rows == [{"hen": {"key": key, "farm": farm_name, "eggs": 2**40, "weight": 1.5}}]


def test_failed_write_rolls_back(graph, farm_name):
    with pytest.raises(StatementError):
        graph.execute_write(
            [*build_peck_statements(farm_name, "2020-01-01", ["ab"]), ("no such words", {})]
        )

    assert query_pecks(graph, farm_name) == []


@pytest.mark.parametrize(
    "statement", ["MATCH (n:Hen) DETACH DELETE n", "COMMIT; MATCH (n:Hen) DETACH DELETE n"]
)
def test_read_transaction_rejects_writes(graph, farm_name, statement):
    graph.execute_write(build_peck_statements(farm_name, "2020-01-01", ["ab"]))

    with suppress(StatementError):
        graph.execute_query(statement)

    assert len(query_pecks(graph, farm_name)) == 1


def test_embedded_schema_migration_retains_rows(tmp_path):
    config = Config(farm="f", device="d", data_dir=tmp_path)
    old_hen = NodeType("Hen", {"name": str})
    changes = ChangeSet("f")
    changes.upsert_node(old_hen, "old", name="old")
    with closing(open_graph(config, Schema((old_hen,), ()))) as graph:
        graph.execute_write(cypher.build_write_statements(changes))

    with closing(open_graph(config, SCHEMA)) as graph:
        graph.execute_write(build_peck_statements("f", "2020-01-01", ["ab"]))
        rows = graph.execute_read(("MATCH (n:Hen) RETURN n.name AS name ORDER BY name", {}))

    assert [row["name"] for row in rows] == ["a", "b", "old"]


def test_unreachable_server_or_bad_password_raises_unavailable(bolt):
    for change in (
        {"uri": f"bolt://127.0.0.1:{find_free_port()}"},
        {"password": "not-the-password"},
    ):
        config = Config(farm="f", device="d", graph={**bolt.settings, **change})
        with (
            closing(open_graph(config, SCHEMA)) as graph,
            pytest.raises(UnavailableError) as raised,
        ):
            graph.execute_write(build_peck_statements("f", "2020-01-01", ["ab"]))
        assert "not-the-password" not in str(raised.value)


def test_corrupt_embedded_store_is_quarantined(tmp_path):
    (tmp_path / "graph.lbdb").write_bytes(b"not a graph" * 1000)

    with closing(open_graph(Config(farm="f", device="d", data_dir=tmp_path), SCHEMA)) as graph:
        graph.execute_write(build_peck_statements("f", "2020-01-01", ["ab"]))
        assert len(query_pecks(graph, "f")) == 1

    (quarantined,) = tmp_path.glob("unreadable-graph-*/graph.lbdb")
    assert quarantined.read_bytes() == b"not a graph" * 1000


def test_embedded_store_is_not_quarantined_on_full_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded_file, "_MIN_FREE_BYTES_TO_SCAN", 2**62)
    (tmp_path / "graph.lbdb").write_bytes(b"not a graph" * 1000)

    with pytest.raises(UnavailableError, match="cannot be opened"):
        open_graph(Config(farm="f", device="d", data_dir=tmp_path), SCHEMA)

    assert list(tmp_path.glob("unreadable-graph-*")) == []


def test_query_returns_dates_and_keywords_inside_literals(graph):
    query = "/* COPY */ RETURN 'LOAD FROM' AS text, date('2020-01-02') AS day"

    assert json.loads(graph.execute_query(query)) == [{"text": "LOAD FROM", "day": "2020-01-02"}]


@pytest.mark.parametrize(
    "query",
    [
        "COPY (RETURN 1) TO '{}'",
        "/* MATCH */ PROFILE COPY (RETURN 1) TO '{}'",
        "EXPORT DATABASE '{}.d'",
        "LOAD FROM '{}' RETURN *",
        "WITH 1 AS one LOAD CSV FROM 'file://{}' AS row RETURN row",
    ],
)
def test_query_cannot_access_files(graph, tmp_path, query):
    (herd_file := tmp_path / "herd.csv").write_text("101")

    with pytest.raises(StatementError, match="only read the graph"):
        graph.execute_query(query.format(herd_file))

    assert [path.read_text() for path in tmp_path.glob("herd*")] == ["101"]


@pytest.mark.parametrize(
    ("query", "expected_error"),
    [
        ("RETURN substring('abc', 2, -5)", "crashed|memory"),
        ("RETURN size(range(1, 200000000))", "memory"),
        ("RETURN 1; COPY (RETURN 1) TO '{}'", "multiple statements"),
        ("CALL read_csv_serial('{}') RETURN *", "open file|crashed"),
        ("RETURN error('Storage exception: it is corrupted.')", "corrupted"),
    ],
)
def test_failing_query_leaves_embedded_graph_writable(tmp_path, query, expected_error):
    (herd_file := tmp_path / "herd.csv").write_text("101")
    with closing(open_graph(Config(farm="f", device="d", data_dir=tmp_path), SCHEMA)) as graph:
        graph.execute_write(build_peck_statements("f", "2020-01-01", ["ab"]))

        with pytest.raises(StatementError, match=expected_error):
            graph.execute_query(query.format(herd_file))

        graph.execute_write(build_peck_statements("f", "2020-01-02", ["ab"]))
        assert len(query_pecks(graph, "f")) == 2
    assert herd_file.read_text() == "101"


def test_query_sees_uncheckpointed_writes_and_changes_no_file(tmp_path):
    def read_files():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    with closing(open_graph(Config(farm="f", device="d", data_dir=tmp_path), SCHEMA)) as graph:
        graph.execute_write(build_peck_statements("f", "2020-01-01", ["ab"]))
        expected_files = read_files()

        assert graph.execute_query("MATCH (n:Hen) RETURN count(*) AS n") == b'[{"n":2}]'
        assert read_files() == expected_files


def test_query_is_stopped_at_timeout(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded_file, "QUERY_TIMEOUT_S", 1)
    query = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a * b % 7)"

    with (
        closing(open_graph(Config(farm="f", device="d", data_dir=tmp_path), SCHEMA)) as graph,
        pytest.raises(StatementError, match="more than 1 s"),
    ):
        graph.execute_query(query)


def test_result_size_is_limited(monkeypatch):
    monkeypatch.setattr(read_only, "_MAX_RESULT_BYTES", 100)

    with pytest.raises(StatementError, match="LIMIT"):
        read_only.encode_rows({"n": n} for n in range(10**9))
