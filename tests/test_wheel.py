"""The contents of the built wheel."""

import subprocess
import sys
import zipfile

import pytest

from tests.support.paths import ROOT


def test_wheel_contains_all_runtime_files(tmp_path):
    pytest.importorskip("hatchling")
    build_command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build_command, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packaged_files = {name.removeprefix("edge/bundled/") for name in archive.namelist()}

    required_files = {
        path.relative_to(ROOT).as_posix()
        for directory in ("edge", "models", "calibration", "config", "systemd")
        for path in (ROOT / directory).rglob("*")
        if path.is_file() and not {"__pycache__", "central"} & set(path.relative_to(ROOT).parts)
    }
    assert required_files - packaged_files == set()
    assert sum(path.stat().st_size for path in (ROOT / "models").glob("*")) < 15_000_000
