"""Runs the social network study on daily contacts, in parallel across days."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from edge.common.system.parallel import map_on_cores
from edge.common.types.errors import UserError
from edge.features.proximity.network.day import StudyOptions, analyze_day
from edge.features.proximity.network.study import NetworkStudy, build_study
from edge.features.proximity.types import Contacts

# The spectrum needs a dense matrix and cubic time.
MAX_ANIMALS = 5_000
# Comparing all pairs of days takes quadratic time.
MAX_DAYS = 400
# With fewer days, starting a worker process costs as much time as it saves.
_MIN_DAYS_PER_WORKER = 3


def analyze_network(
    contacts: Sequence[Contacts],
    options: StudyOptions,
    withdrawn_share: float,
    progress: Callable[[float], None] = lambda _fraction: None,
) -> NetworkStudy:
    _validate_study_size(contacts)
    days = []
    for day in map_on_cores(
        partial(analyze_day, options=options), contacts, _choose_worker_count(contacts)
    ):
        days.append(day)
        progress(len(days) / len(contacts))
    return build_study(contacts, days, options, withdrawn_share)


def parse_zone_options(options: Sequence[str], days: Sequence[Contacts]) -> list[str] | None:
    """Return the zones in repeated or "+"-joined `--zone` options, or None for all."""
    zones = [zone.strip().casefold() for option in options for zone in option.split("+")]
    known = dict.fromkeys(zone for day in days for zone in day.zones)
    for zone in zones:
        if zone not in known:
            raise UserError(f"--zone {zone}: these days have only {', '.join(known)}.")
    return zones or None


def _validate_study_size(days: Sequence[Contacts]) -> None:
    if len(days) > MAX_DAYS:
        raise UserError(f"{len(days)} days are more than {MAX_DAYS}. Select fewer with --days.")
    for day in days:
        if len(day.animals) > MAX_ANIMALS:
            raise UserError(
                f"{day.date}: more than {MAX_ANIMALS:,} animals. Analyse one barn at a time."
            )


def _choose_worker_count(days: Sequence[Contacts]) -> int:
    """Limit workers so that their matrices total at most one matrix of `MAX_ANIMALS`."""
    animal_count = max(1, *(len(day.animals) for day in days))
    max_by_memory = MAX_ANIMALS**2 // animal_count**2
    return max(1, min(os.cpu_count() or 1, len(days) // _MIN_DAYS_PER_WORKER, max_by_memory))
