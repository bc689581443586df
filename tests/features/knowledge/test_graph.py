import pytest

from edge.common.config.knowledge_file import Concomitant, SignEntry
from edge.common.types.errors import UserError
from edge.features.knowledge.graph import CHANGE_BY_RELATION
from tests.support.knowledge import load_bundled_knowledge

GRAPH = load_bundled_knowledge().graph


def test_bundled_graph_matches_paper_structure():
    assert {sign.change for sign in GRAPH.signs.values()} == {
        "behaviour",
        "appearance",
        "physiology",
    }
    assert {sign.relation for sign in GRAPH.signs.values()} == set(CHANGE_BY_RELATION)
    assert len(GRAPH.edges) == 17


@pytest.mark.parametrize("text", ["standing", "Standing heat", " standing-to-be-mounted "])
def test_resolve_name_accepts_name_label_and_synonym(text):
    assert GRAPH.resolve_name(text) == "standing"


def test_unknown_sign_error_suggests_close_match():
    with pytest.raises(UserError, match="Did you mean mucus"):
        GRAPH.resolve_name("mucous discharge")


def test_proposed_signs_are_visible_and_ranked_by_edges():
    assert GRAPH.propose_signs({"activity"}) == ["mounting", "standing", "mucus"]
    assert GRAPH.propose_signs({"redness", "standing"}, max_count=2) == ["swelling", "mounting"]
    assert "activity" not in GRAPH.propose_signs({"lying"}, max_count=99)


def test_weights_follow_equation_5():
    activity, temperature = 0.2063 * (1.1595 + 1.02) / 2, 0.0909
    fraction = activity / (activity + temperature)
    assert GRAPH.compute_weights(["activity", "temperature"]) == pytest.approx(
        [fraction, 1 - fraction]
    )
    assert GRAPH.compute_weights(["activity", "temperature"], use_lift=False)[0] == pytest.approx(
        59 / 85, 1e-3
    )


def test_replaced_label_becomes_synonym():
    graph = GRAPH.with_signs({"mucus": SignEntry(label="Brunstschleim")})
    assert graph.signs["mucus"].label == "Brunstschleim"
    assert graph.resolve_known_names(
        ["brunstschleim", "clear mucus", "vaginal mucus", "nonsense"]
    ) == {"mucus"}


def test_invalid_additions_are_rejected():
    with pytest.raises(UserError, match="needs a relation"):
        GRAPH.with_signs({"winking": SignEntry()})
    with pytest.raises(UserError, match="names both"):
        GRAPH.with_signs({"mucus": SignEntry(synonyms=("mooing",))})
    with pytest.raises(UserError, match="to itself"):
        GRAPH.with_edges([Concomitant(given=("mooing",), then="bellowing")])
