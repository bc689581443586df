"""The searchable list of all animals."""

import re
import unicodedata
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from edge.features.cow.identity.streams import is_spare_name
from edge.features.cow.store import load_watermarks
from edge.features.herd.cycle import Cycle
from edge.features.sow.store import load_occupancies
from edge.panel.context import Page, PageContext, Query

_PAGE_SIZE = 120
_MAX_CACHED_NAMES = 50_000
# Unicode does not decompose these letters.
_STROKED_LETTERS = str.maketrans("øłđ", "old")


class AnimalRow(NamedTuple):
    animal: str
    cycle: Cycle
    stall: str | None


def build_animals_page(context: PageContext, query: Query) -> Page:
    search, cycles = query.get("q", "").strip(), load_known_animals(context)
    folded_search = _fold_text(search)
    matches = [a for a, cycle in cycles.items() if _is_match(context, a, cycle, folded_search)]
    matches.sort(key=lambda a: (a != search, cycles[a].left, make_natural_sort_key(a)))
    page_count = max(ceil(len(matches) / _PAGE_SIZE), 1)
    page_number = next((n for n in range(1, page_count + 1) if str(n) == query.get("page")), 1)
    rows = [
        AnimalRow(animal, cycles[animal], context.herd_cache.herd.find_stall(animal, context.now))
        for animal in matches[(page_number - 1) * _PAGE_SIZE : page_number * _PAGE_SIZE]
    ]
    return Page(
        "animals.html",
        {
            "search": search,
            "count": len(matches),
            "rows": rows,
            "page_number": page_number,
            "page_count": page_count,
        },
    )


def load_known_animals(context: PageContext) -> dict[str, Cycle]:
    """Return the cycle of each animal that has a herd record or sensor readings."""
    herd, now = context.herd_cache.herd, context.now
    cows = (animal for animal in load_watermarks(context.db) if not is_spare_name(animal))
    # A stall's id counts as an animal only while the stall is assigned to none.
    sows = (
        occupancy.animal
        for occupancy in load_occupancies(context.db).values()
        if herd.resolve_stall(occupancy.animal, now) == occupancy.animal
    )
    return dict.fromkeys((*cows, *sows), Cycle()) | context.herd_cache.cycles


@lru_cache(_MAX_CACHED_NAMES)
def make_natural_sort_key(name: str) -> str:
    """Return a sort key that ignores case and accents, and orders numbers by value: 9 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), _fold_text(name))


def _fold_text(text: str) -> str:
    """Return `text` in lower case and without accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold()).translate(_STROKED_LETTERS)
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def _is_match(context: PageContext, animal: str, cycle: Cycle, folded_search: str) -> bool:
    if not folded_search:
        return not cycle.left
    herd, now = context.herd_cache.herd, context.now
    stall, tags = herd.find_stall(animal, now), herd.list_tags(animal, now)
    texts = filter(None, (animal, cycle.name, cycle.group, stall, *tags))
    return folded_search in _fold_text("\n".join(texts))
