"""How often the alerts, and the calendar that they compete with, were right."""

from collections.abc import Iterator, Sequence

from edge.common.types.alerts import COW_HEAT, SOW_SWELLING, Alert
from edge.common.types.times import DAY, compute_day_start, to_local_date
from edge.features.herd.answers import is_observed_heat
from edge.features.herd.cycle import (
    HEAT_SPAN_S,
    infer_species,
    is_heat_event,
    select_events_between,
)
from edge.features.herd.events import BoarCheck, Event, FalseAlert, Weaning
from edge.features.herd.rates.metrics import MetricSample, RateWindow

# Swelling precedes standing heat by about a day. The calendar baseline gets the same window.
_STANDING_WINDOW_S = 3 * DAY


def iter_hit_samples(
    events: Sequence[Event], alerts: Sequence[Alert], window: RateWindow
) -> Iterator[MetricSample]:
    """Yield the samples from one animal's `events` and `alerts`."""
    for alert in alerts:
        detected = alert.detected.timestamp()
        if window.to_day(detected) < window.start:
            continue
        if alert.kind == COW_HEAT and not is_observed_heat(alert):
            value = None if alert.answer is None else int(alert.answer != "false")
            yield MetricSample("cow_hits", value)
        elif alert.kind == SOW_SWELLING:
            yield MetricSample("sow_hits", _score_standing(events, detected, window))
    for event in events:
        if isinstance(event, Weaning) and window.to_day(event.at) in window:
            weaned_on = compute_day_start(to_local_date(event.at, window.zone), window.zone)
            listed_at = weaned_on + window.settings.boar_from_day * DAY
            if listed_at <= window.now and infer_species(events) == "sow":
                yield MetricSample("calendar_hits", _score_standing(events, listed_at, window))


def _score_standing(events: Sequence[Event], flagged_at: float, window: RateWindow) -> int | None:
    """Return 1 if the sow stood in the window, 0 if it ended with a recorded miss, else None."""
    # A date-only event is at that day's midnight.
    start, end = (
        compute_day_start(to_local_date(flagged_at, window.zone), window.zone),
        flagged_at + _STANDING_WINDOW_S,
    )
    window_events = select_events_between(events, start, end)
    if any(map(is_heat_event, window_events)):
        return 1
    checked = any(isinstance(event, (BoarCheck, FalseAlert)) for event in window_events)
    stood_late = any(map(is_heat_event, select_events_between(events, end, end + HEAT_SPAN_S)))
    return 0 if window.now >= end and (checked or stood_late) else None
