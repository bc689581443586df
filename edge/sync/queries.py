"""Run read-only Cypher queries.

Only one process can open the embedded graph, so queries go through the sync service if it is
running.
"""

import time
from contextlib import closing
from typing import Any

import msgspec

from edge.adapters.graph.backend import GRAPH_FILE_NAME, GraphBackend, open_graph
from edge.common.config.schema import Config
from edge.common.system.single_writer import create_graph_lock
from edge.common.types.errors import UnavailableError, UserError
from edge.sync.graph_writer import build_graph_schema

# How long a query waits for a sync service that is starting for the first time.
_SYNC_START_TIMEOUT_S = 5


class _QueryResponse(msgspec.Struct):
    rows: msgspec.Raw = msgspec.Raw(b"[]")
    user_error: str | None = None
    unavailable_error: str | None = None


def query_graph(config: Config, cypher: str) -> list[dict[str, Any]]:
    def open_and_execute(request: bytes) -> bytes:
        with closing(open_graph(config, build_graph_schema())) as graph:
            if may_be_remote and not graph.execute_read(("MATCH (b:Box) RETURN b.key", {})):
                raise _build_no_graph_error(config)
            return execute_query(graph, request)

    may_be_remote = config.broker is not None and config.graph is None
    deadline = time.monotonic() + _SYNC_START_TIMEOUT_S
    while may_be_remote and not (config.data_dir / GRAPH_FILE_NAME).exists():
        if time.monotonic() > deadline:
            raise _build_no_graph_error(config)
        time.sleep(0.1)
    request = msgspec.json.encode(cypher)
    if config.graph:
        encoded_response = open_and_execute(request)
    else:
        encoded_response = create_graph_lock(config.data_dir).send_request(
            request, fallback=open_and_execute
        )
    response = msgspec.json.decode(encoded_response, type=_QueryResponse)
    if response.user_error is not None:
        raise UserError(f"the query was refused: {response.user_error}")
    if response.unavailable_error is not None:
        raise UnavailableError(response.unavailable_error)
    return msgspec.json.decode(response.rows, type=list[dict[str, Any]])


def execute_query(graph: GraphBackend, request: bytes) -> bytes:
    try:
        rows = graph.execute_query(msgspec.json.decode(request, type=str))
        response = _QueryResponse(rows=msgspec.Raw(rows))
    except UserError as error:
        response = _QueryResponse(user_error=str(error))
    except UnavailableError as error:
        response = _QueryResponse(unavailable_error=str(error))
    return msgspec.json.encode(response)


def _build_no_graph_error(config: Config) -> UserError:
    return UserError(
        f"the graph is not on this machine: sync has written nothing to {config.data_dir}. Query "
        "where `penside sync` runs, name its server under `graph`, or start sync here."
    )
