"""Replay simulated days through two boxes, as real processes, while injecting faults."""

import os
import random
import resource
import signal
import struct
import time
from collections import Counter
from contextlib import ExitStack
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path

from edge.adapters.mqtt.payloads.native import encode_readings
from edge.common.types.times import DAY, HOUR
from edge.engine.store.database import open_snapshot
from tests.support.farm import DISK_FULL_EXIT_CODES, DaemonHarness
from tests.support.fault_inputs import (
    LAST_DELAY_TIME,
    START,
    build_messages,
    build_tag_command,
    inject_input_faults,
)
from tests.support.mosquitto import Mosquitto
from tests.support.paths import ROOT
from tests.support.proxy import DisconnectingProxy
from tests.support.waiting import wait_until

MESSAGES_PER_STEP = 12
FAULTS = (
    *("kill_daemon", "disconnect", "kill_sync", "fill_daemon_disk", "disconnect"),
    *("kill_broker", "jump_clock", "disconnect", "fill_sync_disk", "disconnect"),
)
# Alerts about the box, and about the cows whose positions are delayed, rightly differ.
GRAPH_QUERIES = {
    "alerts": "MATCH (a:Alert)-[:ABOUT]->(b:Animal) WHERE a.device = 'barn1' "
    "RETURN a.id, a.kind, a.state, a.onset, a.detected, a.text, b.name",
    "near": "MATCH (a)-[e:NEAR]->(b) RETURN a.name, b.name, e.date, e.seconds",
    "days": "MATCH (a:Animal)-[e:SEEN_ON]->(d:Day) RETURN a.name, d.date, d.complete, e.degree",
}


class FaultRun:
    """One run. barn1 has the cameras and runs sync, and the tags are recorded there."""

    def __init__(self, directory, messages, cameras, seed):
        self._directory, self._messages, self._cameras = directory, messages, cameras
        self._random = random.Random(seed)
        self._sent_count = self._confirmed_count = self._target_count = 0
        self._has_recorded_tags = False
        self.fault_counts = Counter()

    def run_with_faults(self, fault_count):
        """Replay the messages with `fault_count` evenly spaced faults. Return the graph's rows."""
        with ExitStack() as exit_stack:
            self._start_processes(exit_stack)
            kinds = list(islice(cycle(FAULTS), fault_count))
            self._random.shuffle(kinds)
            for step, kind in enumerate(kinds, start=1):
                self._target_count = step * len(self._messages) // fault_count
                if self._messages[self._target_count - 1].send_time > LAST_DELAY_TIME:
                    self._record_tags()
                self._inject_fault(kind)
                self.fault_counts[kind] += 1
                self._wait_for_backlog(2 * MESSAGES_PER_STEP)
            self._proxy.disconnect_after(None)
            self._record_tags()
            self._send_remaining_and_flush()
            self.fault_counts["connections dropped"] = self._proxy.disconnect_count
            return self._read_graph()

    def _read_graph(self):
        """Return each query's rows. If a query finds the graph corrupt, wait for its refill."""
        try:
            return {
                name: sorted(tuple(map(str, r.values())) for r in self._barn1.query_graph(cypher))
                for name, cypher in GRAPH_QUERIES.items()
            }
        except AssertionError as error:
            if "was corrupt and is recreated" not in str(error):
                raise
        self.fault_counts["corrupt graphs"] += 1
        self._wait_with_restarts(
            lambda: (
                len(self._barn1.query_graph("MATCH (b:Box) RETURN b.format")) == len(self._boxes)
            )
        )
        self._send_messages()
        # The marker unsettles the boxes, so the statuses that follow reflect the new graph.
        self._wait_with_restarts(lambda: not all(b.get_status()["settled"] for b in self._boxes))
        self._send_remaining_and_flush()
        return self._read_graph()

    def _start_processes(self, exit_stack):
        self._directory.mkdir()
        self._broker = exit_stack.enter_context(Mosquitto(self._directory))
        self._proxy = exit_stack.enter_context(DisconnectingProxy(self._broker.port))
        self._barn1 = self._start_box(exit_stack, device="barn1", cameras=self._cameras)
        self._boxes = [self._barn1.start("sync"), self._start_box(exit_stack, device="barn2")]
        self._wait_for_statuses(lambda status: status.get("state") == "online")

    def _start_box(self, exit_stack, **settings):
        broker = {"host": "127.0.0.1", "port": self._proxy.port}
        box = DaemonHarness(self._directory / settings["device"], broker=broker, **settings)
        exit_stack.callback(box.close)
        # The sensors are not behind the proxy.
        box.port, box.mqtt_topic = self._broker.port, f"{box.base_topic}/+"
        (box.directory / "clock").write_bytes(bytes(8))
        python_path = (Path(__file__).with_name("shifted_clock"), ROOT)
        box.environment = {
            "PYTHONPATH": os.pathsep.join(map(str, python_path)),
            "CLOCK_SHIFT": str(box.directory / "clock"),
        }
        return box.start()

    def _record_tags(self):
        if not self._has_recorded_tags:
            assert self._barn1.send_command(**build_tag_command())["ok"]
            self._has_recorded_tags = True
            # `unsynced` in the status covers only the graph, not replication between boxes.
            self._wait_with_restarts(lambda: len(set(map(_count_herd_records, self._boxes))) == 1)

    def _send_messages(self):
        """Send the messages up to the target, and then a marker with their count to both boxes.

        The marker is a range reading, whose time each box shows in its status once committed.
        """
        publish = self._barn1.mqtt.publish
        for _, device, readings in self._messages[self._sent_count : self._target_count]:
            publish(f"penside/oakfield/{device}/in/{readings[0].kind}", encode_readings(readings))
        self._sent_count = self._target_count
        marker = {"stall": "marker", "distance_m": 1, "time": START + self._sent_count}
        publish("penside/oakfield/in/range", marker)

    def _send_and_sleep(self):
        self._send_messages()
        time.sleep(self._random.uniform(0, 0.08))

    def _count_confirmed(self):
        """Return the number of messages that both boxes have committed."""
        count = min(_read_marker(box.get_status()) for box in self._boxes)
        self._confirmed_count = max(self._confirmed_count, count)
        return self._confirmed_count

    def _wait_with_restarts(self, condition):
        def restart_and_check():
            # Restart exited processes, as systemd would. One that starts on a full disk exits.
            for box in self._boxes:
                for command, process in list(box.processes.items()):
                    if process.poll() is not None:
                        log = box.read_log(command)[-2000:]
                        # The embedded graph's C++ library may abort when a write fails.
                        is_graph_abort = (
                            "lbug::common::IOException" in log
                            and process.returncode == -signal.SIGABRT
                        )
                        assert process.returncode in DISK_FULL_EXIT_CODES or is_graph_abort, log
                        self.fault_counts["unexpected exits"] += 1
                        box.start(command)
            return condition()

        wait_until(restart_and_check, 300)

    def _wait_for_statuses(self, condition):
        self._wait_with_restarts(lambda: all(condition(box.get_status()) for box in self._boxes))

    def _wait_for_backlog(self, max_count=0):
        """Limit the backlog, or faults would hit only processes that are still starting."""
        self._wait_with_restarts(lambda: self._sent_count - self._count_confirmed() <= max_count)

    def _send_remaining_and_flush(self):
        while self._sent_count < len(self._messages):
            self._target_count = min(self._sent_count + 20 * MESSAGES_PER_STEP, len(self._messages))
            self._wait_for_backlog()
            self._send_messages()
        self._wait_for_backlog()
        self._wait_for_statuses(
            lambda status: (
                status.get("settled")
                and not status["unsynced"]
                and all(camera["state"] == "ended" for camera in status.get("cameras", {}).values())
            )
        )

    def _inject_fault(self, kind):
        box = self._random.choice(self._boxes)
        injectors = {
            "kill_daemon": lambda: self._kill_process(box, "run"),
            "kill_sync": lambda: self._kill_process(self._barn1, "sync"),
            "kill_broker": self._kill_broker,
            "disconnect": self._drop_connection,
            "fill_daemon_disk": lambda: self._fill_disk(box, "run"),
            "fill_sync_disk": lambda: self._fill_disk(self._barn1, "sync"),
            "jump_clock": lambda: self._set_random_clock_shift(box),
        }
        injectors[kind]()

    def _kill_process(self, box, command):
        self._send_and_sleep()
        box.stop(command, signal.SIGKILL)
        box.start(command)

    def _kill_broker(self):
        self._send_and_sleep()
        self._broker.stop()
        self._broker.start()
        for box in self._boxes:
            box.reset_recorder()
        self._wait_for_statuses(lambda status: status.get("state") == "online")
        self._sent_count = self._count_confirmed()
        self._send_messages()

    def _drop_connection(self):
        messages = self._messages[self._sent_count : self._target_count]
        size = sum(len(encode_readings(message.readings)) for message in messages)
        initial_count = self._proxy.disconnect_count
        self._proxy.disconnect_after(self._random.randrange(size + 500))
        self._send_messages()
        self._wait_with_restarts(lambda: self._proxy.disconnect_count > initial_count)

    def _fill_disk(self, box, command):
        """Set a file size limit for a while, so that writes fail or are partial."""
        box.limit_file_size(command, self._random.choice((0, 5000, 100_000)))
        self._send_messages()
        time.sleep(0.4)
        box.limit_file_size(command, resource.RLIM_INFINITY)

    def _set_random_clock_shift(self, box):
        """Shift the box's clock. Every shift backward makes it untrusted."""
        shift = self._random.choice((0, -time.time(), -3000 * DAY, -DAY, 2 * HOUR, 400 * DAY))
        with (box.directory / "clock").open("r+b") as file:
            file.write(struct.pack("d", shift))
        self._send_and_sleep()


def _count_herd_records(box):
    with open_snapshot(box.directory / "data") as db:
        return db.execute("SELECT count(*) FROM herd_records").fetchone()[0]


def _read_marker(status):
    newest = status.get("readings", {}).get("range", {}).get("newest")
    if not newest:
        return 0
    return round(datetime.fromisoformat(newest.replace("Z", "+00:00")).timestamp() - START)


def run_with_and_without_faults(directory, fault_count, days, seed, cameras=()):
    """Return the graph without faults, the graph with faults, and the fault counts by kind."""
    messages, cameras = build_messages(days, fault_count * MESSAGES_PER_STEP, seed), list(cameras)
    expected_graph = FaultRun(directory / "expected", messages, cameras, seed).run_with_faults(0)
    faulty_run = FaultRun(directory / "faulty", inject_input_faults(messages, seed), cameras, seed)
    return expected_graph, faulty_run.run_with_faults(fault_count), faulty_run.fault_counts
