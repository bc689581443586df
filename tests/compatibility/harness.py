"""Drive Penside through its console script, MQTT and SQL only.

Nothing here imports `edge` or `tests.support`, so refactoring either cannot change these tests.
"""

import gc
import io
import json
import os
import socket
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

import paho.mqtt.client as paho
import yaml

RELEASE_DIRECTORY = Path(__file__).with_name("85bcb31")
# The simulated wall clock when the release stopped: 2026-03-12 15:00 UTC.
STOP_TIME = 1_773_327_600


def extract_archive(archive_path, output_directory):
    with tarfile.open(archive_path) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(output_directory)
    return output_directory


def extract_farm(output_directory):
    """Extract the released farm, and move its broker and panel to free ports."""
    extract_archive(RELEASE_DIRECTORY / "farm.tar.xz", output_directory)
    assign_free_ports(output_directory, read_config(output_directory))
    return output_directory


def read_config(directory):
    return yaml.safe_load((directory / "penside.yaml").read_text())


def assign_free_ports(directory, config):
    """Write `config` as the directory's penside.yaml, with free broker and panel ports."""
    with socket.socket() as broker_socket, socket.socket() as panel_socket:
        for section, probe in (("embedded_broker", broker_socket), ("panel", panel_socket)):
            probe.bind(("127.0.0.1", 0))
            config.setdefault(section, {})["port"] = probe.getsockname()[1]
    (directory / "penside.yaml").write_text(yaml.safe_dump(config))


def run_cli(directory, *arguments):
    """Return the stdout of a successful command, run in this process to save its import time."""
    (entry_point,) = set(entry_points(group="console_scripts", name="penside"))
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    previous_directory, gc_threshold = Path.cwd(), gc.get_threshold()
    os.chdir(directory)
    try:
        with (
            patch.object(sys, "argv", ["penside", *map(str, arguments)]),
            patch.dict(os.environ),
            redirect_stdout(stdout),
            redirect_stderr(stderr),
        ):
            entry_point.load()()
    except SystemExit as exit_request:
        if exit_request.code:
            raise AssertionError(f"{arguments}: {stderr.buffer.getvalue().decode()}") from None
    finally:
        os.chdir(previous_directory)
        gc.set_threshold(*gc_threshold)
    return stdout.buffer.getvalue().decode()


def run_json(directory, *arguments):
    return json.loads(run_cli(directory, *arguments, "--json"))


def query_graph(directory, cypher):
    return run_json(directory, "query", cypher)["rows"]


def read_tables(directory):
    """Return each table of the store as a list of {column: value} rows."""
    with closing(sqlite3.connect(directory / "data" / "penside.db")) as db:
        db.row_factory = sqlite3.Row
        names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: list(map(dict, db.execute(f"SELECT * FROM {name}"))) for (name,) in names}


def collect_key_paths(value, prefix=""):
    """Return the dotted path of every key in a JSON value. List items share their list's path."""
    if isinstance(value, list):
        return {path for item in value for path in collect_key_paths(item, prefix)}
    if isinstance(value, dict):
        return {
            path
            for key, item in value.items()
            for path in (f"{prefix}{key}", *collect_key_paths(item, f"{prefix}{key}."))
        }
    return set()


class Daemon:
    """An MQTT client of a running `penside run`."""

    def __init__(self, directory, process):
        config = read_config(directory)
        self.status = {}
        self._process = process
        self._log_path = directory / "run.log"
        self._base_topic = f"penside/{config['farm']}/{config['device']}"
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda *_: self.client.subscribe(f"{self._base_topic}/status", 1)
        self.client.on_message = self._handle_status
        self.client.reconnect_delay_set(1, 1)
        self.client.connect_async("127.0.0.1", config["embedded_broker"]["port"])

    def publish_json(self, subtopic, payload):
        topic = f"{self._base_topic}/{subtopic}"
        self.client.publish(topic, json.dumps(payload), qos=1).wait_for_publish(60)

    def wait_for_status(self, condition, timeout_s=120):
        deadline = time.monotonic() + timeout_s
        while not (self.status.get("state") == "online" and condition(self.status)):
            is_waiting = self._process.poll() is None and time.monotonic() < deadline
            assert is_waiting, f"{self.status}\n{self._log_path.read_text()}"
            time.sleep(0.05)

    def _handle_status(self, _client, _userdata, message):
        self.status = json.loads(message.payload or "{}")


@contextmanager
def run_daemon(directory, start_time):
    """Run `penside run` in `directory`, with its wall clock set to `start_time`."""
    hook_directory = directory / "clock"
    hook_directory.mkdir()
    (hook_directory / "sitecustomize.py").write_text(
        f"import time\ntime.time = lambda now=time.time: now() + {start_time - time.time()}\n"
    )
    python_path = filter(None, (str(hook_directory), os.environ.get("PYTHONPATH")))
    with (directory / "run.log").open("w") as log_file:
        process = subprocess.Popen(
            [Path(sys.executable).with_name("penside"), "run"],
            cwd=directory,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(python_path)},
            stdout=log_file,
            stderr=log_file,
        )
    daemon = Daemon(directory, process)
    daemon.client.loop_start()
    try:
        daemon.wait_for_status(bool)
        yield daemon
    finally:
        daemon.client.disconnect()
        daemon.client.loop_stop()
        process.terminate()
        process.wait(60)


def list_quarantined_files(directory):
    """Return what the daemon or sync moved aside because it could not read it."""
    return [path.name for name in ("damaged-*", "unreadable-*") for path in directory.rglob(name)]
