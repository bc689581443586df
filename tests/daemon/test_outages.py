"""The daemon process under disk failures and configuration errors."""

import resource
import socket
import urllib.request

import httpx

from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json
from tests.support.farm import DISK_FULL_EXIT_CODES
from tests.support.farm_inputs import (
    POSITION_TOPIC,
    make_fix_payload,
    make_weaning_command,
    store_alerts,
)
from tests.support.waiting import find_free_port, wait_until

HERD_EVENTS_QUERY = "MATCH (e:HerdEvent) RETURN e.key AS key"


def get_alert_kinds(listener, daemon):
    return {alert["kind"] for alert in listener.get_payloads(f"{daemon.base_topic}/alert/+")}


def test_input_is_committed_after_disk_becomes_writable(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings).start().wait_until_online()

    daemon.limit_file_size("run", 0)
    daemon.mqtt.publish(POSITION_TOPIC, [make_fix_payload(0), make_fix_payload(1)])
    wait_until(lambda: daemon.get_status().get("trouble"))
    assert daemon.get_received_count("position") == 0
    panel_url = f"http://127.0.0.1:{daemon.settings['panel']['port']}"
    response = httpx.post(
        f"{panel_url}/answer", data={"animal": "7", "answer": "served"}, timeout=60
    )
    assert (response.status_code, "nothing was saved" in response.text) == (503, True)

    daemon.limit_file_size("run", resource.RLIM_INFINITY)
    wait_until(lambda: daemon.get_received_count("position") == 2)
    assert "trouble" not in daemon.get_status()


def test_status_is_lost_when_stopped_with_unwritable_store(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings).start().wait_until_online()
    daemon.limit_file_size("run", 0)
    daemon.mqtt.publish(POSITION_TOPIC, make_fix_payload(0))
    wait_until(lambda: daemon.get_status().get("trouble"))

    assert daemon.stop() in DISK_FULL_EXIT_CODES

    wait_until(lambda: daemon.get_status()["state"] == "lost")


def test_corrupt_store_is_quarantined_and_its_retained_alerts_cleared(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings)
    store_alerts(daemon, 1)
    daemon.start().wait_until_online().stop()
    store = daemon.directory / "data" / "penside.db"
    damaged = b"not a database" * 1000
    store.write_bytes(damaged)
    assert (
        "is damaged"
        in run_penside("check", "--config", daemon.config_path, "--listen", 0, exit_code=1).stdout
    )

    daemon.start()

    wait_until(lambda: "box_damage" in get_alert_kinds(daemon.mqtt, daemon))
    (quarantined,) = store.parent.glob("damaged-*/penside.db")
    assert quarantined.read_bytes() == damaged
    wait_until(lambda: any(not message.payload for message in daemon.mqtt.messages))
    new_listener = daemon.create_recorder()
    assert wait_until(lambda: get_alert_kinds(new_listener, daemon)) == {"box_damage"}


def test_online_backup_restores_and_sync_resumes(farm, mosquitto, tmp_path):
    daemon = farm(broker=mosquitto.settings).start().start("sync").wait_until_online()
    backup = tmp_path / "backup.zip"
    assert daemon.send_command(id="1", **make_weaning_command("1"))["ok"]
    run_penside("backup", backup, "--config", daemon.config_path)
    assert daemon.send_command(id="2", **make_weaning_command("2"))["ok"]
    wait_until(lambda: len(daemon.query_graph(HERD_EVENTS_QUERY)) == 2)
    assert "already running" in run_penside_expecting_error(
        "restore", backup, "--config", daemon.config_path
    )
    daemon.stop()

    assert run_penside_json("restore", backup, "--config", daemon.config_path)["replaced"]
    daemon.start()
    assert daemon.send_command(id="3", **make_weaning_command("3"))["ok"]

    wait_until(lambda: len(daemon.query_graph(HERD_EVENTS_QUERY)) == 3)
    assert len(run_penside_json("export", "events", "--config", daemon.config_path)["events"]) == 3


def test_boxes_log_device_name_conflict(farm, mosquitto):
    first, second = (farm(broker=mosquitto.settings).start() for _ in range(2))

    wait_until(
        lambda: all("another box is also called barn1" in b.read_log() for b in (first, second))
    )


def test_daemon_and_sync_notify_systemd_when_ready(farm, mosquitto, monkeypatch):
    name = f"penside-test-{find_free_port()}"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{name}")
        systemd.settimeout(60)
        for command in ("run", "sync"):
            daemon = farm(broker=mosquitto.settings).start(command)
            assert systemd.recv(100) == b"READY=1\nWATCHDOG=1"
            daemon.stop(command)


def test_metrics_match_status(farm, mosquitto):
    port = find_free_port()
    daemon = farm(broker=mosquitto.settings, metrics={"port": port})
    store_alerts(daemon, 2)
    daemon.start().wait_until_online().mqtt.publish(
        POSITION_TOPIC, [make_fix_payload(0), "nonsense"]
    )
    wait_until(lambda: daemon.get_received_count("position"))

    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as response:
        lines = response.read().decode().splitlines()

    assert 'penside_readings_total{kind="position"} 2.0' in lines
    assert 'penside_open_alerts{kind="lame_cow"} 2.0' in lines
    assert "penside_store_writable 1.0" in lines
