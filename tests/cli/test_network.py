"""`penside network`."""

import csv
from xml.etree import ElementTree

import numpy as np
import pytest

from edge.adapters.tables.write import write_csv
from edge.simulator.positions import build_barn_zones, simulate_fixes
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json
from tests.support.positions import MIDNIGHT

# Nodes, edges, spectral radius, transitivity and the Fiedler value, from the authors' matrices.
EXPECTED_METRICS = [
    (213, 1009, 12.405, 0.106, 1.288),
    (212, 1099, 12.936, 0.106, 0.937),
    (219, 1249, 13.690, 0.111, 2.448),
    (208, 1108, 13.436, 0.105, 0),
    (209, 992, 12.531, 0.108, 1.554),
    (208, 975, 12.186, 0.099, 0),
    (210, 1004, 12.389, 0.106, 0.911),
]
TABLE_8 = {
    "girvan_newman_modularity": (0.030, 0.014, 0.031, 0.013, 0.054, 0.050, 0.059),
    "unweighted_modularity": (0.327, 0.296, 0.302, 0.287, 0.329, 0.317, 0.322),
    "modularity": (0.488, 0.446, 0.470, 0.457, 0.486, 0.493, 0.488),
}
TABLE_9 = {
    "feed": (0.775, 0.831, 0.765, 0.887, 0.800, 0.879, 0.798),
    "bed": (0.597, 0.519, 0.577, 0.538, 0.555, 0.561, 0.569),
    "general": (0.726, 0.776, 0.776, 0.794, 0.794, 0.819, 0.847),
    "feed+general": (0.687, 0.737, 0.709, 0.757, 0.753, 0.769, 0.799),
}
SPECIAL_NAMES = ["<b>Zoë</b>", "=1+1", "a/b#", "O'Neil", "007", "$x$\a"]


def test_network_reproduces_published_metrics(shared_data):
    directory = shared_data / "cowview-matrices"
    matrices = [path for path in directory.glob("*/*.csv") if path.parent.name != "tags"]

    result = run_penside_json(
        "network", *matrices, "--tags", directory / "tags", "--girvan-newman", 20, "--draws", 2
    )

    days, names = result["days"], ("nodes", "edges", "spectral_radius", "transitivity", "fiedler")
    assert [tuple(round(day[name], 3) for name in names) for day in days] == EXPECTED_METRICS
    for name, expected in TABLE_8.items():
        assert [day[name] for day in days] == pytest.approx(expected, abs=0.02)
    for zone, expected in TABLE_9.items():
        actual = [day["modularity"] for day in result["by_zone"] if day["zone"] == zone]
        assert actual == pytest.approx(expected, abs=0.02)
    assert {entry["animal"] for entry in result["standings"][:3]} == {
        "2202988",
        "2203574",
        "2202720",
    }


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    """Write two days of positions and a config with zones."""
    directory = tmp_path_factory.mktemp("barn")
    chunks = simulate_fixes(SPECIAL_NAMES, MIDNIGHT, MIDNIGHT + 30 * 3600, interval_s=240)
    rows = ((f.tag, f.time, f.x, f.y) for chunk in chunks for f in chunk.to_readings())
    write_csv(directory / "fixes.csv", ("tag", "time", "x", "y"), rows)
    zones = build_barn_zones(len(SPECIAL_NAMES)).model_dump_json(exclude_defaults=True)
    (directory / "barn.yaml").write_text(f"farm: f\ndevice: d\nzones: {zones}\n")
    return directory


def test_positions_and_contacts_outputs_give_same_seeded_result(input_directory):
    process = run_penside(
        "contacts", "fixes.csv", "-c", "barn.yaml", "-o", "p.csv", "--json", cwd=input_directory
    )
    (input_directory / "p.json").write_text(process.stdout)

    first, *others = (
        run_penside_json(
            "network", name, "-c", "barn.yaml", "--zone", "feed+general", cwd=input_directory
        )["days"]
        for name in ("fixes.csv", "p.json", "p.csv")
    )

    assert others == [first, first]
    assert first[0]["edges"] >= 3


def test_special_names_are_escaped_in_report_and_exports(input_directory):
    options = ("--report", "report.html", "--export", "out", "--draws", 3)
    run_penside("network", "fixes.csv", "-c", "barn.yaml", *options, cwd=input_directory)

    page = (input_directory / "report.html").read_text()
    assert (page.count("<img"), "<b>" in page, "http" in page.split("<body>")[0]) == (
        5,
        False,
        False,
    )
    with (input_directory / "out" / "animals.csv").open(encoding="utf-8-sig") as file:
        assert {row["animal"] for row in csv.DictReader(file)} >= {"'=1+1", "'007", "<b>Zoë</b>"}
    graphml = ElementTree.parse(input_directory / "out" / "2024-05-06.graphml")
    assert {data.text for data in graphml.iterfind(".//{*}data")} >= set(SPECIAL_NAMES[:-1])


def test_network_handles_matrices_without_edges_or_tags(tmp_path):
    for name, cow_count in (("one", 1), ("three", 3)):
        np.savetxt(tmp_path / f"{name}.csv", np.zeros((cow_count, cow_count)), delimiter=",")

    result = run_penside_json("network", "one.csv", "three.csv", "--report", "r.html", cwd=tmp_path)

    metrics = [(d["date"], d["edges"], d["fiedler"], d["modularity"]) for d in result["days"]]
    assert metrics == [("one", 0, 0, None), ("three", 0, 0, None)]
    assert result["next_days"] == result["newcomers"] == []
    assert "have only whole" in run_penside_expecting_error(
        "network", "one.csv", "--zone", "feed", cwd=tmp_path
    )


def test_report_opens_with_pairs_and_members_and_counts_companions(tmp_path):
    rows = [("A", "B", 7500), ("A", "C", 2000), ("A", "D", 2000), ("E", "F", 2400), ("F", "G", 20)]
    pairs, report = tmp_path / "pairs.csv", tmp_path / "report.html"
    pairs.write_text(
        "date,a,b,seconds\n" + "".join(f"2024-05-06,{a},{b},{s}\n" for a, b, s in rows)
    )

    lines = run_penside("network", pairs, "--draws", 2, "--report", report).stdout.splitlines()

    assert lines[:3] == [
        "On 2024-05-06, 4 pairs among 7 cows were together for more than 30 min.",
        "The closest pair is A and B, with 2 h 5 min a day.",
        "No such companion that day: G.",
    ]
    assert "<td>2</td><td>E, F</td>" in report.read_text()
    assert "<td>A</td><td>1 of 1</td><td>3</td>" in report.read_text()
