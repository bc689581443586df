"""Extracts the signs that a text reports, by matching their labels and synonyms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from edge.features.knowledge.graph import Sign
from edge.features.knowledge.stemming import DOWN, JOIN, NOT, UP, tokenize_clauses, tokenize_words

# The maximum number of extra words inside a term, as in "vulvar swelling and redness".
_MAX_GAP_WORDS = 2
# The scope of a direction or negation cue, such as "reduced" or "not".
_CUE_WINDOW_WORDS = 10


class _Term(NamedTuple):
    sign: str
    stems: frozenset[str]
    # UP or DOWN for a term such as "less lying", which must not match "lying" alone.
    direction: str | None


class SignExtractor:
    """Matches stemmed terms clause by clause, taking negation and direction into account."""

    def __init__(self, signs: Iterable[Sign]) -> None:
        self._terms: dict[str, set[_Term]] = defaultdict(set)
        for sign in signs:
            for phrase in map(tokenize_words, (sign.label, *sign.synonyms)):
                direction = next((word for word in phrase if word in (UP, DOWN)), None)
                term = _Term(sign.name, frozenset(phrase) - {UP, DOWN, JOIN}, direction)
                for stem in term.stems:
                    self._terms[stem].add(term)

    def extract_signs(self, text: str) -> set[str]:
        return {
            sign for clause in tokenize_clauses(text) for sign in self._extract_from_clause(clause)
        }

    def _extract_from_clause(self, clause: list[str]) -> Iterator[str]:
        mentions = [
            (term, indices)
            for start, word in enumerate(clause)
            for term in self._terms.get(word, ())
            if (indices := _match_term(term, clause, start))
        ]
        mentions_by_index = defaultdict(list)
        for _, indices in mentions:
            for index in indices:
                mentions_by_index[index].append(set(indices))
        for term, indices in mentions:
            # Prefer the longer match: "milk progesterone" is not a mention of "milk".
            is_nested = any(set(indices) < other for other in mentions_by_index[indices[0]])
            if not is_nested and _is_affirmed(term, clause, indices):
                yield term.sign


def _match_term(term: _Term, clause: list[str], start: int) -> list[int]:
    """Return the indices of the term's stems, in any order from `start`, or [] if no match."""
    window = clause[start : start + len(term.stems) + _MAX_GAP_WORDS]
    if not term.stems.issubset(window):
        return []
    indices = sorted(start + window.index(stem) for stem in term.stems)
    spanned = clause[start : indices[-1] + 1]
    return indices if len(spanned) == len(indices) or JOIN in spanned else []


def _is_affirmed(term: _Term, clause: list[str], indices: list[int]) -> bool:
    before = clause[max(0, indices[0] - _CUE_WINDOW_WORDS) : indices[0]][::-1]
    after = clause[indices[-1] + 1 : indices[-1] + 1 + _CUE_WINDOW_WORDS]
    if any(conjunction_count == 0 for conjunction_count, _, _ in _find_cues({NOT}, before, after)):
        return False
    if term.direction is None:
        return True
    nearest = min(_find_cues({UP, DOWN, NOT}, before, after), default=None)
    return nearest is not None and nearest[2] == term.direction


def _find_cues(cue_words: set[str], *sides: list[str]) -> Iterator[tuple[int, int, str]]:
    """Yield (conjunctions and commas crossed, distance in words, cue) for each cue word."""
    for side in sides:
        for distance, word in enumerate(side):
            if word in cue_words:
                is_negated = NOT in side[distance + 1 : distance + 2]
                yield side[:distance].count(JOIN), distance, NOT if is_negated else word
