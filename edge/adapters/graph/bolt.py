"""The graph backend for Neo4j and other Bolt servers."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j.exceptions import AuthError, ClientError, DriverError, Forbidden, Neo4jError
from neo4j.graph import Entity, Path

from edge.adapters.graph.cypher import Statement, StatementError
from edge.adapters.graph.read_only import QUERY_TIMEOUT_S, encode_rows, validate_query
from edge.adapters.graph.schema import Schema
from edge.common.config.services import GraphServer
from edge.common.types.errors import UnavailableError


class BoltGraph:
    """A GraphBackend that creates its uniqueness constraints before the first write."""

    def __init__(self, server: GraphServer, schema: Schema) -> None:
        self._server = server
        self._schema = schema
        self._has_constraints = False
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._driver = neo4j.GraphDatabase.driver(
            server.uri,
            auth=(server.username, server.get_password() or "") if server.username else None,
            connection_timeout=5,
        )

    def execute_query(self, cypher: str) -> bytes:
        validate_query(cypher)
        with self._open_session(neo4j.READ_ACCESS) as session:
            transaction = session.begin_transaction(timeout=QUERY_TIMEOUT_S)
            rows = encode_rows(_to_builtins(dict(record)) for record in transaction.run(cypher))
            # Always roll back, in case the server ignores the read access mode.
            transaction.rollback()
        return rows

    def execute_read(self, statement: Statement) -> list[dict[str, Any]]:
        # Write access routes to a cluster's leader. Bookmarks alone are lost at a restart, and a
        # follower's stale cursor or version would let an old record win.
        with self._open_session(neo4j.WRITE_ACCESS) as session:
            return [_to_builtins(dict(record)) for record in session.run(*statement)]

    def execute_write(self, statements: Iterable[Statement]) -> None:
        if not self._has_constraints:
            self._create_constraints()
        with (
            self._open_session(neo4j.WRITE_ACCESS) as session,
            session.begin_transaction() as transaction,
        ):
            for cypher, parameters in statements:
                transaction.run(cypher, parameters).consume()

    def close(self) -> None:
        self._driver.close()

    def _create_constraints(self) -> None:
        try:
            with self._open_session(neo4j.WRITE_ACCESS) as session:
                for node in self._schema.nodes:
                    session.run(
                        f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{node.label}) "
                        "REQUIRE n.key IS UNIQUE"
                    ).consume()
        except StatementError as error:
            # The pending records did not cause this error, so they must be retried, not rejected.
            raise UnavailableError(f"graph server {self._server.uri}: {error}") from error
        self._has_constraints = True

    @contextmanager
    def _open_session(self, mode: str) -> Iterator[neo4j.Session]:
        try:
            with self._driver.session(
                database=self._server.database,
                default_access_mode=mode,
                bookmark_manager=self._bookmarks,
            ) as session:
                yield session
        except (Neo4jError, DriverError, OSError, ValueError) as error:
            if _is_statement_error(error):
                raise StatementError(str(error)) from error
            # After a reconnect the server may be a new, empty one without the constraints,
            # which never reaches the old bookmarks.
            self._has_constraints = False
            self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
            raise UnavailableError(f"graph server {self._server.uri}: {error}") from error


def _is_statement_error(error: Exception) -> bool:
    if not isinstance(error, ClientError) or isinstance(error, AuthError | Forbidden):
        return False
    return ".Statement." in (error.code or "") or ".Schema." in (error.code or "")


def _to_builtins(value: Any) -> Any:
    """Convert driver entities and paths to dicts and lists, recursively."""
    if isinstance(value, Entity | dict):
        return {key: _to_builtins(item) for key, item in value.items()}
    if isinstance(value, Path):
        return {"_NODES": _to_builtins(value.nodes), "_RELS": _to_builtins(value.relationships)}
    if type(value) in (list, tuple):
        return [_to_builtins(item) for item in value]
    return value
