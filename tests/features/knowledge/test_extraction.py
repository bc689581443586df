import pytest

from edge.common.config.knowledge_file import SignEntry
from edge.features.knowledge.extraction import SignExtractor
from tests.support.knowledge import load_bundled_knowledge

GRAPH = load_bundled_knowledge().graph
EXTRACTOR = SignExtractor(GRAPH.signs.values())


def test_each_term_matches_only_its_sign():
    for sign in GRAPH.signs.values():
        for term in (sign.label, *sign.synonyms):
            assert EXTRACTOR.extract_signs(f"Cows in estrus showed {term}.") == {sign.name}, term


@pytest.mark.parametrize(
    ("text", "signs"),
    [
        # The paper's own names.
        ("Cows in estrus often display restlessness and chirping", "restlessness bellowing"),
        ("Increased climbing and straddling", "mounting"),
        ("Deep redness of the vulva; flushing of the vulva", "redness"),
        ("Significant increase in vocalization rate", "bellowing"),
        ("Sniffing other cows’ vulvas", "sniffing"),
        ("Increased secretion of vaginal mucus", "mucus"),
        ("Follicle development begins", "follicle"),
        ("Obvious ovarian fluctuation", "ovarian_fluctuation"),
        # Other spellings and orders.
        (
            "Vocalisations and vulval oedema came with high oestradiol",
            "bellowing swelling estradiol",
        ),
        ("The vulva was red and swollen", "redness swelling"),
        ("vulvar swelling and redness", "redness swelling"),
        # Directions.
        ("Activity rose by 80.5% while rumination fell", "activity rumination"),
        ("Activity increased and lying time decreased", "activity lying"),
        ("Estrus reduced lying time, feed intake and milk yield", "lying feeding milk"),
        ("Lying time increased and activity decreased", ""),
        ("Activity, lying and rumination were recorded", ""),
        ("Milk progesterone was low", "progesterone"),
        # Negations and false matches.
        ("Activity increased and milk yield did not decline", "activity"),
        ("Activity did not increase", ""),
        ("Mucus was absent, but cows were restless", "restlessness"),
        ("Neither mounting nor bellowing was seen", ""),
        ("A collar-mounted sensor", ""),
        ("She stood to be mounted", "standing"),
        ("Ambient temperature increased", ""),
    ],
)
def test_signs_are_extracted_from_sentence(text, signs):
    assert EXTRACTOR.extract_signs(text) == set(signs.split())


def test_synonym_matches_in_language_without_spaces():
    graph = GRAPH.with_signs({"mounting": SignEntry(synonyms=("爬跨",))})
    assert SignExtractor(graph.signs.values()).extract_signs("发情奶牛出现爬跨行为") == {"mounting"}
