"""Convert answers to herd events, and derive a heat alert's answer from the events.

An insemination therefore answers the alert on whichever device it was entered, and withdrawing the
event reopens the alert.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from math import inf

from edge.common.types.alerts import COW_HEAT, SOW_SWELLING, Alert
from edge.common.types.times import HOUR, compute_day_start, to_local_date
from edge.features.herd.commands import Reply
from edge.features.herd.cycle import HEAT_SPAN_S, select_events_between
from edge.features.herd.events import (
    AnyEvent,
    BoarCheck,
    Calving,
    DryOff,
    Event,
    FalseAlert,
    Farrowing,
    Insemination,
    PregnancyCheck,
    SeenHeat,
    SeenSign,
    Species,
)

HEAT_ALERTS: dict[str, Species] = {COW_HEAT: "cow", SOW_SWELLING: "sow"}

_KIND_BY_REPLY: dict[Reply, type[SeenHeat | FalseAlert | Calving | Farrowing | DryOff]] = {
    "seen": SeenHeat,
    "false": FalseAlert,
    "calved": Calving,
    "farrowed": Farrowing,
    "dried_off": DryOff,
}

# A person may observe a heat this long before the detected onset.
_MAX_OBSERVATION_LEAD_S = 8 * HOUR


def build_answer_events(
    reply: Reply, animal: str, species: Species | None, time: datetime, sire: str | None = None
) -> list[AnyEvent]:
    match reply:
        case "served" if species == "sow":
            boar_check = BoarCheck(animal=animal, time=time, standing=True)
            return [boar_check, Insemination(animal=animal, time=time, sire=sire)]
        case "served":
            return [Insemination(animal=animal, time=time, sire=sire)]
        case "standing" | "not_yet":
            return [BoarCheck(animal=animal, time=time, standing=reply == "standing")]
        case "pregnant" | "not_pregnant":
            return [PregnancyCheck(animal=animal, time=time, pregnant=reply == "pregnant")]
    return [_KIND_BY_REPLY[reply](animal=animal, time=time)] if reply in _KIND_BY_REPLY else []


def is_observed_heat(alert: Alert) -> bool:
    """Return whether an observation raised `alert`. Sensors detect a heat after its onset."""
    return alert.kind == COW_HEAT and alert.onset == alert.detected


def is_retracted_heat(alert: Alert, events: Sequence[Event]) -> bool:
    """Return whether `alert` rests only on an observation that has been withdrawn from `events`."""
    return (
        is_observed_heat(alert)
        and alert.state == "closed"
        and not any(isinstance(e, (SeenHeat, SeenSign)) and e.time == alert.onset for e in events)
    )


def is_recent_enough_for_heat(onset: float, at: float, zone: tzinfo) -> bool:
    """Return whether an event at `at` can belong to the heat. Date-only events are at midnight."""
    earliest = onset - _MAX_OBSERVATION_LEAD_S
    return at >= earliest or at == compute_day_start(to_local_date(earliest, zone), zone)


def iter_heat_spans(alerts: Sequence[Alert]) -> Iterator[tuple[Alert, float]]:
    """Yield one animal's heat alerts, each with the time until which events apply to it."""
    heats = sorted((a for a in alerts if a.kind in HEAT_ALERTS), key=lambda a: a.detected)
    next_detection_times = [*(alert.detected.timestamp() for alert in heats[1:]), inf]
    for alert, next_detected in zip(heats, next_detection_times, strict=False):
        yield alert, min(alert.detected.timestamp() + HEAT_SPAN_S, next_detected)


def derive_answer(
    events: Sequence[Event], alert: Alert, until: float, zone: tzinfo
) -> Reply | None:
    """Return "served" after an insemination, else the latest observation other than "not_yet"."""
    onset = alert.onset.timestamp()
    answer: Reply | None = None
    for event in select_events_between(events, onset - HEAT_SPAN_S, until):
        if not is_recent_enough_for_heat(onset, event.at, zone):
            continue
        match event:
            case Insemination():
                return "served"
            case SeenHeat():
                answer = "seen"
            case BoarCheck(standing=True):
                answer = "standing"
            case FalseAlert() if event.time >= alert.detected:
                answer = "false"
    return answer
