"""Fuzz test: parsers never raise, and every item is either parsed or counted as a fault."""

import json
import math
import random

import msgspec

from edge.common.types.readings import Batch
from tests.support.messages import RECEIVED_TIME, build_routes

TIME = "2016-05-02T00:00:14Z"
VALID_ITEMS = {
    "penside/oakfield/in/position": {"tag": "1", "time": TIME, "x": 1.5, "y": 2},
    "penside/oakfield/in/activity": {"animal": "1", "time": TIME, "steps": 5},
    "penside/oakfield/in/climate": {"pen": "1", "time": TIME, "co2": 900},
    "penside/oakfield/in/range": {"stall": "1", "distance_m": 1.5},
    "tags": {"tagId": "1", "success": True, "data": {"coordinates": {"x": 1, "y": 2}}},
}
# Each is invalid as an id, as a timestamp and as a value.
INVALID_VALUES = [
    None,
    [],
    [[]],
    {},
    {"a": {}},
    "",
    " ",
    "\0",
    "\ud800",
    "x" * 500,
    1e308,
    -math.inf,
]
INVALID_VALUES += [math.nan, False, 10**400]


def make_invalid_payload(rng, valid_item):
    """Return (payload, number of invalid items in it)."""
    text = json.dumps(valid_item).encode()
    match rng.randrange(6):
        case 0:
            return text[: rng.randrange(len(text))], 1
        case 1:
            return b"{" + rng.randbytes(rng.randrange(3, 60)), 1
        case 2:
            return rng.choice([b"[", b'{"a":']) * rng.choice([5, 50, 50, 50, 2000]), 1
        case 3:
            index = rng.randrange(len(text))
            return text[:index] + b"\xff" + text[index:], 1
        case _:
            items = [
                valid_item | {rng.choice(list(valid_item)): rng.choice(INVALID_VALUES)}
                for _ in range(2)
            ]
            return json.dumps([*items, valid_item]).encode(), 2


def test_parsers_count_every_invalid_item_in_fuzzed_payloads():
    parsers = {
        r.topic: r.parse_message for r in build_routes(inputs={"sensors": [{"preset": "pozyx"}]})
    }
    rng, topics = random.Random(1), list(VALID_ITEMS)
    for _ in range(100_000):
        topic, batch = rng.choice(topics), Batch()
        payload, invalid_count = make_invalid_payload(rng, VALID_ITEMS[topic])
        parsers[topic](topic, payload, RECEIVED_TIME, batch)
        assert sum(fault.count for fault in batch.faults) == invalid_count, payload
        assert sum(map(len, batch.by_type.values())) == invalid_count - 1, payload
        # Faults are logged and stored, so they must be encodable and bounded in size.
        assert len(msgspec.json.encode(batch.faults)) < 2000
