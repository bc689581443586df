import json
import math
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.adapters.mqtt.payloads.messages import MAX_BYTES, MAX_ITEMS
from edge.adapters.mqtt.payloads.native import NativeParser, encode_readings
from edge.common.config.inputs import VALUE_NAMES
from edge.common.types.camera import Range
from edge.common.types.readings import Activity, Batch, Climate, Fix
from tests.support.messages import RECEIVED_TIME, build_routes, parse_message

POSITION_TOPIC = "penside/oakfield/in/position"
FIX_MESSAGE = {"tag": "101", "time": "2016-05-02T00:00:14Z", "x": 63.4, "y": 47.4}
FIX = Fix(1462147214, "101", 63.4, 47.4)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"tag": 101},
        {"tag": 101.0},
        {"tag": " 101 "},
        {"time": 1462147214},
        {"time": 1462147214000},
        {"time": "1462147214000000"},
        {"time": "2016-05-02T05:30:14+05:30"},
        {"time": "2016-05-02 02:00:14"},
        {"x": "63.4", "battery": {"volts": 3.1}},
    ],
)
def test_equivalent_fix_formats_parse_identically(change):
    assert parse_message(POSITION_TOPIC, FIX_MESSAGE | change, timezone="Europe/Berlin") == (
        [FIX],
        {},
    )


def test_keys_are_case_insensitive():
    assert parse_message(
        POSITION_TOPIC, {key.upper(): value for key, value in FIX_MESSAGE.items()}
    ) == ([FIX], {})


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"tag": ""}, "malformed"),
        ({"tag": True}, "malformed"),
        ({"tag": "a\0b"}, "malformed"),
        ({"tag": "\ud800"}, "malformed"),
        ({"tag": "x" * 129}, "malformed"),
        ({"time": None}, "malformed"),
        ({"time": "yesterday"}, "malformed"),
        ({"time": 12}, "impossible"),
        ({"time": "0001-01-01T00:00:00+14:00"}, "impossible"),
        ({"time": "9999-12-31T23:59:59"}, "impossible"),
        ({"time": math.nan}, "impossible"),
        ({"x": math.nan}, "no_value"),
        ({"x": None}, "no_value"),
        ({"x": math.inf}, "impossible"),
        ({"x": 1e9}, "impossible"),
        ({"x": 10**400}, "impossible"),
        ({"x": [1]}, "malformed"),
    ],
)
def test_invalid_item_is_counted_and_valid_items_are_retained(change, reason):
    assert parse_message(POSITION_TOPIC, [FIX_MESSAGE, FIX_MESSAGE | change, FIX_MESSAGE]) == (
        [FIX, FIX],
        {reason: 1},
    )


@pytest.mark.parametrize(
    "payload",
    [b" " * MAX_BYTES + b"[]", b"[" * 100_000, b'{"a":' * 100_000, [0] * (MAX_ITEMS + 1)],
    ids=["bytes", "lists", "objects", "items"],
)
def test_oversized_message_is_dropped(payload):
    assert parse_message(POSITION_TOPIC, payload) == ([], {"too_large": 1})


def test_missing_activity_value_is_not_zero():
    payload = [
        {"animal": "007", "time": FIX.time, "steps": 0, "lying_s": None, "milk_kg": math.nan},
        {"animal": "007", "time": FIX.time, "stepz": 5},
        {"time": FIX.time, "steps": 5},
    ]
    readings, drops = parse_message("penside/oakfield/barn1/in/activity", payload)
    assert readings == [Activity(FIX.time, animal="007", steps=0)]
    assert drops == {"no_value": 1, "malformed": 1}


def test_climate_accepts_every_numeric_field():
    payload = {"pen": 3, "time": FIX.time, "CO2": 900, "unit": "ppm", "ok": True}
    assert parse_message("penside/oakfield/in/climate", payload)[0] == [
        Climate(FIX.time, "3", {"CO2": 900})
    ]


def test_range_time_defaults_to_receive_time():
    payload = [{"stall": "12", "distance_m": 1.42}, {"stall": "12", "distance_m": 65.5}]
    result = parse_message("penside/oakfield/in/range", payload)
    assert result == ([Range(RECEIVED_TIME, "12", 1.42)], {"impossible": 1})


def test_farm_wide_topics_can_be_disabled():
    topics = [route.topic for route in build_routes(inputs={"farm_wide": False})]
    assert topics == [f"penside/oakfield/barn1/in/{kind}" for kind in VALUE_NAMES]


def test_activity_values_cover_all_struct_fields():
    assert {"time", "animal", "tag", *VALUE_NAMES["activity"]} == set(Activity.__struct_fields__)


names = st.sampled_from(["007", "<b>Zoë</b>", "=1+1", "a/b#", "O'Neil"])
times = st.floats(1e9, 2e9)
numbers = st.floats(-1e6, 1e6)


@given(
    st.lists(st.builds(Fix, times, names, numbers, numbers), min_size=1)
    | st.lists(st.builds(Activity, times, animal=names, steps=numbers), min_size=1)
    | st.lists(
        st.builds(Climate, times, names, st.dictionaries(names, numbers, min_size=1)), min_size=1
    )
)
def test_encoded_readings_round_trip(readings):
    topic = f"penside/oakfield/in/{readings[0].kind}"
    assert parse_message(topic, encode_readings(readings)) == (readings, {})


@pytest.mark.parametrize("interval_s", [600, 3600])
@pytest.mark.parametrize("delay_s", [1, -1e8], ids=["live", "wrong wall clock"])
def test_local_times_in_repeated_autumn_hour_are_distinct(interval_s, delay_s):
    zone = ZoneInfo("Europe/Berlin")
    parser, batch = NativeParser("activity", zone), Batch()
    start = int(datetime(2026, 10, 25, 1, tzinfo=zone).timestamp())
    times = list(range(start, start + 4 * 3600, interval_s))

    for time in times:
        local_time = f"{datetime.fromtimestamp(time, zone):%Y-%m-%d %H:%M}"
        items = [{"animal": animal, "time": local_time, "steps": 1} for animal in "ab"]
        parser.parse_message("", json.dumps(items).encode(), time + delay_s, batch)

    assert [reading.time for reading in batch.get_readings(Activity)] == sorted(2 * times)
