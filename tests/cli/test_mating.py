"""`penside mating`."""

import json

from edge.engine.store.database import open_for_reading
from edge.features.mating.store import load_sire_choices
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json
from tests.support.dairy import DairySimulator


def test_fit_and_advise_store_best_sires_for_panel(farm, tmp_path):
    daemon, dairy = farm(), DairySimulator(0)
    cow, report = dairy.cows[-1].name, tmp_path / "report.html"
    options = ("--test-from", "2020-07-01", "--report", report, "--config", daemon.config_path)
    fit_result = run_penside_json("mating", "fit", *dairy.write_files(tmp_path), *options)
    assert {"n", "accuracy", "rmse_kg", "tree_accuracy", "herd_mean_rmse_kg"} <= set(
        fit_result["test"]
    )
    best_sire = fit_result["best_sires"][0]["sire"]
    assert dairy.sires[best_sire] > 0
    assert f"your records: {best_sire} (+" in report.read_text()
    assert [variant["name"] for variant in fit_result["variants"]] == list("ABCD")
    assert fit_result["rules"][0]["text"] in report.read_text().replace("&#39;", "'")

    (advice,) = run_penside_json("mating", "advise", cow, "--config", daemon.config_path)["cows"]
    stored_choices = load_sire_choices(open_for_reading(daemon.directory / "data"), cow)
    assert [choice.sire for choice in stored_choices.sires] == [
        choice["sire"] for choice in advice["sires"][:3]
    ]

    model = daemon.directory / "data" / "mating-model.json"
    assert json.loads(model.read_text())["version"] == 1
    assert (
        advice["sires"][0]["sire"] in run_penside("mating", "advise", cow, "--model", model).stdout
    )
    assert "Did you mean" in run_penside_expecting_error(
        "mating", "advise", cow + "x", "--model", model
    )
    model.write_bytes(b"\x80\x04not json")
    assert "not a mating model" in run_penside_expecting_error("mating", "advise", "--model", model)


def test_advise_from_proofs_and_pedigree_alone_shows_published_pta(tmp_path):
    (tmp_path / "proofs.csv").write_text("sire,pta_milk_kg\nTop,900\nNext,300\n")
    (tmp_path / "pedigree.csv").write_text("animal,sire,dam\n11,Top,1\n12,Old,2\nNext,Far,3\n")
    arguments = ("mating", "advise", "--proofs", "proofs.csv", "--pedigree", "pedigree.csv")

    cows = run_penside_json(*arguments, "--report", "advice.html", cwd=tmp_path)["cows"]

    assert {cow["cow"]: [(s["sire"], s["index"]) for s in cow["sires"]] for cow in cows} == {
        "11": [("Next", 300)],
        "12": [("Top", 900), ("Next", 300)],
    }
    assert "first choice of sire is Next for 1, Top for 1" in (tmp_path / "advice.html").read_text()


def test_default_model_path_neither_overwrites_other_file_nor_fails_fit(tmp_path):
    files = DairySimulator(0, herds=2).write_files(tmp_path)
    existing_file = tmp_path / "mating-model.json"
    existing_file.write_text('{"notes": "mine"}')
    assert "not saved" in run_penside("mating", "fit", *files, cwd=tmp_path).stderr
    assert "left as it is" in run_penside_expecting_error(
        "mating", "fit", *files, "--model", existing_file
    )
    assert existing_file.read_text() == '{"notes": "mine"}'

    # A directory at that path makes the write fail even for root.
    existing_file.unlink()
    existing_file.mkdir()
    assert "cannot be written" in run_penside("mating", "fit", *files, cwd=tmp_path).stderr
