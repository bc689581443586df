"""The graph mapping of pen climate rules."""

from edge.adapters.graph.schema import ChangeSet, EdgeType, NodeType
from edge.features.climate.types import PenRule
from edge.sync.mappings.base import RecordMapping, RecordOrigin

PEN_RULE = NodeType(
    "PenRule",
    {
        **dict.fromkeys(("id", "device", "text", "interval"), str),
        **dict.fromkeys(("confirmed", "plausible"), bool),
        **dict.fromkeys(("support", "confidence", "lift", "p_value"), float),
    },
)
FACTOR = NodeType("Factor", {"name": str})
INVOLVES = EdgeType("INVOLVES", PEN_RULE, FACTOR)


def _add_pen_rule(changes: ChangeSet, origin: RecordOrigin, rule: PenRule) -> None:
    node = changes.upsert_node(
        PEN_RULE,
        origin.key,
        id=rule.id,
        device=origin.device,
        text=rule.text,
        interval=rule.interval,
        confirmed=rule.confirmed,
        plausible=rule.plausible,
        support=rule.test.support,
        confidence=rule.test.confidence,
        lift=rule.test.lift,
        p_value=rule.p_value,
    )
    for condition in rule.conditions:
        changes.upsert_edge(
            INVOLVES, node, changes.upsert_node(FACTOR, condition.factor, name=condition.factor)
        )


MAPPING = RecordMapping("pen_rule", PenRule, PEN_RULE, _add_pen_rule, edges=(INVOLVES,))
