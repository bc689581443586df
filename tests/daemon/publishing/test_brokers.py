"""The output side against real brokers that refuse, limit or forget messages."""

from contextlib import closing

import pytest

from edge.daemon.health.broker_diagnostics import check_brokers, check_home_assistant
from edge.daemon.publishing import message_publisher, peers, retention, worklist
from edge.engine.store.peers import load_peer_alerts
from tests.support.box import EngineHarness
from tests.support.farm import MqttRecorder
from tests.support.findings import ONSET, make_finding, raise_alerts
from tests.support.publisher import run_publisher
from tests.support.waiting import wait_until


@pytest.fixture(autouse=True)
def short_intervals(monkeypatch):
    monkeypatch.setattr(message_publisher, "RESEND_INTERVAL_S", 0.3)
    monkeypatch.setattr(worklist, "RESEND_INTERVAL_S", 0.3)
    monkeypatch.setattr(worklist, "_POLL_INTERVAL_S", 0.1)
    monkeypatch.setattr(retention, "_PROBE_DELAY_S", 0.3)
    monkeypatch.setattr(peers, "_RETAINED_ALERT_DELAY_S", 0.3)


def list_retained_topics(broker):
    recorder = MqttRecorder(broker.port, "#")
    recorder.publish("end", b"1")
    wait_until(lambda: recorder.get_payloads("end"))
    recorder.close()
    return {message.topic for message in recorder.messages if message.retain}


def is_connected(status):
    return set(status["brokers"].values()) == {"connected"}


def check_broker(harness):
    (result,) = check_brokers(harness.config, listen_s=0)
    return result


def test_refused_message_is_reported_and_delivered_once_allowed(box, new_mosquitto, tmp_path):
    (acl_path := tmp_path / "rights").write_text("topic read #\n")
    broker = new_mosquitto(f"allow_anonymous true\nacl_file {acl_path}").start()
    harness, recorder = box(broker=broker.settings), MqttRecorder(broker.port)
    (alert,) = raise_alerts(harness, make_finding())
    with harness.engine.open_transaction() as context:
        context.alerts.close_alert(alert.id, ONSET)
    result = check_broker(harness)
    assert (result.result, "Not authorized" in result.text) == ("failed", True)

    with run_publisher(harness, has_worklist=True) as run_until:
        run_until(lambda status: "refused: Not authorized" in str(status["brokers"]))
        acl_path.write_text("topic readwrite #\n")
        broker.reload_config()
        run_until(lambda status: is_connected(status) and recorder.get_payloads("+/+/+/alert/+"))
        run_until(lambda _: recorder.get_payloads("+/+/+/worklist"))

    assert recorder.get_payloads("+/+/+/alert/+")[0]["state"] == "closed"
    assert check_broker(harness).result == "ok"
    recorder.close()


@pytest.mark.parametrize("limit", ["retain_available false", "max_qos 0"])
def test_alerts_reach_late_subscriber_on_limited_broker(box, new_mosquitto, limit):
    broker = new_mosquitto(f"allow_anonymous true\n{limit}").start()
    harness = box(broker=broker.settings)
    (alert,) = raise_alerts(harness, make_finding())

    with run_publisher(harness) as run_until:
        run_until(is_connected)
        recorder = MqttRecorder(broker.port)
        payloads = run_until(lambda _: recorder.get_payloads("+/+/+/alert/+"))

    assert payloads[0]["id"] == alert.id
    assert check_broker(harness).result == "warning"
    recorder.close()


def test_worklist_reaches_late_subscriber_on_broker_without_retention(box, new_mosquitto):
    broker = new_mosquitto("allow_anonymous true\nretain_available false").start()
    with run_publisher(box(broker=broker.settings), has_worklist=True) as run_until:
        for _ in range(2):
            with closing(MqttRecorder(broker.port)) as recorder:
                payloads = run_until(lambda _, r=recorder: r.get_payloads("+/+/+/worklist"))
            assert payloads[0]["count"] == 0


@pytest.mark.parametrize("is_name_taken", [False, True])
def test_rename_clears_former_topics_unless_another_box_uses_them(box, mosquitto, is_name_taken):
    harness = box(broker=mosquitto.settings)
    raise_alerts(harness, make_finding())
    recorder = MqttRecorder(mosquitto.port)
    with run_publisher(harness) as run_until:
        run_until(lambda _: recorder.get_payloads("+/+/+/alert/+"))
    if is_name_taken:
        recorder.publish(harness.config.topics.status, {"state": "stopped", "epoch": "other"}, True)
    former_topics = list_retained_topics(mosquitto)

    with run_publisher(box(broker=mosquitto.settings, device="barn2")) as run_until:
        run_until(lambda _: recorder.get_payloads("+/+/barn2/alert/+"))
        run_until(lambda status: bool(status["neighbours"]) == is_name_taken)
        run_until(lambda _: is_name_taken or not former_topics & list_retained_topics(mosquitto))

    assert former_topics & list_retained_topics(mosquitto) == (
        former_topics if is_name_taken else set()
    )
    recorder.close()


def test_stored_peer_alert_is_dropped_if_it_closed_while_box_was_off(box, mosquitto, tmp_path):
    local = box(broker=mosquitto.settings)
    peer = EngineHarness(tmp_path / "peer", device="barn2", broker=mosquitto.settings)
    closing_alert, open_alert = raise_alerts(peer, make_finding("1"), make_finding("2"))
    with run_publisher(peer) as run_peer_until:
        run_peer_until(is_connected)
        with run_publisher(local) as run_until:
            run_until(lambda _: run_peer_until(bool) and len(load_peer_alerts(local.db)) == 2)
        with peer.engine.open_transaction() as context:
            context.alerts.close_alert(closing_alert.id, ONSET)

    with run_publisher(local) as run_until:
        run_until(lambda _: load_peer_alerts(local.db) == [("barn2", open_alert)])


def test_check_says_that_home_assistant_needs_another_broker(box):
    login = {"host": "0.0.0.0", "username": "barn", "password": "word"}

    (result,) = check_home_assistant(box(embedded_broker=login).config)

    assert (result.result, "Mosquitto" in result.text) == ("warning", True)
