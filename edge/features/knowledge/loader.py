"""Loads the bundled knowledge graph with a farm's additions, and builds the rule set."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from edge.common.config.knowledge import KnowledgeSettings
from edge.common.config.knowledge_file import KnowledgeFile
from edge.common.config.load import load_yaml
from edge.common.config.schema import Config
from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UserError
from edge.features.knowledge.graph import KnowledgeGraph
from edge.features.knowledge.rules.rule_set import RuleSet, build_mined_rules, parse_config_rule

log = logging.getLogger(__name__)


class FarmKnowledge:
    """A farm's current `graph` and `rules`, and the `files` that they were built from."""

    def __init__(self, config: Config) -> None:
        self.directory = config.knowledge.folder or config.data_dir / "knowledge"
        self._settings = config.knowledge
        self._file_versions = _read_file_versions(self.directory)
        self._load_files()

    def reload_if_changed(self) -> None:
        """Reload the farm's files if they changed. On an error, retain the last valid graph."""
        versions = _read_file_versions(self.directory)
        if versions != self._file_versions:
            self._file_versions = versions
            try:
                self._load_files()
            except UserError as error:
                log.warning("knowledge graph not reloaded: %s", error)

    def apply_files(self, files: Mapping[Path, KnowledgeFile]) -> None:
        """Rebuild the graph and rules from `files`. On UserError, the state is unchanged."""
        graph = _extend_graph(load_bundled_graph(), files)
        self.rules = build_rule_set(graph, self._settings)
        self.graph = graph
        self.files = dict(files)

    def _load_files(self) -> None:
        self.apply_files({path: load_yaml(path, KnowledgeFile) for path in self._file_versions})


@cache
def load_bundled_graph() -> KnowledgeGraph:
    path = get_bundled_directory("config") / "estrus.yaml"
    return _extend_graph(KnowledgeGraph(), {path: load_yaml(path, KnowledgeFile)})


def build_rule_set(graph: KnowledgeGraph, settings: KnowledgeSettings) -> RuleSet:
    rules = []
    for text, location in settings.get_rules_with_locations():
        with _wrap_errors(f"{location}: {text[:80]!r}"):
            rules.append(parse_config_rule(text, graph.resolve_name))
    if settings.mined_rules:
        rules += build_mined_rules((edge.signs, edge.source) for edge in graph.edges)
    return RuleSet(tuple(rules))


def _extend_graph(graph: KnowledgeGraph, files: Mapping[Path, KnowledgeFile]) -> KnowledgeGraph:
    """Apply new signs, then sign updates, then edges, so that files can refer to each other."""
    for is_new in (True, False):
        for path, file in sorted(files.items()):
            with _wrap_errors(path):
                entries = file.signs.items()
                graph = graph.with_signs({n: e for n, e in entries if bool(e.relation) == is_new})
    for path, file in sorted(files.items()):
        with _wrap_errors(path):
            graph = graph.with_edges(file.concomitants)
    return graph


def _read_file_versions(directory: Path) -> dict[Path, tuple[int, int]]:
    """Return (modification time in ns, size) for each YAML file in `directory`."""
    versions = {}
    # Skip hidden files, which editors and macOS create.
    for path in directory.glob("[!.]*.y*ml"):
        with suppress(FileNotFoundError):
            stat = path.stat()
            versions[path] = stat.st_mtime_ns, stat.st_size
    return versions


@contextmanager
def _wrap_errors(location: object) -> Iterator[None]:
    """Prefix the message of any UserError with `location`."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{location}: {error}") from None
