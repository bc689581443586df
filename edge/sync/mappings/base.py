"""The definition of a graph mapping, and the `Animal` node that mappings share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from edge.adapters.graph.schema import ChangeSet, EdgeType, NodeType

T = TypeVar("T")

_ANIMAL_TEXTS = ("name", "state", "species", "given_name", "group")
_ANIMAL_DATES = ("born", "gave_birth", "weaned", "served", "due")
ANIMAL = NodeType(
    "Animal",
    {**dict.fromkeys((*_ANIMAL_TEXTS, *_ANIMAL_DATES), str), "parity": int, "do_not_breed": bool},
)


@dataclass(frozen=True)
class RecordOrigin:
    """The box that sent a record (from the topic), and the record's key in its outbox."""

    device: str
    key: str
    # The mapping's `stored_properties`, if its root node exists.
    stored: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class RecordMapping(Generic[T]):
    """How one kind of outbox record is written to the graph."""

    kind: str
    body_type: type[T]
    # The type of the node that represents the record, and whose id is the record's key. It stores
    # the record's `version`, so that older versions are skipped.
    root_node: NodeType
    add_record: Callable[[ChangeSet, RecordOrigin, T], None]
    # Every edge type that `add_record` uses.
    edges: tuple[EdgeType, ...] = ()
    # The properties of the root node that `add_record` reads.
    stored_properties: tuple[str, ...] = ()


def add_animal_node(changes: ChangeSet, name: str) -> str:
    return changes.upsert_node(ANIMAL, name, name=name)
