"""A Mosquitto process for tests."""

import getpass
import os
import shutil
import signal
import subprocess

from tests.support.waiting import find_free_port, is_listening, wait_until

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")


class Mosquitto:
    """A real broker with its default limits, and no persistence across restarts."""

    def __init__(self, directory, settings="allow_anonymous true"):
        self.port = find_free_port()
        self._config = directory / f"mosquitto-{self.port}.conf"
        self._config.write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )
        self._process = None

    @property
    def settings(self):
        return {"host": "127.0.0.1", "port": self.port}

    def start(self):
        self._process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port))
        return self

    def reload_config(self):
        self._process.send_signal(signal.SIGHUP)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
