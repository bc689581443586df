"""Find likely mistakes in events that a user is about to enter."""

import re
from collections.abc import Collection, Iterable
from math import inf

from edge.common.types.errors import UserError
from edge.features.herd.cycle import infer_species
from edge.features.herd.events import Birth, Details, Event, Left, Note, Tag, Weaning
from edge.features.herd.importing.vocabulary import normalize_word
from edge.features.herd.registry import Herd
from edge.features.herd.worklist.items import TranslatableMessage

# The kinds with which a new animal is introduced. A batch of weaned sows may be new too.
_INTRODUCTIONS = (Birth, Details, Tag, Weaning)


def find_entry_warnings(
    herd: Herd, events: Iterable[Event], known_animals: Collection[str] = ()
) -> list[TranslatableMessage]:
    """Return the questions to ask before `events` are recorded.

    `known_animals` are ids that sensors have reported, which may have no records yet.
    """
    warnings = []
    lookalikes: dict[str, str] | None = None
    for event in events:
        animal = event.animal
        if animal in herd.get_animals():
            if (
                not isinstance(event, (Birth, Details, Left, Note))
                and herd.get_cycle(animal, event.at).left
            ):
                warnings.append(TranslatableMessage("ask.left", text=animal))
        elif animal not in known_animals:
            lookalikes = lookalikes or _index_animals(herd, known_animals)
            if similar := lookalikes.get(_normalize_id(animal)):
                warnings.append(TranslatableMessage("ask.lookalike", text=similar))
            elif herd.get_animals() and not isinstance(event, _INTRODUCTIONS):
                warnings.append(TranslatableMessage("ask.new_animal", text=animal))
    return list(dict.fromkeys(warnings))


def reject_weaned_cow(herd: Herd, event: Event) -> None:
    if isinstance(event, Weaning) and infer_species(herd.get_events(event.animal)) == "cow":
        raise UserError(f"{event.animal} is recorded as a cow, and only a sow can be weaned.")


def _index_animals(herd: Herd, known_animals: Collection[str]) -> dict[str, str]:
    """Map each normalized name and id to its animal."""
    names = ((herd.get_cycle(animal, inf).name, animal) for animal in herd.get_animals())
    ids = ((animal, animal) for animal in (*known_animals, *herd.get_animals()))
    return {_normalize_id(text): animal for text, animal in (*names, *ids) if text}


def _normalize_id(text: str) -> str:
    """Ignore case, accents, punctuation and leading zeros."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", normalize_word(text)) or text
