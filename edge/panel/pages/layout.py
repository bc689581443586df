"""The variables of the shared page layout: its warnings and its revision."""

from collections.abc import Iterator
from hashlib import blake2b

from edge.common.config.camera_list import load_cameras
from edge.common.types.alerts import NO_READINGS_PREFIX
from edge.common.types.camera import FrameResult, Range
from edge.common.types.times import HOUR
from edge.engine.store.alerts import load_alerts_by_subject
from edge.panel.context import PageContext
from edge.panel.worklist import describe_location, describe_whereabouts

# The revision changes at least this often, since pages show times relative to now.
_MAX_REVISION_AGE_S = 30


def build_layout_variables(context: PageContext) -> dict[str, object]:
    record_number = context.herd_cache.record_number
    return {
        "describe_location": describe_location,
        "describe_whereabouts": describe_whereabouts,
        "revision": compute_revision(context),
        "warnings": list(_iter_warnings(context)),
        # Part of the command id, so that submitting a form twice from one page is idempotent.
        "form_revision": f"{record_number}/{int(context.now // HOUR)}",
    }


def compute_revision(context: PageContext) -> str:
    """Return a hash that changes whenever a page may have changed. Open pages poll it."""
    peer_alerts = [(device, alert.id, alert.version) for device, alert in context.get_peer_alerts()]
    state = (
        context.herd_cache.change_count,
        context.now // _MAX_REVISION_AGE_S,
        peer_alerts,
        list(_iter_warnings(context)),
    )
    return blake2b(repr(state).encode(), digest_size=8).hexdigest()


def _iter_warnings(context: PageContext) -> Iterator[str]:
    translator = context.translator
    if error := context.status.get("trouble"):
        yield translator("warning.trouble", text=error)
    for broker, state in context.status.get("brokers", {}).items():
        if state != "connected":
            yield translator("warning.broker", name=broker)
    for kind, counts in context.status.get("readings", {}).items():
        if (
            (newest := counts.get("newest"))
            and context.is_stale(newest)
            and _is_input_in_use(context, kind)
        ):
            yield translator(
                "warning.stale",
                kind=translator.get_label("input", kind),
                time=translator.format_time(newest),
            )
    for peer in context.peers:
        if peer["state"] != "online":
            yield translator("warning.neighbour", name=peer["device"])


def _is_input_in_use(context: PageContext, kind: str) -> bool:
    """Return whether readings of `kind` are expected.

    The config decides for cameras and range sensors. Other kinds are expected until their
    no-readings alert is answered with "unused".
    """
    if kind == FrameResult.kind:
        return bool(load_cameras(context.config))
    if kind == Range.kind:
        return any(camera.distance == "range" for camera in context.config.cameras)
    no_readings_alerts = (
        a
        for a in load_alerts_by_subject(context.db, context.config.device)
        if a.kind == NO_READINGS_PREFIX + kind
    )
    return not any(alert.answer == "unused" and not alert.ended for alert in no_readings_alerts)
