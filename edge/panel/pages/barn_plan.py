"""The barn's floor plan with one animal marked, as SVG geometry in metres."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from edge.features.proximity.files.layouts import build_layout, read_layout_in_child
from edge.features.proximity.locations import Location
from edge.features.proximity.positions.types import Polygon
from edge.panel.context import PageContext

Point = tuple[float, float]

_MAX_OTHER_ANIMALS = 500
_MARGIN_M = 2


@dataclass(frozen=True)
class BarnPlan:
    """The y axis points up, as in the positioning system, so the template mirrors it."""

    # The left edge, the bottom edge, the width and the height.
    bounds: tuple[float, float, float, float]
    # SVG paths.
    walls: str
    zones: dict[str, str]
    # They outline the barn where no layout is configured.
    other_animals: str
    location: Location


def build_barn_plan(context: PageContext, animal: str) -> BarnPlan | None:
    """Return the plan, or None if `animal` has no current position."""
    location = context.locations.get(animal)
    if location is None:
        return None
    layout = build_layout(context.config.zones, read_layout_in_child)
    others = [(o.x, o.y) for o in islice(context.locations.values(), _MAX_OTHER_ANIMALS)]
    polygons = [*layout.walls, *(p for polygons in layout.zones.values() for p in polygons)]
    corners = [corner for polygon in polygons for corner in polygon]
    xs, ys = zip((location.x, location.y), *(corners or others), strict=True)
    left, bottom = min(xs) - _MARGIN_M, min(ys) - _MARGIN_M
    return BarnPlan(
        bounds=(left, bottom, max(xs) + _MARGIN_M - left, max(ys) + _MARGIN_M - bottom),
        walls=_format_polygons(layout.walls),
        zones={zone: _format_polygons(polygons) for zone, polygons in layout.zones.items()},
        other_animals="".join(f"M{_format_point(point)}h0" for point in others),
        location=location,
    )


def _format_polygons(polygons: Iterable[Polygon]) -> str:
    return "".join(f"M{'L'.join(map(_format_point, polygon))}Z" for polygon in polygons)


def _format_point(point: Point) -> str:
    return f"{point[0]:.1f} {point[1]:.1f}"
