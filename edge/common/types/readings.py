"""Parsed and validated sensor readings. Times are epoch seconds."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

from msgspec import Struct


class Reading(Struct, gc=False, omit_defaults=True):
    # The type's name in the input topics and in the status topic's counters.
    kind: ClassVar[str]
    # False for a report that data is missing, which the input counters must not count as data.
    is_counted: ClassVar[bool] = True

    time: float


class Fix(Reading, gc=False):
    """A tag's position, in metres."""

    kind = "position"

    tag: str
    x: float
    y: float


class Activity(Reading, gc=False):
    """An animal's or tag's activity in the interval that starts at `time`. Missing is None."""

    kind = "activity"

    animal: str | None = None
    tag: str | None = None
    steps: float | None = None
    activity: float | None = None
    lying_s: float | None = None
    feeding_s: float | None = None
    alley_s: float | None = None
    rumination_s: float | None = None
    temperature_c: float | None = None
    milk_kg: float | None = None
    # Derived from positions. Separate from `lying_s` and `feeding_s`, which the animal's own sensor
    # may also report.
    distance_m: float | None = None
    cubicle_s: float | None = None
    trough_s: float | None = None


class Climate(Reading):
    kind = "climate"

    pen: str
    values: dict[str, float]


class InputFault(Struct, frozen=True):
    """Input that could not be parsed. `reason` is a fixed counter key; `detail` is logged."""

    kind: str
    reason: str
    detail: str
    count: int = 1


ReadingT = TypeVar("ReadingT", bound=Reading)


class Batch:
    """The readings of one transaction, grouped by type, in arrival order.

    A batch with `history` set comes from an old file: it fills baselines and raises no alerts.
    """

    def __init__(
        self,
        readings: Iterable[Reading] = (),
        *,
        faults: Iterable[InputFault] = (),
        history: bool = False,
    ) -> None:
        self.history = history
        self.by_type: dict[type[Reading], list[Any]] = defaultdict(list)
        self.faults = list(faults)
        self.add_readings(readings)

    def add_readings(self, readings: Iterable[Reading]) -> None:
        by_type = self.by_type
        for reading in readings:
            by_type[type(reading)].append(reading)

    def get_readings(self, reading_type: type[ReadingT]) -> list[ReadingT]:
        return self.by_type.get(reading_type, [])
