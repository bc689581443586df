"""The texts of each language: words.yaml, the gettext catalogues and a farm's `panel.words`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from string import Formatter
from typing import Literal

from edge.common.config.base import ConfigSection
from edge.common.config.load import load_yaml
from edge.common.types.errors import UserError

ENGLISH_FILE = Path(__file__).with_name("words.yaml")
CATALOG_DIRECTORY = Path(__file__).with_name("locales")
ENGLISH = "en"
# Each shipped language, with its name in that language.
LANGUAGE_NAMES = {ENGLISH: "English", "de": "Deutsch", "es": "Español", "nl": "Nederlands"}


class _WordsFile(ConfigSection):
    format: Literal["1"]
    words: dict[str, str]


@dataclass(frozen=True)
class Catalog:
    """One language's texts."""

    # By the keys of words.yaml.
    words: Mapping[str, str]
    # By the English template of a `Message`.
    sentences: NullTranslations

    @property
    def is_translated(self) -> bool:
        """Whether any texts come from a shipped gettext catalogue."""
        return isinstance(self.sentences, GNUTranslations)


class Languages:
    """The shipped languages, combined with the farm's `words_file`.

    Raises UserError if that file is invalid.
    """

    def __init__(self, words_file: Path | None) -> None:
        self._farm_words = _load_farm_words(words_file) if words_file else {}
        self._farm_language = self._farm_words.get("language")
        self._default = self._farm_language or ENGLISH
        self.names = {self._default: self._default} | LANGUAGE_NAMES
        self._catalogs: dict[str, Catalog] = {}

    def select_language(self, chosen: str | None, accept_language: str) -> str:
        """Return `chosen` if it is available, or else the best match for an Accept-Language header.

        English is most browsers' factory setting, so it yields to the farm's own words.
        """
        if chosen in self.names:
            return chosen
        # Browsers list their languages in descending order of preference.
        requested = (
            _get_primary_subtag(entry.partition(";")[0]) for entry in accept_language.split(",")
        )
        match = next((language for language in requested if language in self.names), ENGLISH)
        is_default = match in (ENGLISH, _get_primary_subtag(self._default))
        return self._default if is_default else match

    def get_catalog(self, language: str | None = None) -> Catalog:
        """Return the catalogue of `language`, a key of `names`, or of the farm's default."""
        language = language or self._default
        if language not in self._catalogs:
            shipped = load_catalog(_get_primary_subtag(language))
            # A file that names no language applies to all of them.
            overrides = self._farm_words if self._farm_language in (None, language) else {}
            words = {
                key: text
                for key, text in shipped.words.items()
                if _strip_plural_suffix(key) not in overrides
            }
            self._catalogs[language] = Catalog(words | overrides, shipped.sentences)
        return self._catalogs[language]


@cache
def load_english_words() -> Mapping[str, str]:
    return load_yaml(ENGLISH_FILE, _WordsFile).words


@cache
def load_catalog(language: str) -> Catalog:
    """Load a shipped language. Whatever its catalogue lacks, or marks as fuzzy, stays English."""
    english = load_english_words()
    if language == ENGLISH or language not in LANGUAGE_NAMES:
        return Catalog(english, NullTranslations())
    translations = _compile_catalog(CATALOG_DIRECTORY / f"{language}.po")
    words = {key: translations.pgettext(key, text) for key, text in english.items() if text}
    return Catalog({**english, **words, "language": language}, translations)


def find_placeholders(text: str) -> set[str]:
    """Return the format placeholders in `text`, each with its format spec and conversion."""
    try:
        parts = list(Formatter().parse(text))
    except ValueError:
        return {"an unmatched brace"}
    return {f"{name}{spec}{form or ''}" for _, name, spec, form in parts if name is not None}


def _compile_catalog(path: Path) -> GNUTranslations:
    """Compile a .po file in memory, so that no .mo file can become stale."""
    # Imported here to keep Babel out of the memory of a box that only uses English.
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with path.open("rb") as file:
        write_mo(compiled, read_po(file))
    return GNUTranslations(BytesIO(compiled.getvalue()))


def _load_farm_words(path: Path) -> dict[str, str]:
    english, words = load_english_words(), load_yaml(path, _WordsFile).words
    for key, text in words.items():
        if _strip_plural_suffix(key) not in english:
            raise UserError(f"{path}: {key} is not one of the panel's words. See {ENGLISH_FILE}.")
        allowed_placeholders = find_placeholders(english[_strip_plural_suffix(key)])
        if not find_placeholders(text) <= allowed_placeholders:
            names = ", ".join(sorted(allowed_placeholders)) or "nothing"
            raise UserError(f"{path}: {key} may have only this in braces: {names}.")
    return words


def _strip_plural_suffix(key: str) -> str:
    return key.removesuffix(".zero").removesuffix(".one")


def _get_primary_subtag(language_tag: str) -> str:
    return language_tag.partition("-")[0].strip().lower()
