"""Choose the ids to delete, so that junk ids expire and never keep a cow from being monitored."""

from collections.abc import Collection, Container, Mapping

from edge.common.types.times import DAY
from edge.features.cow.activity_columns import MAX_ANIMALS
from edge.features.cow.types import AnimalWatermark

# Longer than a sensor with daily totals needs to have a time confirmed.
_UNCONFIRMED_RETENTION_S = 5 * DAY
# An unrecorded id whose readings span less than this has no history worth keeping.
_MIN_HISTORY_S = DAY


def list_expired_ids(
    watermarks: Mapping[str, AnimalWatermark], herd_time: float, retention_start: float
) -> list[str]:
    """Return the ids last heard before `retention_start`, and stale unconfirmed ones."""
    return [
        animal
        for animal, watermark in watermarks.items()
        if watermark.last_received < retention_start
        or (
            watermark.run_start is None
            and watermark.last_received < herd_time - _UNCONFIRMED_RETENTION_S
        )
    ]


def select_evicted_ids(
    watermarks: Mapping[str, AnimalWatermark],
    arriving_ids: Collection[str],
    recorded_animals: Container[str],
    herd_time: float,
) -> list[str]:
    """Return the unrecorded ids to delete when `arriving_ids` would exceed MAX_ANIMALS.

    Those that were never confirmed, or that stopped without a history, all go at once, because an
    eviction reloads the detector. Others go only for a recorded animal, shortest history first.
    """
    history_s = {
        animal: watermark.last - watermark.first
        for animal, watermark in watermarks.items()
        if animal not in recorded_animals
    }
    evicted = {
        animal
        for animal in history_s.keys() - arriving_ids
        if watermarks[animal].run_start is None
        or history_s[animal] < _MIN_HISTORY_S <= herd_time - watermarks[animal].last_received
    }
    required_count = sum(
        animal in recorded_animals and animal not in watermarks for animal in arriving_ids
    )
    excess_count = len(watermarks) - len(evicted) + required_count - MAX_ANIMALS
    others = sorted(history_s.keys() - evicted, key=lambda animal: (history_s[animal], animal))
    return [*evicted, *others[: max(excess_count, 0)]]
