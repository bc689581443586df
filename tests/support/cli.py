"""Run the `penside` command in a subprocess."""

import json
import subprocess
import sys
from pathlib import Path

PENSIDE_EXECUTABLE = str(Path(sys.executable).with_name("penside"))


def run_penside(*arguments, exit_code=0, **options):
    result = subprocess.run(
        [PENSIDE_EXECUTABLE, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=False,
        **options,
    )
    assert result.returncode == exit_code, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


def run_penside_json(*arguments, **options):
    return json.loads(run_penside(*arguments, "--json", **options).stdout)


def run_penside_expecting_error(*arguments, **options):
    """Run a command that must fail with a user error (exit code 2), and return its stderr."""
    return run_penside(*arguments, exit_code=2, **options).stderr
