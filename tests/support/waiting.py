"""Polling and port helpers."""

import socket
import time

from edge.common.config.services import LOOPBACK


def wait_until(condition, timeout_s=60):
    """Return the first truthy `condition()`. The timeout only ends a test that has failed."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {timeout_s} s"
        time.sleep(0.05)
    return result


def find_free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
