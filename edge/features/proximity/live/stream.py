"""Validates and stores arriving fixes, and tracks the days and quarter hours that they change."""

import operator
from collections.abc import Iterator
from datetime import date

import numpy as np
from msgspec import Struct, structs

from edge.common.types.arrays import FloatArray
from edge.common.types.confirmed_time import ConfirmedTime, Tolerances
from edge.common.types.readings import Fix
from edge.common.types.times import DAY, HOUR, MINUTE, to_datetime
from edge.engine.store.key_value import get_value, set_value
from edge.features.herd.context import HerdContext
from edge.features.proximity import store
from edge.features.proximity.aggregation.accumulator import (
    MAX_TAGS,
    ProximityContext,
    get_quarter_end,
)
from edge.features.proximity.live.day_counter import DayCounter
from edge.features.proximity.live.fix_store import FixStore
from edge.features.proximity.live.tag_limit import TagLimiter
from edge.features.proximity.live.version_1 import VERSION_1_SOURCES, pop_version_1_state
from edge.features.proximity.movement import RestPosition
from edge.features.proximity.positions.sampling import (
    Samples,
    compute_quarters,
    select_significant_fixes,
    split_by_quarter,
    to_quarter,
)
from edge.features.proximity.positions.types import Fixes, join_fixes

STATE_KEY = "positions"
_REST_POSITIONS_KEY = "rest_positions"
# Less than the default `close_after_s`, so that one fix cannot close a day before midnight.
_STEP_S = 5 * MINUTE
_MIN_WINDOW_S = 2 * DAY
# A quarter hour is evaluated when it has had no fix for this long, in confirmed time.
_SETTLE_S = MINUTE
_TAG_EXPIRY_S = 2 * DAY
# More votes come from invalid tag ids, and would be rewritten at every commit.
_MAX_STORED_VOTES = 1000
_MAX_STORED_FIX_BYTES = 250_000_000
_get_time_and_tag = operator.attrgetter("time", "tag")


class StreamState(Struct):
    clock: ConfirmedTime
    # The quarter hours with unevaluated fixes, and the confirmed time at which each has settled.
    pending_quarters: dict[int, float] = {}
    # The days that are open or have unpublished changes, and whether live fixes caused those.
    pending_days: dict[date, bool] = {}


class PositionStream:
    """The durable state of the position input. Live fixes and files share it."""

    def __init__(self, context: HerdContext, proximity_context: ProximityContext) -> None:
        self._context, self._proximity_context = context, proximity_context
        db, settings = context.db, proximity_context.settings
        self._tolerances = Tolerances(_STEP_S, max(settings.late_s, _MIN_WINDOW_S))
        self._fix_store = FixStore(db, settings.interval_s)
        self._tag_limiter = TagLimiter(context.herd.is_tag_assigned, settings.static_span_m)
        self.day_counter = DayCounter(db, self._fix_store, proximity_context)
        self.rest_positions = (
            store.load_checkpoint(db, _REST_POSITIONS_KEY, dict[str, RestPosition]) or {}
        )
        stored_state = get_value(db, STATE_KEY, StreamState)
        self.state = stored_state or StreamState(ConfirmedTime())
        if stored_state is None:
            self._migrate_version_1()
        self._tag_limiter.reset_tags(self.rest_positions)

    @property
    def time(self) -> float:
        """The confirmed time, or 0."""
        return self.state.clock.time

    def add_fixes(self, readings: list[Fix], *, is_history: bool) -> None:
        """Store the valid `readings`, and count the others. History is never late."""
        readings, fixes = self._select_valid(readings)
        if not fixes:
            return
        previous_time = self.time
        new_readings = [r for r in readings if r.time > previous_time] if is_history else readings
        self.state.clock.observe_timestamps(
            map(_get_time_and_tag, new_readings),
            self._tolerances,
            self._context.now(),
            self._count_active_tags(),
        )
        # The confirmed time at which each fix arrived, so that batch boundaries do not matter.
        arrival_times = np.maximum.accumulate(np.maximum(fixes.time, previous_time))
        arrival_times = np.minimum(arrival_times, self.time)
        if not is_history:
            fixes, arrival_times = self._drop_late_fixes(fixes, arrival_times)
        self._store_fixes(fixes, arrival_times, is_live=not is_history)

    def pop_quarter_samples(self, before: float | None = None) -> Iterator[Samples]:
        """Yield each pending quarter hour that has settled, or that ends before `before`."""
        pending = self.state.pending_quarters
        end_quarter = to_quarter(min(self.time, before or 0))
        for quarter in sorted(pending):
            if quarter < end_quarter if before else pending[quarter] <= self.time:
                del pending[quarter]
                self._fix_store.compact_quarter(quarter)
                yield self.day_counter.load_samples(quarter)

    def find_last_fix_time(self) -> float:
        """Return the time up to which ticks are sampled.

        It passes the confirmed time by up to an hour for a tag that has reported in step before.
        """
        votes = self.state.clock.ahead
        if not (self.time and votes):
            return self.time or max((vote.latest[-1] for vote in votes.values()), default=0)
        quarter = to_quarter(self.time)
        fixes = self._fix_store.load_fixes(quarter - 1, quarter + 1)
        known_tags = {fixes.names[tag] for tag in fixes.tag[fixes.time <= self.time].tolist()}
        known_tags |= self.rest_positions.keys()
        times = [time for tag in known_tags & votes.keys() for time in votes[tag].latest]
        return max((time for time in times if time <= self.time + HOUR), default=self.time)

    def mark_changed(self, quarter: int, *, is_live: bool = False) -> None:
        day = self._proximity_context.get_date(quarter)
        self.day_counter.mark_changed(day, quarter)
        self.state.pending_days[day] = is_live or self.state.pending_days.get(day, False)

    def save_state(self) -> None:
        state, clock = self.state, self.state.clock
        if len(clock.ahead) + len(clock.behind) > _MAX_STORED_VOTES:
            state = structs.replace(state, clock=structs.replace(clock, ahead={}, behind={}))
        set_value(self._context.db, STATE_KEY, state)

    def save_rest_positions(self) -> None:
        """Save `rest_positions` without the expired tags, which also frees their slots."""
        self.rest_positions = {
            tag: position
            for tag, position in self.rest_positions.items()
            if abs(position.seen - self.time) < _TAG_EXPIRY_S
        }
        store.save_checkpoint(self._context.db, _REST_POSITIONS_KEY, self.rest_positions)
        self._tag_limiter.reset_tags(self.rest_positions)

    def prune_fixes(self) -> None:
        """Delete the fixes of deleted days and beyond the quota, and those far in the future."""
        context, state = self._proximity_context, self.state
        stored_dates = store.load_stored_dates(self._context.db)
        first_to_keep = max(
            context.get_quarters(stored_dates[0]).start if stored_dates else 0,
            self._fix_store.find_first_quarter_within(_MAX_STORED_FIX_BYTES),
        )
        oldest_open_day = context.get_date(
            to_quarter(state.clock.get_retention_time() - self._tolerances.window_s)
        )
        first_needed = context.get_quarters(min([oldest_open_day, *state.pending_days])).start
        self._fix_store.delete_quarters(0, min(first_to_keep, first_needed) - 1)

        # A stored day was once confirmed, and a day with votes may yet be.
        last_time = max(
            [self.time + self._tolerances.window_s]
            + [vote.latest[-1] for vote in state.clock.ahead.values()]
        )
        last_day = context.get_date(to_quarter(last_time))
        for day in [day for day in state.pending_days if day > last_day]:
            del state.pending_days[day]
            quarters = context.get_quarters(day)
            for quarter in quarters:
                state.pending_quarters.pop(quarter, None)
            if day not in stored_dates:
                self._fix_store.delete_quarters(quarters.start, quarters.stop)
        self.save_state()

    def _select_valid(self, readings: list[Fix]) -> tuple[list[Fix], Fixes]:
        """Drop and count the fixes that are impossible or beyond the tag limit."""
        fixes = Fixes.from_readings(readings)
        possible = self._proximity_context.floor_plan.is_possible(fixes)
        if possible.all() and self._tag_limiter.try_admit_all(fixes.names):
            return readings, fixes
        example = readings[int(possible.argmin())]
        self._count_dropped("impossible", int((~possible).sum()), f"For example {example}.")
        readings, refused_count = self._tag_limiter.select_admitted(
            fixes.select_rows(possible).to_readings()
        )
        self._count_dropped("too_many_tags", refused_count, f"The limit is {MAX_TAGS:,} tags.")
        return readings, Fixes.from_readings(readings)

    def _drop_late_fixes(self, fixes: Fixes, arrival_times: FloatArray) -> tuple[Fixes, FloatArray]:
        late_s = self._proximity_context.settings.late_s
        is_late = fixes.time < arrival_times - late_s
        # If the wall clock agrees with such a fix, the confirmed time is about to be corrected.
        if self.time - self._context.now() > self._tolerances.window_s:
            is_late &= abs(fixes.time - self._context.now()) > HOUR
        if not is_late.any():
            return fixes, arrival_times
        self._count_dropped(
            "late",
            int(is_late.sum()),
            f"They are over {late_s:g} s (proximity.late_s) before {to_datetime(self.time)}. "
            "To merge old fixes, put them in the watched directory.",
        )
        return fixes.select_rows(~is_late), arrival_times[~is_late]

    def _store_fixes(self, fixes: Fixes, arrival_times: FloatArray, *, is_live: bool) -> None:
        context, pending = self._proximity_context, self.state.pending_quarters
        # Arrival times never decrease, so the last fix of each quarter hour has its latest.
        quarters, reversed_rows = np.unique(compute_quarters(fixes)[::-1], return_index=True)
        last_arrivals = dict(
            zip(quarters.tolist(), arrival_times[::-1][reversed_rows].tolist(), strict=True)
        )
        for quarter, chunk in split_by_quarter(fixes):
            moving_tags = self.day_counter.get_moving_tags(context.get_date(quarter))
            self._fix_store.append_chunk(
                quarter, select_significant_fixes(chunk, context.settings.interval_s, moving_tags)
            )
            last_held = to_quarter(float(chunk.time.max()) + context.settings.max_age_s)
            for changed in range(quarter, last_held + 1):
                self.mark_changed(changed, is_live=is_live)
                settled_at = max(get_quarter_end(changed), last_arrivals[quarter]) + _SETTLE_S
                pending[changed] = max(settled_at, pending.get(changed, 0))

    def _count_active_tags(self) -> int:
        """Return the number of tags that were sampled in the last hour, or else of all tags."""
        since = self.time - HOUR
        active_count = sum(position.seen > since for position in self.rest_positions.values())
        return active_count or len(self._tag_limiter.tags)

    def _count_dropped(self, reason: str, count: int, message: str) -> None:
        self._context.counters.count_dropped(Fix.kind, reason, count, message)

    def _migrate_version_1(self) -> None:
        for source in VERSION_1_SOURCES:
            previous, is_live = pop_version_1_state(self._context.db, source), source == "live"
            fixes, counted_fixes = previous.unsampled_fixes, [previous.held_fixes]
            self.state.clock.time = self.time or previous.confirmed_time
            if is_live or not self._is_published(fixes):
                self.state.pending_days |= dict.fromkeys(previous.open_days, is_live)
                self._store_fixes(fixes, np.zeros(len(fixes)), is_live=is_live)
            else:
                counted_fixes.append(fixes)
            for quarter, chunk in split_by_quarter(join_fixes(counted_fixes)):
                self._fix_store.append_chunk(quarter, chunk)
            if is_live:
                self.rest_positions = previous.rest_positions
        self.save_rest_positions()
        self.save_state()

    def _is_published(self, fixes: Fixes) -> bool:
        """Return whether a stored day was sampled up to the last of `fixes`."""
        context, last_time = self._proximity_context, float(fixes.time.max(initial=0))
        day = store.find_day(self._context.db, context.get_date(to_quarter(last_time)))
        tracks = day.tracks if day else []
        return any(track.last + context.settings.interval_s > last_time for track in tracks)
