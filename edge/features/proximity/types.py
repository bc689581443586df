"""Daily proximity data: stored totals by tag, and published contacts by animal."""

from collections.abc import Callable
from datetime import date

import numpy as np
from msgspec import Struct, field

from edge.common.types.arrays import FloatArray, IntArray

# Maps (tag, time) to the id of the animal that wore the tag.
TagResolver = Callable[[str, float], str]


class KeyedSeconds(Struct, frozen=True, eq=False):
    """Parallel arrays of sorted unique keys and their accumulated seconds."""

    keys: IntArray = field(default_factory=lambda: np.zeros(0, np.int64))
    seconds: IntArray = field(default_factory=lambda: np.zeros(0, np.int32))


class Track(Struct, array_like=True):
    """An interval in which a tag was on one animal.

    The animal is resolved when the day is read, so that a backdated tag assignment still applies.
    """

    tag: str
    first: float
    last: float
    seen_s: int = 0


class DayTotals(Struct, eq=False):
    """One day's accumulated totals by track. Stored, so encoded field names are fixed."""

    date: date
    # Bounding box of each tag's fixes: (min x, min y, max x, max y).
    extents: dict[str, tuple[float, float, float, float]] = {}
    # The previous day's static tags, used for tags with no fix today.
    static_before: list[str] = []
    tracks: list[Track] = []
    zones: list[str] = []
    pairs: KeyedSeconds = field(default_factory=KeyedSeconds)
    occupancy: KeyedSeconds = field(name="places", default_factory=KeyedSeconds)

    @property
    def seen_s(self) -> int:
        return sum(track.seen_s for track in self.tracks)


class Contacts(Struct, frozen=True, eq=False, kw_only=True):
    """One day's contact seconds by animal pair and zone. Rows of the same pair add up."""

    date: str
    animals: list[str]
    zones: list[str]
    # Parallel arrays. `a` < `b` index `animals`, and `zone` indexes `zones`.
    a: IntArray
    b: IntArray
    zone: IntArray
    seconds: FloatArray
    complete: bool = True
    # False if `animals` are matrix row numbers, which are not stable between days.
    has_animal_ids: bool = True
    static_tags: list[str] = []
    # Seconds for which each animal's position was known, if the source provides them.
    seen_s: FloatArray | None = None
    # Rows of (x, y, animal-seconds) for the 1 m cell whose lower corner is (x, y).
    occupancy: IntArray = field(default_factory=lambda: np.zeros((0, 3), np.int64))


class Pair(Struct, frozen=True, gc=False):
    a: str
    b: str
    seconds: float
    zones: dict[str, float] = {}


class DayNetwork(Struct, frozen=True):
    """A day's outbox record. Each edge is two indices into `animals`, and the seconds."""

    date: str
    complete: bool
    edge_above_s: float
    animals: list[str]
    edges: list[tuple[int, int, int]]
