"""Today's worklist, as `<device>/worklist` and `penside today` give it to other programs."""

from datetime import date
from typing import Literal

from msgspec import Struct

from edge.common.types.alerts import Urgency


class Position(Struct, frozen=True):
    """In the positioning system's coordinates, in metres."""

    x: float
    y: float
    zone: str | None


class WorklistLine(Struct, frozen=True, kw_only=True):
    section: str
    # None if the line is about equipment or a pen.
    animal: str | None
    # The ids by which readers and positioning systems know the animal.
    tags: list[str]
    # What to do, by when, why, and where the animal is.
    text: str
    urgency: Urgency
    group: str | None
    stall: str | None
    position: Position | None
    # The id of the alert that the line comes from.
    alert: str | None


class Worklist(Struct, frozen=True, kw_only=True):
    date: date
    # `count` and `sections` include any lines that the size limit cut from `items`.
    count: int
    urgency: Urgency | Literal["none"]
    sections: dict[str, int]
    items: list[WorklistLine]
