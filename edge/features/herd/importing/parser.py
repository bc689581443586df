"""Convert the rows of a list of animals, or of an event log, to events."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from edge.common.types.errors import UserError
from edge.common.types.times import to_datetime
from edge.features.herd.cycle import MIN_DIAGNOSIS_DELAY_S
from edge.features.herd.event_fields import get_event_fields, make_event, parse_boolean
from edge.features.herd.events import UNDATED, AnyEvent
from edge.features.herd.importing.mapping import ImportMapping
from edge.features.herd.importing.vocabulary import (
    DATE_COLUMNS,
    get_word_index,
    load_presets,
    normalize_word,
)

Cells = Mapping[str, Any]

# The field that an event log's `remark` column fills, by kind.
_COMMENT_FIELDS = {
    "insemination": "sire",
    "illness": "diagnosis",
    "note": "text",
    "pen_move": "group",
}
# DairyComp's remark for a move from pen 1 to pen 12 is "F001T012".
_MOVE_COMMENT = re.compile(r"F\d+T0*(\d+)")
# An unknown kind that is at least this similar to a known one is a misspelling, and not skipped.
_MISSPELLING_SIMILARITY = 0.85
_PREGNANCY_STATUSES = ("pregnant", "dry", "open", "unconfirmed")


class UnknownStatusError(UserError):
    """The argument is the status word."""


class EventRowParser:
    """Parses the rows of an event log, and counts the kinds that it skips."""

    def __init__(self, mapping: ImportMapping, words: Collection[str], is_of_sows: bool) -> None:
        """`words` are the distinct texts of the `event` column."""
        self.skipped_kinds: Counter[str] = Counter()
        known_kinds = dict.fromkeys(get_word_index("diagnoses"), "illness")
        known_kinds |= get_word_index("kinds")
        if is_of_sows:
            # Spanish has one word for both.
            known_kinds |= {word: "farrowing" for word, k in known_kinds.items() if k == "calving"}
        known_kinds |= {normalize_word(word): kind for word, kind in mapping.kinds.items()}
        self._kind_by_word = {word: known_kinds.get(normalize_word(word)) for word in words}
        kinds = set(self._kind_by_word.values())
        # A cattle program's weaning is the calf's, and would make it a sow.
        self._is_cattle = bool(kinds & {"calving", "dry_off"}) and "farrowing" not in kinds

    def parse_row(self, cells: Cells) -> Iterator[AnyEvent]:
        word = cells.get("event", "")
        kind = self._resolve_kind(word) if word or "necrosis" not in cells else "assessment"
        if kind == "skip" or (kind == "weaning" and self._is_cattle):
            self.skipped_kinds[word] += 1
            return
        texts = {"group": cells.get("pen", ""), "sire": cells.get("service_sire", "")}
        if (comment := cells.get("remark")) and kind in _COMMENT_FIELDS:
            move = _MOVE_COMMENT.fullmatch(comment) if kind == "pen_move" else None
            if move or not texts.get(_COMMENT_FIELDS[kind]):
                texts[_COMMENT_FIELDS[kind]] = move[1] if move else comment
        texts |= {"pregnant": cells.get("outcome", ""), **cells}
        if kind in ("pregnant", "open"):
            kind, texts["pregnant"] = "pregnancy_check", kind
        elif diagnosis := get_word_index("diagnoses").get(normalize_word(word)):
            texts["diagnosis"] = diagnosis
        elif "value" in cells and (fields := get_event_fields(kind)):
            texts[fields[0].name] = cells["value"]
        if "date" not in cells:
            raise UserError(f"{kind} needs a date, in a column named date.")
        yield make_event(kind, cells.get("animal", ""), to_datetime(cells["date"]), texts)

    def _resolve_kind(self, word: str) -> str:
        if not word:
            raise UserError("the kind of event is missing.")
        if kind := self._kind_by_word[word]:
            return kind
        known_words = get_word_index("kinds")
        for similar in get_close_matches(
            normalize_word(word), known_words, n=1, cutoff=_MISSPELLING_SIMILARITY
        ):
            raise UserError(
                f"{word!r:.60} is not a kind of event. Correct it, or map it with "
                f"--kind '{word:.60}={known_words[similar]}' or '{word:.60}=skip'."
            )
        self._kind_by_word[word] = "skip"
        return "skip"


class AnimalRowParser:
    """Parses the rows of a list of animals. Values without a date get the time `UNDATED`."""

    def __init__(self, mapping: ImportMapping, columns: Collection[str], now: float) -> None:
        self._now = now
        self._statuses = get_word_index("statuses") | {
            normalize_word(word): status for word, status in mapping.statuses.items()
        }
        self._species = _infer_list_species(columns)

    def parse_row(self, row_cells: Cells) -> Iterator[AnyEvent]:
        status = self._resolve_status(row_cells)
        cells = {"species": self._species, **row_cells}
        if "heat_or_service" in cells:
            cells.setdefault(self._classify_heat_date(cells, status), cells["heat_or_service"])
        animal, since = cells.get("animal", ""), to_datetime(cells.get("date", 0))
        texts = {"group": cells.get("pen", ""), **cells, "sire": cells.get("service_sire", "")}
        yield make_event("details", animal, UNDATED, texts)
        # The tag and stall of an animal that has left may have been reassigned.
        if ("left" not in cells and status != "left") or "date" in cells:
            for kind, column in (("tag", "tag"), ("stall", "stall"), ("pen_move", "group")):
                if texts.get(column):
                    yield make_event(kind, animal, since, texts)
        # A status such as "dry" or "bred" does not give the result of the last check.
        if "pregnant" not in cells and status in ("pregnant", "open"):
            texts["pregnant"] = status
        elif "pregnant" not in cells and status:
            cells.pop("pregnancy_check", None)
        for kind in DATE_COLUMNS:
            if kind in cells:
                yield make_event(kind, animal, to_datetime(cells[kind]), texts | {"species": ""})
        yield from _iter_status_events(cells, status)

    def _resolve_status(self, cells: Cells) -> str | None:
        status: str | None = None
        if word := cells.get("repro_status"):
            status = self._statuses.get(normalize_word(word))
        elif word := cells.get("repro_code"):
            status = self._statuses.get(word) or load_presets().repro_codes.get(word)
        if word and not status:
            raise UnknownStatusError(word)
        return None if status == "ignore" else status

    def _classify_heat_date(self, cells: Cells, status: str | None) -> str:
        """Decide whether DairyComp's HDAT, the last heat, was also a service."""
        if status == "open" and self._now - cells["heat_or_service"] < MIN_DIAGNOSIS_DELAY_S:
            return "seen_heat"
        if "service_count" in cells:
            return "insemination" if cells["service_count"].strip("0") else "seen_heat"
        is_served = "service_sire" in cells or status in ("unconfirmed", "pregnant", "dry")
        return "insemination" if is_served else "seen_heat"


def _iter_status_events(cells: Cells, status: str | None) -> Iterator[AnyEvent]:
    animal = cells["animal"]
    pregnancy = status if status in _PREGNANCY_STATUSES else None
    if "pregnant" in cells and pregnancy != "dry":
        # "no" only means that no pregnancy is confirmed yet.
        if parse_boolean("pregnant", cells["pregnant"]):
            pregnancy = "pregnant"
        elif pregnancy != "open":
            pregnancy = "unconfirmed"
    if pregnancy:
        yield make_event("listed_status", animal, UNDATED, {"status": pregnancy})
    if status == "left":
        if "left" not in cells:
            yield make_event("left", animal, UNDATED, {})
    elif status or "do_not_breed" in cells:
        is_barred = status == "do_not_breed" or parse_boolean(
            "do_not_breed", cells.get("do_not_breed", "no")
        )
        yield make_event("do_not_breed" if is_barred else "breed_again", animal, UNDATED, {})


def _infer_list_species(columns: Collection[str]) -> str:
    """Infer the species from the column names, as a gilt or heifer has no event that implies it."""
    if "calving" in columns:
        return "" if "farrowing" in columns else "cow"
    return "sow" if "farrowing" in columns or "weaning" in columns else ""
