"""Every paper here is invented."""

import pytest
from msgspec.structs import replace

from edge.features.knowledge.screening import deduplicate_papers, is_on_topic
from edge.features.knowledge.types import Paper

PAPER = Paper(
    title="Oestrus in the moon cows of Erewhon",
    abstract="An invented study.",
    first_author="Märchen, Ada",
    year="2091",
    volume="7",
    issue="2",
    pages="101-109",
    doi="10.0000/moon.1",
)


@pytest.mark.parametrize(
    "changes",
    [
        {"title": "Brunst bei Mondkühen", "doi": "https://doi.org/10.0000/MOON.1", "pages": "101"},
        {"title": "A shortened title", "volume": "", "year": "2091/03/01"},
        {"doi": "", "title": "OESTRUS IN THE MOON-COWS OF EREWHON.", "first_author": "A. Maerchen"},
        {"doi": "", "first_author": ""},
    ],
)
def test_deduplication_retains_copy_with_more_text(changes):
    assert deduplicate_papers([replace(PAPER, abstract="", **changes), PAPER]) == [PAPER]


@pytest.mark.parametrize(
    "changes",
    [
        {"title": "Another abstract of the same meeting", "pages": "110"},
        {"doi": "", "first_author": "Nobody, Zed"},
        {"doi": "", "title": "Oestrus in the moon cows of Erewhon, part 2"},
    ],
)
def test_deduplication_retains_distinct_papers(changes):
    assert len(deduplicate_papers([PAPER, replace(PAPER, **changes)])) == 2


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Oestrus in moon cows", True),
        ("Heat detection in invented heifers", True),
        ("Moon cows in heat stress", False),
        ("Estrus in moon sows", False),
    ],
)
def test_topic_filter_requires_cattle_and_estrus(title, expected):
    assert is_on_topic(Paper(title=title)) == expected
