"""Builds the Cypher statements for both backends.

Labels and property names come from the schema in the code. Every value is a bound parameter.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from edge.adapters.graph.schema import ChangeSet, EdgeType, NodeType, Value
from edge.common.types.errors import UserError

Statement = tuple[str, dict[str, Any]]
ParameterRow = dict[str, Value]
PropertyNames = tuple[str, ...]


class StatementError(UserError):
    """The graph store is available, but rejected the statement."""


def build_write_statements(changes: ChangeSet) -> Iterator[Statement]:
    """Yield the idempotent statements that apply `changes`."""
    # Merge nodes and edges in separate statements: if one UNWIND merges both, Ladybug 0.22 silently
    # omits most of the edges.
    for node, nodes in changes.nodes.items():
        yield from _build_merge_statements(
            f"MERGE (it:`{node.label}` {{key: row.key}})", nodes.values(), ("key",)
        )
    for edge, matches in changes.deleted_edges.items():
        yield from _build_delete_statements(edge, matches)
    for edge, edges in changes.edges.items():
        identity = ", ".join(f"`{name}`: row.`{name}`" for name in edge.identity)
        merge_clause = (
            f"MATCH (a:`{edge.source.label}` {{key: row._source}}) "
            f"MATCH (b:`{edge.target.label}` {{key: row._target}}) "
            f"MERGE (a)-[it:`{edge.name}`{f' {{{identity}}}' if identity else ''}]->(b)"
        )
        yield from _build_merge_statements(
            merge_clause, edges.values(), ("_source", "_target", *edge.identity)
        )


def build_lookup_statement(node: NodeType, keys: list[str], properties: Iterable[str]) -> Statement:
    columns = ", ".join(f"it.`{name}` AS `{name}`" for name in ("key", *properties))
    return f"UNWIND $keys AS k MATCH (it:`{node.label}` {{key: k}}) RETURN {columns}", {
        "keys": keys
    }


def _build_merge_statements(
    merge_clause: str, rows: Iterable[ParameterRow], key_names: PropertyNames
) -> Iterator[Statement]:
    for (non_null, null_names), group in _group_by_null_pattern(rows).items():
        assignments = [f"it.`{name}` = row.`{name}`" for name in non_null if name not in key_names]
        assignments += [f"it.`{name}` = NULL" for name in null_names]
        yield (
            f"UNWIND $rows AS row {merge_clause} {_format_clause('SET', ', ', assignments)}",
            {"rows": group},
        )


def _build_delete_statements(
    edge: EdgeType, matches: Iterable[ParameterRow]
) -> Iterator[Statement]:
    for ((scope_name, *names), _), group in _group_by_null_pattern(matches).items():
        source = "{key: row._source}" if scope_name == "_source" else "{farm: row._farm}"
        conditions = [f"it.`{name}` = row.`{name}`" for name in names]
        yield (
            f"UNWIND $rows AS row MATCH (a:`{edge.source.label}` {source}) "
            f"MATCH (a)-[it:`{edge.name}`]->(:`{edge.target.label}`) "
            f"{_format_clause('WHERE', ' AND ', conditions)} DELETE it",
            {"rows": group},
        )


def _group_by_null_pattern(
    rows: Iterable[ParameterRow],
) -> dict[tuple[PropertyNames, PropertyNames], list[ParameterRow]]:
    """Group `rows` by (non-null names, null names), because a list parameter has one type."""
    groups: dict[tuple[PropertyNames, PropertyNames], list[ParameterRow]] = defaultdict(list)
    for row in rows:
        non_null: ParameterRow = {name: value for name, value in row.items() if value is not None}
        groups[tuple(non_null), tuple(name for name in row if name not in non_null)].append(
            non_null
        )
    return groups


def _format_clause(keyword: str, separator: str, parts: list[str]) -> str:
    return f"{keyword} {separator.join(parts)}" if parts else ""
