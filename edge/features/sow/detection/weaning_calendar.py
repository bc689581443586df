"""The probability of first standing on each day after weaning, learnt from the farm's records."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from itertools import pairwise
from math import sqrt
from statistics import NormalDist

from edge.common.types.times import DAY
from edge.features.herd.cycle import count_calendar_days, is_heat_event
from edge.features.herd.events import Event, Farrowing, Weaning

# Nearly all first heats fall within this many days after weaning.
CALENDAR_DAYS = 10
# A later heat counts as "not within CALENDAR_DAYS". With none, her records may be incomplete.
_MAX_INTERVAL_DAYS = 60
# The interval changes with the season and the herd.
_HISTORY_S = 365 * DAY
# By default, heat starts 2.5 to 7 days after weaning, and a few sows are later than that.
_DEFAULT_STD_DAYS = 0.9
_DEFAULT_ON_TIME_FRACTION = 0.95
# The defaults count as this many sows. Sows that are weaned together are alike, so it is several
# batches.
_PRIOR_SOW_COUNT = 100
_MIN_PROBABILITY = 0.01


def fit_weaning_calendar(
    events_by_sow: Iterable[Sequence[Event]], now: float, default_mean_days: float, zone: tzinfo
) -> list[float]:
    """Return the probability of first standing on each day, for a sow that has not stood yet.

    Index 0 is the day of weaning. The interval is a normal distribution, with a fraction of late
    sows.
    """
    intervals = [days for events in events_by_sow for days in _iter_intervals(events, now, zone)]
    on_time = [days for days in intervals if days <= CALENDAR_DAYS]
    mean = _compute_shrunk_mean(on_time, default_mean_days)
    variance = _compute_shrunk_mean([(days - mean) ** 2 for days in on_time], _DEFAULT_STD_DAYS**2)
    on_time_fraction = _compute_shrunk_mean(
        [days <= CALENDAR_DAYS for days in intervals], _DEFAULT_ON_TIME_FRACTION
    )
    onset = NormalDist(mean, sqrt(variance))
    stood_fractions = [on_time_fraction * onset.cdf(day - 0.5) for day in range(CALENDAR_DAYS + 2)]
    return [
        max((after - before) / (1 - before), _MIN_PROBABILITY)
        for before, after in pairwise(stood_fractions)
    ]


def _compute_shrunk_mean(values: Sequence[float], default: float) -> float:
    return (sum(values) + _PRIOR_SOW_COUNT * default) / (len(values) + _PRIOR_SOW_COUNT)


def _iter_intervals(events: Sequence[Event], now: float, zone: tzinfo) -> Iterator[int]:
    """Yield the days from each weaning to the first heat.

    Recent weanings are left out, because only their early heats are known yet.
    """
    weaned = None
    for event in events:
        if isinstance(event, Weaning):
            weaned = event.at if CALENDAR_DAYS * DAY < now - event.at <= _HISTORY_S else None
        elif weaned is None or event.at > now:
            continue
        elif isinstance(event, Farrowing):
            weaned = None
        elif is_heat_event(event):
            if (days := count_calendar_days(weaned, event.at, zone)) <= _MAX_INTERVAL_DAYS:
                yield days
            weaned = None
