import queue
from contextlib import ExitStack

from edge.adapters.mqtt.connection import ClientOptions, MqttConnection
from edge.daemon.publishing.outbox_replicator import OutboxReplicator
from edge.engine.store.epochs import begin_epoch
from edge.engine.store.outbox import Outbox
from tests.support.box import EngineHarness
from tests.support.findings import make_finding, raise_alerts
from tests.support.waiting import wait_until

FARMS = [f"farm{number}" for number in range(10)]
DEVICES = [f"barn{number}" for number in range(10)]
COWS = ["1", "2", "3"]


class SimulatedBox:
    """A real engine, store, replicator and MQTT connection, in the test's process."""

    def __init__(self, directory, broker, farm, device):
        box = EngineHarness(directory / farm / device, farm=farm, device=device, broker=broker)
        raise_alerts(box, *(make_finding(cow, text=f"{farm} {device}") for cow in COWS))
        topics, self._acks = box.config.topics, queue.SimpleQueue()
        self._replicator = OutboxReplicator(Outbox(box.db), begin_epoch(box.db), topics.records)
        options = ClientOptions(client_id=f"{farm}:{device}", subscriptions=[topics.receipt])
        self.connection = MqttConnection(
            box.config.broker, options, lambda _, m: self._acks.put(m.payload)
        )

    def send_pending(self):
        while not self._acks.empty():
            self._replicator.handle_ack(self._acks.get())
        if self.connection.session:
            self._replicator.send_pending(self.connection.session)
        return self._replicator.count_backlog()


def test_sync_replicates_100_boxes_and_isolates_10_farms(farm, mosquitto, tmp_path):
    central = farm(farm=FARMS[0], broker=mosquitto.settings, sync={"other_farms": FARMS[1:]})
    central.start("sync")
    boxes = [SimulatedBox(tmp_path, mosquitto.settings, f, d) for f in FARMS for d in DEVICES]

    with ExitStack() as connections:
        for box in boxes:
            connections.enter_context(box.connection)
        wait_until(lambda: sum(box.send_pending() for box in boxes) == 0, 240)

    rows = central.query_graph("MATCH (a:Alert)-[:ABOUT]->(b) RETURN b.farm, b.name, a.text")
    assert sorted(tuple(row.values()) for row in rows) == [
        (name, cow, f"{name} {device}") for name in FARMS for cow in COWS for device in DEVICES
    ]
    assert central.query_graph("MATCH (a)-->(b) WHERE a.farm <> b.farm RETURN a.key") == []
