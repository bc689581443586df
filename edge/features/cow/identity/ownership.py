"""The rules that decide which cow a tag's readings belong to in each hour."""

from collections.abc import Mapping
from math import isfinite
from typing import NamedTuple

from edge.common.types.ids import normalize_id
from edge.common.types.times import HOUR
from edge.features.cow.identity.streams import ActivityStream, StreamKey, make_spare_name
from edge.features.herd.events import Tag
from edge.features.herd.registry import Herd

# Below the start time of any recorded assignment.
_OWN_NAME_PRIORITY = -1
_BEFORE_FIRST_RECORD_PRIORITY = -2


class _Claim(NamedTuple):
    """A tag's claim to stand for `animal`. The highest wins among tags with the same measure."""

    priority: float
    tag: str
    animal: str


class OwnershipResolver:
    """Derives each stream's owners from the herd records and from the cows' other streams."""

    def __init__(self, herd: Herd, streams: Mapping[StreamKey, ActivityStream]) -> None:
        self._herd = herd
        self._streams = streams

    def compute_owners(self, stream: ActivityStream) -> list[tuple[int, str]]:
        """Return the value for `stream.owners`. An hour belongs to the wearer at its end."""
        if not stream.is_tag:
            return [(0, normalize_id(stream.source_id))]
        hours = {0}
        for related in self.list_related_streams(stream):
            hours.add(related.first_active_hour or 0)
            for start, end, _ in self._herd.get_tag_history(normalize_id(related.source_id)):
                hours.update(int(time // HOUR) for time in (start, end) if isfinite(time))
        owners: list[tuple[int, str]] = []
        for hour in sorted(hours):
            owner = self._find_owner(stream, hour)
            if not owners or owners[-1][1] != owner:
                owners.append((hour, owner))
        return owners

    def list_related_streams(self, stream: ActivityStream) -> list[ActivityStream]:
        """Return `stream`, and those of the same measure from its wearers' other tags."""
        tag = normalize_id(stream.source_id)
        wearers = {tag, *(animal for _, _, animal in self._herd.get_tag_history(tag))}
        tags = wearers | {
            event.tag
            for animal in wearers
            for event in self._herd.get_events(animal)
            if isinstance(event, Tag)
        }
        others = (self._streams.get((other, True, stream.measure)) for other in tags - {tag})
        return [stream, *filter(None, others)]

    def _find_owner(self, stream: ActivityStream, hour: int) -> str:
        claim = self._find_claim(stream, hour)
        if claim is None:
            return make_spare_name(stream.source_id)
        # A tag that has only ever sent zeros, such as a spare one, displaces no other.
        rank = stream.is_active_by(hour), claim
        for rival in self.list_related_streams(stream):
            other = self._find_claim(rival, hour) if rival.is_active_by(hour) else None
            if other and other.animal == claim.animal and (True, other) > rank:
                return make_spare_name(stream.source_id)
        return claim.animal

    def _find_claim(self, stream: ActivityStream, hour: int) -> _Claim | None:
        """Return None if the tag was released, as when its cow left."""
        tag, at = normalize_id(stream.source_id), (hour + 1) * HOUR - 1
        history = self._herd.get_tag_history(tag)
        if started := [interval for interval in history if interval[0] <= at]:
            start, end, animal = started[-1]
            return _Claim(start, tag, animal) if at < end else None
        if history and tag not in self._herd.get_animals():
            # A tag is often recorded days after it was put on, with the date of the entry.
            return _Claim(self._infer_start(stream), tag, history[0][2])
        return _Claim(_OWN_NAME_PRIORITY, tag, tag)

    def _infer_start(self, stream: ActivityStream) -> float:
        """Return the time when `stream` became active, if its wearer's older tags had stopped."""
        if (start := stream.first_active_hour) is None:
            return _BEFORE_FIRST_RECORD_PRIORITY
        end_hours = [
            rival.last_active_hour or 0
            for rival in self.list_related_streams(stream)
            if rival.is_active_by(start - 1)
        ]
        is_successor = end_hours and max(end_hours) <= start
        return start * HOUR if is_successor else _BEFORE_FIRST_RECORD_PRIORITY
