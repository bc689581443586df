"""The daemon's CPU per position message beside a bare paho subscriber's, and its memory.

    python scripts/bench/messages.py [--seed N]

Both get the same one-fix messages at QoS 1 from Mosquitto. The bare one only parses them.

For memory, the box has a camera, the tags, and a pedometer on each cow for long enough that the
anomaly model is fitted. Its panel is visited. Memory is the sum of each process's peak anonymous
pages, plus each mapped file once: the PSS if no other process shared a library with the box. It is
measured with Mosquitto, and again as a default `run`, which starts the embedded broker and sync.
"""

import argparse
import json
import secrets
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import paho.mqtt.client as paho
import psutil
from msgspec import structs
from targets import Row, report_maximum, report_row

from edge.cli.demo_farm.replay import open_publisher
from edge.common.config.load import load_config
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.simulator.cows import simulate_cows
from edge.simulator.positions import simulate_fixes
from edge.simulator.sows import write_sow_camera
from tests.support.farm import DaemonHarness
from tests.support.mosquitto import Mosquitto
from tests.support.waiting import wait_until

TOPIC = "penside/oakfield/in/position"
# Tags, and seconds of their fixes. The embedded broker is much slower than Mosquitto.
SIZES = ((50, 1000), (500, 200))
DEFAULT_RUN_SIZE = (500, 20)
MAX_MEMORY_MB = 400
CHECK = "every fix is received, and none is dropped"
BURST_SIZE = 500
# The abnormal-heat model is fitted every four weeks, from the heats before that.
PEDOMETER_DAYS = 50

BARE = """
import json, sys
import paho.mqtt.client as paho

def parse(client, _, message):
    global remaining_count
    json.loads(message.payload)
    remaining_count -= 1
    if not remaining_count:
        print(flush=True)

remaining_count = int(sys.argv[3])
client = paho.Client(paho.CallbackAPIVersion.VERSION2)
client.on_message = parse
client.on_subscribe = lambda *_: print(flush=True)
client.connect("127.0.0.1", int(sys.argv[1]))
client.subscribe(sys.argv[2], 1)
client.loop_forever()
"""


def build_payloads(tags, seconds, seed):
    start = time.time() // HOUR * HOUR - HOUR
    chunks = simulate_fixes(
        list(map(str, range(tags))), start, start + seconds, interval_s=1, seed=seed
    )
    fixes = (fix for chunk in chunks for fix in chunk.to_readings())
    return [
        json.dumps({**structs.asdict(f), "time": to_datetime(f.time).isoformat()}) for f in fixes
    ]


def measure_receive_cpu(pid, port, messages, wait):
    """Return the CPU µs per message of process `pid`. Sends in bursts, faster than real time."""
    process = psutil.Process(pid)
    before = sum(process.cpu_times()[:2])
    gateway = paho.Client(paho.CallbackAPIVersion.VERSION2)
    gateway.max_inflight_messages_set(0)
    gateway.connect("127.0.0.1", port)
    gateway.loop_start()
    for start in range(0, len(messages), BURST_SIZE):
        sent = [
            gateway.publish(TOPIC, message, 1) for message in messages[start : start + BURST_SIZE]
        ]
        sent[-1].wait_for_publish()
    wait()
    gateway.disconnect()
    return 1e6 * (sum(process.cpu_times()[:2]) - before) / len(messages)


def measure_bare_cost(port, messages):
    command = [sys.executable, "-c", BARE, str(port), TOPIC, str(len(messages))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as bare:
        bare.stdout.readline()
        cost = measure_receive_cpu(bare.pid, port, messages, bare.stdout.readline)
        bare.kill()
    return cost


def measure_daemon_cost(directory, messages, tags, seed, **settings):
    """Return the CPU µs per message and the peak memory in MB."""
    cameras = write_sow_camera(directory / "camera", time.time())
    with closing(DaemonHarness(directory, cameras=cameras, **settings)) as harness:
        harness.mqtt_topic = f"{harness.base_topic}/status"
        harness.start().wait_until_online()
        daemon = psutil.Process(harness.processes["run"].pid)
        peaks = PeakMemory(daemon)

        def has_recording_ended():
            peaks.measure()
            time.sleep(0.2)
            return all(c["state"] == "ended" for c in harness.get_status()["cameras"].values())

        wait_until(has_recording_ended, 300)
        config = load_config(harness.config_path)
        replay_pedometers(config, tags, seed, peaks)
        harness.wait_until_flushed()
        cost = measure_receive_cpu(
            daemon.pid,
            harness.port,
            messages,
            lambda: wait_until(lambda: harness.get_received_count("position") == len(messages)),
        )
        if harness.get_status()["readings"]["position"]["dropped"]:
            sys.exit("the daemon dropped fixes")
        peaks.measure()
        harness.wait_until_flushed()
        for page in ("", "animal?name=0", "network"):
            urllib.request.urlopen(config.panel.url + page).close()
            peaks.measure()
        print(peaks.format_processes())
        return cost, peaks.total_mb


def replay_pedometers(config, cows, seed, peaks):
    start = (time.time() // DAY - PEDOMETER_DAYS) * DAY
    herd = simulate_cows(list(map(str, range(cows))), start, PEDOMETER_DAYS, seed=seed)
    with open_publisher(config) as replay:
        for _, day in herd.columns.split_by_period(DAY):
            replay.send_readings(day.to_readings())
            replay.wait_until_stored()
            peaks.measure()


class PeakMemory:
    """The peak memory of the daemon and its children."""

    def __init__(self, daemon):
        self._daemon = daemon
        self._file_backed_bytes, self._anonymous_bytes = Counter(), Counter()

    @property
    def total_mb(self):
        return (self._anonymous_bytes.total() + self._file_backed_bytes.total()) / 1e6

    def format_processes(self):
        sizes = ", ".join(f"{size / 1e6:.0f}" for size in self._anonymous_bytes.values())
        return f"Anonymous MB of the daemon and each child: {sizes}"

    def measure(self):
        for process in (self._daemon, *self._daemon.children(recursive=True)):
            with suppress(psutil.Error):
                maps = process.memory_maps()
                self._anonymous_bytes |= {process.pid: sum(mapping.anonymous for mapping in maps)}
                self._file_backed_bytes |= {
                    mapping.path: mapping.rss - mapping.anonymous for mapping in maps
                }


def report_with_mosquitto(directory, tags, messages, seed):
    options = "allow_anonymous true\nmax_queued_messages 0\nset_tcp_nodelay true"
    with Mosquitto(directory, options) as broker:
        bare_us = measure_bare_cost(broker.port, messages)
        daemon_us, memory_mb = measure_daemon_cost(
            directory, messages, tags, seed, broker=broker.settings
        )
    work = f"CPU for a position message, stored and counted, {tags} tags"
    peer = f"a paho subscriber that only parses: {bare_us:.0f} µs"
    row = Row(work, f"{daemon_us:.0f} µs", peer, CHECK)
    report_maximum(row, daemon_us / bare_us, 2, "× the time")
    work = f"Memory with a camera, {tags} tags and pedometers, without broker and sync"
    report_maximum(Row(work, check=CHECK), memory_mb, MAX_MEMORY_MB, " MB")


def report_default_run(directory, tags, messages, seed):
    _, memory_mb = measure_daemon_cost(directory, messages, tags, seed)
    work = f"Memory of a default `run` with {tags} tags: also the embedded broker and sync"
    report_row(Row(work, check=CHECK), f"{memory_mb:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    seed = parser.parse_args().seed
    print(f"Seed {seed}\n")
    cases = [(report_with_mosquitto, size) for size in SIZES]
    for report, (tags, seconds) in (*cases, (report_default_run, DEFAULT_RUN_SIZE)):
        with tempfile.TemporaryDirectory() as directory:
            report(Path(directory), tags, build_payloads(tags, seconds, seed), seed)


if __name__ == "__main__":
    main()
