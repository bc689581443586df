"""A farm's own meanings of headings and words, which override the presets."""

from typing import Annotated

from msgspec import Meta, Struct

from edge.common.types.errors import UserError
from edge.features.herd.importing.vocabulary import (
    COLUMN_NAMES,
    KIND_CHOICES,
    STATUSES,
    normalize_word,
)

MAX_MAPPED_WORDS = 1_000

_Meanings = Annotated[dict[str, str], Meta(max_length=MAX_MAPPED_WORDS)]


class ImportMapping(Struct, frozen=True, omit_defaults=True):
    """Each field maps a text in the file to its meaning."""

    # A heading that maps to "" is not read.
    columns: _Meanings = {}
    statuses: _Meanings = {}
    kinds: _Meanings = {}

    def merge(self, newer: "ImportMapping") -> "ImportMapping":
        """Return both mappings, with `newer` taking precedence. Raises UserError if invalid."""
        return ImportMapping(
            _merge_meanings(self.columns, newer.columns, ("", *COLUMN_NAMES)),
            _merge_meanings(self.statuses, newer.statuses, STATUSES),
            _merge_meanings(self.kinds, newer.kinds, KIND_CHOICES),
        )


def _merge_meanings(
    older: dict[str, str], newer: dict[str, str], choices: tuple[str, ...]
) -> dict[str, str]:
    for word, meaning in newer.items():
        if meaning not in choices:
            raise UserError(
                f"{word!r:.60} cannot be mapped to {meaning!r:.60}. "
                f"Use one of: {', '.join(filter(None, choices))}."
            )
    replaced_keys = set(map(normalize_word, newer))
    retained = [item for item in older.items() if normalize_word(item[0]) not in replaced_keys]
    return dict([*retained, *newer.items()][-MAX_MAPPED_WORDS:])
