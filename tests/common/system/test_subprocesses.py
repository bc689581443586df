import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from edge.common.config.load import load_config
from edge.common.system.subprocesses import call_in_child
from edge.common.types.errors import UnavailableError, UserError


def test_call_in_child_runs_in_child_process():
    assert call_in_child(os.getppid) == os.getpid()


def test_call_in_child_reraises_user_error(tmp_path):
    with pytest.raises(UserError, match="no such config"):
        call_in_child(load_config, Path(tmp_path, "missing.yaml"))


def test_call_in_child_raises_when_child_exits_or_times_out():
    with pytest.raises(UnavailableError, match="ended with 3"):
        call_in_child(os._exit, 3)
    with pytest.raises(TimeoutError):
        call_in_child(time.sleep, 1000, timeout_s=0.1)


def test_child_exits_when_parent_exits_abruptly():
    program = "import os, time, edge.common.system.subprocesses as c; "
    program += "c.spawn_process(time.sleep, 1000); os._exit(0)"
    # The child holds the output open for as long as it lives.
    parent = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (parent.returncode, parent.stderr) == (0, b"")
