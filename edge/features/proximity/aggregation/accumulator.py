"""Accumulates unordered fixes into daily totals. Shared by the daemon and file analysis."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo

from msgspec import Struct, field

from edge.common.config.proximity import ProximitySettings
from edge.common.types.times import compute_day_start, to_local_date
from edge.features.proximity.aggregation import totals
from edge.features.proximity.positions.floor_plan import FloorPlan
from edge.features.proximity.positions.sampling import (
    QUARTER_S,
    Samples,
    find_tag_runs,
    resample_fixes,
    select_latest_per_tick,
    split_by_quarter,
    to_quarter,
)
from edge.features.proximity.positions.types import Fixes, join_fixes
from edge.features.proximity.types import DayTotals, TagResolver

MAX_TAGS = 10_000


def get_quarter_end(quarter: int) -> float:
    """Return the last representable timestamp in `quarter`."""
    return math.nextafter((quarter + 1) * QUARTER_S, -math.inf)


@dataclass(frozen=True)
class ProximityContext:
    """Every input of the aggregation other than the fixes."""

    settings: ProximitySettings
    timezone: tzinfo
    floor_plan: FloorPlan
    resolve_tag: TagResolver

    def get_date(self, quarter: int) -> date:
        return to_local_date(quarter * QUARTER_S, self.timezone)

    def get_quarters(self, day: date) -> range:
        """Return the indices of the quarter hours of the local `day`."""
        start, end = (compute_day_start(day + timedelta(days=n), self.timezone) for n in (0, 1))
        return range(math.ceil(start / QUARTER_S), math.ceil(end / QUARTER_S))


def sample_quarter(
    quarter: int, chunks: list[Fixes], through: float, context: ProximityContext
) -> tuple[Samples, Fixes]:
    """Sample the ticks of `quarter` up to `through`. Also return the fixes that outlast it."""
    interval_s, max_age_s = context.settings.interval_s, context.settings.max_age_s
    start, end = quarter * QUARTER_S, (quarter + 1) * QUARTER_S
    stop = min(math.ceil(end / interval_s), math.floor(through / interval_s) + 1)
    ticks = range(math.ceil(start / interval_s), stop)

    fixes = select_latest_per_tick(join_fixes(chunks), interval_s)
    tick, sampled = resample_fixes(fixes, ticks, interval_s, max_age_s)
    zone = context.floor_plan.find_zones(sampled.x, sampled.y)
    _, last_rows = find_tag_runs(fixes.tag)
    held_fixes = fixes.select_rows(last_rows[fixes.time[last_rows] + max_age_s >= end])
    return Samples(quarter, ticks, tick, sampled, zone), held_fixes


class ContactAccumulator(Struct, eq=False):
    """Buffers fixes by quarter hour, and samples each quarter into its day's totals."""

    days: dict[date, DayTotals] = {}
    # Fixes that are not sampled yet, by quarter-hour index.
    unsampled: dict[int, Fixes] = field(name="waiting", default_factory=dict)
    # Each tag's last fix before `quarter`, which is the first unsampled quarter hour.
    held_fixes: Fixes = field(name="held", default_factory=lambda: Fixes.from_readings([]))
    quarter: int = 0

    def add_fixes(self, fixes: Fixes, context: ProximityContext) -> None:
        """Buffer `fixes`, which must pass `FloorPlan.is_possible`. Idempotent."""
        for quarter, chunk in self.reduce_fixes(fixes, context):
            if quarter in self.unsampled:
                merged = join_fixes([self.unsampled[quarter], chunk])
                chunk = select_latest_per_tick(merged, context.settings.interval_s)
            self.unsampled[quarter] = chunk

    def reduce_fixes(self, fixes: Fixes, context: ProximityContext) -> Iterator[tuple[int, Fixes]]:
        """Update the tags' extents, and yield each quarter's latest fix per tag and tick."""
        for quarter, chunk in split_by_quarter(fixes):
            day = self._get_day_totals(quarter, context)
            totals.update_extents(day, chunk, context.settings.static_span_m)
            yield quarter, select_latest_per_tick(chunk, context.settings.interval_s)

    def flush_through(self, through: float, context: ProximityContext) -> None:
        """Accumulate every tick up to `through`.

        If `through` is inside a quarter hour, the rest of it is skipped: do that only at the end of
        input.
        """
        for samples in self.iter_samples(through, context):
            self.add_samples(samples, context)

    def iter_samples(self, through: float, context: ProximityContext) -> Iterator[Samples]:
        """Consume the fixes up to `through`, and yield each quarter's samples.

        It does not use `days`, so it may run in another thread than `add_samples`.
        """
        last_quarter = to_quarter(through)
        while (quarter := self.quarter) <= last_quarter:
            if not (self.held_fixes or quarter in self.unsampled):
                self.quarter = min([*self.unsampled, last_quarter + 1])
                continue
            chunks = [self.held_fixes]
            if quarter in self.unsampled:
                chunks.append(self.unsampled.pop(quarter))
            samples, self.held_fixes = sample_quarter(quarter, chunks, through, context)
            self.quarter += 1
            if samples.fixes:
                yield samples

    def add_samples(self, samples: Samples, context: ProximityContext) -> None:
        settings, day = context.settings, self._get_day_totals(samples.quarter, context)
        yesterday = self.days.get(day.date - timedelta(days=1))
        if yesterday and not day.tracks:
            day.static_before = sorted(totals.find_static_tags(yesterday, settings.static_span_m))
        totals.accumulate_samples(
            day, samples, context.floor_plan.zones, settings, context.resolve_tag
        )

    def _get_day_totals(self, quarter: int, context: ProximityContext) -> DayTotals:
        today = context.get_date(quarter)
        return self.days.setdefault(today, DayTotals(today))
