"""One animal's samples of the standard fertility figures. docs/herd.md defines them."""

from collections.abc import Container, Iterator, Sequence
from math import inf

from edge.common.types.times import DAY
from edge.features.herd.cycle import infer_species
from edge.features.herd.events import (
    Abortion,
    Birth,
    BreedAgain,
    Calving,
    Details,
    DoNotBreed,
    DryOff,
    Event,
    Left,
    ListedStatus,
    PregnancyCheck,
    Weaning,
)
from edge.features.herd.rates.metrics import PERIOD_DAYS, Metric, MetricSample, RateWindow
from edge.features.herd.rates.services import Service, list_services

# A cow that is not served counts in a 21-day period if it is eligible on this many of its days.
_MIN_ELIGIBLE_DAYS = 11
# An older animal without a recorded calving has calved before the records began.
_MAX_HEIFER_AGE_S = 900 * DAY
# The days after a sow's due date until its farrowing is expected to be recorded.
_FARROWING_MARGIN_DAYS = 10


def iter_fertility_samples(
    events: Sequence[Event], incomplete_events: Container[Event], window: RateWindow
) -> Iterator[MetricSample]:
    """`events` are one animal's, in ascending time order."""
    services = list_services(events, incomplete_events)
    if infer_species(events) == "sow":
        for service in services:
            yield from _iter_sow_samples(service, window)
        return
    for service in services:
        yield from _iter_cow_samples(service, events, window)
    yield from _iter_period_samples(events, services, window)


def _to_value(outcome: bool | None) -> int | None:
    return None if outcome is None else int(outcome)


def _iter_sow_samples(service: Service, window: RateWindow) -> Iterator[MetricSample]:
    day, settings, is_complete = window.to_day(service.at), window.settings, service.is_complete
    if day not in window:
        return
    if service.is_first_of_cycle and isinstance(service.cycle_start, Weaning):
        days = day - window.to_day(service.cycle_start.at)
        yield MetricSample("wean_to_service", days, is_complete)
    # Failures are known sooner than successes, so recent services would bias the rates down.
    if window.today - day >= settings.sow_pregnancy_check_day:
        yield MetricSample("sow_conception", _to_value(service.has_conceived()), is_complete)
    if window.today - day >= settings.sow_gestation_days + _FARROWING_MARGIN_DAYS:
        yield MetricSample("farrowing", _to_value(service.has_farrowed()), is_complete)


def _iter_cow_samples(
    service: Service, events: Sequence[Event], window: RateWindow
) -> Iterator[MetricSample]:
    day, is_complete = window.to_day(service.at), service.is_complete
    yield MetricSample("service", None, is_complete, day)
    if day not in window or window.today - day < window.settings.cow_pregnancy_check_day:
        return
    has_conceived = service.has_conceived()
    is_heifer = service.cycle_start is None and _is_heifer(events, service.at)
    metric: Metric = "heifer_conception" if is_heifer else "cow_conception"
    yield MetricSample(metric, _to_value(has_conceived), is_complete)
    is_lost = any(isinstance(event, Abortion) for event in service.later_events)
    if has_conceived and service.cycle_start and not is_lost:
        yield MetricSample("days_open", day - window.to_day(service.cycle_start.at), is_complete)


def _is_heifer(events: Sequence[Event], at: float) -> bool:
    """Return whether an animal with no calving recorded before `at` had really not calved."""
    for event in reversed(events):
        if isinstance(event, Birth) and event.at < at:
            return at - event.at < _MAX_HEIFER_AGE_S
    return any(isinstance(event, Details) and event.parity == 0 for event in events)


def _iter_period_samples(
    events: Sequence[Event], services: Sequence[Service], window: RateWindow
) -> Iterator[MetricSample]:
    """Yield a sample for each 21-day period, counted back from the window's end, and each rate."""
    outcomes = {window.to_day(service.at): service.has_conceived() for service in services}
    last_known_day = window.today - window.settings.cow_pregnancy_check_day
    for first, end in _iter_eligible_ranges(events, services, window):
        aligned = first - (first - window.end) % PERIOD_DAYS
        for start in range(aligned, min(end, window.end), PERIOD_DAYS):
            days = range(max(start, first), min(start + PERIOD_DAYS, end))
            results = [outcome for day, outcome in outcomes.items() if day in days]
            if start < window.start or (len(days) < _MIN_ELIGIBLE_DAYS and not results):
                continue
            yield MetricSample("service_21d", int(bool(results)), day=start)
            if start + PERIOD_DAYS <= last_known_day:
                value = 1 if True in results else None if None in results else 0
                yield MetricSample("pregnancy_21d", value, day=start)


def _iter_eligible_ranges(
    events: Sequence[Event], services: Sequence[Service], window: RateWindow
) -> Iterator[tuple[int, int]]:
    """Yield each range of days in which a cow was past its waiting period, open and to be bred."""
    # A service ends the range unless it is known to have failed.
    conceptions = {service.at for service in services if service.has_conceived() is not False}
    since, waiting_until, is_open, is_barred = inf, inf, False, False
    for event in events:
        if isinstance(event, Calving):
            # A cow that calves while it is on record as open was bred without a record.
            since, is_open = inf, True
            waiting_until = window.to_day(event.at) + window.settings.waiting_days
        elif isinstance(event, (DoNotBreed, BreedAgain)):
            is_barred = isinstance(event, DoNotBreed)
        elif isinstance(event, Left):
            waiting_until, is_open, is_barred = inf, False, False
        elif (is_pregnant := _find_pregnancy_result(event)) is not None:
            is_open = not is_pregnant
        elif event.at in conceptions:
            is_open = False
        if is_open and not is_barred:
            since = since if since < inf else max(waiting_until, window.to_day(event.at))
        elif since < inf:
            yield int(since), window.to_day(event.at) + 1
            since = inf
    if since < inf:
        yield int(since), window.end


def _find_pregnancy_result(event: Event) -> bool | None:
    match event:
        case PregnancyCheck():
            return event.pregnant
        case ListedStatus() if event.status != "unconfirmed":
            return event.status != "open"
        case Abortion() | DryOff():
            return isinstance(event, DryOff)
    return None
