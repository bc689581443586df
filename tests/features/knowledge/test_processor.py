import pytest

from edge.common.types.errors import UserError
from tests.support.cli import run_penside_expecting_error

WINKING_YAML = """format: 1
signs:
  winking: {relation: other_behaviour}
concomitants:
  - {if: [winking], then: mucus}
"""


def write_knowledge_file(directory, name, text):
    (directory / "knowledge").mkdir(parents=True, exist_ok=True)
    (directory / "knowledge" / name).write_text(text)


def query_outbox_versions(harness):
    return harness.db.execute(
        "SELECT number, version FROM outbox WHERE kind = 'knowledge'"
    ).fetchall()


def test_graph_is_enqueued_only_when_changed(box):
    harness = box()
    initial_versions = query_outbox_versions(harness)
    harness.restart()
    harness.engine.run_maintenance()
    assert query_outbox_versions(harness) == initial_versions

    write_knowledge_file(harness.config.data_dir, "ours.yaml", WINKING_YAML)
    harness.engine.run_maintenance()
    (graph,) = harness.get_records("knowledge")
    assert "winking" in [sign["name"] for sign in graph["signs"]]
    assert query_outbox_versions(harness)[0][1] > initial_versions[0][1]
    assert harness.knowledge.rules.find_satisfied_rules({"winking", "mucus"})


def test_invalid_file_is_ignored_on_reload_and_fails_startup(box, caplog):
    harness = box()
    initial_versions = query_outbox_versions(harness)
    write_knowledge_file(
        harness.config.data_dir, "ours.yaml", WINKING_YAML.replace("other_behaviour", "odd")
    )
    harness.engine.run_maintenance()
    assert query_outbox_versions(harness) == initial_versions
    assert "ours.yaml, line 3" in caplog.text
    with pytest.raises(UserError, match=r"ours\.yaml, line 3"):
        harness.restart()


def test_file_may_extend_sign_from_later_file(box, tmp_path):
    write_knowledge_file(
        tmp_path / "data", "a.yaml", "format: 1\nsigns: {winking: {synonyms: [blinking]}}"
    )
    write_knowledge_file(tmp_path / "data", "b.yaml", WINKING_YAML)
    assert box().knowledge.graph.resolve_name("blinking") == "winking"


def test_rule_set_combines_config_and_mined_rules(box):
    def find_rule_texts(signs, **settings):
        return [
            rule.text
            for rule in box(knowledge=settings).knowledge.rules.find_satisfied_rules(signs)
        ]

    assert find_rule_texts({"activity"}) == []
    assert find_rule_texts({"activity", "lying"}) == ["activity and lying"]
    assert find_rule_texts({"activity", "lying"}, mined_rules=False) == []
    assert find_rule_texts({"bellowing"}, rules=["Mooing and not less milk"]) == [
        "bellowing and not milk"
    ]
    with pytest.raises(UserError, match=r"knowledge\.rules\.1.*Did you mean activity"):
        find_rule_texts(set(), rules=["mucus", "activty"])


def test_invalid_rule_error_names_config_line(tmp_path):
    config = tmp_path / "penside.yaml"
    config.write_text("farm: f\ndevice: d\nknowledge:\n  rules:\n    - mucus\n    - activty\n")
    assert f"{config}, line 6: knowledge.rules.1: 'activty'" in run_penside_expecting_error(
        "check", "-c", config
    )
