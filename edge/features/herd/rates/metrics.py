"""The herd's figures, summed from samples that each depend on one animal only."""

from collections import Counter
from dataclasses import astuple, dataclass
from datetime import date, tzinfo
from functools import cached_property
from operator import add
from typing import Literal, NamedTuple, get_args

from edge.common.config.herd import HerdSettings
from edge.common.types.times import to_local_date

Metric = Literal[
    "cow_hits",
    "sow_hits",
    "calendar_hits",
    "cow_conception",
    "heifer_conception",
    "service_21d",
    "pregnancy_21d",
    "days_open",
    "sow_conception",
    "farrowing",
    "wean_to_service",
]
# These are means in days. The others are fractions.
DAY_METRICS: tuple[Metric, ...] = ("days_open", "wean_to_service")
PERIOD_DAYS = 21

# A period is covered if services were recorded from this close to its start and to its end.
_COVERAGE_TOLERANCE_DAYS = 3
# Bought animals bring an incomplete service each, which must not invalidate a period.
_MAX_INCOMPLETE_FRACTION = 0.1


class MetricSample(NamedTuple):
    """One case. A "service" sample only marks the `day` of a cow's insemination."""

    metric: Metric | Literal["service"]
    # 1 or 0 for a rate, or a number of days. None if no outcome was recorded.
    value: int | None = None
    # False if the animal's history may have gaps, as after the import of a list.
    is_complete: bool = True
    # For a 21-day rate, the ordinal of the period's first date.
    day: int | None = None


@dataclass(frozen=True)
class RateWindow:
    """The local dates that the figures cover, as ordinals. `end` is exclusive."""

    start: int
    end: int
    now: float
    zone: tzinfo
    settings: HerdSettings

    @classmethod
    def from_dates(
        cls, first: date | None, last: date | None, now: float, zone: tzinfo, settings: HerdSettings
    ) -> "RateWindow":
        today = to_local_date(now, zone)
        end = min((last or today).toordinal(), today.toordinal()) + 1
        return cls(first.toordinal() if first else 1, end, now, zone, settings)

    @cached_property
    def today(self) -> int:
        return self.to_day(self.now)

    def to_day(self, at: float) -> int:
        return to_local_date(at, self.zone).toordinal()

    def __contains__(self, day: int) -> bool:
        return self.start <= day < self.end


@dataclass
class Rate:
    total: int = 0
    cases: int = 0
    unknown: int = 0
    # Cases that are left out because their history may have gaps.
    incomplete: int = 0

    @property
    def mean(self) -> float | None:
        return self.total / self.cases if self.cases else None

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(*map(add, astuple(self), astuple(other)))


def aggregate_rates(sample_counts: Counter[MetricSample]) -> dict[Metric, Rate]:
    samples = +sample_counts
    period_starts = {s.day for s in samples if s.metric != "service" and s.day is not None}
    services = Counter({s: count for s, count in samples.items() if s.metric == "service"})
    covered = {None, *(day for day in period_starts if _is_covered(day, services))}
    rates: dict[str, Rate] = {}
    for sample, count in samples.items():
        rate = rates.setdefault(sample.metric, Rate())
        if not sample.is_complete or sample.day not in covered:
            rate.incomplete += count
        elif sample.value is None:
            rate.unknown += count
        else:
            rate.total += sample.value * count
            rate.cases += count
    return {metric: rates[metric] for metric in get_args(Metric) if metric in rates}


def _is_covered(start: int, services: Counter[MetricSample]) -> bool:
    """Return whether the herd's services are all recorded for the period from day `start`."""
    end = start + PERIOD_DAYS
    complete_days = [sample.day or 0 for sample in services if sample.is_complete]
    counts: Counter[bool] = Counter()
    for sample, count in services.items():
        if start <= (sample.day or 0) < end:
            counts[sample.is_complete] += count
    return (
        bool(complete_days)
        and min(complete_days) <= start + _COVERAGE_TOLERANCE_DAYS
        and max(complete_days) >= end - 1 - _COVERAGE_TOLERANCE_DAYS
        and counts[False] <= _MAX_INCOMPLETE_FRACTION * counts.total()
    )
