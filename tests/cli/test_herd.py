"""`penside herd`."""

import pytest

from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json


@pytest.fixture
def run_options(tmp_path):
    (tmp_path / "penside.yaml").write_text("farm: oakfield\ndevice: barn1\n")
    return {"cwd": tmp_path}


def test_import_only_previews_without_yes(run_options):
    (run_options["cwd"] / "herd.csv").write_text("animal;name;tag\n007;Zoë;A1\n", encoding="utf-8")
    preview = run_penside("herd", "import", "herd.csv", input="", **run_options)
    assert "Zoë" in preview.stdout
    assert "--yes" in preview.stderr
    assert not (run_options["cwd"] / "data").exists()

    assert (
        run_penside_json("herd", "import", "herd.csv", "--yes", **run_options)["new_animals"] == 1
    )
    (zoe,) = run_penside_json("herd", "list", **run_options)["animals"]
    assert (zoe["animal"], zoe["name"], zoe["tags"]) == ("007", "Zoë", ["A1"])


def test_rates_counts_services_between_from_and_to(run_options):
    (run_options["cwd"] / "log.csv").write_text(
        "animal,event,date,outcome\n7,Bulled,2025-03-01,open\n7,Bulled,2025-03-22,pregnant\n"
        "8,Bulled,2025-03-31,open\n9,Bulled,2025-04-01,open\n"
    )
    run_penside(
        "herd", "import", "log.csv", "--yes", "--kind", "Bulled=insemination", **run_options
    )
    rates = run_penside_json(
        "herd", "rates", "--from", "2025-03-22", "--to", "2025-03-31", **run_options
    )
    assert (rates["conception_rate"], rates["farrowing_rate"]) == (0.5, None)


def test_record_replaces_event_of_weaning_batch(run_options):
    weaned = run_penside_json(
        "herd", "wean", "a,b", "--stalls", "1-4", "--time", "2026-05-02", **run_options
    )
    wrong_event_id = next(event["id"] for event in weaned["events"] if event.get("stall") == "2")
    run_penside(
        "herd",
        "record",
        "stall",
        "b",
        "4",
        "--time",
        "2026-05-02",
        "--replaces",
        wrong_event_id,
        **run_options,
    )
    summary = run_penside_json("herd", "show", "b", **run_options)
    assert (summary["stall"], summary["weaned"]) == ("4", "2026-05-02T00:00:00Z")
    assert len(summary["events"]) == 2


def test_record_rejects_unknown_field(run_options):
    assert "takes sire=" in run_penside_expecting_error(
        "herd", "record", "served", "7", "bull=Atlas", **run_options
    )


def test_record_needs_confirmation_for_mistyped_or_departed_animal(run_options):
    run_penside("herd", "record", "left", "111", "--time", "2026-05-02", **run_options)
    run_options["input"] = ""
    for animal in ("0111", "111"):
        error = run_penside_expecting_error("herd", "record", "do_not_breed", animal, **run_options)
        assert "--yes" in error
    run_penside("herd", "record", "do_not_breed", "112", **run_options)
    run_penside("herd", "record", "do_not_breed", "0112", "--yes", **run_options)
    animals = run_penside_json("herd", "list", **run_options)["animals"]
    assert {a["animal"] for a in animals if a["do_not_breed"]} == {"112", "0112"}
