"""Look up the headings and words of herd programs in `presets.yaml`."""

import unicodedata
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from edge.adapters.tables.columns import normalize_name
from edge.common.config.base import ConfigSection
from edge.features.herd.events import MANUAL_KINDS

Status = Literal["pregnant", "dry", "open", "unconfirmed", "do_not_breed", "left", "ignore"]
STATUSES: tuple[Status, ...] = get_args(Status)
# What a word in an event log can stand for. "pregnant" and "open" are pregnancy checks.
KIND_CHOICES = (*MANUAL_KINDS, "pregnant", "open", "skip")

# In a list of animals, each of these columns holds the date of the latest event of its kind.
DATE_COLUMNS = (
    *("birth", "calving", "farrowing", "weaning", "seen_heat", "insemination"),
    *("pregnancy_check", "abortion", "dry_off", "left"),
)
LIST_COLUMNS = (
    *("species", "name", "parity", "tag", "stall", "group", "pen", "pregnant", "do_not_breed"),
    *("repro_status", "repro_code", "service_sire", "service_count", "heat_or_service"),
    *DATE_COLUMNS,
)
# The columns that the panel offers for a heading.
COLUMN_NAMES = ("animal", *LIST_COLUMNS, "event", "date", "value", "remark", "outcome")


class Presets(ConfigSection):
    columns: dict[str, list[str]]
    statuses: dict[Status, list[str]]
    repro_codes: dict[str, Status]
    kinds: dict[str, list[str]]
    diagnoses: dict[str, list[str]]
    yes: list[str]
    no: list[str]
    footers: list[str]
    sow_words: list[str]
    row_number_headings: list[str]


@cache
def load_presets() -> Presets:
    # Imported here: every user of the herd store imports this module, and few need YAML.
    from edge.common.config.load import load_yaml

    return load_yaml(Path(__file__).with_name("presets.yaml"), Presets)


def normalize_word(word: str) -> str:
    """Return a comparison key without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", normalize_name(word))))


@cache
def get_word_index(
    section: Literal["statuses", "kinds", "diagnoses", "booleans"],
) -> dict[str, str]:
    """Return the meaning of each normalized word of `section`."""
    presets = load_presets()
    if section == "booleans":
        synonyms = {
            "yes": [*presets.yes, "pregnant", *presets.kinds["pregnant"]],
            "no": [*presets.no, "open", *presets.kinds["open"]],
        }
    elif section == "kinds":
        synonyms = {kind: presets.kinds.get(kind, []) for kind in KIND_CHOICES}
    else:
        synonyms = getattr(presets, section)
    return {
        normalize_word(word): meaning
        for meaning, words in synonyms.items()
        for word in (meaning, *words)
    }
