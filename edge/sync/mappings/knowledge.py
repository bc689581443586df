"""The graph mapping of the knowledge graph."""

from typing import get_args

from edge.adapters.graph.schema import ChangeSet, EdgeType, NodeType
from edge.common.config.knowledge_file import Relation
from edge.features.knowledge.types import EdgeRecord, GraphRecord, SignRecord
from edge.sync.mappings.base import RecordMapping, RecordOrigin

# Represents one box's copy of the knowledge graph, and stores its version.
KNOWLEDGE = NodeType("Knowledge", {"device": str})
ESTRUS = NodeType("Estrus", {"name": str})
CHANGE = NodeType("Change", {"name": str})
SIGN = NodeType(
    "Sign", {"name": str, "label": str, "observed_by": str, "support": float, "synonyms": str}
)

INCLUDES = EdgeType("INCLUDES", ESTRUS, CHANGE)
SHOWS_IN = {
    relation: EdgeType(relation.upper(), CHANGE, SIGN, {"device": str})
    for relation in get_args(Relation)
}
# A rule with several antecedents has one edge from each of them; `given` lists them all.
CONCOMITANT = EdgeType(
    "CONCOMITANT",
    SIGN,
    SIGN,
    dict.fromkeys(("given", "source", "device"), str)
    | dict.fromkeys(("support", "confidence", "lift"), float),
    identity=("given", "source"),
)


def add_sign_node(changes: ChangeSet, name: str) -> str:
    return changes.upsert_node(SIGN, name, name=name)


def _add_knowledge_graph(changes: ChangeSet, origin: RecordOrigin, graph: GraphRecord) -> None:
    changes.upsert_node(KNOWLEDGE, origin.key, device=origin.device)
    for edge_type in (*SHOWS_IN.values(), CONCOMITANT):
        changes.delete_edges(edge_type, device=origin.device)
    for sign in graph.signs:
        _add_sign_branch(changes, origin.device, sign)
    for edge in graph.edges:
        _add_concomitant_edges(changes, origin.device, edge)


def _add_sign_branch(changes: ChangeSet, device: str, sign: SignRecord) -> None:
    estrus = changes.upsert_node(ESTRUS, "estrus", name="normal estrus")
    change = changes.upsert_node(CHANGE, sign.change, name=sign.change)
    node = changes.upsert_node(
        SIGN,
        sign.name,
        name=sign.name,
        label=sign.label,
        observed_by=sign.observed_by,
        support=sign.support,
        synonyms="; ".join(sign.synonyms),
    )
    changes.upsert_edge(INCLUDES, estrus, change)
    changes.upsert_edge(SHOWS_IN[sign.relation], change, node, device=device)


def _add_concomitant_edges(changes: ChangeSet, device: str, edge: EdgeRecord) -> None:
    for name in edge.given:
        changes.upsert_edge(
            CONCOMITANT,
            add_sign_node(changes, name),
            add_sign_node(changes, edge.then),
            given=" and ".join(edge.given),
            source=edge.source,
            device=device,
            support=edge.support,
            confidence=edge.confidence,
            lift=edge.lift,
        )


MAPPING = RecordMapping(
    "knowledge",
    GraphRecord,
    KNOWLEDGE,
    _add_knowledge_graph,
    edges=(INCLUDES, *SHOWS_IN.values(), CONCOMITANT),
)
