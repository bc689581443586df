"""Extends a farm's knowledge graph: manually, from literature, or from confirmed heats.

Each source writes its own file in the knowledge directory, so user-written files are never
overwritten.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

import yaml
from msgspec import DecodeError, Struct, json
from pydantic import ValidationError

from edge.common.config.knowledge_file import FORMAT_VERSION, Concomitant, KnowledgeFile, SignEntry
from edge.common.config.load import MAX_BYTES
from edge.common.system.files import save_file
from edge.common.types.alerts import COW_HEAT
from edge.common.types.errors import UserError
from edge.engine.store.alerts import load_alerts_by_subject
from edge.engine.store.database import open_for_reading
from edge.features.herd.store import load_herd
from edge.features.knowledge.completion import collect_confirmed_heat_signs, mine_edges
from edge.features.knowledge.extraction import SignExtractor
from edge.features.knowledge.loader import FarmKnowledge
from edge.features.knowledge.screening import deduplicate_papers, get_full_text, is_on_topic
from edge.features.knowledge.types import Paper

_FILE_HEADER = (
    "# Written by `penside knowledge`, which does not keep comments. Keep your own edits in\n"
    "# another YAML file in this directory.\n"
)


class MiningResult(Struct, frozen=True):
    # The number of papers or heats with at least one sign.
    case_count: int
    sign_counts: dict[str, int]
    edges: list[Concomitant]


class ScreeningResult(Struct, frozen=True):
    """The number of references read, rejected and added by one import."""

    read: int
    duplicates: int
    off_topic: int
    added: int


class _PaperCollection(Struct):
    format: Literal[1] = 1
    papers: list[Paper] = []


def add_sign(knowledge: FarmKnowledge, name: str, **fields: Any) -> None:
    """Add or update a sign. Fields that are None are left unchanged."""
    file = _get_file(knowledge, "added")
    entry = file.signs.get(name, SignEntry()).model_dump()
    fields["synonyms"] = list(dict.fromkeys([*entry["synonyms"], *(fields["synonyms"] or ())]))
    entry |= {key: value for key, value in fields.items() if value is not None}
    _save_knowledge_file(
        knowledge, "added", signs=file.signs | {name: entry}, concomitants=file.concomitants
    )


def add_edge(knowledge: FarmKnowledge, given: Sequence[str], then: str, **metrics: Any) -> None:
    """Add a concomitant edge, replacing any manually added edge between the same signs."""
    file, resolve_name = _get_file(knowledge, "added"), knowledge.graph.resolve_name
    names, then = tuple(sorted(set(map(resolve_name, given)))), resolve_name(then)
    other_edges = [edge for edge in file.concomitants if (edge.given, edge.then) != (names, then)]
    edges = [*other_edges, {"if": names, "then": then, **metrics}]
    _save_knowledge_file(knowledge, "added", signs=file.signs, concomitants=edges)


def import_papers(
    knowledge: FarmKnowledge,
    papers: Sequence[Paper],
    min_support: float,
    min_confidence: float,
    progress: Callable[[float], None],
) -> tuple[ScreeningResult, MiningResult]:
    """Add `papers` to the stored collection, and mine the whole collection again."""
    path = knowledge.directory / "papers.json"
    existing = _load_papers(path).papers
    distinct = deduplicate_papers([*existing, *papers])
    relevant = list(filter(is_on_topic, distinct))
    extractor = SignExtractor(knowledge.graph.signs.values())
    cases = []
    for done_count, paper in enumerate(relevant, 1):
        cases.append(extractor.extract_signs(get_full_text(paper)))
        progress(done_count / len(relevant))
    mined = _mine_and_save_edges(knowledge, "literature", cases, min_support, min_confidence)
    save_file(path, json.encode(_PaperCollection(papers=relevant)))
    screened = ScreeningResult(
        read=len(papers),
        duplicates=len(existing) + len(papers) - len(distinct),
        off_topic=len(distinct) - len(relevant),
        added=len(relevant) - len(existing),
    )
    return screened, mined


def mine_heats(
    knowledge: FarmKnowledge, data_dir: Path, min_support: float, min_confidence: float
) -> MiningResult:
    """Mine edges from the confirmed cow heats in the store in `data_dir`."""
    cases: list[set[str]] = []
    with closing(open_for_reading(data_dir)) as db:
        herd = load_herd(db)
        for animal in herd.get_animals():
            alerts = [
                alert for alert in load_alerts_by_subject(db, animal) if alert.kind == COW_HEAT
            ]
            if herd.get_cycle(animal, float("inf")).species != "sow":
                cases += map(
                    knowledge.graph.resolve_known_names,
                    collect_confirmed_heat_signs(herd.get_events(animal), alerts),
                )
    return _mine_and_save_edges(knowledge, "heats", cases, min_support, min_confidence)


def _mine_and_save_edges(
    knowledge: FarmKnowledge,
    source: str,
    sign_sets: list[set[str]],
    min_support: float,
    min_confidence: float,
) -> MiningResult:
    """Mine edges from `sign_sets`, replacing the previous edges from `source`."""
    cases = [sorted(signs) for signs in sign_sets if signs]
    edges = mine_edges(cases, source, min_support, min_confidence)
    _save_knowledge_file(knowledge, source, concomitants=edges)
    counts = Counter(sign for signs in cases for sign in signs)
    return MiningResult(len(cases), dict(counts.most_common()), edges)


def _load_papers(path: Path) -> _PaperCollection:
    try:
        return (
            json.decode(path.read_bytes(), type=_PaperCollection)
            if path.exists()
            else _PaperCollection()
        )
    except (OSError, DecodeError) as error:
        raise UserError(
            f"{path}: cannot be read: {error}. Move it away and import again."
        ) from None


def _get_file(knowledge: FarmKnowledge, name: str) -> KnowledgeFile:
    return knowledge.files.get(
        knowledge.directory / f"{name}.yaml", KnowledgeFile(format=FORMAT_VERSION)
    )


def _save_knowledge_file(knowledge: FarmKnowledge, name: str, **sections: object) -> None:
    """Validate the file as the daemon would load it, then write it."""
    try:
        file = KnowledgeFile.model_validate({"format": FORMAT_VERSION, **sections})
    except ValidationError as validation_error:
        error = validation_error.errors()[0]
        # Report only the field name: the user passed CLI options and has not seen the file.
        field_name = [key for key in error["loc"] if isinstance(key, str) and key != "[key]"][-1]
        raise UserError(f"{field_name}: {error['msg'].removeprefix('Value error, ')}") from None
    values = file.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    text = yaml.safe_dump(values, sort_keys=False, allow_unicode=True, default_flow_style=None)
    content = (_FILE_HEADER + text).encode()
    if len(content) > MAX_BYTES // 2:
        raise UserError(f"{len(file.concomitants):,} edges are too many. Raise --min-confidence.")
    path = knowledge.directory / f"{name}.yaml"
    knowledge.apply_files(knowledge.files | {path: file})
    save_file(path, content)
