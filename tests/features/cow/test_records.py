"""Herd records as evidence for heats."""

import json

import pytest
from typer.testing import CliRunner

from edge.cli.heats import app
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.herd.events import DoNotBreed, PenMove, Synchronised
from edge.simulator.cows import SimulatedHeat, simulate_cows
from tests.support.cows import ONSET, START, detect_heats, make_cow_names

NAMES = make_cow_names(12)


def simulate_restless(cow_count):
    heats = [SimulatedHeat(name, ONSET) for name in NAMES[:cow_count]]
    return simulate_cows(NAMES, START, 10, heats=heats).columns


def make_moves(cow_count, at=ONSET):
    return [PenMove(animal=name, time=to_datetime(at), group="new") for name in NAMES[:cow_count]]


def test_cow_moved_alone_is_only_watched():
    [heat] = detect_heats(simulate_restless(1), events=make_moves(1))
    assert heat["action"] == "watch"
    assert "She was just moved, which also makes a cow restless" in heat["reasons"]


@pytest.mark.parametrize("cow_count", [2, 3, 4])
def test_small_pen_is_not_in_heat_after_a_move(cow_count):
    assert detect_heats(simulate_restless(cow_count), events=make_moves(cow_count)) == []


def test_synchronised_group_gives_its_heats():
    events = [Synchronised(animal=name, time=to_datetime(ONSET - 3 * DAY)) for name in NAMES]
    assert detect_heats(simulate_restless(12)) == []
    heats = detect_heats(simulate_restless(12), events=events)
    assert [heat["action"] for heat in heats] == ["inseminate"] * 12


def test_later_events_change_no_heat():
    later = ONSET + 26 * HOUR
    events = [*make_moves(1, later), DoNotBreed(animal="cow 0", time=to_datetime(later))]
    assert detect_heats(simulate_restless(1), events=events) == detect_heats(simulate_restless(1))


def test_events_option_resolves_tags_and_applies_the_herd_advice(tmp_path):
    activity_path, events_path = tmp_path / "activity.csv", tmp_path / "events.csv"
    rows = (
        f"T{reading.animal[4:]},{to_datetime(reading.time).isoformat()},{reading.steps}"
        for reading in simulate_restless(1).to_readings()
    )
    activity_path.write_text("\n".join(["tag,time,steps", *rows]))
    events_path.write_text(
        "animal,event,date,value\nBella,tag,2024-01-01,T0\nBella,do_not_breed,2024-02-01,\n"
    )
    arguments = [str(activity_path), "--events", str(events_path)]

    [heat] = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)["heats"]
    assert (heat["animal"], heat["action"], heat["advice"]) == ("Bella", "none", "do_not_breed")
    assert CliRunner().invoke(app, arguments).exit_code == 0
