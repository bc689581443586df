import paho.mqtt.client as paho
import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from edge.adapters.mqtt.connection import ClientOptions, MqttConnection
from edge.adapters.mqtt.embedded_broker import serve_broker
from edge.adapters.mqtt.fast_client import FastClient
from edge.common.config.schema import Config
from edge.common.config.services import Broker
from edge.common.system.subprocesses import SPAWN_CONTEXT, spawn_process
from tests.support.paths import ROOT
from tests.support.waiting import find_free_port, wait_until


@pytest.mark.parametrize("mqtt5", [True, False])
def test_messages_arrive_unchanged_with_and_without_properties(mosquitto, mqtt5):
    properties = Properties(PacketTypes.PUBLISH)
    properties.ContentType = "application/json"
    sender = paho.Client(paho.CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
    sender.connect("127.0.0.1", mosquitto.port)
    sender.loop_start()
    sender.publish("in/kept", b"old", 1, retain=True).wait_for_publish()
    expected, received = [("in/kept", b"old", 1, True)], []

    def on_message(session, message):
        received.append((message.topic, bytes(message.payload), message.qos, bool(message.retain)))
        session.ack_message(message)

    options = ClientOptions(client_id="box", subscriptions=["in/#"], persistent=True)
    with MqttConnection(
        Broker(**mosquitto.settings, mqtt5=mqtt5), options, on_message
    ) as connection:
        connection.wait_for_session(60)
        for qos in (0, 1, 2):
            for payload in (b"", b"\0\0", b"x" * 70_000):
                for publish_properties in (None, properties):
                    topic = "in/Süd" + "/long" * 60
                    sender.publish(
                        topic, payload, qos, properties=publish_properties
                    ).wait_for_publish()
                    expected.append((topic, payload, min(qos, 1), False))
        wait_until(lambda: len(received) == len(expected))
    sender.disconnect()

    assert sorted(received) == sorted(expected)


def test_client_obeys_broker_limits(new_mosquitto, monkeypatch):
    limits = "max_inflight_messages 3\nmax_packet_size 1000"
    broker = new_mosquitto(f"allow_anonymous true\n{limits}").start()
    in_flight_counts, filter_counts, received = [], [], []

    def send_publish(client, *arguments, **options):
        in_flight_counts.append(client._inflight_messages)
        return paho.Client._send_publish(client, *arguments, **options)

    def subscribe(client, topic_filters):
        filter_counts.append(len(topic_filters))
        return paho.Client.subscribe(client, topic_filters)

    monkeypatch.setattr(FastClient, "_send_publish", send_publish)
    monkeypatch.setattr(FastClient, "subscribe", subscribe)
    topics = [f"in/{index}" for index in range(20)]
    with MqttConnection(
        Broker(**broker.settings),
        ClientOptions(subscriptions=topics),
        lambda _, message: received.append(message.topic),
    ) as connection:
        session = connection.wait_for_session(60)
        oversized = session.publish("in/0", b"x" * 1000)
        for topic in topics:
            session.publish(topic, b"1")
        wait_until(lambda: received == topics)

    assert filter_counts == [8, 8, 4]
    assert max(in_flight_counts) <= 3
    assert not oversized.is_published()
    assert "limit of 1,000" in oversized.get_refusal()


def test_shipped_mosquitto_config_keeps_qos_0_readings_until_acknowledged(new_mosquitto):
    lines = (ROOT / "config" / "mosquitto.conf").read_text().splitlines()
    access_settings = ("listener", "allow_anonymous", "password_file", "acl_file")
    settings = [line for line in lines if not line.startswith(access_settings)]
    broker = Broker(
        **new_mosquitto("\n".join(["allow_anonymous true", *settings])).start().settings
    )
    options = ClientOptions(client_id="box", subscriptions=["in"], persistent=True)
    with MqttConnection(broker, options) as connection:
        assert connection.wait_for_session(60)
    with MqttConnection(broker, ClientOptions()) as gateway:
        for index in range(10):
            gateway.wait_for_session(60).publish("in", b"%d" % index, qos=0).is_published(60)

    for _start_without_commit in range(2):
        received = []
        with MqttConnection(broker, options, lambda _, m, into=received: into.append(m.payload)):
            wait_until(lambda payloads=received: len(payloads) == 10)


def test_embedded_broker_holds_readings_until_box_has_subscribed():
    config = Config(farm="f", device="d", embedded_broker={"port": find_free_port()})
    stop_event, received = SPAWN_CONTEXT.Event(), []
    process = spawn_process(serve_broker, config, stop_event)
    options = ClientOptions(
        client_id=config.build_client_id("inputs"), subscriptions=["in", config.topics.command]
    )
    try:
        with MqttConnection(config.main_broker, ClientOptions()) as gateway:
            assert gateway.wait_for_session(60).publish("in", b"early").is_published(60)
        with MqttConnection(config.main_broker, options, lambda _, m: received.append(m.payload)):
            assert wait_until(lambda: received) == [b"early"]
    finally:
        process.kill()
