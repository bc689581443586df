"""`OutboxReplicator` and `GraphWriter` on a real store and graph, over an unreliable channel."""

import random
import shutil
import time
from contextlib import closing, suppress
from datetime import datetime, timezone
from types import SimpleNamespace

import msgspec
import pytest

from edge.adapters.graph.backend import open_graph
from edge.adapters.graph.embedded import EmbeddedGraph
from edge.common.types.errors import UnavailableError
from edge.common.types.replication import Shipment
from edge.daemon.publishing import outbox_replicator as replicator_module
from edge.daemon.publishing.history_recovery import HistoryRecovery
from edge.daemon.publishing.outbox_replicator import OutboxReplicator
from edge.engine.store.database import open_transaction
from edge.engine.store.epochs import begin_epoch
from edge.engine.store.outbox import Outbox
from edge.features.herd.commands import RecordEvents
from edge.features.herd.events import Details, Insemination, PregnancyCheck
from edge.features.proximity.types import DayNetwork
from edge.sync import recovery
from edge.sync.graph_writer import GraphWriter, build_graph_schema
from tests.support.findings import make_finding, raise_alerts
from tests.support.herd import record_events


@pytest.fixture
def graph(tmp_path):
    with closing(EmbeddedGraph(tmp_path / "graph", build_graph_schema())) as graph:
        yield graph


@pytest.fixture(autouse=True)
def small_shipments_and_fake_clock(monkeypatch):
    seconds = iter(range(10**9))
    monkeypatch.setattr(replicator_module, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    monkeypatch.setattr(replicator_module, "_MAX_SHIPMENT_BYTES", 1500)


class FakeChannel:
    def __init__(self, box, graph, farm="oakfield"):
        self.writer = GraphWriter(graph, farm, "barn1")
        self.replicator = OutboxReplicator(
            Outbox(box.db), begin_epoch(box.db), "records", HistoryRecovery(box.engine)
        )
        self.shipments = []
        self.records_sent = 0

    def publish(self, _topic, payload, qos):
        self.shipments.append(msgspec.json.decode(payload, type=Shipment))
        self.records_sent += len(self.shipments[-1].records)

    def apply_and_ack(self, shipment):
        return msgspec.json.encode(self.writer.build_receipt(shipment))

    def send_all_records(self):
        for _ in range(60):
            self.replicator.send_pending(self)
            while self.shipments:
                self.replicator.handle_ack(self.apply_and_ack(self.shipments.pop(0)))
        assert self.replicator.count_backlog() == 0
        return self


def query_graph_alerts(graph, farm="oakfield"):
    cypher = "MATCH (a:Alert {farm: $farm})-[:ABOUT]->(b) RETURN b.name AS name, a.text AS text"
    return sorted(
        (row["name"], row["text"]) for row in graph.execute_read((cypher, {"farm": farm}))
    )


def get_stored_alerts(box):
    return sorted((alert["animal"], alert["text"]) for alert in box.get_alerts())


@pytest.mark.parametrize("seed", range(3))
def test_replication_converges_with_lost_duplicated_and_reordered_messages(box, graph, seed):
    rng, harness = random.Random(seed), box()
    channel, acks = FakeChannel(harness, graph), []
    for step in range(120):
        raise_alerts(harness, make_finding(str(rng.randrange(25)), text=f"step {step}"))
        channel.replicator.send_pending(channel)
        # Messages are never removed from these lists, so an old one can be delivered again.
        if channel.shipments and rng.random() < 0.7:
            acks.append(channel.apply_and_ack(rng.choice(channel.shipments[-3:])))
        if acks and rng.random() < 0.7:
            channel.replicator.handle_ack(rng.choice(acks[-3:]))
    assert query_graph_alerts(graph)
    channel.shipments.reverse()
    channel.send_all_records()

    assert query_graph_alerts(graph) == get_stored_alerts(harness)


def test_restart_resends_no_records(box, graph):
    harness = box()
    raise_alerts(harness, make_finding())
    FakeChannel(harness, graph).send_all_records()
    harness.restart()

    assert FakeChannel(harness, graph).send_all_records().records_sent == 0


@pytest.mark.parametrize(
    ("filler", "is_open"), [(b"", True), (b"\0", True), (b"x", True), (b"", False), (b"x", False)]
)
def test_corrupt_graph_is_quarantined_and_rebuilt(box, tmp_path, filler, is_open):
    harness, file = box(), tmp_path / "graph"
    raise_alerts(harness, *(make_finding(str(n)) for n in range(20)))
    with closing(EmbeddedGraph(file, build_graph_schema())) as graph:
        FakeChannel(harness, graph).send_all_records()

    def write_garbage():
        with file.open("r+b") as pages:
            pages.seek(4096)
            pages.write(filler * (file.stat().st_size - 4096))
            pages.truncate()

    if not is_open:
        write_garbage()
    with closing(EmbeddedGraph(file, build_graph_schema())) as graph:
        if is_open:
            write_garbage()
        raise_alerts(harness, make_finding("new"))
        with suppress(UnavailableError):
            FakeChannel(harness, graph).send_all_records()
        FakeChannel(harness, graph).send_all_records()

        assert query_graph_alerts(graph) == get_stored_alerts(harness)
    assert len(list(tmp_path.glob("unreadable-graph-*/graph"))) == 1


def test_empty_graph_is_rebuilt_from_outbox(box, graph, tmp_path):
    harness = box()
    raise_alerts(harness, *(make_finding(name) for name in "abcdefgh"))
    channel = FakeChannel(harness, graph).send_all_records()

    with closing(EmbeddedGraph(tmp_path / "new", build_graph_schema())) as new_graph:
        channel.writer = GraphWriter(new_graph, "oakfield", "barn1")
        channel.send_all_records()
        assert query_graph_alerts(new_graph) == get_stored_alerts(harness)


def test_restored_store_syncs_new_records_without_overwriting_newer_versions(box, graph, tmp_path):
    harness = box()
    channel = FakeChannel(harness, graph)
    raise_alerts(harness, make_finding("a", text="old"))
    harness.db.execute("VACUUM INTO ?", (str(tmp_path / "copy"),))
    raise_alerts(harness, make_finding("a", text="new"), make_finding("b"), make_finding("c"))
    channel.send_all_records()

    harness.db.close()
    shutil.copy(tmp_path / "copy", harness.config.data_dir / "penside.db")
    harness.restart()
    channel = FakeChannel(harness, graph)
    raise_alerts(harness, *(make_finding(name) for name in "defg"))
    channel.send_all_records()

    assert query_graph_alerts(graph) == [("a", "new"), *((name, "In heat") for name in "bcdefg")]


@pytest.mark.parametrize("backend", ["embedded", "bolt"])
def test_restored_box_and_graph_agree_and_lose_nothing(
    box, tmp_path, request, monkeypatch, backend
):
    monkeypatch.setattr(recovery, "_PAGE_RECORD_COUNT", 2)
    harness = box(graph=request.getfixturevalue("bolt").settings if backend == "bolt" else None)
    event_time = datetime(2024, 5, 6, tzinfo=timezone.utc)
    withdrawn = Insemination(animal="1", time=event_time)
    later_events = [
        Details(animal="2", time=event_time, parity=3),
        PregnancyCheck(animal="3", time=event_time, pregnant=False),
    ]

    def put_day(seconds, complete):
        day = DayNetwork("2024-05-06", complete, 1800, ["1", "2"], [(0, 1, seconds)])
        Outbox(harness.db).put_timestamped_record("proximity", "barn1/2024-05-06", day, time.time())

    def read_values(pattern, columns):
        rows = graph.execute_read((f"MATCH {pattern} RETURN {columns}", {}))
        return sorted(tuple(row.values()) for row in rows)

    with closing(open_graph(harness.config, build_graph_schema())) as graph:
        channel = FakeChannel(harness, graph, "restored")
        record_events(harness, withdrawn)
        raise_alerts(harness, make_finding("early"))
        put_day(3900, complete=False)
        harness.db.execute("VACUUM INTO ?", (str(tmp_path / "copy"),))
        assert harness.engine.apply_command(
            RecordEvents(events=later_events, withdraw=(withdrawn.id,))
        ).ok
        raise_alerts(harness, make_finding("late"))
        put_day(18300, complete=True)
        channel.send_all_records()
        expected_records = harness.get_records("herd_event")

        harness.db.close()
        shutil.copy(tmp_path / "copy", harness.config.data_dir / "penside.db")
        harness.restart()
        channel = FakeChannel(harness, graph, "restored")
        put_day(3900, complete=True)
        channel.send_all_records()

        near_pattern = "(:Animal {farm: 'restored'})-[n:NEAR]->()"
        assert read_values(near_pattern, "n.seconds") == [(18300,)]
        assert read_values("(a:Alert {farm: 'restored'})", "a.subject, a.state") == [
            ("early", "open"),
            ("late", "closed"),
        ]
        assert [list(harness.herd.get_events(name)) for name in "123"] == [
            [],
            later_events[:1],
            later_events[1:],
        ]
        assert sorted(harness.get_records("herd_event"), key=str) == sorted(
            expected_records, key=str
        )
        put_day(19000, complete=True)
        channel.send_all_records()
        assert read_values(near_pattern, "n.seconds") == [(19000,)]


def test_reimaged_box_adds_and_updates_graph_records(box, graph):
    harness = box()
    raise_alerts(
        harness, make_finding("6"), make_finding(text="first"), make_finding(text="second")
    )
    FakeChannel(harness, graph).send_all_records()
    harness.db.close()
    shutil.rmtree(harness.config.data_dir)

    harness = box()
    raise_alerts(harness, make_finding(text="third"), make_finding("8"))
    FakeChannel(harness, graph).send_all_records()

    assert query_graph_alerts(graph) == [("6", "In heat"), ("7", "third"), ("8", "In heat")]


def test_poison_records_do_not_block_later_records(box, graph, caplog):
    harness = box()
    raise_alerts(harness, make_finding("a"))
    with open_transaction(harness.db):
        Outbox(harness.db).put_record("alert", "broken", 1, {"id": 5})
        Outbox(harness.db).put_record("no such kind", "odd", 1, {})
        Outbox(harness.db).put_record("alert", "flipped", 1, msgspec.Raw(b'{"id";5}'))
    raise_alerts(harness, make_finding("b"))
    FakeChannel(harness, graph).send_all_records()

    assert [name for name, _ in query_graph_alerts(graph)] == ["a", "b"]
    assert caplog.text.count("skipped") == 3


def test_farms_with_equal_animal_names_are_isolated(box, graph):
    harness = box()
    raise_alerts(harness, make_finding(text="here"))
    FakeChannel(harness, graph).send_all_records()
    raise_alerts(harness, make_finding(text="there"))
    FakeChannel(harness, graph, farm="elmfield").send_all_records()

    assert query_graph_alerts(graph) == [("7", "here")]
    assert query_graph_alerts(graph, "elmfield") == [("7", "there")]


def test_alert_links_to_signs_of_latest_version(box, graph):
    harness = box()
    channel = FakeChannel(harness, graph)
    for signs in (("activity", "lying"), ("activity", "milk")):
        raise_alerts(harness, make_finding(signs=signs), make_finding("8", signs=("milk",)))
        channel.send_all_records()

    cypher = "MATCH (a:Alert)-[:RAISED_BY]->(s:Sign) RETURN a.subject AS cow, s.name AS sign"
    links = sorted(tuple(row.values()) for row in graph.execute_read((cypher, {})))
    assert links == [("7", "activity"), ("7", "milk"), ("8", "milk")]
