"""The daemon as a process, with real brokers."""

import signal

import pytest

from tests.support.cli import run_penside_expecting_error
from tests.support.farm_inputs import POSITION_TOPIC, make_fix_payload, store_alerts
from tests.support.waiting import is_listening, wait_until

ALERTS_QUERY = "MATCH (a:Alert)-[:ABOUT]->(:Animal) RETURN a.id AS id, a.state AS state"


def test_run_starts_and_stops_embedded_broker_and_sync(farm):
    daemon = farm()
    (alert,) = store_alerts(daemon, 1)
    assert daemon.query_graph(ALERTS_QUERY) == []

    daemon.start().wait_until_online().wait_until_flushed(synced=True)
    assert daemon.query_graph(ALERTS_QUERY) == [{"id": alert, "state": "open"}]
    assert "already running" in run_penside_expecting_error("run", "--config", daemon.config_path)

    assert daemon.stop() == 0
    assert daemon.get_status()["state"] == "stopped"
    assert not is_listening(daemon.port)
    assert daemon.query_graph(ALERTS_QUERY) == [{"id": alert, "state": "open"}]
    assert "Traceback" not in daemon.read_log()


def test_embedded_broker_delivers_only_subscribed_topics(farm):
    daemon = farm()
    store_alerts(daemon, 1)
    daemon.start().wait_until_online()

    listener = daemon.create_recorder(f"{daemon.base_topic}/status")

    assert {message.topic for message in wait_until(lambda: listener.messages)} == {
        f"{daemon.base_topic}/status"
    }


def test_child_processes_exit_when_daemon_is_killed(farm):
    daemon = farm().start().wait_until_online()

    daemon.stop(signal_number=signal.SIGKILL)

    wait_until(lambda: not is_listening(daemon.port))


def test_daemon_starts_without_broker_and_republishes_after_broker_restart(farm, new_mosquitto):
    broker = new_mosquitto()
    daemon = farm(broker=broker.settings)
    (alert,) = store_alerts(daemon, 1)
    daemon.start()
    wait_until(lambda: "retrying" in daemon.read_log())
    broker.start()
    daemon.wait_until_online()

    broker.stop()
    broker.start()
    new_listener = daemon.create_recorder()

    wait_until(
        lambda: (
            new_listener.get_latest_payload(f"{daemon.base_topic}/status").get("state") == "online"
        )
    )
    wait_until(lambda: new_listener.get_latest_payload(f"{daemon.base_topic}/alert/{alert}"))
    new_listener.publish(POSITION_TOPIC, make_fix_payload(0))
    wait_until(lambda: daemon.get_received_count("position") == 1)


def test_no_input_is_lost_on_sigkill_or_sigterm(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings).start().wait_until_online()

    daemon.mqtt.publish(POSITION_TOPIC, make_fix_payload(0))
    daemon.stop(signal_number=signal.SIGKILL)
    wait_until(lambda: daemon.get_status()["state"] == "lost")
    daemon.mqtt.publish(POSITION_TOPIC, make_fix_payload(1))
    daemon.start()
    wait_until(lambda: daemon.get_received_count("position") == 2)

    daemon.mqtt.publish(POSITION_TOPIC, make_fix_payload(2))
    assert daemon.stop() == 0
    daemon.mqtt.publish(POSITION_TOPIC, make_fix_payload(3))
    daemon.start()
    wait_until(lambda: daemon.get_received_count("position") == 4)


def test_burst_above_mosquitto_default_limits_is_fully_stored(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings).start().wait_until_online()
    daemon.processes["run"].send_signal(signal.SIGSTOP)

    for second in range(1500):
        daemon.mqtt.publish(POSITION_TOPIC, make_fix_payload(second))
    daemon.processes["run"].send_signal(signal.SIGCONT)

    wait_until(lambda: daemon.get_received_count("position") == 1500)


def test_invalid_messages_are_counted_and_skipped_with_throttled_log(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings).start().wait_until_online()

    for _ in range(100):
        daemon.mqtt.publish(POSITION_TOPIC, b"\xff{not json")
    for topic in ("barn1/receipt", "barn1/command", "barn2/status", "barn2/herd/barn1"):
        daemon.mqtt.publish(f"penside/oakfield/{topic}", b"[[[")
    daemon.mqtt.publish(POSITION_TOPIC, [make_fix_payload(0), {"tag": "102"}, make_fix_payload(1)])

    wait_until(lambda: daemon.get_received_count("position") == 103)
    assert sum(daemon.get_status()["readings"]["position"]["dropped"].values()) == 101
    assert daemon.read_log().count("dropped") <= 2
    assert daemon.stop() == 0


def test_acknowledge_command_is_applied_once_published_and_synced(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings)
    (alert,) = store_alerts(daemon, 1)
    daemon.start().start("sync").wait_until_online()

    for _ in range(2):
        assert daemon.send_command(id="1", type="acknowledge", alert=alert) == {
            "id": "1",
            "ok": True,
        }
    assert "no alert 'x'" in daemon.send_command(id="2", type="acknowledge", alert="x")["error"]
    assert "not a command" in daemon.send_command(id="3", type="explode")["error"]

    wait_until(lambda: daemon.query_graph(ALERTS_QUERY) == [{"id": alert, "state": "acknowledged"}])
    retained = daemon.create_recorder()
    published = wait_until(
        lambda: retained.get_latest_payload(f"{daemon.base_topic}/alert/{alert}")
    )
    assert (published["state"], published["version"]) == ("acknowledged", 2)


def test_alerts_sync_exactly_once_after_sync_and_broker_outage(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings)
    alerts = store_alerts(daemon, 1500)
    daemon.start().wait_until_online()

    mosquitto.stop()
    mosquitto.start()
    daemon.start("sync")

    wait_until(lambda: daemon.get_status().get("unsynced") == 0)
    assert sorted(row["id"] for row in daemon.query_graph(ALERTS_QUERY)) == sorted(alerts)


@pytest.mark.parametrize("command", ["run", "sync", "check"])
def test_invalid_config_exits_with_code_2(tmp_path, command):
    config = tmp_path / "box.yaml"
    config.write_text("farm: a\ndevice: b\nbroker:\n  host: h\n  prot: 1\n")

    assert "box.yaml, line 5: broker.prot" in run_penside_expecting_error(
        command, "--config", config
    )
