"""Writes daily proximity totals to the store, the MQTT message queue and the outbox."""

from datetime import date, timedelta

from msgspec import Raw, json

from edge.common.types.times import MINUTE
from edge.engine.store.message_queue import Retention
from edge.features.herd.context import HerdContext
from edge.features.proximity import store
from edge.features.proximity.aggregation.totals import build_contacts
from edge.features.proximity.pairs import build_day_network
from edge.features.proximity.queries import load_stored_contacts
from edge.features.proximity.summary import iter_summaries
from edge.features.proximity.types import Contacts, DayTotals

_BURST_BYTES = 50_000_000
_BROKER_RETENTION = timedelta(days=7)


class TokenBucket:
    """Rate limit, in bytes, on summaries of open days, to limit SD card writes.

    A gateway that sends in bursts triggers a flush every few seconds, and a large herd's summary is
    megabytes.
    """

    def __init__(self, now: float, bytes_per_minute: int) -> None:
        self._bytes_per_s = bytes_per_minute / MINUTE
        self._tokens, self._refilled_at = float(_BURST_BYTES), now

    def has_tokens(self, now: float) -> bool:
        self._tokens = min(
            self._tokens + abs(now - self._refilled_at) * self._bytes_per_s, _BURST_BYTES
        )
        self._refilled_at = now
        return self._tokens > 0

    def consume_tokens(self, byte_count: int) -> None:
        self._tokens -= byte_count


def publish_day(context: HerdContext, totals: DayTotals, *, complete: bool) -> int:
    """Store the day, and publish its summary and network. Return the summary's bytes."""
    day, previous_row = (
        _build_named_contacts(context, totals, complete),
        store.load_day_row(context.db, totals.date),
    )
    part_sizes = _enqueue_summaries(context, day, previous_row, "retained")
    row = store.DayRow(previous_row.version + 1, len(part_sizes), complete, totals.seen_s)
    store.save_day(context.db, totals, row)
    _put_day_network(context, day)
    return sum(part_sizes)


def publish_transient_day(context: HerdContext, totals: DayTotals) -> None:
    """Publish a summary that is neither retained nor stored, for an unverified date."""
    _enqueue_summaries(
        context, _build_named_contacts(context, totals, complete=False), store.DayRow(), "once"
    )


def publish_stored_network(context: HerdContext, target_date: date) -> None:
    """Put a stored day in the outbox again, resolved with the current tag assignments."""
    for day in list(
        load_stored_contacts(context.db, context.config.proximity, context.herd, 1, target_date)
    ):
        _put_day_network(context, day)


def prune_old_days(context: HerdContext, today: date) -> None:
    """Clear expired retained summaries, and delete days beyond `proximity.keep_days`.

    A summary expires `_BROKER_RETENTION` before the last closed day. Days after `today` come from
    a wrong clock, and displace no others.
    """
    rows = {day: row for day, row in store.load_day_rows(context.db).items() if day <= today}
    last_closed = max((day for day, row in rows.items() if row.complete), default=date.min)
    expired_dates = set(list(rows)[: -context.config.proximity.keep_days])
    for day, row in rows.items():
        if day in expired_dates or last_closed - day >= _BROKER_RETENTION:
            for part in range(1, row.parts + 1):
                context.message_queue.clear_retained(
                    _build_summary_topic(context, day.isoformat(), part)
                )
    store.delete_days(context.db, expired_dates)


def _build_named_contacts(context: HerdContext, totals: DayTotals, complete: bool) -> Contacts:
    span_m = context.config.proximity.static_span_m
    return build_contacts(totals, span_m, context.herd.resolve_tag, complete=complete)


def _enqueue_summaries(
    context: HerdContext, day: Contacts, previous_row: store.DayRow, lifetime: Retention
) -> list[int]:
    """Enqueue each part of the day's summary, and return the parts' sizes in bytes."""
    part_sizes = []
    for summary in iter_summaries(day, previous_row.version + 1, min_part_count=previous_row.parts):
        payload = json.encode(summary)
        context.message_queue.enqueue_message(
            _build_summary_topic(context, day.date, summary.part), Raw(payload), lifetime
        )
        part_sizes.append(len(payload))
    return part_sizes


def _build_summary_topic(context: HerdContext, day: str, part: int) -> str:
    part_suffix = [str(part)] if part > 1 else []
    return context.config.topics.build_device_topic("proximity", day, *part_suffix)


def _put_day_network(context: HerdContext, day: Contacts) -> None:
    network = build_day_network(day, context.config.proximity.edge_above_s)
    context.outbox.put_timestamped_record(
        "proximity", f"{context.config.device}/{day.date}", network, context.now()
    )
