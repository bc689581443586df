"""The `zones` config section."""

from typing import Annotated

from pydantic import AfterValidator, Field

from edge.common.config.base import ConfigPath, ConfigSection

MAX_ZONES = 50


def _normalize_zone_name(name: str) -> str:
    if not 0 < len(name) <= 40 or "+" in name:
        raise ValueError("a zone name must have 1 to 40 characters and no '+', which joins zones")
    return name.casefold()


Polygon = Annotated[tuple[tuple[float, float], ...], Field(min_length=3, max_length=1000)]


class ZoneArea(ConfigSection):
    zone: Annotated[str, AfterValidator(_normalize_zone_name)]
    corners: Polygon


class ZoneSettings(ConfigSection):
    """The areas of the barn, in the positioning system's coordinates, in metres."""

    areas: Annotated[tuple[ZoneArea, ...], Field(max_length=1000)] = ()
    # A CowView layout file. Its zones are appended to `areas`.
    layout: ConfigPath | None = None
    # Polygons that enclose every reachable position. A fix far outside them is invalid.
    walls: tuple[Polygon, ...] = ()
