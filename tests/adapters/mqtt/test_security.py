import json
import subprocess

import trustme

from edge.adapters.mqtt.connection import ClientOptions, MqttConnection
from edge.common.config.services import Broker
from tests.support.cli import run_penside, run_penside_expecting_error
from tests.support.farm_inputs import POSITION_TOPIC, make_fix_payload, make_weaning_command
from tests.support.waiting import find_free_port, wait_until


def try_connect(**broker):
    """Return "connected", or the connection error."""
    with MqttConnection(Broker(**broker), ClientOptions(client_id="test")) as connection:
        wait_until(lambda: connection.last_error != "no answer yet")
        return connection.last_error or "connected"


def test_tls_verifies_broker_and_presents_client_certificate(new_mosquitto, tmp_path):
    authority, other_authority = trustme.CA(), trustme.CA()
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    other_authority.cert_pem.write_to_path(other_ca := tmp_path / "other.pem")
    for name in ("localhost", "box"):
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(tmp_path / name)
    server_pem = tmp_path / "localhost"
    port = (
        new_mosquitto(
            f"allow_anonymous true\ncafile {ca}\ncertfile {server_pem}\nkeyfile {server_pem}\n"
            "require_certificate true"
        )
        .start()
        .port
    )
    tls = {"ca_file": ca, "cert_file": tmp_path / "box"}

    assert try_connect(host="localhost", port=port, tls=tls) == "connected"
    assert "verify failed" in try_connect(host="127.0.0.1", port=port, tls=tls)
    assert "verify failed" in try_connect(
        host="localhost", port=port, tls={**tls, "ca_file": other_ca}
    )
    assert try_connect(host="localhost", port=port, tls={"ca_file": ca}) != "connected"
    assert "TLS" in try_connect(host="localhost", port=port)


def test_embedded_broker_requires_password_beyond_loopback(farm):
    deployment = farm(embedded_broker={"host": "0.0.0.0", "port": find_free_port()})

    assert "add a username and password" in run_penside_expecting_error(
        "run", "--config", deployment.config_path
    )


def test_embedded_broker_rejects_wrong_password(farm):
    login = {"port": find_free_port(), "username": "barn", "password": "right-word"}
    deployment = farm(embedded_broker=login).start()
    address = {"host": "127.0.0.1", **login}

    wait_until(lambda: try_connect(**address) == "connected")
    assert try_connect(**{**address, "password": "wrong-word"}) != "connected"
    assert try_connect(host="127.0.0.1", port=login["port"]) != "connected"
    assert "right-word" not in deployment.read_log()


def test_generated_acl_permits_two_devices_and_blocks_forged_alerts(farm, new_mosquitto, tmp_path):
    password_path, acl_path = tmp_path / "passwords", tmp_path / "rights"
    broker = new_mosquitto(f"password_file {password_path}\nacl_file {acl_path}")

    def make_login(user):
        return {**broker.settings, "username": user, "password": f"word-of-{user}"}

    sync = {"login": {"username": "sync", "password": "word-of-sync"}}
    boxes = [farm(device=name, broker=make_login(name), sync=sync) for name in ("barn1", "barn2")]
    acl_path.write_text(
        "".join(run_penside("rights", "--config", box.config_path).stdout for box in boxes)
    )
    users = ("barn1", "barn2", "sync", "oakfield-sensors", "oakfield-viewer")
    password_path.write_text("".join(f"{user}:word-of-{user}\n" for user in users))
    subprocess.run(["mosquitto_passwd", "-U", password_path], check=True)
    broker.start()
    assert "Not authorized" in try_connect(**{**make_login("barn1"), "password": "wrong"})
    for box in boxes:
        box.login = ("oakfield-viewer", "word-of-oakfield-viewer")
        box.start()
    first, second = (box.wait_until_online() for box in boxes)
    first.start("sync")

    home_assistant = first.create_recorder("homeassistant/device/+/config")
    wait_until(lambda: len(home_assistant.get_payloads("#")) >= 2)
    assert second.send_command(id="1", **make_weaning_command("7"))["ok"]
    wait_until(lambda: first.query_graph("MATCH (e:HerdEvent) RETURN e.key"))
    wait_until(lambda: "7" in run_penside("herd", "list", "--config", first.config_path).stdout)

    with MqttConnection(
        Broker(**make_login("oakfield-sensors")), ClientOptions(client_id="sensor")
    ) as connection:
        session = connection.wait_for_session(60)
        session.publish(f"{first.base_topic}/alert/forged", b'{"id": "forged"}')
        session.publish(POSITION_TOPIC, json.dumps(make_fix_payload(0)).encode())
        wait_until(lambda: first.get_received_count("position"))
    assert first.mqtt.get_payloads(f"{first.base_topic}/alert/forged") == []
