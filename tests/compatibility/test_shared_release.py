"""A second data directory and backup of release 85bcb31, which are not part of the project."""

import csv
import io
import json
from datetime import datetime, timezone
from pathlib import Path

import pytest

from tests.compatibility.harness import (
    assign_free_ports,
    extract_archive,
    list_quarantined_files,
    query_graph,
    run_cli,
    run_daemon,
    run_json,
)

SHARED_RELEASE = Path(__file__).resolve().parents[3] / "shared" / "released" / "85bcb31"
GRAPH_QUERIES = {
    "graph alerts": "MATCH (n:Alert) RETURN n.id AS id",
    "graph events": "MATCH (n:HerdEvent) RETURN n.id AS id, n.kind AS kind",
    "graph near": "MATCH (a)-[n:NEAR]->(b) RETURN a.name AS a, b.name AS b, n.seconds AS seconds",
}
START_TIME = datetime(2026, 3, 12, 18, tzinfo=timezone.utc).timestamp()

pytestmark = pytest.mark.skipif(not SHARED_RELEASE.is_dir(), reason="needs ../shared/released")


def read_expected(name):
    return json.loads((SHARED_RELEASE / "holds.json").read_text())[name]


def select_columns(rows, columns):
    return {tuple(row[column] for column in columns) for row in rows}


def assert_graph_is_complete(directory):
    for name, cypher in GRAPH_QUERIES.items():
        rows = query_graph(directory, cypher)
        assert select_columns(read_expected(name), rows[0]) <= select_columns(rows, rows[0])


def assert_exports_are_complete(directory):
    for name, columns in (
        ("alerts", ("id", "animal", "onset", "detected")),
        ("events", ("event_id", "animal", "event", "date")),
        ("pairs", ("date", "a", "b", "seconds")),
    ):
        rows = csv.DictReader(io.StringIO(run_cli(directory, "export", name).lstrip("\ufeff")))
        expected_rows = read_expected(f"export {name}")
        assert select_columns(expected_rows, columns) <= select_columns(rows, columns)


@pytest.fixture
def directory(tmp_path):
    assign_free_ports(tmp_path, {"farm": "f", "device": "d"})
    return tmp_path


def test_data_directory_is_complete_after_the_daemon_has_run(directory):
    extract_archive(SHARED_RELEASE / "data.tar.xz", directory)
    assert_graph_is_complete(directory)

    with run_daemon(directory, START_TIME) as daemon:
        daemon.wait_for_status(lambda status: not status["unsynced"])

    assert list_quarantined_files(directory) == []
    assert_graph_is_complete(directory)
    assert_exports_are_complete(directory)


def test_backup_is_complete_after_restore(directory):
    run_json(directory, "restore", SHARED_RELEASE / "backup.zip")
    assert_exports_are_complete(directory)
