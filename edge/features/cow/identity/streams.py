"""The stored link between what sensors report and the cows that it belongs to."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import itemgetter

from edge.features.cow.types import Bin

# (source id, whether that is a tag's id, measure)
StreamKey = tuple[str, bool, str]
# (hour, source id, is tag, measure, total, minutes): a row of `activity_bins`.
SourceBin = tuple[int, str, bool, str, float, int]

# Prefixes the id of a tag to name the owner of readings that belong to no cow. No valid id has a
# control character.
_SPARE_PREFIX = "\t"
_get_start_hour = itemgetter(0)


def make_spare_name(tag: str) -> str:
    return _SPARE_PREFIX + tag


def is_spare_name(owner: str) -> bool:
    """Return whether `owner` stands for a tag that was released, or replaced by a newer one."""
    return owner.startswith(_SPARE_PREFIX)


@dataclass(slots=True)
class ActivityStream:
    """The readings of one measure under one tag or animal id. Hours count from the epoch."""

    source_id: str
    is_tag: bool
    measure: str
    first_hour: int
    last_hour: int
    # The range of hours with a value other than zero.
    first_active_hour: int | None = None
    last_active_hour: int | None = None
    # (hour, owner from that hour on), in ascending order and starting at hour 0.
    owners: list[tuple[int, str]] = field(default_factory=list)

    @property
    def key(self) -> StreamKey:
        return self.source_id, self.is_tag, self.measure

    def get_owner(self, hour: int) -> str:
        if hour >= self.owners[-1][0]:
            return self.owners[-1][1]
        return self.owners[bisect_right(self.owners, hour, key=_get_start_hour) - 1][1]

    def is_active_by(self, hour: int) -> bool:
        return self.first_active_hour is not None and self.first_active_hour <= hour

    def iter_spans(self, extra_boundaries: Iterable[int] = ()) -> Iterator[range]:
        """Split the stream's hours at each change of owner, and at `extra_boundaries`."""
        boundaries = {*(hour for hour, _ in self.owners), *extra_boundaries}
        starts = sorted(hour for hour in boundaries if self.first_hour < hour <= self.last_hour)
        return map(range, [self.first_hour, *starts], [*starts, self.last_hour + 1])


def attribute_bins(
    rows: Iterable[SourceBin],
    streams: Mapping[StreamKey, ActivityStream],
    is_requested: Callable[[str], bool],
) -> Iterable[Bin]:
    """Return `rows` under the names of their owners, for the owners that are requested.

    A cow's bin is stored under the source that added to it last, so of several for the same hour
    and measure, the one with the most readings includes the others.
    """
    bins: dict[tuple[int, str, str], Bin] = {}
    for hour, source_id, is_tag, measure, total, minutes in rows:
        stream = streams.get((source_id, is_tag, measure))
        if stream and is_requested(owner := stream.get_owner(hour)):
            key = hour, owner, measure
            other = bins.get(key)
            if not other or (minutes.bit_count(), total) > (other.minutes.bit_count(), other.total):
                bins[key] = Bin(hour, owner, measure, total, minutes)
    return bins.values()
