from tests.support.cli import run_penside, run_penside_json
from tests.support.farm_inputs import make_weaning_command, store_alerts
from tests.support.waiting import wait_until


def test_herd_records_replicate_to_offline_peer_after_broker_restart(farm, mosquitto):
    first = farm(broker=mosquitto.settings).start().wait_until_online()
    assert first.send_command(id="1", **make_weaning_command("Rosa"))["ok"]
    mosquitto.stop()
    mosquitto.start()

    second = farm(broker=mosquitto.settings, device="barn2").start().wait_until_online()

    wait_until(lambda: "Rosa" in run_penside("herd", "list", "--config", second.config_path).stdout)


def test_watch_lists_open_alerts_of_own_farm_only(farm, mosquitto):
    names = [("oakfield", "barn1"), ("oakfield", "barn2"), ("elmfield", "barn3")]
    boxes = [farm(broker=mosquitto.settings, farm=name, device=device) for name, device in names]
    alerts = [store_alerts(box, 2) for box in boxes]
    for box in boxes:
        box.start()
    for box in boxes:
        box.wait_until_online()
    boxes[1].stop()

    result = run_penside_json("watch", "--config", boxes[0].config_path)

    assert result["boxes"] == {"barn1": "online", "barn2": "stopped"}
    assert {alert["id"] for alert in result["alerts"]} == {*alerts[0], *alerts[1]}
    assert (
        "barn2  [medium] 1: In heat"
        in run_penside("watch", "--once", "-c", boxes[0].config_path).stdout
    )
