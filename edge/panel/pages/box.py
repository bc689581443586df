"""The page of the box's health."""

from edge.common.types.alerts import NO_READINGS_PREFIX
from edge.common.types.camera import FrameResult
from edge.engine.store.alerts import load_alerts_by_subject
from edge.panel.context import Page, PageContext, Query


def build_box_page(context: PageContext, _query: Query) -> Page:
    """Build the page. An input is healthy only while its readings are arriving."""
    alerts = load_alerts_by_subject(context.db, context.config.device)
    active_alert_kinds = {alert.kind for alert in alerts if not alert.ended}
    broker_states = context.status.get("brokers", {}).values()
    is_disconnected = bool(broker_states) and "connected" not in broker_states
    healthy_inputs = {
        kind
        for kind, counts in context.status.get("readings", {}).items()
        if counts.get("newest")
        and not context.is_stale(counts["newest"])
        and NO_READINGS_PREFIX + kind not in active_alert_kinds
        # Camera frames are the only readings that do not pass through a broker.
        and (kind == FrameResult.kind or not is_disconnected)
    }
    return Page("box.html", {"healthy_inputs": healthy_inputs})
