"""The barn's floor plan: bounds for valid fixes, and zone lookup."""

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.limits import YEAR_2100
from edge.features.proximity.positions.types import GENERAL, BarnLayout, Fixes, Polygon

# Half the Earth's circumference, so that map coordinates such as UTM are valid.
MAX_COORDINATE_M = 2e7
# Positions are accurate to about a metre, and least accurate near walls.
WALL_MARGIN_M = 5


class FloorPlan:
    def __init__(self, layout: BarnLayout) -> None:
        self._polygons = [
            (index, np.array(corners))
            for index, polygons in enumerate(layout.zones.values())
            for corners in polygons
        ]
        self._low, self._high = _compute_bounds(layout.walls)
        # GENERAL is the fallback and comes last, so a lower index is more specific.
        self.zones = [*layout.zones, GENERAL]

    def is_possible(self, fixes: Fixes) -> BoolArray:
        """Return a mask of the fixes within the bounds. NaN fails every comparison."""
        low, high = self._low, self._high
        inside: BoolArray = (fixes.x >= low[0]) & (fixes.x <= high[0])
        inside &= (fixes.y >= low[1]) & (fixes.y <= high[1])
        return inside & (fixes.time >= 0) & (fixes.time <= YEAR_2100)

    def find_zones(self, x: FloatArray, y: FloatArray) -> IntArray:
        zone = np.full(len(x), len(self.zones) - 1)
        for index, corners in reversed(self._polygons):
            (left, bottom), (right, top) = corners.min(axis=0), corners.max(axis=0)
            in_bounding_box = np.flatnonzero(
                (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
            )
            zone[
                in_bounding_box[_is_inside_polygon(corners, x[in_bounding_box], y[in_bounding_box])]
            ] = index
        return zone


def _compute_bounds(walls: list[Polygon]) -> tuple[FloatArray, FloatArray]:
    """Return one bounding box for all buildings, because cows walk between them."""
    if not walls:
        return np.full(2, -MAX_COORDINATE_M), np.full(2, MAX_COORDINATE_M)
    corners = np.concatenate(walls)
    return corners.min(axis=0) - WALL_MARGIN_M, corners.max(axis=0) + WALL_MARGIN_M


def _is_inside_polygon(corners: FloatArray, x: FloatArray, y: FloatArray) -> BoolArray:
    """Test points by ray casting: a ray from inside crosses an odd number of edges."""
    inside = np.zeros(len(x), bool)
    vertices = corners.tolist()
    for (x0, y0), (x1, y1) in zip(vertices, vertices[1:] + vertices[:1], strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * ((x1 - x0) / (y1 - y0)))
    return inside
