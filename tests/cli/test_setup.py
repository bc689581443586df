"""`penside init` and `check`, import hygiene and the shipped service files."""

import re
import shutil
import subprocess
import sys

import pytest
from typer.main import get_command

from edge.cli.main import COMMANDS_BY_MODULE, build_app
from edge.common.config.load import load_config
from tests.support.cli import (
    PENSIDE_EXECUTABLE,
    run_penside,
    run_penside_expecting_error,
    run_penside_json,
)
from tests.support.farm_inputs import POSITION_TOPIC, make_fix_payload
from tests.support.paths import ROOT
from tests.support.waiting import find_free_port


def test_init_config_is_valid_with_examples_uncommented(tmp_path):
    run_penside("init", "--farm", "007", "--timezone", "Europe/Berlin", cwd=tmp_path)
    path = tmp_path / "penside.yaml"
    assert (load_config(path).farm, load_config(path).timezone.key) == ("007", "Europe/Berlin")
    assert "already exists" in run_penside_expecting_error("init", cwd=tmp_path)

    path.write_text(re.sub(r"^#(?=\w|  )", "", path.read_text(), flags=re.MULTILINE))

    assert load_config(path).broker.username == "barn1"


def test_init_writes_no_file_after_error(tmp_path):
    assert "farm: use up to 64 letters" in run_penside_expecting_error(
        "init", "--farm", "a: b\n#", cwd=tmp_path
    )
    assert list(tmp_path.iterdir()) == []


def test_check_passes_on_new_box_and_writes_no_file(farm):
    daemon = farm()

    report = run_penside_json("check", "--config", daemon.config_path)

    assert report["ok"]
    assert {check["name"] for check in report["checks"]} >= {"config", "clock", "disk", "broker"}
    assert list(daemon.directory.iterdir()) == [daemon.config_path]


def test_check_fails_when_broker_is_unreachable(farm):
    daemon = farm(broker={"host": "127.0.0.1", "port": find_free_port()})

    assert (
        "Connection refused"
        in run_penside("check", "--config", daemon.config_path, exit_code=1).stdout
    )


def test_check_shows_parsed_and_invalid_readings(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings)
    daemon.mqtt.publish(POSITION_TOPIC, [make_fix_payload(0), {"tag": "102"}], retain=True)

    stdout = run_penside("check", "--config", daemon.config_path, "--listen", 1).stdout

    assert "was read as time 2020-09-13T12:26:40+00:00, tag 101, x 1.0, y 2.0" in stdout
    assert "1 could not be read" in stdout


HEAVY_LIBRARIES = "polars matplotlib igraph pandas ultralytics sklearn scipy ladybug amqtt"


@pytest.mark.parametrize(
    ("module", "forbidden_modules"),
    [
        ("edge.cli.main; edge.cli.main.build_app()", "numpy pydantic msgspec rich"),
        ("edge.daemon.run", f"{HEAVY_LIBRARIES} cv2 onnxruntime"),
        (
            "edge.cli.main, edge.daemon.cameras.measurement_worker",
            f"{HEAVY_LIBRARIES} typer sqlite3 paho starlette jinja2",
        ),
    ],
)
def test_entry_points_do_not_import_heavy_libraries(module, forbidden_modules):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded_modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert set(forbidden_modules.split()).isdisjoint(loaded_modules)


def test_commands_by_module_matches_registered_commands():
    assert list(get_command(build_app()).commands) == [
        command for commands in COMMANDS_BY_MODULE.values() for command in commands
    ]
    assert list(get_command(build_app("sync")).commands) == list(COMMANDS_BY_MODULE["services"])


def test_the_central_config_is_valid():
    assert load_config(ROOT / "config/central/sync.yaml").graph.username == "neo4j"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
@pytest.mark.parametrize("name", ["penside.service", "penside-sync.service"])
def test_systemd_units_are_valid_and_sandboxed(tmp_path, name):
    unit = tmp_path / name
    unit.write_text(re.sub("/opt/\\S+", PENSIDE_EXECUTABLE, (ROOT / "systemd" / name).read_text()))

    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, check=True)
    assert name.encode() not in verified.stderr
    subprocess.run(
        ["systemd-analyze", "security", "--offline=true", "--threshold=30", unit], check=True
    )
