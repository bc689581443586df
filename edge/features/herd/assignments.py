"""The history of tag and stall assignments."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from edge.features.herd.events import Event, Left, Stall, Tag, TagRemoved

# The start and the end of an assignment, and its animal.
Interval = tuple[float, float, str]


class Assignment(NamedTuple):
    """An interval derived from one animal's events. A later assignment to another overrides it."""

    resource: str
    start: float
    end: float


def iter_tag_assignments(events: Sequence[Event]) -> Iterator[Assignment]:
    for index, event in enumerate(events):
        if isinstance(event, Tag):
            ends = (
                later.at
                for later in events[index + 1 :]
                if isinstance(later, Left)
                or (isinstance(later, TagRemoved) and later.tag == event.tag)
            )
            yield Assignment(event.tag, event.at, next(ends, inf))


def iter_stall_assignments(events: Sequence[Event]) -> Iterator[Assignment]:
    moves = [event for event in events if isinstance(event, (Stall, Left))]
    for move, end in zip(moves, [*(later.at for later in moves[1:]), inf], strict=False):
        if isinstance(move, Stall) and move.stall is not None:
            yield Assignment(move.stall, move.at, end)


class AssignmentIndex:
    """Maps a resource (a tag or a stall) and a time to the animal that was last assigned it."""

    def __init__(self) -> None:
        self._resources_by_animal: dict[str, set[str]] = {}
        self._intervals: dict[str, list[Interval]] = defaultdict(list)

    def set_assignments(self, animal: str, assignments: Iterable[Assignment]) -> None:
        for resource in self._resources_by_animal.pop(animal, ()):
            self._intervals[resource] = [
                interval for interval in self._intervals[resource] if interval[2] != animal
            ]
        for resource, start, end in assignments:
            self._resources_by_animal.setdefault(animal, set()).add(resource)
            intervals = self._intervals[resource]
            intervals.insert(bisect_right(intervals, (start, end, animal)), (start, end, animal))

    def find_animal(self, resource: str, at: float) -> str | None:
        intervals = self._intervals.get(resource)
        if not intervals:
            return None
        start, end, animal = intervals[-1]
        if at < start:
            started_count = bisect_right(intervals, at, key=lambda interval: interval[0])
            if not started_count:
                return None
            _, end, animal = intervals[started_count - 1]
        return animal if at < end else None

    def get_intervals(self, resource: str) -> Sequence[Interval]:
        """Return the assignments of `resource` in ascending order of their start."""
        return self._intervals.get(resource, ())

    def list_all_resources(self) -> list[str]:
        return [resource for resource, intervals in self._intervals.items() if intervals]

    def has_any_assignment(self, resource: str) -> bool:
        return bool(self._intervals.get(resource))

    def list_resources(self, animal: str, at: float) -> list[str]:
        resources = self._resources_by_animal.get(animal, ())
        return sorted(
            resource for resource in resources if self.find_animal(resource, at) == animal
        )
