"""Open a Ladybug file, and read it in a child process where a crash cannot stop sync.

A read-only process replays the write-ahead log in memory, which is safe while the writer is idle.
The writer stays open, since closing it after a failed write to a full disk aborts its process.
"""

import importlib
import resource
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import ladybug

from edge.adapters.graph.cypher import Statement, StatementError
from edge.adapters.graph.read_only import QUERY_TIMEOUT_S, encode_rows
from edge.common.system.subprocesses import ChildDiedError, WorkerProcess, call_in_child

# Ladybug's defaults (8 TB of address space, most of the RAM) fail on a Raspberry Pi 4.
_MAX_FILE_BYTES = 2**35
_WRITER_BUFFER_BYTES, _READER_BUFFER_BYTES = 2**29, 2**28
# What a query may allocate in addition to the buffer pool.
_MAX_QUERY_HEAP_BYTES = 2**28
# Together with QUERY_TIMEOUT_S, below the 5 minutes of systemd's watchdog.
_SCAN_TIMEOUT_S = 120
# With less, a checkpoint may be stuck halfway, and Ladybug then refuses every reader.
_MIN_FREE_BYTES_TO_SCAN = 100_000_000
# Ladybug imports these on first use, which is impossible once no file can be opened.
_LAZY_MODULES = ("datetime", "decimal", "uuid")


class QueryAbortedError(StatementError):
    """A valid query failed while it ran. The cause is the query or a damaged file."""


def open_database(path: Path, *, read_only: bool = False) -> ladybug.Database:
    return ladybug.Database(
        path,
        read_only=read_only,
        buffer_pool_size=_READER_BUFFER_BYTES if read_only else _WRITER_BUFFER_BYTES,
        max_db_size=_MAX_FILE_BYTES,
        max_num_threads=1,
        # A power cut can truncate the last WAL entry. The replication cursor is in the same
        # transaction, so the lost records are resent.
        throw_on_wal_replay_failure=False,
    )


def iter_rows(connection: ladybug.Connection, statement: Statement) -> Iterator[dict[str, Any]]:
    result = connection.execute(*statement)
    assert not isinstance(result, list)
    with result:
        columns = result.get_column_names()
        for row in result:
            yield dict(zip(columns, map(_to_builtins, row), strict=True))


def run_sandboxed_query(path: Path, cypher: str) -> bytes:
    """Return the rows as JSON. The writer of `path` must be idle meanwhile."""
    try:
        return call_in_child(_run_query, path, cypher, timeout_s=QUERY_TIMEOUT_S)
    except TimeoutError:
        raise StatementError(f"it ran for more than {QUERY_TIMEOUT_S} s") from None
    except ChildDiedError:
        raise QueryAbortedError("it crashed the graph engine, or ran out of memory") from None


def is_file_damaged(path: Path) -> bool:
    """Read every node and edge, and return whether that fails although the machine is sound."""
    if shutil.disk_usage(path.parent).free < _MIN_FREE_BYTES_TO_SCAN:
        return False
    with closing(WorkerProcess(_scan_file, path)) as worker:
        has_started = False
        try:
            has_started = worker.receive_message(QUERY_TIMEOUT_S)
            return has_started and not worker.receive_message(_SCAN_TIMEOUT_S)
        except TimeoutError:
            return False
        except ChildDiedError:
            # SIGKILL comes from the kernel when memory runs out, and says nothing about the file.
            return has_started and worker.exit_code != -signal.SIGKILL


def _run_query(path: Path, cypher: str) -> bytes:
    try:
        connection = ladybug.Connection(open_database(path, read_only=True))
        _restrict_process()
        # Preparing rejects more than one statement.
        prepared = ladybug.PreparedStatement(connection, cypher, {})
        if not prepared.is_success():
            raise StatementError(_describe_error(prepared.get_error_message()))
        return encode_rows(iter_rows(connection, (cypher, {})))
    except StatementError:
        raise
    except Exception as error:  # noqa: BLE001 - Ladybug raises many types
        raise QueryAbortedError(_describe_error(str(error))) from None


def _describe_error(message: str) -> str:
    if message and "bad_alloc" not in message:
        return message
    return f"it needs more than {_MAX_QUERY_HEAP_BYTES // 2**20} MB of memory"


def _restrict_process() -> None:
    """Make the kernel deny new files and sockets, core dumps, and memory above the limit."""
    for module_name in _LAZY_MODULES:
        importlib.import_module(module_name)
    data_bytes = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    for kind, limit in (
        (resource.RLIMIT_DATA, data_bytes + _MAX_QUERY_HEAP_BYTES),
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_NOFILE, 0),
    ):
        resource.setrlimit(kind, (limit, limit))


def _scan_file(parent: Connection, path: Path) -> None:
    """Send whether a new database works next to `path`, and then whether `path` can be read."""
    try:
        path.open("rb").close()
        with (
            tempfile.TemporaryDirectory(prefix="scratch-", dir=path.parent) as directory,
            closing(open_database(Path(directory, "control"))) as control,
        ):
            ladybug.Connection(control).execute("CREATE NODE TABLE T (key STRING PRIMARY KEY)")
    except (OSError, RuntimeError, MemoryError):
        parent.send(False)
        return
    parent.send(True)
    try:
        connection = ladybug.Connection(open_database(path, read_only=True))
        tables = list(iter_rows(connection, ("CALL show_tables() RETURN name, type", {})))
        # A zeroed catalog reads as a database without tables.
        is_sound = bool(tables) and all(
            _scan_table(connection, table["name"], table["type"]) for table in tables
        )
    except Exception:  # noqa: BLE001 - a corrupt file can raise any type
        is_sound = False
    parent.send(is_sound)


def _scan_table(connection: ladybug.Connection, name: str, table_type: str) -> bool:
    """Read every column. For a node table, return whether its index finds every key."""

    def read_rows(cypher: str, **parameters: object) -> list[dict[str, Any]]:
        return list(iter_rows(connection, (cypher, parameters)))

    pattern = f"(it:`{name}`)" if table_type == "NODE" else f"()-[it:`{name}`]->()"
    columns = read_rows(f"CALL table_info('{name}') RETURN name")
    aggregates = ["count(*)", *(f"max(it.`{column['name']}`)" for column in columns)]
    read_rows(f"MATCH {pattern} RETURN {', '.join(aggregates)}")
    if table_type != "NODE":
        return True
    keys = [row["key"] for row in read_rows(f"MATCH {pattern} RETURN it.key AS key")]
    lookup = f"UNWIND $keys AS k MATCH (it:`{name}` {{key: k}}) RETURN count(*) AS n"
    return not keys or read_rows(lookup, keys=keys) == [{"n": len(keys)}]


def _to_builtins(value: Any) -> Any:
    """Replace each node or edge by its properties, to match the Bolt backend."""
    if isinstance(value, list):
        return [_to_builtins(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_LABEL" in value:
        return {key: v for key, v in value.items() if not key.startswith("_") and v is not None}
    return {key: _to_builtins(item) for key, item in value.items()}
