"""Format an illness or calving episode as an alert. It says what to check, never a diagnosis."""

from edge.common.types.alerts import COW_CALVING, Finding
from edge.common.types.messages import Message, join_messages, make_message
from edge.features.cow.health.tracker import WHOLE_HERD
from edge.features.cow.reasons import describe_change, describe_group_change
from edge.features.cow.types import HealthEpisode

# From this score an illness is urgent.
URGENT_SCORE = 6


def build_health_finding(episode: HealthEpisode) -> Finding:
    reasons = _list_reasons(episode)
    is_urgent = (
        episode.kind == COW_CALVING
        or episode.is_fresh
        or episode.fever_c is not None
        or episode.score >= URGENT_SCORE
    )
    return Finding(
        kind=episode.kind,
        subject=episode.subject,
        about_animal=not episode.is_group,
        episode=episode.onset,
        onset=episode.onset,
        at=episode.updated,
        detected=episode.detected,
        text=join_messages([_build_advice(episode), join_messages(reasons, terminator=".")]),
        reasons=tuple(reasons),
        urgency="high" if is_urgent else "medium",
        details={"score": episode.score, "reasons": []},
    )


def _build_advice(episode: HealthEpisode) -> Message:
    if episode.kind == COW_CALVING:
        return make_message("{animal} may be calving: check her.", animal=episode.subject)
    if not episode.is_group:
        return make_message("{animal} may be unwell: check her.", animal=episode.subject)
    if episode.subject == WHOLE_HERD:
        return make_message("Most of the herd has changed: check their feed, water and air.")
    return make_message(
        "Most cows in group {group} have changed: check their feed, water and air.",
        group=episode.subject,
    )


def _list_reasons(episode: HealthEpisode) -> list[Message]:
    describe = describe_group_change if episode.is_group else describe_change
    reasons = list(map(describe, episode.changes))
    if episode.fever_c is not None:
        reasons.insert(0, make_message("Fever of {fever:.1f} °C", fever=episode.fever_c))
    if episode.kind == COW_CALVING:
        reasons.append(make_message("She is near her due date"))
    elif episode.is_fresh:
        reasons.append(make_message("She calved recently"))
    return reasons
