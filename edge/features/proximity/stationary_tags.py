"""Detects assigned tags that stop moving, which indicates calving, a down cow or a lost tag."""

from datetime import tzinfo

from edge.common.config.schema import Config
from edge.common.types.alerts import COW_CALVING, Finding
from edge.common.types.messages import make_message
from edge.common.types.times import HOUR, to_datetime
from edge.features.herd.registry import Herd
from edge.features.herd.stages import CALVING_WINDOW_S, compute_due_time
from edge.features.proximity.movement import RestPosition

TAG_STILL = "tag_still"
POSITIONS_FROZEN = "positions_frozen"
# If at least this many tags, and over half of those assigned, stop, the RTLS is at fault.
_MIN_FROZEN_TAGS = 5


def detect_stationary_tags(
    rest_positions: dict[str, RestPosition], herd: Herd, config: Config
) -> list[Finding]:
    """Return a finding per tag stationary for `hours`, or one if the system is frozen."""
    hours, zone = config.proximity.still_hours, config.timezone
    assigned = {
        tag: position
        for tag, position in rest_positions.items()
        if herd.is_tag_assigned(tag, position.seen)
    }
    stationary = {
        tag: position
        for tag, position in assigned.items()
        if position.still_s >= hours * HOUR and _is_worn_by_one_cow(tag, position.seen, hours, herd)
    }
    if len(stationary) >= _MIN_FROZEN_TAGS and 2 * len(stationary) > len(assigned):
        return [_build_frozen_finding(list(stationary.values()), zone)]
    return [
        _build_stationary_finding(tag, position, herd, config)
        for tag, position in stationary.items()
    ]


def _is_worn_by_one_cow(tag: str, now: float, hours: float, herd: Herd) -> bool:
    """Return whether one cow, still in the herd, wore `tag` for the last `hours`.

    A tag may have been in storage before its assignment, and a sow in a stall is always stationary.
    """
    animal = herd.resolve_tag(tag, now)
    cycle = herd.get_cycle(animal, now)
    was_worn = tag in herd.list_tags(animal, now - hours * HOUR)
    return was_worn and cycle.species != "sow" and not cycle.left


def _build_stationary_finding(
    tag: str, position: RestPosition, herd: Herd, config: Config
) -> Finding:
    animal = herd.resolve_tag(tag, position.seen)
    x, y = round(position.x, 1), round(position.y, 1)
    since = to_datetime(position.since, config.timezone)
    due_time = compute_due_time(herd.get_cycle(animal, position.seen), config.herd, config.timezone)
    if due_time and CALVING_WINDOW_S[0] <= position.seen - due_time <= CALVING_WINDOW_S[1]:
        kind = COW_CALVING
        text = make_message(
            "{animal} may be calving: check her. She is near her due date, and has stayed at "
            "x {x:g} m, y {y:g} m since {since}.",
            animal=animal,
            x=x,
            y=y,
            since=since,
        )
    else:
        kind = TAG_STILL
        text = make_message(
            "Look for {animal} now: down cow or lost tag. Tag {tag} has stayed at "
            "x {x:g} m, y {y:g} m since {since}.",
            animal=animal,
            tag=tag,
            x=x,
            y=y,
            since=since,
        )
    return Finding(
        kind=kind,
        subject=animal,
        episode=position.since,
        onset=position.since,
        at=position.seen,
        text=text,
        urgency="high",
        details={"tag": tag, "x": x, "y": y},
    )


def _build_frozen_finding(rest_positions: list[RestPosition], zone: tzinfo) -> Finding:
    since = min(position.since for position in rest_positions)
    return Finding(
        kind=POSITIONS_FROZEN,
        subject="positions",
        about_animal=False,
        episode=since,
        onset=since,
        at=max(position.seen for position in rest_positions),
        text=make_message(
            "Check the positioning system now, and look over the cows: most tags have "
            "reported the same place since {since}.",
            since=to_datetime(since, zone),
        ),
        urgency="high",
    )
