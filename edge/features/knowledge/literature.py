"""Reads references from an RIS, BibTeX or table export."""

import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import rispy
from bibtexparser.entrypoint import parse_string
from bibtexparser.model import Entry

from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.formats.delimited import TextFile
from edge.adapters.tables.read import read_table
from edge.common.types.errors import UserError
from edge.features.knowledge.types import Paper

MAX_BYTES = 200_000_000

# The field names used by rispy, BibTeX, Scopus, Web of Science, PubMed, Zotero and CNKI.
_FIELD_ALIASES = {
    "title": ("primary_title", "Article Title", "Document Title", "TI", "Title-题名"),
    "abstract": ("notes_abstract", "Abstract Note", "AB", "Summary-摘要"),
    "keywords": ("Author Keywords", "Manual Tags", "DE", "Keyword-关键词"),
    "authors": ("author", "first_authors", "AU", "Author-作者"),
    "year": ("publication_year", "date", "PY", "Year-年"),
    "volume": ("VL", "Volume-卷"),
    "issue": ("number", "IS", "Period-期"),
    "pages": ("start_page", "Page start", "BP", "PageCount-页码"),
    "doi": ("DI", "DOI-DOI"),
}
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_RIS_START = re.compile(r"^TY\s+[-–]", re.MULTILINE)
# Text pasted from a web page has Unicode variants of the spaces and hyphen after a tag.
_RIS_TAG = re.compile(r"^([A-Z][A-Z0-9])\s+[-–]\s*")
_BIBTEX_START = re.compile(r"^[ \t]*@\w+[ \t]*[{(]", re.MULTILINE)
# Strip markup by regex: a LaTeX decoder would treat the % in "rose by 80% while" as a comment.
_MARKUP = re.compile(r"\\[a-zA-Z]+|\\.|[{}]|</?\w{1,10}>")

# bibtexparser also logs the errors that it returns, and `_parse_bibtex` reports those.
logging.getLogger("bibtexparser").setLevel(logging.ERROR)


def read_papers(path: Path, read_options: ReadOptions) -> list[Paper]:
    papers = [
        p for p in map(_build_paper, _read_references(path, read_options)) if p.title or p.abstract
    ]
    if not papers:
        raise UserError(f"{path}: holds no reference with a title. Export RIS, BibTeX or CSV.")
    return papers


def _read_references(path: Path, read_options: ReadOptions) -> Iterator[Mapping[str, object]]:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path}: larger than {MAX_BYTES:,} bytes. Export it in parts.")
    if path.is_file() and path.suffix.lower() not in _TABLE_SUFFIXES:
        file = TextFile(path, read_options.encoding)
        text = b"".join(block for block, _ in file.iter_blocks()).decode(errors="replace")
        if _RIS_START.search(text):
            return _parse_ris(path, text)
        if _BIBTEX_START.search(text):
            return _parse_bibtex(path, text)
    return _read_reference_table(path, read_options)


def _parse_ris(path: Path, text: str) -> Iterator[Mapping[str, object]]:
    lines = (_RIS_TAG.sub(r"\1  - ", line) for line in text.splitlines() if line.strip())
    try:
        references = rispy.loads("\n".join(lines))
    except KeyError:
        raise UserError(f"{path}: a line has no RIS tag. Export it again.") from None
    if len(references) != len(_RIS_START.findall(text)):
        raise UserError(f"{path}: a reference lacks its closing 'ER  -' line. Is it truncated?")
    yield from references


def _parse_bibtex(path: Path, text: str) -> Iterator[Mapping[str, object]]:
    library = parse_string(text)
    entries = list(library.entries)
    for failed in library.failed_blocks:
        # Accept duplicate keys, which occur in concatenated exports.
        if not isinstance(failed.ignore_error_block, Entry):
            raise UserError(
                f"{path}, line {(failed.start_line or 0) + 1}: this entry cannot be read. "
                "Look for a missing brace or comma."
            )
        entries.append(failed.ignore_error_block)
    for entry in entries:
        yield {field.key.lower(): field.value for field in entry.fields}


def _read_reference_table(path: Path, read_options: ReadOptions) -> Iterator[Mapping[str, object]]:
    columns = [
        Column(name, aliases=aliases, optional=name != "title", allow_empty=True, is_free_text=True)
        for name, aliases in _FIELD_ALIASES.items()
    ]
    table = read_table(path, columns, read_options)
    for row in zip(*map(table.get_values, _FIELD_ALIASES), strict=True):
        yield dict(zip(_FIELD_ALIASES, row, strict=True))


def _build_paper(fields: Mapping[str, object]) -> Paper:
    texts = {
        name: _strip_markup(next(filter(None, map(fields.get, (name, *aliases))), ""))
        for name, aliases in _FIELD_ALIASES.items()
    }
    return Paper(first_author=re.split(r";| and ", texts.pop("authors"))[0], **texts)


def _strip_markup(value: object) -> str:
    joined = "; ".join(value) if isinstance(value, list) else str(value)
    return " ".join(_MARKUP.sub("", joined).split()).strip('"')
