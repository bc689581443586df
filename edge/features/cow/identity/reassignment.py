"""Move watermarks, heats and episodes after stored readings have changed their owner."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

from edge.common.types.times import DAY, HOUR, MINUTE
from edge.features.cow.identity.index import OwnedSpan
from edge.features.cow.measures import MEASURES, SUPPORTING_SIGNS
from edge.features.cow.time_confirmation import MAX_CHAIN_GAP_S
from edge.features.cow.types import AnimalWatermark, HealthEpisode, Heat


def reassign_watermarks(
    spans: Sequence[OwnedSpan], watermarks: Mapping[str, AnimalWatermark]
) -> dict[str, AnimalWatermark | None]:
    """Return the watermark of each owner that gained or lost hours, or None if none remain."""
    affected_owners = {
        owner
        for span in spans
        if span.previous_owner != span.owner
        for owner in (span.previous_owner, span.owner)
    }
    parts = defaultdict(list)
    for span in spans:
        watermark = watermarks.get(span.previous_owner)
        if span.owner in affected_owners and watermark:
            first = max(watermark.first, span.hours.start * HOUR)
            last = min(watermark.last, span.hours.stop * HOUR - MINUTE)
            if first <= last:
                parts[span.owner].append(_clip_watermark(watermark, first, last))
    return {owner: _merge_watermarks(parts[owner]) for owner in affected_owners}


def _merge_watermarks(parts: Sequence[AnimalWatermark]) -> AnimalWatermark | None:
    """Return the watermark of a cow that has the readings of all `parts`."""
    confirmed = [part for part in parts if part.run_start is not None]
    if not confirmed:
        return max(parts, key=lambda part: part.last, default=None)
    merged = max(confirmed, key=lambda part: part.last)._replace(
        first=min(part.first for part in confirmed),
        last_received=max(part.last_received for part in parts),
        run_start=min(part.run_start or 0 for part in confirmed),
    )
    # Her earlier readings confirm a new tag's first ones.
    for time in sorted(
        time for part in parts if part.run_start is None for time in part.candidates
    ):
        if 0 < time - merged.last <= MAX_CHAIN_GAP_S:
            merged = merged._replace(last=time, candidates=(merged.last, time))
    return merged


class MovedSpans:
    """Finds the new owner of the readings in which a heat or an episode was detected."""

    def __init__(self, spans: Iterable[OwnedSpan]) -> None:
        self._spans_by_animal = defaultdict(list)
        for span in spans:
            if span.previous_owner != span.owner:
                self._spans_by_animal[span.previous_owner].append(span)

    def find_heat_owner(self, heat: Heat) -> str | None:
        signs = () if heat.seen else set(heat.sensed).difference(SUPPORTING_SIGNS)
        end = min(heat.detected, heat.last_evidence_time)
        return self._find_owner(heat.animal, signs, end - heat.interval_hours * HOUR, end)

    def find_episode_owner(self, episode: HealthEpisode) -> str | None:
        if episode.is_group:
            return None
        signs = {MEASURES[change.measure].sign for change in episode.changes}
        if episode.fever_c is not None:
            signs.add(MEASURES["temperature_c"].sign)
        return self._find_owner(episode.subject, signs, episode.detected - DAY, episode.detected)

    def _find_owner(
        self, animal: str, signs: Container[str], start: float, end: float
    ) -> str | None:
        owners = (
            span.owner
            for span in reversed(self._spans_by_animal.get(animal, ()))
            if MEASURES[span.measure].sign in signs
            and span.hours.start * HOUR < end
            and start < span.hours.stop * HOUR
        )
        return next(owners, None)


def _clip_watermark(watermark: AnimalWatermark, first: float, last: float) -> AnimalWatermark:
    run_start = watermark.run_start and min(max(watermark.run_start, first), last)
    if last < watermark.last:
        return AnimalWatermark(first, last, min(last, watermark.last_received), run_start)
    return watermark._replace(first=first, run_start=run_start)
