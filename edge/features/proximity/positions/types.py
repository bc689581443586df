"""Columnar position fixes and the barn layout. Lengths are in metres."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.readings import Fix

Polygon = Sequence[tuple[float, float]]


class Fixes(Struct, frozen=True, eq=False):
    """Position fixes as parallel arrays, with dictionary-encoded tags."""

    names: list[str]
    # Indices into `names`.
    tag: IntArray
    time: FloatArray
    x: FloatArray
    y: FloatArray

    @classmethod
    def from_readings(cls, fixes: Sequence[Fix]) -> "Fixes":
        codes: dict[str, int] = {}
        tag = [codes.setdefault(fix.tag, len(codes)) for fix in fixes]
        return cls(
            list(codes),
            np.array(tag, np.int32),
            np.array([fix.time for fix in fixes], float),
            np.array([fix.x for fix in fixes], float),
            np.array([fix.y for fix in fixes], float),
        )

    def __len__(self) -> int:
        return len(self.tag)

    def select_rows(self, rows: IntArray | BoolArray | slice) -> "Fixes":
        return Fixes(self.names, self.tag[rows], self.time[rows], self.x[rows], self.y[rows])

    def list_used_tags(self) -> list[int]:
        used: list[int] = np.flatnonzero(np.bincount(self.tag)).tolist()
        return used

    def to_readings(self) -> list[Fix]:
        tags = [self.names[tag] for tag in self.tag.tolist()]
        return list(map(Fix, self.time.tolist(), tags, self.x.tolist(), self.y.tolist()))


def join_fixes(chunks: Sequence[Fixes]) -> Fixes:
    """Concatenate `chunks`, and drop the names that no fix uses."""
    if not chunks:
        return Fixes.from_readings([])
    codes: dict[str, int] = {}
    tags = []
    for chunk in chunks:
        used = chunk.list_used_tags()
        recoded = np.zeros(len(chunk.names), np.int32)
        recoded[used] = [codes.setdefault(chunk.names[tag], len(codes)) for tag in used]
        tags.append(recoded[chunk.tag])
    return Fixes(
        list(codes),
        np.concatenate(tags),
        np.concatenate([chunk.time for chunk in chunks]),
        np.concatenate([chunk.x for chunk in chunks]),
        np.concatenate([chunk.y for chunk in chunks]),
    )


# Zone names with built-in meaning. Any position outside all zones is GENERAL.
BED = "bed"
FEED = "feed"
ROBOT = "robot"
GENERAL = "general"


class BarnLayout(Struct, frozen=True):
    # Each zone's polygons. Where zones overlap, the first takes precedence.
    zones: dict[str, list[Polygon]] = {}
    # Building outlines, if configured.
    walls: list[Polygon] = []
