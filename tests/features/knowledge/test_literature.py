"""Every paper here is invented."""

import pytest

from edge.adapters.tables.columns import ReadOptions
from edge.common.types.errors import UserError
from edge.features.knowledge.literature import read_papers

RIS = """Provider: The Library of Erewhon

TY  - JOUR
T1  - Oestrus in moon cows
AU  - Marchen, Ada
AU  - Nobody, Zed
PY  - 2091
VL  - 7
SP  - 101
DO  - 10.0000/moon.1
N2  - Activity rose by 80% while
      rumination fell.
ER  -
"""
BIBTEX = r"""% Exported from Erewhon
@Article{moon,
  Title = {Oestrus in \emph{moon} {cows}},
  author = {M{\"a}rchen, Ada and Nobody, Zed},
  year = 2091, volume = "7", pages = {101}, doi = {10.0000/moon.1},
  abstract = {Activity rose by 80% while
    rumination fell.}
}
"""
CSV = """Authors,Article Title,Publication Year,Volume,Start Page,DOI,Abstract
"Marchen, Ada; Nobody, Zed",Oestrus in moon cows,2091,7,101,10.0000/moon.1,\
Activity rose by 80% while rumination fell.
"""


def write_and_read_papers(tmp_path, name, text, **write_options):
    (tmp_path / name).write_text(text, **write_options)
    return read_papers(tmp_path / name, ReadOptions())


@pytest.mark.parametrize("write_options", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
@pytest.mark.parametrize(
    ("name", "text"),
    [("a.ris", RIS), ("a.txt", RIS.replace("  -", " -")), ("a.bib", BIBTEX), ("a.csv", CSV)],
)
def test_all_formats_parse_to_same_paper(tmp_path, name, text, write_options):
    (paper,) = write_and_read_papers(tmp_path, name, text, **write_options)
    assert (paper.title, paper.first_author) == ("Oestrus in moon cows", "Marchen, Ada")
    assert paper.abstract == "Activity rose by 80% while rumination fell."
    assert (paper.year, paper.volume, paper.pages, paper.doi) == (
        "2091",
        "7",
        "101",
        "10.0000/moon.1",
    )


def test_duplicate_bibtex_keys_are_accepted(tmp_path):
    assert [paper.volume for paper in write_and_read_papers(tmp_path, "a.bib", BIBTEX * 2)] == [
        "7",
        "7",
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ris", RIS + RIS[:-7], "lacks its closing"),
        ("a.bib", BIBTEX[:-20], "line 2: this entry cannot be read"),
        ("a.csv", "name,year\nAda,2091\n", "no column 'title'"),
        ("a.ris", "TY  - JOUR\nER  -\n", "no reference with a title"),
    ],
)
def test_invalid_export_error_names_cause(tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        write_and_read_papers(tmp_path, name, text)
