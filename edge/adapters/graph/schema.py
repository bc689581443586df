"""Backend-independent graph schema types and change sets."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

Value = str | int | float | bool | None
Properties = Mapping[str, type[str | int | float | bool]]


@dataclass(frozen=True, eq=False)
class NodeType:
    """A node label. Every node also has the properties `farm` and `key` (farm/stable id)."""

    label: str
    properties: Properties


@dataclass(frozen=True, eq=False)
class EdgeType:
    """A relationship type. An edge is unique by its endpoints and `identity` properties."""

    name: str
    source: NodeType
    target: NodeType
    properties: Properties = field(default_factory=dict)
    identity: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    nodes: tuple[NodeType, ...]
    edges: tuple[EdgeType, ...]


class ChangeSet:
    """Pending writes for one farm, grouped by type so that they can be batched.

    They are applied in this order: node upserts, edge deletions, edge upserts. An upsert sets only
    the given properties.
    """

    def __init__(self, farm: str) -> None:
        self.farm = farm
        self.nodes: dict[NodeType, dict[str, dict[str, Value]]] = defaultdict(dict)
        self.deleted_edges: dict[EdgeType, list[dict[str, Value]]] = defaultdict(list)
        self.edges: dict[EdgeType, dict[tuple[Value, ...], dict[str, Value]]] = defaultdict(dict)

    def make_key(self, stable_id: str) -> str:
        return f"{self.farm}/{stable_id}"

    def upsert_node(self, node_type: NodeType, stable_id: str, /, **properties: Value) -> str:
        """Add a node upsert, and return the node's key for use as an edge endpoint."""
        key = self.make_key(stable_id)
        self.nodes[node_type].setdefault(key, {"key": key, "farm": self.farm}).update(properties)
        return key

    def upsert_edge(
        self, edge_type: EdgeType, source: str, target: str, /, **properties: Value
    ) -> None:
        identity = (source, target, *(properties[name] for name in edge_type.identity))
        self.edges[edge_type][identity] = {"_source": source, "_target": target, **properties}

    def delete_edges(
        self, edge_type: EdgeType, source: str | None = None, /, **matching: Value
    ) -> None:
        """Delete the farm's edges with the `matching` properties, only from `source` if given."""
        scope = {"_source": source} if source else {"_farm": self.farm}
        self.deleted_edges[edge_type].append({**scope, **matching})
