"""The embedded graph backend, on Ladybug."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import ladybug

from edge.adapters.graph.cypher import Statement, StatementError
from edge.adapters.graph.embedded_file import (
    QueryAbortedError,
    is_file_damaged,
    iter_rows,
    open_database,
    run_sandboxed_query,
)
from edge.adapters.graph.read_only import validate_query
from edge.adapters.graph.schema import Properties, Schema
from edge.common.system.quarantine import quarantine_files
from edge.common.types.errors import UnavailableError

log = logging.getLogger(__name__)

_RESCAN_DELAY_S = 600
_COLUMN_TYPES = {str: "STRING", int: "INT64", float: "DOUBLE", bool: "BOOLEAN"}
# Ladybug's errors differ only in their message. These are retried, and others reject the statement.
_RESOURCE_ERROR = re.compile(r"(IO|Buffer manager) exception|std::bad_alloc|.*checkpoint")


class EmbeddedGraph:
    """A GraphBackend that quarantines a corrupt file and continues with an empty graph.

    An error is never proof of corruption: only a failed scan of the whole file is.
    """

    def __init__(self, path: Path, schema: Schema) -> None:
        self._path, self._schema = path, schema
        self._exit_stack = ExitStack()
        self._connection: ladybug.Connection | None = None
        self._scanned_error, self._next_scan_time = "", 0.0
        # A failed write can leave a partial record in the write-ahead log. Until a checkpoint, it
        # hides all later commits from a query's process, and from recovery after a crash.
        self._needs_checkpoint = False
        self._get_connection()

    def execute_query(self, cypher: str) -> bytes:
        validate_query(cypher)
        self._get_connection()
        try:
            return run_sandboxed_query(self._path, cypher)
        except QueryAbortedError as error:
            self._raise_if_corrupt(error)
            raise

    def execute_read(self, statement: Statement) -> list[dict[str, Any]]:
        with self._begin_transaction("READ ONLY") as connection:
            return list(iter_rows(connection, statement))

    def execute_write(self, statements: Iterable[Statement]) -> None:
        with self._begin_transaction() as connection:
            for cypher, parameters in statements:
                connection.execute(cypher, parameters)
        if self._needs_checkpoint:
            with self._translate_errors():
                connection.execute("CHECKPOINT")
            self._needs_checkpoint = False

    @contextmanager
    def _begin_transaction(self, mode: str = "") -> Iterator[ladybug.Connection]:
        connection = self._get_connection()
        with self._translate_errors():
            try:
                connection.execute(f"BEGIN TRANSACTION {mode}")
                yield connection
                connection.execute("COMMIT")
            except Exception:
                # ROLLBACK fails if Ladybug has already rolled back, as it does after most errors.
                with suppress(RuntimeError):
                    connection.execute("ROLLBACK")
                raise

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._raise_if_corrupt(error)
            if _RESOURCE_ERROR.match(str(error)):
                self._needs_checkpoint = True
                raise UnavailableError(f"the graph store: {error}") from error
            raise StatementError(str(error)) from error

    def _get_connection(self, *, may_recreate: bool = True) -> ladybug.Connection:
        try:
            self._connection = self._connection or self._open_connection()
        except Exception as error:  # noqa: BLE001 - a corrupt file can raise any type
            self.close()
            if may_recreate and self._quarantine_if_corrupt(error):
                return self._get_connection(may_recreate=False)
            raise UnavailableError(f"{self._path}: cannot be opened: {error}") from None
        return self._connection

    def _open_connection(self) -> ladybug.Connection:
        database = self._exit_stack.enter_context(closing(open_database(self._path)))
        connection = self._exit_stack.enter_context(closing(ladybug.Connection(database)))
        for statement in ("BEGIN TRANSACTION", *_build_schema_statements(self._schema), "COMMIT"):
            connection.execute(statement)
        return connection

    def _raise_if_corrupt(self, error: Exception) -> None:
        if self._quarantine_if_corrupt(error):
            raise UnavailableError("the graph store was corrupt and is recreated") from error

    def _quarantine_if_corrupt(self, error: Exception) -> bool:
        # A full disk repeats one error every few seconds, and a scan can take a minute.
        if str(error) == self._scanned_error and time.monotonic() < self._next_scan_time:
            return False
        if not is_file_damaged(self._path):
            self._scanned_error, self._next_scan_time = (
                str(error),
                time.monotonic() + _RESCAN_DELAY_S,
            )
            return False
        self._quarantine_store(error)
        return True

    def close(self) -> None:
        self._connection = None
        with suppress(RuntimeError):
            self._exit_stack.close()

    def _quarantine_store(self, cause: Exception) -> None:
        self.close()
        data_dir, file_pattern = self._path.parent, f"{self._path.name}*"
        try:
            directory = quarantine_files(data_dir, data_dir.glob(file_pattern), "unreadable-graph")
        except OSError as error:
            raise UnavailableError(
                f"{self._path} is corrupt and cannot be moved: {error}"
            ) from None
        log.error(
            "corrupt graph quarantined in %s; devices will resend their records: %s",
            directory,
            cause,
        )


def _build_schema_statements(schema: Schema) -> Iterator[str]:
    """Yield idempotent DDL that adds the tables and columns that an older store lacks."""
    for node in schema.nodes:
        yield f"CREATE NODE TABLE IF NOT EXISTS `{node.label}` (key STRING PRIMARY KEY)"
        yield from _build_column_statements(node.label, {"farm": str, **node.properties})
    for edge in schema.edges:
        endpoints = f"FROM `{edge.source.label}` TO `{edge.target.label}`"
        yield f"CREATE REL TABLE IF NOT EXISTS `{edge.name}` ({endpoints})"
        yield f"ALTER TABLE `{edge.name}` ADD IF NOT EXISTS {endpoints}"
        yield from _build_column_statements(edge.name, edge.properties)


def _build_column_statements(table: str, properties: Properties) -> Iterator[str]:
    for name, value_type in properties.items():
        yield f"ALTER TABLE `{table}` ADD IF NOT EXISTS `{name}` {_COLUMN_TYPES[value_type]}"
