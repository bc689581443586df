"""The graph mapping of alerts."""

from msgspec import to_builtins

from edge.adapters.graph.schema import ChangeSet, EdgeType, NodeType
from edge.common.types.alerts import Alert
from edge.sync.mappings.base import ANIMAL, RecordMapping, RecordOrigin, add_animal_node
from edge.sync.mappings.knowledge import SIGN, add_sign_node

_STRING_PROPERTIES = (
    "id",
    "kind",
    "subject",
    "state",
    "text",
    "urgency",
    "answer",
    "onset",
    "detected",
    "due",
)

ALERT = NodeType("Alert", dict.fromkeys((*_STRING_PROPERTIES, "device"), str))
ABOUT = EdgeType("ABOUT", ALERT, ANIMAL)
RAISED_BY = EdgeType("RAISED_BY", ALERT, SIGN)


def _add_alert(changes: ChangeSet, origin: RecordOrigin, alert: Alert) -> None:
    properties = {name: to_builtins(getattr(alert, name)) for name in _STRING_PROPERTIES}
    node = changes.upsert_node(ALERT, origin.key, device=origin.device, **properties)
    if alert.animal is not None:
        changes.upsert_edge(ABOUT, node, add_animal_node(changes, alert.animal))
    if alert.version > 1:
        changes.delete_edges(RAISED_BY, node)
    for sign in alert.signs:
        changes.upsert_edge(RAISED_BY, node, add_sign_node(changes, sign))


MAPPING = RecordMapping("alert", Alert, ALERT, _add_alert, edges=(ABOUT, RAISED_BY))
