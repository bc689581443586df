"""Functions of scripts/install, which change nothing on this machine, and the device policy."""

import os
import re
import subprocess
import sys
from fnmatch import fnmatch

import pytest

from tests.support.paths import ROOT


def run_install_functions(commands, **environment):
    return subprocess.run(
        ["bash", "-c", f'source "{ROOT}/scripts/install"; {commands}'],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        check=True,
    )


@pytest.mark.parametrize(
    ("system_version", "expected_constraint"),
    [
        ("1.21.5", "numpy>=1.24,<2"),
        ("1.9.3", "numpy>=1.24,<2"),
        ("", "numpy>=1.24,<2"),
        ("1.24.2", "numpy==1.24.2"),
        ("2.2.4", "numpy==2.2.4"),
    ],
)
def test_constraints_keep_a_usable_system_numpy_and_the_other_locked_versions(
    system_version, expected_constraint
):
    lines = run_install_functions(f'print_system_constraints "{system_version}"').stdout.split("\n")
    lock_lines = (ROOT / "requirements.lock").read_text().split("\n")

    assert [line for line in lines if re.match("numpy[=>]", line)] == [expected_constraint]
    assert {line.split("==")[0] for line in set(lock_lines) - set(lines)} == {
        *("numpy", "contourpy", "matplotlib", "onnxruntime"),
        *("opencv-python-headless", "scikit-learn", "scipy"),
    }


def test_gpu_runtime_in_a_home_directory_is_reported(tmp_path):
    python_name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    site_packages = tmp_path / ".local" / "lib" / python_name / "site-packages"
    command = f'is_jetson() {{ false; }}; warn_if_gpu_is_unused "{tmp_path}"'
    assert run_install_functions(command, HOME=str(tmp_path)).stderr == ""

    metadata_path = site_packages / "onnxruntime_gpu-1.23.0.dist-info" / "METADATA"
    metadata_path.parent.mkdir(parents=True)
    metadata_path.write_text("Name: onnxruntime-gpu\nVersion: 1.23.0\n")

    warning = run_install_functions(command, HOME=str(tmp_path)).stderr
    assert f"onnxruntime-gpu is in {site_packages}, which the service cannot read" in warning


def test_jetson_without_a_gpu_runtime_is_reported():
    warning = run_install_functions("is_jetson() { true; }; warn_if_gpu_is_unused").stderr
    assert "This Jetson has no onnxruntime-gpu" in warning


@pytest.mark.parametrize(
    ("file_name", "device_group", "is_allowed"),
    [
        ("penside.service", "17000000.gpu", True),
        ("penside.service", "host1x-fence", True),
        ("penside.service", "video4linux", True),
        ("penside.service", "input", False),
        ("jetson.conf", "17000000.ga10b", True),
    ],
)
def test_device_policy_matches_names_in_proc_devices(file_name, device_group, is_allowed):
    unit_text = (ROOT / "systemd" / file_name).read_text()
    patterns = re.findall(r"^DeviceAllow=char-(\S+) rw$", unit_text, re.MULTILINE)
    assert any(fnmatch(device_group, pattern) for pattern in patterns) == is_allowed
