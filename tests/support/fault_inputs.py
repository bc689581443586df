"""The messages of a fault run, as they should arrive and as bad gateways deliver them."""

import random
from itertools import chain, groupby
from typing import NamedTuple

from msgspec import structs

from edge.common.types.times import DAY, HOUR, to_datetime
from edge.simulator.cows import SimulatedHeat, simulate_cows
from edge.simulator.positions import simulate_fixes

START = 1_600_041_600
# Each box has twelve cows: barn1's wear pedometers, and barn2's wear position tags.
PEDOMETERS = {f"T{number}": str(number) for number in range(1, 13)}
POSITION_TAGS = {f"P{number}": f"roaming {number}" for number in range(1, 13)}
_FIRST_HEAT_DAY = 6
# Activity is delayed, and tags are unknown, only before the first heat. Later, either would
# rightly change the time at which a heat is detected.
LAST_DELAY_TIME = START + (_FIRST_HEAT_DAY - 2) * DAY
_YEAR = 365 * DAY
_OUTLIER_PROBABILITY = 0.05
_BACKLOG_PROBABILITY = 0.15
_MAX_BACKLOG_S = 40 * HOUR


class GatewayMessage(NamedTuple):
    # The event time at which the gateway sends it.
    send_time: float
    device: str
    readings: list


def build_tag_command():
    time = to_datetime(START - DAY).isoformat()
    events = [
        {"kind": "tag", "animal": animal, "tag": tag, "time": time}
        for tag, animal in (PEDOMETERS | POSITION_TAGS).items()
    ]
    return {"type": "record", "id": "tags", "events": events}


def build_messages(days, message_count, seed):
    """Return `message_count` messages in time order."""
    heats = [
        SimulatedHeat(tag, START + day * DAY + 3 * HOUR)
        for first_day, tag in enumerate(PEDOMETERS, start=_FIRST_HEAT_DAY)
        for day in range(first_day, days, 21)
    ]
    activity = simulate_cows(list(PEDOMETERS), START, days, heats=heats, seed=seed).to_readings()
    by_tag = (structs.replace(reading, animal=None, tag=reading.animal) for reading in activity)
    hours = [list(readings) for _, readings in groupby(by_tag, lambda reading: reading.time)]
    hour_groups = _split_evenly(hours, min(message_count // 4, len(hours)))
    chunks = simulate_fixes(
        list(POSITION_TAGS), START, START + days * DAY, interval_s=200, seed=seed
    )
    fixes = [fix for chunk in chunks for fix in chunk.to_readings()]
    payloads = [("barn1", list(chain(*group))) for group in hour_groups]
    payloads += [("barn2", part) for part in _split_evenly(fixes, message_count - len(payloads))]
    return _sort_messages(
        GatewayMessage(readings[-1].time, device, readings) for device, readings in payloads
    )


def inject_input_faults(messages, seed):
    """Delay some messages as a backlog, and add readings from wrong sensor clocks to others."""
    rng, faulty_messages = random.Random(seed), []
    for send_time, device, readings in messages:
        if rng.random() < _OUTLIER_PROBABILITY:
            offset_s = rng.choice((-20 * _YEAR, 2 * _YEAR, 16 * _YEAR))
            outliers = [structs.replace(r, time=r.time + offset_s) for r in rng.sample(readings, 2)]
            readings = readings + outliers
        if rng.random() < _BACKLOG_PROBABILITY:
            delayed_time = send_time + rng.uniform(0, _MAX_BACKLOG_S)
            if device == "barn2" or delayed_time < LAST_DELAY_TIME:
                send_time = delayed_time
        faulty_messages.append(GatewayMessage(send_time, device, readings))
    return _sort_messages(faulty_messages)


def _sort_messages(messages):
    return sorted(messages, key=lambda message: message.send_time)


def _split_evenly(items, count):
    return [items[n * len(items) // count : (n + 1) * len(items) // count] for n in range(count)]
