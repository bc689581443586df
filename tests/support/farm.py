"""Run real Penside processes, and observe them only through public interfaces."""

import json
import os
import resource
import signal
import subprocess
import threading

import paho.mqtt.client as paho
import yaml

from tests.support.cli import PENSIDE_EXECUTABLE, run_penside_json
from tests.support.waiting import find_free_port, wait_until

# Python exits with 120 instead of 1 if the disk is also too full to flush its log.
DISK_FULL_EXIT_CODES = (1, 120)


class MqttRecorder:
    """A plain MQTT client that records every message on its subscription."""

    def __init__(self, port, topic="penside/#", login=None):
        self.messages = []
        subscribed = threading.Event()
        self._client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self._client.on_connect = lambda client, *_: client.subscribe(topic, 1)
        self._client.on_subscribe = lambda *_: subscribed.set()
        self._client.on_message = lambda _client, _data, message: self.messages.append(message)
        if login:
            self._client.username_pw_set(*login)
        self._client.reconnect_delay_set(1, 1)
        self._client.connect_async("127.0.0.1", port)
        self._client.loop_start()
        assert subscribed.wait(60)

    def publish(self, topic, payload, retain=False):
        wait_until(self._client.is_connected)
        body = payload if isinstance(payload, bytes) else json.dumps(payload)
        self._client.publish(topic, body, 1, retain).wait_for_publish(30)

    def get_payloads(self, topic):
        matching = [m for m in list(self.messages) if paho.topic_matches_sub(topic, m.topic)]
        return [json.loads(message.payload) for message in matching if message.payload]

    def get_latest_payload(self, topic):
        matching = (m for m in reversed(self.messages) if m.topic == topic and m.payload)
        return next((json.loads(message.payload) for message in matching), {})

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()


class DaemonHarness:
    """One box's config and its processes. Uses the embedded broker unless `broker` is set."""

    def __init__(self, directory, **settings):
        directory.mkdir(parents=True, exist_ok=True)
        self.settings = {
            "farm": "oakfield",
            "device": "barn1",
            "data_dir": "./data",
            "embedded_broker": {"port": find_free_port()},
            "panel": {"port": find_free_port()},
            **settings,
        }
        self.directory = directory
        self.config_path = directory / "penside.yaml"
        self.config_path.write_text(yaml.safe_dump(self.settings))
        self.port = self.settings.get("broker", self.settings["embedded_broker"])["port"]
        self.base_topic = f"penside/{self.settings['farm']}/{self.settings['device']}"
        self.processes = {}
        self.environment = {}
        # The username and password of the listeners.
        self.login = None
        self.mqtt_topic = "penside/#"
        self._recorders = []
        self._default_recorder = None

    def start(self, command="run"):
        with (self.directory / f"{command}.log").open("a") as log:
            self.processes[command] = subprocess.Popen(
                [PENSIDE_EXECUTABLE, command, "--config", self.config_path],
                stdout=log,
                stderr=log,
                env={**os.environ, **self.environment},
            )
        return self

    def stop(self, command="run", signal_number=signal.SIGTERM):
        process = self.processes.pop(command)
        process.send_signal(signal_number)
        return process.wait(60)

    def limit_file_size(self, command, max_bytes):
        """Make the process's writes beyond `max_bytes` fail, as on a full disk."""
        limits = (max_bytes, resource.RLIM_INFINITY)
        resource.prlimit(self.processes[command].pid, resource.RLIMIT_FSIZE, limits)

    def read_log(self, command="run"):
        return (self.directory / f"{command}.log").read_text()

    def create_recorder(self, topic="penside/#"):
        """Return a new client, which receives only retained and future messages."""
        self._recorders.append(MqttRecorder(self.port, topic, self.login))
        return self._recorders[-1]

    def reset_recorder(self):
        """Close the `mqtt` client and discard its messages. The next access reconnects."""
        self._recorders.remove(self.mqtt)
        self.mqtt.close()
        self._default_recorder = None

    @property
    def mqtt(self):
        self._default_recorder = self._default_recorder or self.create_recorder(self.mqtt_topic)
        return self._default_recorder

    def get_status(self):
        return self.mqtt.get_latest_payload(f"{self.base_topic}/status")

    def wait_until_online(self):
        wait_until(lambda: self.get_status().get("state") == "online")
        return self

    def get_received_count(self, kind):
        return self.get_status().get("readings", {}).get(kind, {}).get("received", 0)

    def wait_until_flushed(self, synced=False):
        wait_until(
            lambda: (s := self.get_status()).get("settled") and not (synced and s["unsynced"])
        )

    def send_command(self, **command):
        self.mqtt.publish(f"{self.base_topic}/command", command)
        responses = f"{self.base_topic}/response"
        return wait_until(
            lambda: [r for r in self.mqtt.get_payloads(responses) if r["id"] == command["id"]]
        )[-1]

    def query_graph(self, cypher):
        if "sync" in self.processes and "graph" not in self.settings:
            wait_until((self.directory / "data" / "graph.lbdb").exists)
        return run_penside_json("query", cypher, "--config", self.config_path)["rows"]

    def close(self):
        for recorder in self._recorders:
            recorder.close()
        for command in list(self.processes):
            self.stop(command)
