"""Alerts for tags that report activity but that the records put on no cow."""

from collections.abc import Iterable

from edge.common.config.schema import Config
from edge.common.types.alerts import Finding
from edge.common.types.messages import Text, make_message
from edge.common.types.times import HOUR
from edge.features.cow.identity.streams import ActivityStream
from edge.features.herd.registry import Herd

TAG_UNASSIGNED = "cow_tag_unassigned"
# A tag is still moved about for a while after it is taken off.
_RELEASE_GRACE_S = 6 * HOUR


def build_tag_findings(
    streams: Iterable[ActivityStream], herd: Herd, herd_time: float, config: Config
) -> list[Finding]:
    since = herd_time - config.cows.silent_after_hours * HOUR
    active_streams = {
        stream.source_id: stream
        for stream in streams
        if stream.is_tag and (stream.last_active_hour or 0) * HOUR >= since
    }
    unheard_tags = {
        tag.casefold(): tag
        for tag in herd.list_recorded_tags()
        if tag not in herd.reporting_ids and herd.is_tag_assigned(tag, herd_time)
    }
    findings = []
    for tag, stream in active_streams.items():
        at = min((stream.last_active_hour or 0) * HOUR, herd_time)
        if herd.is_tag_assigned(tag, herd_time):
            continue
        if history := [entry for entry in herd.get_tag_history(tag) if entry[0] <= herd_time]:
            _, released, animal = history[-1]
            if at >= released + _RELEASE_GRACE_S:
                text = make_message(
                    "Tag {tag} still reports, but is no longer recorded on {animal}. "
                    "If another cow wears it, record that, or her heat will be missed.",
                    tag=tag,
                    animal=animal,
                )
                findings.append(_build_finding(tag, released, herd_time, text))
        elif typed_tag := unheard_tags.get(tag.casefold()):
            text = make_message(
                "Tag {tag} reports but is on no cow, and {animal} is recorded with {typed_tag}, "
                "which has never reported. Did you mean {tag}? If so, correct her record.",
                tag=tag,
                animal=herd.resolve_tag(typed_tag, herd_time),
                typed_tag=typed_tag,
            )
            findings.append(_build_finding(tag, stream.first_hour * HOUR, herd_time, text))
    return findings


def _build_finding(tag: str, onset: float, at: float, text: Text) -> Finding:
    return Finding(
        kind=TAG_UNASSIGNED,
        subject=tag,
        about_animal=False,
        episode=onset,
        onset=onset,
        at=at,
        text=text,
        urgency="low",
    )
