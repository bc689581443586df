"""Processor that turns position fixes into daily contacts, activity readings and alerts."""

from datetime import date, timedelta

from edge.common.types.readings import Batch, Fix
from edge.common.types.times import HOUR, compute_day_start, to_datetime, to_local_date
from edge.engine.processor import Processor
from edge.engine.store.key_value import get_value, set_value
from edge.features.herd.context import HerdContext
from edge.features.herd.events import Event, Left, Tag, TagRemoved
from edge.features.proximity import store
from edge.features.proximity.aggregation.accumulator import ProximityContext, get_quarter_end
from edge.features.proximity.aggregation.totals import find_static_tags
from edge.features.proximity.alerts import update_stationary_alerts, update_withdrawal_alerts
from edge.features.proximity.files.layouts import build_layout, read_layout_in_child
from edge.features.proximity.live.stream import PositionStream
from edge.features.proximity.movement import RestPosition, compute_activity, update_rest_positions
from edge.features.proximity.positions.floor_plan import FloorPlan
from edge.features.proximity.positions.sampling import Samples, to_quarter
from edge.features.proximity.publishing import (
    TokenBucket,
    prune_old_days,
    publish_day,
    publish_stored_network,
    publish_transient_day,
)
from edge.features.proximity.types import DayTotals

_IDLE_FLUSH_S = 5
_RENAMED_DAYS_KEY = "proximity_renamed"


class ProximityProcessor(Processor):
    """Adds fixes to the stream, and recounts and publishes the days that they change."""

    context: HerdContext

    def __init__(self, context: HerdContext) -> None:
        super().__init__(context)
        config = context.config
        floor_plan = FloorPlan(build_layout(config.zones, read_layout_in_child))
        self._settings = config.proximity
        self._proximity_context = ProximityContext(
            config.proximity, config.timezone, floor_plan, context.herd.resolve_tag
        )
        self._stream = PositionStream(context, self._proximity_context)
        # Separate buckets, so that a fast replay leaves tokens for the flush at its end.
        self._streaming_bucket = TokenBucket(context.now(), bytes_per_minute=50_000)
        self._idle_bucket = TokenBucket(context.now(), bytes_per_minute=150_000)
        self._last_received_at = context.now()
        # The time up to which each pending day was sampled when it was last published.
        self._published_through: dict[date, float] = {}
        self._last_publish_key: object = None
        self._pruned_hour: float | None = None
        # Separate from the stream's, so that an old file cannot raise an alert.
        self._history_rest_positions: dict[str, RestPosition] = {}
        # Stored days that a changed tag assignment may affect.
        self._renamed_days = get_value(context.db, _RENAMED_DAYS_KEY, set[date]) or set()

    def process_batch(self, batch: Batch) -> None:
        if fixes := batch.get_readings(Fix):
            self._last_received_at = self.context.now()
            self._stream.add_fixes(fixes, is_history=batch.history)
            if batch.history:
                self._evaluate_history(batch, fixes[-1].time)
            else:
                self._evaluate_live(batch)
            self._stream.save_state()

    def flush(self) -> None:
        if self._publish_days(self._idle_bucket):
            self._stream.save_state()
        self._publish_renamed_days()

    def run_maintenance(self) -> None:
        # Other inputs may keep the engine busy, in which case it never calls `flush`.
        if abs(self.context.now() - self._last_received_at) >= _IDLE_FLUSH_S:
            self.flush()
        self._publish_renamed_days()
        if time := self._stream.state.clock.get_retention_time():
            # Pruning when a day closes would let a fast replay clear summaries before they are
            # sent.
            prune_old_days(self.context, self._to_date(time))
            if self._stream.time // HOUR != self._pruned_hour:
                self._pruned_hour = self._stream.time // HOUR
                self._stream.prune_fixes()

    def get_status(self) -> dict[str, object]:
        time = self._stream.time or self._stream.find_last_fix_time()
        return {"position_time": to_datetime(time)} if time else {}

    def on_herd_event(self, event: Event, _in_force: bool) -> None:
        if not isinstance(event, Tag | TagRemoved | Left):
            return
        since = self._to_date(event.at)
        self._published_through.clear()
        days = {day for day in store.load_stored_dates(self.context.db) if day >= since}
        # Only a recount splits a tag's day between two animals.
        if since in days and event.at > compute_day_start(since, self.context.config.timezone):
            self._stream.mark_changed(to_quarter(event.at))
            self._stream.save_state()
        if not days <= self._renamed_days:
            self._renamed_days |= days
            set_value(self.context.db, _RENAMED_DAYS_KEY, self._renamed_days)

    def _evaluate_live(self, batch: Batch) -> None:
        stream, has_samples = self._stream, False
        for samples in stream.pop_quarter_samples():
            has_samples = True
            self._add_activity(batch, samples, stream.rest_positions)
        if has_samples:
            stream.save_rest_positions()
            update_stationary_alerts(self.context, stream.rest_positions, stream.time)
        publish_key = to_quarter(stream.time), self._get_first_open_date()
        if stream.time and publish_key != self._last_publish_key:
            self._last_publish_key = publish_key
            self._publish_days(self._streaming_bucket)

    def _evaluate_history(self, batch: Batch, last_time: float) -> None:
        """Evaluate what precedes `last_time`. A file's fixes arrive in time order."""
        for samples in self._stream.pop_quarter_samples(before=last_time):
            self._add_activity(batch, samples, self._history_rest_positions)
        self._publish_days(None, before=min(self._to_date(last_time), self._get_first_open_date()))

    def _add_activity(
        self, batch: Batch, samples: Samples, rest_positions: dict[str, RestPosition]
    ) -> None:
        update_rest_positions(rest_positions, samples, self._settings.interval_s)
        # Skip reference tags, which would otherwise be reported as resting cows.
        batch.add_readings(
            activity
            for activity in compute_activity(samples, self._proximity_context)
            if rest_positions[str(activity.tag)].is_in_use(activity.time)
            or self.context.herd.is_tag_assigned(str(activity.tag), activity.time)
        )

    def _publish_days(self, bucket: TokenBucket | None, before: date = date.max) -> bool:
        """Publish the changed days before `before`, and return whether there were any.

        `bucket` limits the rate, except for a day's first complete summary.
        """
        stream, pending_days = self._stream, self._stream.state.pending_days
        if min(pending_days, default=date.max) >= before:
            return False
        last_fix_time, first_open = stream.find_last_fix_time(), self._get_first_open_date()
        day, last_day, has_published = date.min, self._to_date(last_fix_time), False
        # Publishing a day may add the next one to `pending_days`.
        while (day := min((d for d in pending_days if d > day), default=date.max)) < before:
            if day > last_day:
                break
            day_end = get_quarter_end(self._proximity_context.get_quarters(day)[-1])
            through, complete = min(day_end, last_fix_time), day < first_open
            is_closing = complete and not store.load_day_row(self.context.db, day).complete
            is_current = self._published_through.get(day) == through
            if is_current and not (complete or stream.day_counter.is_changed(day)):
                continue
            if is_closing or bucket is None or bucket.has_tokens(self.context.now()):
                byte_count = self._publish_day(stream.day_counter.count_day(day, through), complete)
                if bucket and not is_closing:
                    bucket.consume_tokens(byte_count)
                has_published, self._published_through[day] = True, through
                if complete:
                    del pending_days[day], self._published_through[day]
        return has_published

    def _publish_day(self, totals: DayTotals, complete: bool) -> int:
        """Publish `totals` and update what depends on them. Return the summary's bytes."""
        db, day, stream = self.context.db, totals.date, self._stream
        row = store.load_day_row(db, day)
        # A recount has less coverage only if the day's fixes are no longer stored.
        if not (totals.tracks or totals.extents) or (
            complete and row.complete and totals.seen_s < row.seen_s
        ):
            return 0
        if not stream.time:
            # The only fixes so far may have a wrong date, which would be stored as the newest.
            publish_transient_day(self.context, totals)
            return 0
        byte_count = publish_day(self.context, totals, complete=complete)

        next_day = store.find_day(db, day + timedelta(days=1))
        static_tags = find_static_tags(totals, self._settings.static_span_m)
        if next_day and static_tags != set(next_day.static_before):
            stream.mark_changed(self._proximity_context.get_quarters(next_day.date)[-1])
        is_latest_closed = not any(
            day < other_day < self._get_first_open_date() and other_row.complete
            for other_day, other_row in store.load_day_rows(db).items()
        )
        if complete and is_latest_closed and stream.state.pending_days[day]:
            update_withdrawal_alerts(self.context, day, stream.time)
        return byte_count

    def _publish_renamed_days(self) -> None:
        if self._renamed_days:
            for day in sorted(self._renamed_days):
                publish_stored_network(self.context, day)
            self._renamed_days = set()
            set_value(self.context.db, _RENAMED_DAYS_KEY, self._renamed_days)

    def _get_first_open_date(self) -> date:
        return self._to_date(self._stream.time - self._settings.close_after_s)

    def _to_date(self, time: float) -> date:
        return to_local_date(time, self.context.config.timezone)
