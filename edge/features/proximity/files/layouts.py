"""Reads a barn's zones and walls from the config and from a CowView layout file."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

from edge.common.config.zones import MAX_ZONES, ZoneSettings
from edge.common.types.errors import UserError
from edge.features.proximity.positions.types import BED, FEED, ROBOT, BarnLayout, Polygon

_WALLS = "base"
# CowView area names start with their purpose: "bed3", "feedtable1", "deepstraw".
_ZONE_BY_PREFIX = {"bed": BED, "deepstraw": BED, "feed": FEED, "robot": ROBOT, _WALLS: _WALLS}
_MAX_CORNERS = 10_000
_CM_PER_M = 100
# A barn is wider than this, so smaller coordinates are not in centimetres.
_MIN_EXTENT_CM = 300


def read_layout(path: Path) -> BarnLayout:
    from edge.adapters.tables.columns import Column
    from edge.adapters.tables.read import read_table

    numbers = [Column(name, "number") for name in ("pointnum", "Zx", "Zy")]
    columns = [Column("boundary"), Column("type"), *numbers]
    table = read_table(path, columns)
    if not 0 < len(table) <= _MAX_CORNERS:
        raise UserError(f"{path}: has {len(table):,} corners. Give 3 to {_MAX_CORNERS:,}.")
    extent = max(table.get_numbers(a).max() - table.get_numbers(a).min() for a in ("Zx", "Zy"))
    if len(table) > 2 and extent < _MIN_EXTENT_CM:
        raise UserError(f"{path}: Zx and Zy spread over only {extent:g}. Give them in centimetres.")

    areas: dict[tuple[str, str], dict[float, tuple[float, float]]] = defaultdict(dict)
    for boundary, name, point, x, y in zip(
        *(table.get_values(c.name) for c in columns), strict=True
    ):
        areas[boundary, name.casefold()][point] = (x / _CM_PER_M, y / _CM_PER_M)
    zones: dict[str, list[Polygon]] = {}
    for (boundary, name), corners in areas.items():
        if len(corners) < 3:
            raise UserError(f"{path}: boundary {boundary} ({name}) needs at least 3 corners.")
        zones.setdefault(_to_zone_name(name), []).append(
            [corners[point] for point in sorted(corners)]
        )
    return BarnLayout(walls=zones.pop(_WALLS, []), zones=zones)


@cache
def read_layout_in_child(path: Path) -> BarnLayout:
    """Read the layout in a subprocess, to keep Polars out of the daemon's memory."""
    from edge.common.system.subprocesses import call_in_child

    return call_in_child(read_layout, path)


def build_layout(
    settings: ZoneSettings, read: Callable[[Path], BarnLayout] = read_layout
) -> BarnLayout:
    """Merge the configured areas with the layout file's. Configured zones come first."""
    file_layout = read(settings.layout) if settings.layout else BarnLayout()
    zones: dict[str, list[Polygon]] = {}
    for area in settings.areas:
        zones.setdefault(area.zone, []).append(area.corners)
    for zone, polygons in file_layout.zones.items():
        zones.setdefault(zone, []).extend(polygons)
    if len(zones) > MAX_ZONES:
        raise UserError(f"zones: {len(zones)} names, above {MAX_ZONES}. Let areas share a name.")
    return BarnLayout(zones, [*settings.walls, *file_layout.walls])


def _to_zone_name(name: str) -> str:
    matches = (zone for prefix, zone in _ZONE_BY_PREFIX.items() if name.startswith(prefix))
    return next(matches, name.rstrip("0123456789 _") or name)
