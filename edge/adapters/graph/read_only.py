"""The rules for a user's query, which are the same on both backends."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from edge.adapters.graph.cypher import StatementError

QUERY_TIMEOUT_S = 60
_MAX_RESULT_BYTES = 100_000_000

_LITERAL_OR_COMMENT = re.compile(
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|//[^\n]*|/\*.*?\*/""", re.DOTALL
)
_READ_STATEMENT = re.compile(
    r"\s*((EXPLAIN(\s+LOGICAL)?|PROFILE)\s+)?(MATCH|OPTIONAL|RETURN|WITH|UNWIND|CALL|SHOW)\b",
    re.IGNORECASE,
)
_LOAD_CLAUSE = re.compile(r"\bLOAD\s+(FROM|CSV|WITH)\b", re.IGNORECASE)


def validate_query(cypher: str) -> None:
    """Raise StatementError for statements that access files, which a read transaction allows."""
    keywords = _LITERAL_OR_COMMENT.sub(" ", cypher)
    if not _READ_STATEMENT.match(keywords) or _LOAD_CLAUSE.search(keywords):
        raise StatementError(
            "a query may only read the graph: start it with MATCH, RETURN, WITH, UNWIND or CALL, "
            "and use no LOAD. To save the result, use --json."
        )


def encode_rows(rows: Iterable[dict[str, Any]]) -> bytes:
    """Encode `rows` as a JSON array. Raises StatementError above `_MAX_RESULT_BYTES`."""
    encoder, buffer = msgspec.json.Encoder(enc_hook=str, decimal_format="number"), bytearray(b"[")
    for row in rows:
        encoder.encode_into(row, buffer, -1)
        buffer += b","
        if len(buffer) > _MAX_RESULT_BYTES:
            raise StatementError(
                f"the result exceeds {_MAX_RESULT_BYTES // 1_000_000} MB. Add a LIMIT."
            )
    return bytes(buffer.removesuffix(b",") + b"]")
