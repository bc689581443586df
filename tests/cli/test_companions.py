"""`penside companions` and `penside trace`."""

import pytest

from edge.common.types.readings import Fix
from edge.common.types.times import DAY, HOUR
from edge.simulator.positions import build_barn_zones, simulate_fixes
from tests.support.box import EngineHarness
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json
from tests.support.positions import MIDNIGHT, make_stationary_fixes

TAGS = [str(n) for n in range(1, 13)]


@pytest.fixture(scope="module")
def box_directory(tmp_path_factory):
    """Store three days of positions, and a fourth on which cow 5 is near a static cow 1."""
    directory = tmp_path_factory.mktemp("box")
    (directory / "penside.yaml").write_text("farm: oakfield\ndevice: barn1\n")
    harness = EngineHarness(directory / "data", zones=build_barn_zones(len(TAGS)))
    chunks = simulate_fixes(TAGS, MIDNIGHT, MIDNIGHT + 3 * DAY - HOUR, interval_s=240)
    harness.process_readings([fix for chunk in chunks for fix in chunk.to_readings()])
    noon = MIDNIGHT + 3.5 * DAY
    harness.process_readings(
        make_stationary_fixes({"1": (5, 20), "5": (5, 21), "post": (4, 20)}, noon, noon + 20)
    )
    harness.process_readings([Fix(noon + 20, "5", 15, 5), Fix(noon + 20, "1", 5, 20)])
    harness.engine.flush()
    return directory


def test_trace_includes_brief_contacts_of_stationary_cow(box_directory):
    contacts = run_penside_json("trace", "1", "--days", 1, cwd=box_directory)["contacts"]

    assert [(contact["animal"], contact["by_zone"], contact["static"]) for contact in contacts] == [
        ("post", {"bed": 30}, True),
        ("5", {"bed": 20}, False),
    ]
    assert "2024-05-06 to 2024-05-09" in run_penside("trace", "1", cwd=box_directory).stdout


def test_companions_and_network_read_store_without_files(box_directory):
    companions = run_penside_json("companions", "3", cwd=box_directory)["companions"]
    study = run_penside_json("network", "--days", 2, "--draws", 0, cwd=box_directory)

    assert [companion["animal"] for companion in companions] == ["4"]
    days = [(day["date"], day["complete"], day["nodes"]) for day in study["days"]]
    assert days == [("2024-05-08", True, 12), ("2024-05-09", False, 1)]
    assert study["any_two_days"] == study["next_days"] == []


def test_trace_rejects_unknown_animal(box_directory):
    assert "99 was not seen from 2024-05-06" in run_penside_expecting_error(
        "trace", "99", cwd=box_directory
    )
