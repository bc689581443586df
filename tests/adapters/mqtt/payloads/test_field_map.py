import json

import pytest

from edge.common.config.load import load_config
from edge.common.types.errors import UserError
from edge.common.types.readings import Activity, Climate, Fix
from tests.support.messages import RECEIVED_TIME, build_routes, parse_message

NOON = 1658145600.0


def parse_with_sensor(sensor, topic, payload):
    return parse_message(topic, payload, inputs={"sensors": [sensor]})


def test_pozyx_capture_is_converted_to_metres(shared_data):
    payload = (shared_data / "pozyx-capture" / "messages.json").read_bytes()
    fixes, drops = parse_with_sensor({"preset": "pozyx"}, "tags", payload)
    message_body = json.loads(payload)
    assert not drops
    assert [(fix.tag, fix.time) for fix in fixes] == [
        (s["tagId"], s["timestamp"]) for s in message_body
    ]
    millimetres = [s["data"]["coordinates"][axis] for s in message_body for axis in "xy"]
    assert [round(1000 * value) for fix in fixes for value in (fix.x, fix.y)] == millimetres


def test_failed_pozyx_fix_is_dropped_as_invalid():
    message_body = {
        "tagId": "7",
        "timestamp": NOON,
        "data": {"coordinates": {"x": 1000, "y": 2000}},
    }
    result = parse_with_sensor(
        {"preset": "pozyx"}, "tags", [message_body | {"success": ok} for ok in (False, True)]
    )
    assert result == ([Fix(NOON, "7", 1, 2)], {"invalid": 1})


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        ({"x": 1.5, "y": 2.5, "quality": 80}, ([Fix(RECEIVED_TIME, "0f07", 1.5, 2.5)], {})),
        ({"x": "NaN", "y": "NaN", "quality": 80}, ([], {"no_value": 1})),
        ({"x": 1.5, "y": 2.5, "quality": 20}, ([], {"invalid": 1})),
    ],
)
def test_dwm1001_tag_is_read_from_topic(position, expected):
    sensor = {"preset": "dwm1001", "valid": {"position.quality": {"min": 50}}}
    assert (
        parse_with_sensor(sensor, "dwm/node/0f07/uplink/location", {"position": position})
        == expected
    )


def test_omlox_time_defaults_to_receive_time():
    message_body = {"provider_id": "A1", "position": {"type": "Point", "coordinates": [25, 15, 1]}}
    timed = message_body | {"timestamp_generated": "2022-07-18T12:00:00.000Z"}
    fixes, _ = parse_with_sensor(
        {"preset": "omlox"}, "/omlox/json/location_updates/local/A1", [timed, message_body]
    )
    assert fixes == [Fix(NOON, "A1", 25, 15), Fix(RECEIVED_TIME, "A1", 25, 15)]


def make_chirpstack_uplink(profile, fields):
    device = {"devEui": "a84041000181c0de", "deviceProfileName": profile}
    return {"time": "2022-07-18T12:00:00.000000242+00:00", "deviceInfo": device, "object": fields}


def test_only_condition_routes_one_topic_to_two_kinds():
    collars = {
        "preset": "chirpstack",
        "kind": "activity",
        "only": {"deviceInfo.deviceProfileName": "collar"},
        "interval_s": 900,
        "values": {"lying_s": {"path": "lyingMinutes", "scale": 60}},
    }
    pens = {
        "preset": "chirpstack",
        "kind": "climate",
        "only": {"deviceInfo.deviceProfileName": "air"},
        "names": {"A84041000181C0DE": "3"},
    }
    message_body = [
        make_chirpstack_uplink("collar", {"lyingMinutes": 5}),
        make_chirpstack_uplink("air", {"co2": 900}),
    ]
    result = parse_message(
        "application/1/device/a8/event/up", message_body, inputs={"sensors": [collars, pens]}
    )
    assert result == (
        [
            Activity(NOON - 900, tag="a84041000181c0de", lying_s=300),
            Climate(NOON, "3", {"co2": 900}),
        ],
        {},
    )


def test_bulk_upload_uses_each_entry_timestamp():
    sensor = {"preset": "chirpstack", "kind": "activity", "within": "object.log"}
    log = [{"time": NOON - 7200, "steps": 65530}, {"time": NOON - 3600, "steps": 12}, "?"]
    readings, drops = parse_with_sensor(
        sensor, "application/1/device/a8/event/up", make_chirpstack_uplink("leg", {"log": log})
    )
    assert [(r.time, r.steps) for r in readings] == [(NOON - 7200, 65530), (NOON - 3600, 12)]
    assert drops == {"malformed": 1}


ZERO_STEPS = [Activity(NOON, tag="leg-7", steps=0)]
PORT_2 = {"uplink_message.f_port": 2}


@pytest.mark.parametrize(
    ("uplink", "only", "expected"),
    [
        ({"f_cnt": 3}, {}, ([], {})),
        ({"f_port": 5, "decoded_payload": {"volts": 3}}, {}, ([], {})),
        ({"f_port": 5, "decoded_payload": {"volts": 3}}, PORT_2, ([], {})),
        ({"f_port": 2, "decoded_payload": {"volts": 3}}, PORT_2, (ZERO_STEPS, {})),
        ({"f_port": 2, "decoded_payload": {}}, {}, (ZERO_STEPS, {})),
        ({"f_port": 2, "frm_payload": "AAE="}, {}, ([], {"no_value": 1})),
    ],
    ids=["mac", "battery", "other-port", "omitted-zero", "all-zero", "no-codec"],
)
def test_routine_uplink_is_neither_fault_nor_zero(uplink, only, expected):
    sensor = {
        "preset": "things-stack",
        "kind": "activity",
        "only": only,
        "values": {"steps": {"path": "count", "default": 0}},
    }
    message_body = {
        "end_device_ids": {"device_id": "leg-7"},
        "received_at": "2022-07-18T12:00:00Z",
        "uplink_message": uplink,
    }
    assert parse_with_sensor(sensor, "v3/farm@ttn/devices/leg-7/up", message_body) == expected


@pytest.mark.parametrize("within", ["object", "object.log"])
def test_chirpstack_battery_report_is_ignored(within):
    sensor = {"preset": "chirpstack", "kind": "activity", "within": within}
    uplink = make_chirpstack_uplink("leg", {"battery": 3.6}) | {"fPort": 5}
    assert parse_with_sensor(sensor, "application/1/device/a8/event/up", uplink) == ([], {})


@pytest.mark.parametrize(
    ("name", "mapping", "expected", "is_assumed"),
    [
        ("lying_s", {"path": "lyingMinutes"}, 3000, False),
        ("lying_s", {"path": "lyingMinutes", "scale": 60}, 3000, False),
        ("lying_s", {"path": "lying", "unit": "min"}, 3000, False),
        ("lying_s", {"path": "lying"}, 50, True),
        ("distance_m", {"path": "walked_cm"}, 0.5, False),
        ("temperature_c", {"path": "tempF"}, 10, False),
        ("temperature_c", {"path": "temp_min"}, 50, True),
        ("steps", {"path": "steps_h"}, 50, False),
    ],
)
def test_unit_is_converted_or_reported_as_assumed(name, mapping, expected, is_assumed):
    sensor = {"kind": "activity", "topic": "legs", "id": "id", "values": {name: mapping}}
    [reading], _ = parse_with_sensor(sensor, "legs", {"id": 7, mapping["path"]: 50})
    assert getattr(reading, name) == pytest.approx(expected)
    assert bool(build_routes(inputs={"sensors": [sensor]})[-1].unit_warning) == is_assumed


def test_sensor_route_uses_sensor_broker():
    route = build_routes(inputs={"sensors": [{"preset": "pozyx", "broker": {"host": "gateway"}}]})[
        -1
    ]
    assert (str(route.broker), route.topic) == ("gateway:1883", "tags")


@pytest.mark.parametrize(
    ("sensor", "message"),
    [
        ("{preset: pozix}", "no such preset. Use one of chirpstack, dwm1001"),
        ("{preset: chirpstack}", "kind: missing"),
        ("{preset: pozyx, topic: tags/#/x}", "topic: invalid topic filter"),
        ("{preset: pozyx, values: {z: z}}", "position has no value z"),
        ("{preset: pozyx, values: {x: {path: x, unit: kg}}}", "Use one of m, dm, cm"),
        ("{preset: pozyx, id: a..b}", "id: write keys joined by dots"),
    ],
)
def test_invalid_field_map_error_names_config_line(tmp_path, sensor, message):
    path = tmp_path / "penside.yaml"
    path.write_text(f"farm: a\ndevice: b\ninputs:\n  sensors:\n    - {sensor}\n")
    with pytest.raises(UserError, match=f"line 5: .*{message}"):
        load_config(path)
