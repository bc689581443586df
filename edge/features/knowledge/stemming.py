"""Tokenizes and stems text, so that "Increased vocalisations" equals "more vocalization"."""

import re
from functools import cache

import snowballstemmer

UP, DOWN, JOIN, NOT = "<up>", "<down>", "<join>", "<not>"

# Chinese has no spaces, so each character is a token.
_WORD = re.compile(r"[\u4e00-\u9fff,]|[^\W_\u4e00-\u9fff]+")
_CLAUSE_END = re.compile(
    r"[.!?](?:\s|$)|[;:\n\u3002\uff1b]|\b(?:but|while(?! being)|whereas|although)\b", re.IGNORECASE
)
_BRITISH_TO_AMERICAN = (
    (re.compile(r"oe(?=str|dem)"), "e"),
    (re.compile(r"aem"), "em"),
    (re.compile(r"(?<=\w{3})our"), "or"),
    (re.compile(r"(?<=\w{3})is(?=e|ation|ing)"), "iz"),
)
_FORMS_BY_TOKEN = {
    UP: "increase rise rose raised more high higher greater elevated heightened frequent",
    DOWN: "decrease reduce reduction less low lower fewer decline drop fall fell loss shorter",
    JOIN: ", and or",
    NOT: "no not neither nor never without unaffected unchanged absent absence",
    "": "a an the of in to be is are was were became did her their its daily time spent often "
    "significant significantly markedly",
    # Forms that the stemmer does not conflate.
    "vulva": "vulvar vulval",
    "swell": "swollen",
    "stand": "stood",
    "red": "reddened reddening",
    "estrus": "estrous",
    # Must not be stemmed: "collar-mounted" would match the sign "mounting".
    "mounted": "mounted",
}

_stem = snowballstemmer.stemmer("english").stemWord


def tokenize_clauses(text: str) -> list[list[str]]:
    return [tokenize_words(clause) for clause in _CLAUSE_END.split(text)]


def tokenize_words(text: str) -> list[str]:
    return [stem for word in _WORD.findall(text.casefold()) if (stem := _normalize_word(word))]


@cache
def _normalize_word(word: str) -> str:
    for pattern, american in _BRITISH_TO_AMERICAN:
        word = pattern.sub(american, word)
    stem: str = _stem(word)
    return _TOKEN_BY_WORD.get(word, _DIRECTION_BY_STEM.get(stem, stem))


_TOKEN_BY_WORD = {word: token for token, forms in _FORMS_BY_TOKEN.items() for word in forms.split()}
_DIRECTION_BY_STEM = {
    _stem(word): token for word, token in _TOKEN_BY_WORD.items() if token in (UP, DOWN)
}
