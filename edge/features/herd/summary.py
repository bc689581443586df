"""A serializable summary of one animal."""

from datetime import datetime, tzinfo

from edge.common.config.herd import HerdSettings
from edge.common.types.times import to_datetime, to_local_date
from edge.features.herd.animal_state import classify_state
from edge.features.herd.registry import Herd
from edge.features.herd.stages import compute_due_time


def summarize_animal(
    herd: Herd, animal: str, now: float, settings: HerdSettings, zone: tzinfo
) -> dict[str, object]:
    """Return the identity and the breeding state of `animal` at time `now`."""

    def to_local_time(time: float | None) -> datetime | None:
        return None if time is None else to_datetime(time, zone)

    cycle = herd.get_cycle(animal, now)
    due_time = compute_due_time(cycle, settings, zone)
    return {
        "animal": animal,
        "name": cycle.name,
        "species": cycle.species,
        "parity": cycle.parity,
        "group": cycle.group,
        "stall": herd.find_stall(animal, now),
        "tags": herd.list_tags(animal, now),
        "state": classify_state(cycle),
        "born": to_local_time(cycle.born),
        "gave_birth": to_local_time(cycle.gave_birth),
        "weaned": to_local_time(cycle.weaned),
        "served": to_local_time(cycle.served),
        "pregnant": cycle.pregnant,
        "due": None if due_time is None else to_local_date(due_time, zone),
        "dry": cycle.dry,
        "do_not_breed": cycle.do_not_breed,
        "left": cycle.left,
    }
