"""`penside replay` through a real broker, daemon and sync."""

import csv
from types import SimpleNamespace
from uuid import uuid4

import pytest

from edge.cli.demo_farm import replay
from edge.common.types.readings import Fix
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json
from tests.support.waiting import wait_until


@pytest.mark.parametrize("store", ["embedded", "bolt"])
def test_replayed_calf_positions_give_expected_pairs_and_edges(
    request, farm, mosquitto, shared_data, store
):
    graph = {"graph": request.getfixturevalue("bolt").settings} if store == "bolt" else {}
    name, data_directory = uuid4().hex, shared_data / "calf-positions"
    with (data_directory / "expected-pairs.csv").open() as file:
        expected = {(row["a"], row["b"]): int(row["seconds"]) for row in csv.DictReader(file)}
    daemon = (
        farm(farm=name, broker=mosquitto.settings, **graph)
        .start()
        .start("sync")
        .wait_until_online()
    )

    sent_count = run_penside_json(
        "replay", data_directory / "positions.csv", "--config", daemon.config_path
    )["readings"]
    wait_until(lambda: daemon.get_received_count("position") == sent_count)
    daemon.wait_until_flushed(synced=True)

    summary = daemon.mqtt.get_latest_payload(f"{daemon.base_topic}/proximity/2016-05-02")
    published = {(pair["a"], pair["b"]): pair["seconds"] for pair in summary["pairs"]}
    # Rounding at exactly 1.5 m may move a pair by one tick.
    assert published == pytest.approx(expected, abs=10)
    edges = daemon.query_graph(
        f"MATCH (a:Animal {{farm: '{name}'}})-[near:NEAR {{date: '2016-05-02'}}]->(b:Animal) "
        "RETURN a.name AS a, b.name AS b, near.seconds AS seconds"
    )
    assert len(edges) == 29
    assert {(edge["a"], edge["b"]): edge["seconds"] for edge in edges} == {
        pair: seconds for pair, seconds in published.items() if seconds > 1800
    }


def test_replayed_activity_gives_same_heats_as_heats_command(farm, shared_data):
    activity = shared_data / "danish-pedometers" / "activity.csv"
    heats = run_penside_json("heats", activity)["heats"]
    daemon = farm().start().wait_until_online()

    sent_count = run_penside_json("replay", activity, "--config", daemon.config_path)["readings"]
    wait_until(lambda: daemon.get_received_count("activity") == sent_count)
    daemon.wait_until_flushed()

    alerts = {
        alert["id"]: alert for alert in daemon.mqtt.get_payloads(f"{daemon.base_topic}/alert/+")
    }.values()
    assert heats
    assert sorted(
        (alert["animal"], alert["onset"], alert["detected"])
        for alert in alerts
        if alert["kind"] == "cow_heat"
    ) == sorted((heat["animal"], heat["onset"], heat["detected"]) for heat in heats)


def test_replay_fails_when_daemon_drops_readings(farm, mosquitto, tmp_path):
    daemon = farm(broker=mosquitto.settings).start().wait_until_online()
    recording = tmp_path / "steps.csv"
    recording.write_text("animal,time,steps\n1,2020-01-01T00:00Z,50\n1,2099-01-01T00:00Z,50\n")

    stderr = run_penside("replay", recording, "--config", daemon.config_path, exit_code=1).stderr

    assert "of 2 readings, the box dropped 1 as future" in stderr


def test_replay_rejects_positions_before_watermark(farm, mosquitto, tmp_path):
    daemon = farm(broker=mosquitto.settings).start().wait_until_online()
    recording = tmp_path / "fixes.csv"
    rows = (f"{tag},2020-01-01T10:{minute:02}Z,{minute},1" for minute in range(31) for tag in "ab")
    recording.write_text("\n".join(["tag,time,x,y", *rows]))
    run_penside("replay", recording, "--config", daemon.config_path)
    recording.write_text("tag,time,x,y\na,2019-12-29T10:00Z,1,1")

    reason = run_penside_expecting_error("replay", recording, "--config", daemon.config_path)

    assert "fixes.csv: not sent. barn1 has counted positions up to 2020-01-01 10:30" in reason
    assert "replayed before is already counted" in reason
    assert daemon.get_status()["readings"]["position"]["dropped"] == {}


def test_rate_limit_sleeps_until_each_reading_is_due(monkeypatch):
    sleep_durations = []
    monkeypatch.setattr(
        replay, "time", SimpleNamespace(monotonic=lambda: 0, sleep=sleep_durations.append)
    )
    fixes = [Fix(second, "1", 0, 0) for second in (100, 100, 110, 160)]

    groups = list(replay.limit_reading_rate(iter([fixes]), speed=10))

    assert [len(group) for group in groups] == [2, 1, 1]
    assert sleep_durations == [0, 1, 6]
