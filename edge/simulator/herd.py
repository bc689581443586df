"""Simulate a year of breeding records, with the animals at different stages of their cycles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from random import Random

from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.herd.commands import ImportHerd
from edge.features.herd.events import (
    UNDATED,
    AnyEvent,
    BoarCheck,
    Calving,
    Details,
    Farrowing,
    Insemination,
    PenMove,
    PregnancyCheck,
    Stall,
    Weaning,
)

_NAMES = (
    *("Bella", "Clover", "Daisy", "Hazel", "Ivy", "Juniper", "Maple", "Nettle", "Olive", "Pearl"),
    *("Poppy", "Rosie", "Sage", "Tansy", "Willow", "Zoë", "Bramble", "Fern", "Holly", "Myrtle"),
    *("Aster", "Heather", "Iris", "Violet"),
)
_SIRES = ("Atlas", "Baron", "Comet")


@dataclass(frozen=True)
class _Lactation:
    """A cow's current lactation. Times are in days before now."""

    calved: int
    services: tuple[int, ...] = ()
    confirmed: bool = False


# Open, due to return, pregnant, due for a check, fresh, and overdue.
_LACTATIONS = (
    _Lactation(64),
    _Lactation(85, (21,)),
    _Lactation(190, (120,), confirmed=True),
    _Lactation(125, (56, 34)),
    _Lactation(28),
    _Lactation(230, (160, 139), confirmed=True),
    _Lactation(96),
    _Lactation(150, (80,), confirmed=True),
)
_COW_GESTATION_DAYS = 281
_SUCKLING_DAYS = 26
_SOW_CYCLE_DAYS = 148


def simulate_records(
    now: float,
    cows: Sequence[str] = (),
    heats: Mapping[str, float] | None = None,
    stalls: Sequence[str] = (),
    weaned: float | None = None,
    other_sow_count: int = 0,
    seed: int = 0,
) -> ImportHerd:
    """Return an import command with the simulated events.

    A cow in `heats` is open until its onset, and is inseminated if that was over a day ago. The
    sows in `stalls` were weaned at `weaned`, and the other sows are spread over the cycle.
    """
    rng, heats = Random(seed), heats or {}
    events: list[AnyEvent] = []
    for cow, name, lactation in zip(cows, cycle(_NAMES), cycle(_LACTATIONS)):
        events += _generate_cow_events(
            rng, cow, name, _LACTATIONS[0] if cow in heats else lactation, now
        )
        if now - heats.get(cow, now) > DAY:
            events.append(_make_insemination(rng, cow, heats[cow] + 14 * HOUR))
    for number, stall in enumerate(stalls, start=1):
        last_weaned = weaned or now - 3 * DAY
        events += _generate_sow_events(rng, f"S{number:03}", last_weaned, until=last_weaned)
        events.append(Stall(animal=f"S{number:03}", time=to_datetime(last_weaned), stall=stall))
    for number in range(len(stalls) + 1, len(stalls) + 1 + other_sow_count):
        # A stride of 23 days spreads any number of sows evenly over the cycle.
        last_weaned = now - (1 + number * 23 % _SOW_CYCLE_DAYS) * DAY
        events += _generate_sow_events(rng, f"S{number:03}", last_weaned, until=now)
    return ImportHerd(events=tuple(events))


def _generate_cow_events(
    rng: Random, cow: str, name: str, lactation: _Lactation, now: float
) -> Iterator[AnyEvent]:
    def to_timestamp(days: float) -> float:
        return now - days * DAY

    conceived = lactation.calved + _COW_GESTATION_DAYS
    yield Details(animal=cow, time=UNDATED, species="cow", name=name, parity=rng.randint(0, 3))
    yield PenMove(animal=cow, time=UNDATED, group="Milkers")
    for days in (conceived + 21, conceived)[rng.random() < 0.5 :] + lactation.services:
        yield _make_insemination(rng, cow, to_timestamp(days))
    yield PregnancyCheck(animal=cow, time=to_datetime(to_timestamp(conceived - 35)), pregnant=True)
    yield Calving(animal=cow, time=to_datetime(to_timestamp(lactation.calved)))
    if lactation.confirmed:
        yield PregnancyCheck(
            animal=cow, time=to_datetime(to_timestamp(lactation.services[-1] - 35)), pregnant=True
        )


def _generate_sow_events(
    rng: Random, sow: str, last_weaned: float, until: float
) -> Iterator[AnyEvent]:
    yield Details(animal=sow, time=UNDATED, species="sow", parity=rng.randint(1, 3))
    for litters_ago in (2, 1, 0):
        weaned = last_weaned - litters_ago * _SOW_CYCLE_DAYS * DAY
        yield from (
            event for event in _generate_litter_events(rng, sow, weaned) if event.at <= until
        )


def _generate_litter_events(rng: Random, sow: str, weaned: float) -> Iterator[AnyEvent]:
    yield Farrowing(animal=sow, time=to_datetime(weaned - _SUCKLING_DAYS * DAY))
    yield Weaning(animal=sow, time=to_datetime(weaned))
    standing_day = rng.choice((3, 4, 4, 4, 5, 5, 6, 7))
    for day in range(3, standing_day + 1):
        yield BoarCheck(
            animal=sow, time=to_datetime(weaned + day * DAY), standing=day == standing_day
        )
    served = weaned + standing_day * DAY
    yield Insemination(animal=sow, time=to_datetime(served))
    yield Insemination(animal=sow, time=to_datetime(served + DAY))
    if rng.random() < 0.12:
        served += 21 * DAY
        yield Insemination(animal=sow, time=to_datetime(served))
    yield PregnancyCheck(animal=sow, time=to_datetime(served + 30 * DAY), pregnant=True)


def _make_insemination(rng: Random, cow: str, at: float) -> Insemination:
    return Insemination(animal=cow, time=to_datetime(at), sire=rng.choice(_SIRES))
