"""The knowledge graph's outbox records, and literature references."""

from msgspec import Struct


class SignRecord(Struct, frozen=True):
    name: str
    label: str
    change: str
    relation: str
    observed_by: str
    support: float | None
    synonyms: tuple[str, ...]


class EdgeRecord(Struct, frozen=True):
    given: tuple[str, ...]
    then: str
    support: float | None
    confidence: float | None
    lift: float | None
    source: str


class GraphRecord(Struct, frozen=True):
    signs: tuple[SignRecord, ...]
    edges: tuple[EdgeRecord, ...]


class Paper(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One reference, with its fields as exported. Missing fields are empty."""

    title: str
    abstract: str = ""
    keywords: str = ""
    first_author: str = ""
    year: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    doi: str = ""
