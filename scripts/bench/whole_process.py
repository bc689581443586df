"""Run a command as a subprocess, and measure its time and peak memory."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PENSIDE = Path(sys.executable).with_name("penside")


class CommandRun(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: bytes

    @property
    def json_output(self):
        return json.loads(self.output)


def run_command(*command, repeats=1):
    """Return the fastest of `repeats` runs."""
    return min((_run_once(list(map(str, command))) for _ in range(repeats)), key=lambda r: r.wall_s)


def _run_once(command):
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - start
    if status:
        sys.exit(f"{command[0]} failed")
    return CommandRun(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)
