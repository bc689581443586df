import pytest

from edge.adapters.graph.backend import open_graph
from edge.common.config.schema import Config
from edge.common.types.errors import UserError
from edge.sync import queries
from edge.sync.graph_writer import build_graph_schema


@pytest.mark.parametrize("has_empty_graph", [False, True])
def test_query_reports_that_graph_is_on_another_machine(tmp_path, monkeypatch, has_empty_graph):
    monkeypatch.setattr(queries, "_SYNC_START_TIMEOUT_S", 0)
    config = Config(farm="f", device="d", data_dir=tmp_path, broker={"host": "127.0.0.1"})
    if has_empty_graph:
        open_graph(config, build_graph_schema()).close()

    with pytest.raises(UserError, match="not on this machine"):
        queries.query_graph(config, "MATCH (a:Animal) RETURN count(*)")

    assert (tmp_path / "graph.lbdb").exists() == has_empty_graph
