"""Deduplicates references and filters them to those about heat in cattle."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from urllib.parse import unquote

from edge.features.knowledge.types import Paper

_CATTLE = re.compile(r"\b(?:cows?|cattle|heifers?|bovines?|holsteins?)\b|牛", re.IGNORECASE)
# "Heat" alone is not matched, because it usually refers to heat stress.
_HEAT = re.compile(
    r"\bo?estr(?:us|ous|um)\b|\b(?:in|standing|silent|signs of) heats?\b(?![- ](?:stress|load))"
    r"|\bheat (?:detection|signs?|expression)\b|发情",
    re.IGNORECASE,
)
_MIN_NAME_SIMILARITY = 0.8


def get_full_text(paper: Paper) -> str:
    return f"{paper.title}\n{paper.abstract}\n{paper.keywords}"


def is_on_topic(paper: Paper) -> bool:
    return all(topic.search(get_full_text(paper)) for topic in (_CATTLE, _HEAT))


def deduplicate_papers(papers: Iterable[Paper]) -> list[Paper]:
    """Return one copy of each paper: the one with the most text."""
    unique_papers = []
    by_doi: dict[str, list[Paper]] = defaultdict(list)
    by_title: dict[str, list[Paper]] = defaultdict(list)
    for paper in sorted(papers, key=lambda paper: -len(get_full_text(paper))):
        same_doi = by_doi[_extract_doi(paper)] if _extract_doi(paper) else []
        same_title = by_title[_normalize_text(paper.title or paper.abstract)]
        has_doi_match = any(_has_same_citation(paper, other) for other in same_doi)
        if not (has_doi_match or any(_is_same_work(paper, other) for other in same_title)):
            unique_papers.append(paper)
        # Index duplicates too: one may link a DOI-only record to a title-only record.
        same_doi.append(paper)
        same_title.append(paper)
    return unique_papers


def _has_same_citation(paper: Paper, other: Paper) -> bool:
    """Compare year, volume, issue and first page. Conference abstracts often share a DOI."""
    return all(
        _extract_first_number(value) == _extract_first_number(other_value)
        for value, other_value in zip(_get_citation(paper), _get_citation(other), strict=True)
        if _extract_first_number(value) and _extract_first_number(other_value)
    )


def _get_citation(paper: Paper) -> tuple[str, ...]:
    return paper.year, paper.volume, paper.issue, paper.pages


def _is_same_work(paper: Paper, other: Paper) -> bool:
    """Compare the first authors of two papers with equal titles.

    Any name part may match, because exports write "Dee, A.", "Dee A" or "Ann Dee".
    """
    name_parts, other_parts = _split_author_name(paper), _split_author_name(other)
    if not name_parts or not other_parts:
        return _has_same_citation(paper, other)
    return any(
        SequenceMatcher(a=a, b=b).ratio() >= _MIN_NAME_SIMILARITY
        for a in name_parts
        for b in other_parts
    )


def _split_author_name(paper: Paper) -> list[str]:
    parts = map(_normalize_text, re.split(r"[\s,.]+", paper.first_author[:100]))
    return [part for part in parts if len(part) > 1]


def _extract_doi(paper: Paper) -> str:
    match = re.search(r"10\.\d+/\S+", unquote(paper.doi).casefold())
    return match[0].rstrip(".") if match else ""


def _extract_first_number(text: str) -> str:
    """Return the first integer in `text`: 2021 for "2021/03/01", and 101 for "101--109"."""
    match = re.search(r"[1-9]\d*", text)
    return match[0] if match else ""


def _normalize_text(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))
