"""Update the panel's gettext catalogues from the source, and count what each still lacks.

    python scripts/update_catalogs.py

A changed text keeps its old translation, marked fuzzy and therefore unused until someone checks it.
"""

from pathlib import Path

import yaml
from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from edge.common.config.inputs import VALUE_NAMES
from edge.panel.catalogs import CATALOG_DIRECTORY, ENGLISH, LANGUAGE_NAMES, load_english_words

ROOT = Path(__file__).resolve().parents[1]
KEYWORDS = {"make_message": None, "make_plural_message": (1, 2)}
HEADER = "# Penside's panel and alerts.\n# Model-translated, and not checked by a native speaker."


def build_template():
    """Collect the texts of words.yaml by key, the alert sentences, and the labels in them."""
    template = Catalog()
    for key, text in load_english_words().items():
        if text and key != "language":
            template.add(text, context=key)
    for _, _, text, _, _ in extract_from_dir(ROOT / "edge", keywords=KEYWORDS):
        template.add(text)
    knowledge = yaml.safe_load((ROOT / "config/estrus.yaml").read_text(encoding="utf-8"))
    for name, sign in knowledge["signs"].items():
        template.add(sign.get("label", name))
    for kind in VALUE_NAMES:
        template.add(kind)
    return template


def update_catalog(language, template):
    path = CATALOG_DIRECTORY / f"{language}.po"
    catalog = Catalog(language, header_comment=HEADER, project="Penside", fuzzy=False)
    if path.exists():
        with path.open("rb") as file:
            catalog = read_po(file)
    catalog.update(template, update_creation_date=False)
    for message in catalog:
        # Babel guesses these flags, and takes "40% of" for a printf format.
        message.flags -= {"python-format", "python-brace-format"}
    with path.open("wb") as file:
        write_po(file, catalog, width=0, ignore_obsolete=True)
    missing = [m for m in catalog if m.id and (m.fuzzy or not any(m.string or ""))]
    print(f"{path.relative_to(ROOT)}: {len(missing)} of {len(catalog)} texts are untranslated")


if __name__ == "__main__":
    template = build_template()
    for language in LANGUAGE_NAMES.keys() - {ENGLISH}:
        update_catalog(language, template)
