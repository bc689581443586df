"""Herd events and heat findings, with times relative to a fixed `NOON`."""

from datetime import datetime, timezone

from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.herd.commands import RecordEvents
from tests.support.findings import make_finding

NOON = datetime(2026, 6, 10, 12, tzinfo=timezone.utc).timestamp()


def make_event_days_ago(days, kind, animal="7", **fields):
    return kind(animal=animal, time=to_datetime(NOON - days * DAY), **fields)


def record_events(box, *events, withdraw=()):
    ids = tuple(event.id for event in withdraw)
    response = box.engine.apply_command(RecordEvents(events=events, withdraw=ids))
    assert response.ok, response.error


def make_cow_heat_finding(animal="7", onset=NOON - 10 * HOUR, action="inseminate"):
    details = {
        "action": action,
        "score": 6,
        "reasons": ["Steps 3.1 times her usual"],
        "inseminate_from": to_datetime(onset + 7 * HOUR),
        "best_from": to_datetime(onset + 8 * HOUR),
        "inseminate_to": to_datetime(onset + 24 * HOUR),
    }
    times = {"episode": onset, "onset": onset, "at": onset + 2 * HOUR, "due": onset + 24 * HOUR}
    return make_finding(
        animal, text=f"Inseminate {animal}.", urgency="high", details=details, **times
    )


def make_swelling_finding(animal="7", at=NOON - 2 * HOUR):
    details = {"stall": "1", "score": 0.9, "reasons": ["vulva width +12%"]}
    times = {"episode": at, "onset": at, "at": at, "due": at + 12 * HOUR}
    return make_finding(animal, kind="sow_swelling", details=details, **times)
