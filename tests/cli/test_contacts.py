"""`penside contacts`."""

import random

import pytest

from edge.adapters.tables.write import write_csv
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json
from tests.support.positions import (
    count_contacts_brute_force,
    index_seconds_by_pair,
    make_random_fixes,
    read_expected_calf_pairs,
)


def copy_lines(lines):
    return lines


def shuffle_lines(lines):
    return [lines[0], *random.Random(0).sample(lines[1:], len(lines) - 1)]


def to_european_format(lines):
    rows = (line.split(",") for line in lines[1:])
    return ["\ufeffTag;Time;X;Y"] + [
        f"{tag};{t[8:10]}.{t[5:7]}.{t[:4]} {t[11:19]};" + f"{x};{y}".replace(".", ",")
        for tag, t, x, y in rows
    ]


@pytest.mark.parametrize("transform_lines", [copy_lines, shuffle_lines, to_european_format])
def test_calf_positions_give_expected_pairs_in_any_file_variant(
    shared_data, tmp_path, transform_lines
):
    lines = (shared_data / "calf-positions" / "positions.csv").read_text().splitlines()
    (tmp_path / "calves.csv").write_text("\r\n".join(transform_lines(lines)), encoding="utf-8")

    (day,) = run_penside_json("contacts", tmp_path / "calves.csv")["days"]

    assert (day["date"], day["static_tags"]) == ("2016-05-02", [])
    assert index_seconds_by_pair(day["pairs"]) == read_expected_calf_pairs(shared_data)


def test_cowview_files_are_merged_in_time_order(tmp_path):
    fixes = make_random_fixes(3)
    rows = [
        f"FA,{f.tag},00AB,{f.time * 1000:.0f},{f.x * 100:.0f},{f.y * 100:.0f},190\n" for f in fixes
    ]
    (tmp_path / "late.csv").write_text("".join(rows[100:]))
    (tmp_path / "early.csv").write_text("".join(rows[:100]))

    result = run_penside_json(
        "contacts", "late.csv", "early.csv", "--format", "cowview", cwd=tmp_path
    )

    pairs = {
        day["date"]: index_seconds_by_pair(day["pairs"]) for day in result["days"] if day["pairs"]
    }
    assert pairs == count_contacts_brute_force(fixes) != {}


def test_invalid_fixes_are_counted_and_wrong_format_is_rejected(tmp_path):
    path = tmp_path / "fixes.csv"
    rows = [("007", "2024-05-06 10:00:00", x, 0) for x in (1, "NaN", None, 1e12)]
    write_csv(path, ("tag", "time", "x", "y"), rows)

    process = run_penside("contacts", path)

    assert "Left out 3 of 4 fixes" in process.stderr
    assert "hardly moved: 007" in process.stdout
    assert "fixes.csv: not a CowView FA file" in run_penside_expecting_error(
        "contacts", path, "--format", "cowview"
    )
