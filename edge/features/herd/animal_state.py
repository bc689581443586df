"""An animal's current state, as it is synced to the graph."""

from datetime import tzinfo
from math import inf

from msgspec import Struct

from edge.common.config.herd import HerdSettings
from edge.common.types.times import to_local_date
from edge.features.herd.cycle import Cycle
from edge.features.herd.registry import Herd
from edge.features.herd.stages import compute_due_time


class AnimalState(Struct, frozen=True, kw_only=True):
    """The properties of an `Animal` node. Dates are in the farm's zone, such as "2026-01-14"."""

    state: str | None
    species: str | None
    given_name: str | None
    group: str | None
    parity: int | None
    do_not_breed: bool
    born: str | None
    gave_birth: str | None
    weaned: str | None
    served: str | None
    due: str | None


def build_animal_state(
    herd: Herd, animal: str, settings: HerdSettings, zone: tzinfo
) -> AnimalState:
    def format_date(at: float | None) -> str | None:
        return None if at is None else to_local_date(at, zone).isoformat()

    cycle = herd.get_cycle(animal, inf)
    return AnimalState(
        state=classify_state(cycle) if herd.get_events(animal) else None,
        species=cycle.species,
        given_name=cycle.name,
        group=cycle.group,
        parity=cycle.parity,
        do_not_breed=cycle.do_not_breed,
        born=format_date(cycle.born),
        gave_birth=format_date(cycle.gave_birth),
        weaned=format_date(cycle.weaned),
        served=format_date(cycle.served),
        due=format_date(compute_due_time(cycle, settings, zone)),
    )


def classify_state(cycle: Cycle) -> str:
    """Return "left", "dry", "pregnant", "served" or "open": the first that applies."""
    conditions = {
        "left": cycle.left,
        "dry": cycle.dry,
        "pregnant": cycle.pregnant,
        "served": cycle.served is not None,
    }
    return next((state for state, applies in conditions.items() if applies), "open")
