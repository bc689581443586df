"""The graph store interface, and the factory that selects a backend."""

from collections.abc import Iterable
from typing import Any, Protocol

from edge.adapters.graph.cypher import Statement
from edge.adapters.graph.schema import Schema
from edge.common.config.schema import Config
from edge.common.types.errors import UserError

GRAPH_FILE_NAME = "graph.lbdb"


class GraphBackend(Protocol):
    """A graph store connection.

    Reads and writes raise UnavailableError if the store is unreachable, and StatementError for
    invalid Cypher.
    """

    def execute_query(self, cypher: str) -> bytes:
        """Run a user's query within the limits of `read_only`, and return its rows as JSON."""

    def execute_read(self, statement: Statement) -> list[dict[str, Any]]:
        """Run Penside's own `statement` on the latest committed state."""

    def execute_write(self, statements: Iterable[Statement]) -> None:
        """Run `statements` in one atomic transaction."""

    def close(self) -> None: ...


def open_graph(config: Config, schema: Schema) -> GraphBackend:
    """Open the configured Bolt server or, if there is none, the embedded store.

    For the embedded store, the caller must hold the single-writer lock.
    """
    if config.graph is None:
        from edge.adapters.graph.embedded import EmbeddedGraph

        return EmbeddedGraph(config.data_dir / GRAPH_FILE_NAME, schema)
    try:
        from edge.adapters.graph.bolt import BoltGraph
    except ModuleNotFoundError:
        raise UserError("graph: a Bolt server needs Penside's `neo4j` extra installed") from None
    return BoltGraph(config.graph, schema)
