"""Recounts a day from its stored fixes, with the same accumulator as for files."""

import math
from copy import deepcopy
from datetime import date, timedelta

from edge.engine.store.database import Database
from edge.features.proximity import store
from edge.features.proximity.aggregation.accumulator import (
    ContactAccumulator,
    ProximityContext,
    get_quarter_end,
    sample_quarter,
)
from edge.features.proximity.aggregation.totals import find_static_tags
from edge.features.proximity.live.fix_store import FixStore
from edge.features.proximity.live.version_1 import find_version_1_accumulator
from edge.features.proximity.positions.sampling import QUARTER_S, Samples, to_quarter
from edge.features.proximity.positions.types import Fixes
from edge.features.proximity.types import DayTotals

# The days that fixes up to 48 hours late can change.
_MAX_SNAPSHOTS = 3


class DayCounter:
    """Counts days, and keeps an in-memory snapshot from before each day's last change.

    A recount resumes from the snapshot, so a gateway that is always late costs only its delay.
    """

    def __init__(self, db: Database, fix_store: FixStore, context: ProximityContext) -> None:
        self._db, self._fix_store, self._context = db, fix_store, context
        self._snapshots: dict[date, ContactAccumulator] = {}
        self._first_changed_quarters: dict[date, int] = {}
        self._moving_tags: dict[date, set[str]] = {}

    def mark_changed(self, day: date, quarter: int) -> None:
        self._first_changed_quarters[day] = min(
            quarter, self._first_changed_quarters.get(day, quarter)
        )

    def is_changed(self, day: date) -> bool:
        return day in self._first_changed_quarters

    def get_moving_tags(self, day: date) -> set[str]:
        """Return the tags that the last count of `day` found not to be static."""
        return self._moving_tags.get(day, set())

    def count_day(self, day: date, through: float) -> DayTotals:
        """Return the totals of `day` from the fixes and ticks up to `through`, a time in it."""
        last_quarter = to_quarter(through)
        changed_quarter = min(self._first_changed_quarters.pop(day, last_quarter), last_quarter)
        snapshot = self._snapshots.pop(day, None)
        # A change in the first quarter hour may be to a fix that is held over from the day before.
        is_first = changed_quarter == self._context.get_quarters(day).start
        if snapshot is None or snapshot.quarter > changed_quarter or is_first:
            snapshot = self._create_accumulator(day)
        self._accumulate(snapshot, get_quarter_end(changed_quarter - 2))
        accumulator = deepcopy(snapshot)
        self._accumulate(accumulator, through)

        totals, span_m = accumulator.days[day], self._context.settings.static_span_m
        if yesterday := store.find_day(self._db, day - timedelta(days=1)):
            totals.static_before = sorted(find_static_tags(yesterday, span_m))
        self._snapshots[day] = snapshot
        self._moving_tags[day] = totals.extents.keys() - find_static_tags(totals, span_m)
        for old_day in list(self._snapshots)[:-_MAX_SNAPSHOTS]:
            del self._snapshots[old_day], self._moving_tags[old_day]
        return totals

    def load_samples(self, quarter: int) -> Samples:
        """Return the samples of a whole quarter hour."""
        fixes = [self._load_held_fixes(quarter), self._fix_store.load_fixes(quarter, quarter + 1)]
        return sample_quarter(quarter, fixes, get_quarter_end(quarter), self._context)[0]

    def _create_accumulator(self, day: date) -> ContactAccumulator:
        accumulator = find_version_1_accumulator(self._db, day)
        accumulator = accumulator or ContactAccumulator({day: DayTotals(day)})
        accumulator.quarter = max(accumulator.quarter, self._context.get_quarters(day).start)
        accumulator.held_fixes = self._load_held_fixes(accumulator.quarter)
        return accumulator

    def _accumulate(self, accumulator: ContactAccumulator, through: float) -> None:
        quarters = self._fix_store.iter_quarters(accumulator.quarter, to_quarter(through) + 1)
        for quarter, fixes in quarters:
            accumulator.add_fixes(fixes.select_rows(fixes.time <= through), self._context)
            accumulator.flush_through(min(through, get_quarter_end(quarter)), self._context)
        accumulator.flush_through(through, self._context)

    def _load_held_fixes(self, quarter: int) -> Fixes:
        """Return the earlier fixes that are recent enough to be sampled in `quarter`."""
        max_age_s = self._context.settings.max_age_s
        fixes = self._fix_store.load_fixes(quarter - math.ceil(max_age_s / QUARTER_S), quarter)
        return fixes.select_rows(fixes.time + max_age_s >= quarter * QUARTER_S)
