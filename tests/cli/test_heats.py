"""`penside heats`."""

import os

import pytest

from edge.adapters.tables.write import write_csv
from edge.common.types.times import HOUR, to_datetime
from edge.simulator.cows import SimulatedHeat, simulate_cows
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json
from tests.support.cows import START, get_day_start

ZOE = "<b>Zoë</b>"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Write an activity file that is sorted by cow and not by time, as many programs export."""
    path = tmp_path_factory.mktemp("heats") / "activity.csv"
    simulation = simulate_cows(
        [ZOE, "007"], START, 11, heats=[SimulatedHeat(ZOE, get_day_start(9))]
    )
    rows = sorted(
        (r.animal, to_datetime(r.time).isoformat(), r.steps) for r in simulation.to_readings()
    )
    write_csv(path, ("animal", "time", "steps"), rows)
    return path


def test_heats_lists_results_without_importing_sklearn_or_matplotlib(recording):
    process = run_penside("heats", recording, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert f"{ZOE}   2024-03-10" in process.stdout
    assert "Heats: 1. Cows at the end: 2 watched." in process.stdout
    assert "numpy" in process.stderr
    assert "sklearn" not in process.stderr
    assert "matplotlib" not in process.stderr


def test_heats_scores_known_heats_and_writes_charts(recording, tmp_path):
    known_heats_file, charts_file = tmp_path / "known.csv", tmp_path / "heats.html"
    write_csv(known_heats_file, ("animal", "date"), [(ZOE, "2024-03-10"), ("007", "2024-03-09")])
    result = run_penside_json(
        "heats", recording, "--known", known_heats_file, "--within", -6, 6, "--charts", charts_file
    )

    [heat] = result["heats"]
    assert (heat["animal"], heat["action"]) == (ZOE, "inseminate")
    assert heat["onset"] <= to_datetime(get_day_start(9) + 2 * HOUR).isoformat()
    assert heat["onset"] < heat["detected"] < heat["inseminate_to"]
    assert {"score", "inseminate_from", "reasons"} <= set(heat)
    assert (result["scored"]["found"], result["scored"]["f1"]) == (1, 0.667)
    assert charts_file.read_text().count("data:image/png") == 2
    assert ZOE not in charts_file.read_text()
    assert "Heats found: 1, in 1 of" in charts_file.read_text()
    assert heat["reasons"][0] in charts_file.read_text()


def test_heats_errors_name_the_fix(recording):
    assert "plain, heatime, icetag, paa" in run_penside_expecting_error(
        "heats", recording, "--format", "fitbit"
    )
    assert "name an HTML file" in run_penside_expecting_error(
        "heats", recording, "--charts", recording
    )


def test_heats_warns_when_measures_cannot_indicate_heat(tmp_path):
    path = tmp_path / "collars.csv"
    path.write_text("animal,time,rumination_s\nBella,2024-03-01 12:00,1200\n")
    assert "No heat can be found in rumination_s alone" in run_penside("heats", path).stderr
