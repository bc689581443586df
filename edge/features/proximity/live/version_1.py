"""Reads the position state of store version 1, which has totals in place of sampled fixes.

Its checkpoints stay in the store unchanged, because the days that were open at the upgrade can
only be recounted from them.
"""

from datetime import date
from typing import NamedTuple

from msgspec import Struct, field

from edge.engine.store.database import Database
from edge.features.proximity import store
from edge.features.proximity.aggregation.accumulator import ContactAccumulator
from edge.features.proximity.movement import RestPosition
from edge.features.proximity.positions.types import Fixes, join_fixes

# In order of precedence.
VERSION_1_SOURCES = ("live", "history")


class _Watermark(Struct):
    time: float = 0


class _Aggregator(Struct):
    clock: _Watermark = field(default_factory=_Watermark)
    ledger: ContactAccumulator = field(default_factory=ContactAccumulator)
    fresh: list[Fixes] = []
    ahead: Fixes = field(default_factory=lambda: join_fixes([]))


class _Checkpoint(Struct):
    live: _Aggregator = field(default_factory=_Aggregator)
    spots: dict[str, RestPosition] = {}


class _JournalEntry(Struct, array_like=True):
    watermark: _Watermark
    fixes: Fixes


class Version1State(NamedTuple):
    """The state of one source: live fixes, or files."""

    confirmed_time: float
    open_days: list[date]
    unsampled_fixes: Fixes
    # Each tag's last sampled fix, which still stands at the next ticks.
    held_fixes: Fixes
    rest_positions: dict[str, RestPosition]


def pop_version_1_state(db: Database, source: str) -> Version1State:
    """Return the state of `source`, and delete its journal."""
    checkpoint = store.load_checkpoint(db, source, _Checkpoint) or _Checkpoint()
    aggregator, journal = checkpoint.live, store.pop_journal(db, source, _JournalEntry)
    ledger = aggregator.ledger
    chunks = [*ledger.unsampled.values(), *aggregator.fresh, aggregator.ahead]
    return Version1State(
        (journal[-1].watermark if journal else aggregator.clock).time,
        list(ledger.days),
        join_fixes(chunks + [entry.fixes for entry in journal]),
        ledger.held_fixes,
        checkpoint.spots,
    )


def find_version_1_accumulator(db: Database, day: date) -> ContactAccumulator | None:
    """Return the totals that `day` had at the upgrade, if it was open then."""
    for source in VERSION_1_SOURCES:
        checkpoint = store.load_checkpoint(db, source, _Checkpoint)
        if checkpoint and day in (ledger := checkpoint.live.ledger).days:
            return ContactAccumulator({day: ledger.days[day]}, quarter=ledger.quarter)
    return None
