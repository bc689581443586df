"""`penside knowledge`. All papers in these tests are fictitious."""

from edge.common.types.alerts import Finding
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.engine.store.database import open_transaction
from edge.features.herd.commands import RecordEvents
from edge.features.herd.events import Details, Insemination, SeenSign
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json


def format_ris(*abstracts):
    return "".join(
        f"TY  - JOUR\nTI  - Invented study {number} of moon cows\nAB  - {abstract}\nER  - \n"
        for number, abstract in enumerate(abstracts)
    )


def test_literature_import_adds_edges_and_is_idempotent(tmp_path):
    (tmp_path / "a.ris").write_text(
        format_ris(
            "In oestrus they were mooing and snorting.",
            "Howling and snorting marked estrus.",
            "Cows in heat bellowed, and they snorted.",
            "Rumination fell during estrus.",
            "Bellowing rose under heat stress.",
        )
    )
    (tmp_path / "b.bib").write_text("@article{a, title={Invented Study 0 of Moon Cows}}")
    first_import = run_penside_json("knowledge", "import", "a.ris", "b.bib", cwd=tmp_path)
    assert [first_import[key] for key in ("read", "duplicates", "off_topic", "added")] == [
        6,
        1,
        1,
        4,
    ]
    assert first_import["signs"] == {"bellowing": 3, "snorting": 3, "rumination": 1}

    second_import = run_penside_json("knowledge", "import", "a.ris", cwd=tmp_path)
    assert (second_import["added"], second_import["edges"]) == (0, first_import["edges"])

    sign_details = run_penside_json("knowledge", "show", "mooing", cwd=tmp_path)
    edge = {"if": ["bellowing"], "then": "snorting", "support": 0.75, "confidence": 1}
    assert edge | {"lift": 1.333, "source": "literature"} in sign_details["edges"]
    assert sign_details["rules"] == [{"rule": "bellowing and snorting", "source": "literature"}]


def test_extend_and_link_add_sign_and_edge(tmp_path):
    def run_knowledge(*arguments, run=run_penside):
        return run("knowledge", *arguments, cwd=tmp_path)

    (tmp_path / "penside.yaml").write_text("farm: a\ndevice: b\ndata_dir: ./store\n")
    assert "needs a relation" in run_knowledge(
        "extend", "Ear play", run=run_penside_expecting_error
    )
    run_knowledge("extend", "Ear-play", "--relation", "other_behaviour", "--synonym", "ear flicks")
    run_knowledge("link", "mooing", "--then", "ear flicks", "--confidence", 0.9)
    assert "penside: confidence: " in run_knowledge(
        "link", "mucus", "--then", "milk", "--confidence", 90, run=run_penside_expecting_error
    )

    assert (tmp_path / "store" / "knowledge" / "added.yaml").exists()
    assert "ear_play" in run_knowledge("search", "flick").stdout
    assert run_knowledge("check", "bellowing", run=run_penside_json)["look_for"][0] == "ear_play"
    run_knowledge("draw", "graph.svg")
    assert "ear play" in (tmp_path / "graph.svg").read_text()


def test_mine_derives_rules_from_confirmed_heats(box, tmp_path):
    harness = box()
    onset = harness.now - 3 * DAY
    events = [Details(animal="sow", time=to_datetime(onset), species="sow")]
    for animal in ("1", "2", "3", "4", "unserved", "sow"):
        signs = ("milk",) if animal == "4" else ("rumination",)
        heat = {"episode": onset, "onset": onset, "at": onset, "text": "Heat", "signs": signs}
        with open_transaction(harness.db):
            harness.engine.context.alerts.report_finding(
                Finding(kind="cow_heat", subject=animal, **heat)
            )
        if animal != "unserved":
            events.append(Insemination(animal=animal, time=to_datetime(onset + 12 * HOUR)))
        if animal != "4":
            events.append(SeenSign(animal=animal, time=to_datetime(onset + HOUR), sign="mucus"))
    assert harness.engine.apply_command(RecordEvents(events=tuple(events))).ok

    mined = run_penside_json("knowledge", "mine", cwd=tmp_path)
    assert (mined["transactions"], mined["signs"]) == (4, {"mucus": 3, "rumination": 3, "milk": 1})
    harness.engine.run_maintenance()
    assert [
        rule.source
        for rule in harness.knowledge.rules.find_satisfied_rules({"mucus", "rumination"})
    ] == ["heats"]
