"""Loads stored daily totals as contacts between animals."""

from collections.abc import Iterator
from datetime import date, timedelta, timezone

from edge.common.config.proximity import ProximitySettings
from edge.common.types.times import DAY, to_local_date
from edge.engine.store.database import Database
from edge.engine.store.key_value import get_value
from edge.features.herd.registry import Herd
from edge.features.proximity import store
from edge.features.proximity.aggregation.totals import build_contacts
from edge.features.proximity.live.stream import STATE_KEY, StreamState
from edge.features.proximity.types import Contacts


def load_stored_contacts(
    db: Database,
    settings: ProximitySettings,
    herd: Herd,
    day_count: int,
    through: date | None = None,
    *,
    with_static: bool = False,
) -> Iterator[Contacts]:
    """Yield the stored days among the last `day_count`, oldest first.

    The range ends at `through`, or by default at the newest stored day that is not in the future.
    """
    last_date = through or _find_latest_date(db)
    first_date = last_date - timedelta(days=min(day_count, last_date.toordinal()) - 1)
    span_m, resolve_tag = settings.static_span_m, herd.resolve_tag
    for totals, complete in store.load_days(db, first_date, last_date):
        yield build_contacts(
            totals, span_m, resolve_tag, complete=complete, with_static=with_static
        )


def _find_latest_date(db: Database) -> date:
    """Return the newest stored date, ignoring those from a clock that was corrected since."""
    state = get_value(db, STATE_KEY, StreamState)
    limit = (
        to_local_date(state.clock.time + DAY, timezone.utc)
        if state and state.clock.time
        else date.max
    )
    return max((day for day in store.load_stored_dates(db) if day <= limit), default=date.max)
