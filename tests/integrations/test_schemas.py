"""The JSON Schemas, checked against real traffic and the documented examples."""

import json
import re
import shlex
import signal
import time
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec
import pytest
from jsonschema import Draft202012Validator, FormatChecker
from paho.mqtt.client import topic_matches_sub
from typer.testing import CliRunner

from edge.cli.main import build_app
from edge.common.types.errors import UserError
from edge.features.cow.identity.handover import Handover
from edge.features.herd.events import KINDS
from edge.features.pipeline import create_processors
from edge.integrations.schemas import COMMANDS, PAYLOADS, RECORD_BODIES
from edge.sync.graph_writer import MAPPINGS
from tests.support.special_names import SPECIAL_NAMES
from tests.support.waiting import wait_until

DOCS = Path(__file__).parents[2] / "docs"
TOPICS_PAGE = (DOCS / "topics.md").read_text(encoding="utf-8")
DOCUMENTED_MESSAGES = [
    (arguments[arguments.index("-t") + 1], json.loads(arguments[-1]))
    for arguments in map(shlex.split, re.findall(r"^mosquitto_pub .*", TOPICS_PAGE, re.MULTILINE))
]
FORMATS = FormatChecker(())


@FORMATS.checks("date-time", raises=msgspec.ValidationError)
def is_rfc_3339(value):
    return value is None or msgspec.convert(value, Annotated[datetime, msgspec.Meta(tz=True)])


@cache
def get_validator(name):
    return Draft202012Validator(PAYLOADS[name].build_schema(), format_checker=FORMATS)


def find_schema_name(topic):
    """Return the name of the only schema whose topics match `topic`."""
    (schema_name,) = [
        payload.name
        for payload in PAYLOADS.values()
        for pattern in payload.topics
        if topic_matches_sub(re.sub(r"<\w+>", "+", pattern), topic)
    ]
    return schema_name


def send_special_names(daemon):
    """Move tags with special names together, and record a standing heat for each."""
    fixes = [
        {"tag": name, "time": 1_462_190_000 + second, "x": 0.1 * n + 9 * (second == 0), "y": 1}
        for second in range(0, 70, 10)
        for n, name in enumerate(SPECIAL_NAMES)
    ]
    daemon.mqtt.publish(f"{daemon.base_topic}/in/position", fixes)
    timestamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    sign_events = [
        {"kind": "seen_sign", "animal": n, "time": timestamp, "sign": "standing"}
        for n in SPECIAL_NAMES
    ]
    assert daemon.send_command(type="record", id="signs", events=sign_events)["ok"]


def get_heat_alert_ids(daemon):
    alerts = daemon.mqtt.get_payloads(f"{daemon.base_topic}/alert/+")
    return {alert["animal"]: alert["id"] for alert in alerts if alert["kind"] == "cow_heat"}


def test_published_messages_match_schemas_and_preserve_special_names(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings, proximity={"edge_above_s": 10}).start().start("sync")
    peer = farm(broker=mosquitto.settings, device="barn2", inputs={"farm_wide": False})
    daemon.mqtt_topic = "#"
    client = daemon.mqtt
    peer.start().wait_until_online()
    daemon.wait_until_online()

    for topic, payload in DOCUMENTED_MESSAGES:
        client.publish(topic, payload)
    send_special_names(daemon)
    wait_until(lambda: set(get_heat_alert_ids(daemon)) == set(SPECIAL_NAMES))
    assert daemon.send_command(
        type="answer", id="a", alert=get_heat_alert_ids(daemon)["007"], answer="served"
    )["ok"]
    assert not daemon.send_command(type="acknowledge", id="refused", alert="x")["ok"]
    day_pairs = wait_until(
        lambda: client.get_latest_payload(f"{daemon.base_topic}/proximity/2016-05-02").get("pairs")
    )
    daemon.wait_until_flushed(synced=True)
    wait_until(
        lambda: any(s["records"] for s in client.get_payloads(f"{daemon.base_topic}/herd/barn2"))
    )

    assert {pair[end] for pair in day_pairs for end in "ab"} == set(SPECIAL_NAMES)
    graph_rows = daemon.query_graph(
        "MATCH (:Alert)-[:ABOUT]->(a:Animal)-[:NEAR]-(:Animal) RETURN DISTINCT a.name AS name"
    )
    assert {row["name"] for row in graph_rows} == set(SPECIAL_NAMES)
    for topic, payload in DOCUMENTED_MESSAGES:
        if topic.endswith("command"):
            assert {"id": payload["id"], "ok": True} in client.get_payloads(
                f"{daemon.base_topic}/response"
            )
        else:
            counts = daemon.get_status()["readings"][topic.rsplit("/", 1)[1]]
            assert counts["received"]
            # The range reading is parsed, but dropped because no camera uses it.
            assert set(counts["dropped"]) <= {"unwanted"}

    peer.stop(signal_number=signal.SIGKILL)
    daemon.stop()
    wait_until(
        lambda: {"lost", "stopped"} <= {s["state"] for s in client.get_payloads("+/+/+/status")}
    )
    names = set()
    for topic, payload in {(m.topic, m.payload) for m in list(client.messages) if m.payload}:
        # The discovery message follows Home Assistant's schema.
        if not topic.startswith("homeassistant/"):
            name = find_schema_name(topic)
            get_validator(name).validate(json.loads(payload))
            names.add(name)
    assert names == set(PAYLOADS)


@pytest.mark.parametrize(("topic", "payload"), DOCUMENTED_MESSAGES)
def test_documented_messages_are_valid(topic, payload):
    get_validator(find_schema_name(topic)).validate(payload)


LAST_WILL = {"state": "lost", "farm": "f", "device": "d", "version": "1", "epoch": "e"}
RECORD = {"number": 1, "kind": "alert", "key": "k", "version": 1}


@pytest.mark.parametrize(
    ("name", "payload"),
    [
        ("position", {"tag": "1", "time": 1_600_000_000, "x": 1}),
        ("position", [{"tag": "", "time": 1_600_000_000, "x": 1, "y": 2}]),
        ("activity", {"time": 1_600_000_000, "steps": 1}),
        ("activity", {"tag": "1", "time": 1_600_000_000, "stesp": 1}),
        ("climate", {"pen": "1", "time": 1_600_000_000}),
        ("command", {"type": "acknowledge", "alert": "a", "alret": "a"}),
        ("command", {"type": "record", "events": [{"kind": "calving", "animal": 7, "time": "x"}]}),
        ("status", {}),
        ("status", {**LAST_WILL, "time": "2024-05-06T12:00:00"}),
        ("records", {"epoch": "e", "records": [{**RECORD, "body": {"id": "a"}}]}),
    ],
)
def test_schema_rejects_invalid_message(name, payload):
    assert not get_validator(name).is_valid(payload)


def test_every_command_and_record_has_a_schema_and_is_documented(box):
    harness = box()
    processors = create_processors(harness.engine.context, harness.knowledge)
    assert set(COMMANDS) == {kind for processor in processors for kind in processor.get_handlers()}
    graph_bodies = {mapping.kind: mapping.body_type for mapping in MAPPINGS}
    assert graph_bodies | {"cow_handover": Handover} == RECORD_BODIES
    commands = [command.__struct_config__.tag for command in COMMANDS]
    names = (*commands, *KINDS, *RECORD_BODIES, *PAYLOADS)
    manual = TOPICS_PAGE + (DOCS / "herd.md").read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_schemas_command_lists_prints_and_writes_schemas(tmp_path):
    def run_schemas(*arguments):
        return (
            CliRunner().invoke(build_app(), ["schemas", *arguments], catch_exceptions=False).stdout
        )

    assert "penside/<farm>/<device>/alert/<id>" in run_schemas()
    schemas_by_name = json.loads(run_schemas("--json", "-o", str(tmp_path)))["schemas"]
    assert list(schemas_by_name) == list(PAYLOADS)
    for name, schema in schemas_by_name.items():
        Draft202012Validator.check_schema(schema)
        assert json.loads((tmp_path / f"{name}.schema.json").read_bytes()) == schema
    assert json.loads(run_schemas("alert")) == schemas_by_name["alert"]
    with pytest.raises(UserError, match="Use one of: position"):
        run_schemas("alerts")
