"""Contact tracing: every animal that was near a cow, with no minimum duration."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from edge.features.proximity.pairs import compute_partner_seconds, select_zone_rows
from edge.features.proximity.types import Contacts


@dataclass
class ContactExposure:
    animal: str
    seconds: int
    by_date: Counter[str]
    by_zone: Counter[str]
    # Whether this is an unassigned tag that was static on all of those days, such as a reference
    # tag.
    static: bool = True


def find_exposures(animal: str, days: Iterable[Contacts]) -> list[ContactExposure]:
    """Return the contacts of `animal`, longest first.

    `days` should include static tags, because a sick cow may barely move.
    """
    exposures_by_animal: dict[str, ContactExposure] = {}
    for day in days:
        if animal not in day.animals:
            continue
        focal_index = day.animals.index(animal)
        for zone in day.zones:
            partner_seconds = compute_partner_seconds(
                select_zone_rows(day, [zone]), focal_index, len(day.animals)
            )
            for partner_index in np.flatnonzero(partner_seconds):
                name, seconds = (
                    day.animals[partner_index],
                    round(partner_seconds.item(partner_index)),
                )
                exposure = exposures_by_animal.setdefault(
                    name, ContactExposure(name, 0, Counter(), Counter())
                )
                exposure.seconds += seconds
                exposure.by_date[day.date] += seconds
                exposure.by_zone[zone] += seconds
                exposure.static &= name in day.static_tags
    return sorted(
        exposures_by_animal.values(), key=lambda exposure: (-exposure.seconds, exposure.animal)
    )
