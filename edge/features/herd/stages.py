"""Properties of a `Cycle` that also depend on the farm's settings and on the time."""

from datetime import tzinfo

from edge.common.config.herd import HerdSettings
from edge.common.types.times import DAY, compute_day_start, to_local_date
from edge.features.herd.cycle import Cycle, count_calendar_days
from edge.features.herd.events import Illness

# Nearly all cows calve within this range of their due time.
CALVING_WINDOW_S = (-14 * DAY, 21 * DAY)
# Extra time that keeps a local date stable when whole days are added across a DST change.
_HALF_DAY_S = DAY / 2


def compute_due_time(cycle: Cycle, settings: HerdSettings, zone: tzinfo) -> float | None:
    """Return local noon of the due date, or None without a pregnancy with a known service."""
    if cycle.served is None or not cycle.pregnant:
        return None
    if cycle.species == "sow":
        conceived, days = cycle.first_served or cycle.served, settings.sow_gestation_days
    else:
        conceived, days = cycle.served, settings.cow_gestation_days
    return compute_day_start(to_local_date(conceived, zone), zone) + days * DAY + _HALF_DAY_S


def is_fresh(cycle: Cycle, at: float, settings: HerdSettings) -> bool:
    """Return whether `at` is within `fresh_days` after a calving."""
    return (
        cycle.species != "sow"
        and cycle.gave_birth is not None
        and at - cycle.gave_birth < settings.fresh_days * DAY
    )


def find_current_illness(
    cycle: Cycle, at: float, settings: HerdSettings, zone: tzinfo
) -> Illness | None:
    """Return the illness of the last `illness_days`, unless a recovery is recorded."""
    illness = cycle.illness
    if illness and count_calendar_days(illness.at, at, zone) <= settings.illness_days:
        return illness
    return None


def has_given_birth(cycle: Cycle) -> bool:
    return bool(cycle.parity) or cycle.gave_birth is not None or cycle.weaned is not None


def count_days_past_service_age(
    cycle: Cycle, at: float, settings: HerdSettings, zone: tzinfo
) -> int | None:
    """Return a heifer's or gilt's age minus its service age. None for others, or if unknown."""
    if cycle.born is None or has_given_birth(cycle):
        return None
    is_gilt = cycle.species == "sow"
    service_age = settings.gilt_service_age_days if is_gilt else settings.heifer_service_age_days
    return count_calendar_days(cycle.born, at, zone) - service_age
