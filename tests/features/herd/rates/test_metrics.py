from collections import Counter
from datetime import date, timezone
from random import Random

import pytest
from msgspec import structs

from edge.common.config.herd import HerdSettings
from edge.common.types.times import DAY
from edge.engine.alerts.transitions import open_alert
from edge.features.herd.events import (
    Abortion,
    Birth,
    Calving,
    DoNotBreed,
    Farrowing,
    Insemination,
    PregnancyCheck,
    Weaning,
)
from edge.features.herd.rates.alert_hits import iter_hit_samples
from edge.features.herd.rates.fertility import iter_fertility_samples
from edge.features.herd.rates.metrics import Rate, RateWindow, aggregate_rates
from edge.features.herd.registry import Herd
from tests.support.herd import (
    NOON,
    make_cow_heat_finding,
    make_event_days_ago,
    make_swelling_finding,
)

WINDOW = RateWindow.from_dates(date(2025, 6, 10), None, NOON, timezone.utc, HerdSettings())


def compute_rates(events, alerts=(), incomplete_events=()):
    herd, sample_counts = Herd(events), Counter()
    for animal in {*herd.get_animals(), *(alert.subject for alert in alerts)}:
        animal_alerts = [alert for alert in alerts if alert.subject == animal]
        sample_counts.update(iter_hit_samples(herd.get_events(animal), animal_alerts, WINDOW))
        sample_counts.update(
            iter_fertility_samples(herd.get_events(animal), incomplete_events, WINDOW)
        )
    return aggregate_rates(sample_counts)


def test_hit_rate_excludes_unanswered_and_old_alerts():
    answers = ["served", "seen", "false", None]
    alerts = [
        structs.replace(open_alert("barn1", make_cow_heat_finding()), answer=answer)
        for answer in answers
    ]
    last_year = structs.replace(
        open_alert("barn1", make_cow_heat_finding(onset=NOON - 400 * DAY)), answer="false"
    )
    assert compute_rates([], [*alerts, last_year]) == {
        "cow_hits": Rate(total=2, cases=3, unknown=1)
    }


def test_conception_rate_counts_per_heat_and_excludes_recent_services():
    events = [
        *(make_event_days_ago(days, Insemination, "held at the second") for days in (100, 99, 79)),
        make_event_days_ago(40, PregnancyCheck, "held at the second", pregnant=True),
        make_event_days_ago(50, Insemination, "unchecked"),
        *(make_event_days_ago(days, Insemination, "too recent") for days in (25, 4)),
    ]
    assert compute_rates(events) == {"cow_conception": Rate(total=1, cases=2, unknown=1)}


def test_camera_and_calendar_hit_rates_use_same_window():
    events = [make_event_days_ago(20, Weaning, sow) for sow in ("on time", "late")]
    events += [
        make_event_days_ago(16, Insemination, "on time"),
        make_event_days_ago(12, Insemination, "late"),
    ]
    flagged = [
        make_swelling_finding("on time", NOON - 17 * DAY),
        make_swelling_finding("late", NOON - 13 * DAY),
    ]
    assert compute_rates(
        events, [open_alert("barn1", alert_finding) for alert_finding in flagged]
    ) == {
        "sow_hits": Rate(total=2, cases=2, unknown=0),
        "calendar_hits": Rate(total=1, cases=2, unknown=0),
        "wean_to_service": Rate(total=4 + 8, cases=2, unknown=0),
    }


def simulate_lactations(service_probability, conception_probability):
    rng, events = Random(1), []
    for cow in map(str, range(1500)):
        calved = rng.randrange(600)
        events.append(make_event_days_ago(calved, Calving, cow))
        if rng.random() < 0.1:
            events.append(make_event_days_ago(calved, DoNotBreed, cow))
            continue
        for heat in range(calved - 50 - rng.randrange(21), 0, -21):
            if rng.random() < service_probability:
                has_conceived = rng.random() < conception_probability
                events.append(make_event_days_ago(heat, Insemination, cow))
                if heat >= 32 and has_conceived:
                    events.append(
                        make_event_days_ago(heat - 32, PregnancyCheck, cow, pregnant=True)
                    )
                elif heat >= 32:
                    events.append(
                        make_event_days_ago(heat - 20, PregnancyCheck, cow, pregnant=False)
                    )
                if has_conceived:
                    break
    return events


def test_rates_recover_simulated_probabilities():
    rates = compute_rates(simulate_lactations(0.6, 0.33))
    assert rates["cow_conception"].mean == pytest.approx(0.33, abs=0.025)
    assert rates["service_21d"].mean == pytest.approx(0.6, abs=0.025)
    assert rates["pregnancy_21d"].mean == pytest.approx(0.6 * 0.33, abs=0.02)


def test_incomplete_services_give_no_rates():
    events = simulate_lactations(0.6, 0.33)
    rates = compute_rates(events, incomplete_events=set(events))
    assert {"cow_conception", "service_21d", "pregnancy_21d", "days_open"} == rates.keys()
    assert all(rate.mean is None and rate.incomplete for rate in rates.values())


def test_heifers_are_counted_apart_and_have_no_days_open():
    events = [
        make_event_days_ago(500, Birth, "heifer"),
        make_event_days_ago(80, Insemination, "heifer", outcome="open"),
        make_event_days_ago(170, Calving, "cow"),
        make_event_days_ago(80, Insemination, "cow", outcome="pregnant"),
    ]
    rates = compute_rates(events)
    assert (rates["heifer_conception"], rates["cow_conception"]) == (Rate(0, 1), Rate(1, 1))
    assert rates["days_open"].mean == 90


def test_farrowing_rate_counts_returns_and_abortions_as_failures():
    events = [make_event_days_ago(305, Weaning, sow) for sow in "abc"]
    events += [make_event_days_ago(days, Insemination, sow) for sow in "abc" for days in (300, 299)]
    events += [
        make_event_days_ago(185, Farrowing, "a"),
        make_event_days_ago(279, Insemination, "b"),
        make_event_days_ago(164, Farrowing, "b"),
        make_event_days_ago(220, Abortion, "c"),
    ]
    rates = compute_rates(events)
    assert (rates["farrowing"], rates["sow_conception"]) == (Rate(2, 4), Rate(3, 4))
