"""Score alerts against known heats, for `penside heats --known`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct

from edge.common.types.times import DAY, HOUR
from edge.features.cow.types import AnimalWatermark

# Any detector needs some days of history, so each cow's first week is not scored.
WARM_UP_S = 7 * DAY

# (animal id, epoch seconds)
Onset = tuple[str, float]


class DetectionScore(Struct, frozen=True):
    """The counts and ratios from matching alerts to known heats."""

    heats: int
    alerts: int
    found: int
    # Each ratio is None when its denominator is 0.
    sensitivity: float | None
    precision: float | None
    f1: float | None


def score_alerts(
    alerts: Iterable[Onset],
    known_heats: Iterable[Onset],
    watermarks: Mapping[str, AnimalWatermark],
    within_hours: tuple[float, float],
) -> DetectionScore:
    """Match alerts to known heats one-to-one, where (onset - known time) is in `within_hours`."""
    alerts_by_animal, heats_by_animal = (
        _group_scorable_onsets(alerts, watermarks),
        _group_scorable_onsets(known_heats, watermarks),
    )
    alert_count, heat_count = (
        sum(map(len, by_animal.values())) for by_animal in (alerts_by_animal, heats_by_animal)
    )
    min_offset_s, max_offset_s = (hours * HOUR for hours in within_hours)
    match_count = 0
    for animal, times in heats_by_animal.items():
        for time in times:
            matches = [
                onset
                for onset in alerts_by_animal[animal]
                if min_offset_s <= onset - time <= max_offset_s
            ]
            if matches:
                alerts_by_animal[animal].remove(matches[0])
                match_count += 1
    return DetectionScore(
        heat_count,
        alert_count,
        match_count,
        sensitivity=_compute_ratio(match_count, heat_count),
        precision=_compute_ratio(match_count, alert_count),
        f1=_compute_ratio(2 * match_count, heat_count + alert_count),
    )


def _group_scorable_onsets(
    onsets: Iterable[Onset], watermarks: Mapping[str, AnimalWatermark]
) -> dict[str, list[float]]:
    """Group by animal the onsets that lie within its recording and after WARM_UP_S."""
    times = defaultdict(list)
    for animal, time in sorted(set(onsets)):
        watermark = watermarks.get(animal)
        if watermark and watermark.first + WARM_UP_S <= time <= watermark.last + DAY:
            times[animal].append(time)
    return times


def _compute_ratio(numerator: int, denominator: int) -> float | None:
    return round(numerator / denominator, 3) if denominator else None
