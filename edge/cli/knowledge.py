"""`penside knowledge`: viewing and extending the graph of heat signs."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.options import (
    DEFAULT_CONFIG,
    AsJson,
    MinConfidence,
    MinSupport,
    OptionalConfigFile,
    resolve_config,
)
from edge.cli.output import print_json, print_lines, print_table, show_progress
from edge.cli.table_options import ColumnMap, Encoding, TableOptions
from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from edge.common.config.knowledge_file import Concomitant
    from edge.common.config.schema import Config
    from edge.features.knowledge.editing import MiningResult
    from edge.features.knowledge.graph import Sign
    from edge.features.knowledge.loader import FarmKnowledge

app = typer.Typer()
group = typer.Typer(help="Show, extend and complete the graph of heat signs.", no_args_is_help=True)
app.add_typer(group, name="knowledge")

Signs = Annotated[list[str], typer.Argument(help="Names or synonyms of signs.")]


@group.command("show")
def show_knowledge(
    sign: Annotated[str | None, typer.Argument(help="One sign, by name or synonym.")] = None,
    config_file: OptionalConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """List the signs, the mined edges and the Boolean rules."""
    knowledge = _load_knowledge(config_file)
    graph = knowledge.graph
    names = {graph.resolve_name(sign)} if sign else set(graph.signs)
    signs = [candidate for candidate in graph.signs.values() if candidate.name in names]
    edges = [edge for edge in graph.edges if edge.signs & names]
    rules = [{"rule": r.text, "source": r.source} for r in knowledge.rules.rules if r.signs & names]
    if as_json:
        print_json(
            {"signs": _serialize_signs(signs), "edges": _serialize_edges(edges), "rules": rules}
        )
        return
    _print_signs(signs, show_synonyms=bool(sign))
    _print_edges(edges)
    print_table(["rule", "source"], [list(rule.values()) for rule in rules], "Boolean rules")


@group.command("search")
def search_signs(
    text: str, config_file: OptionalConfigFile = None, as_json: AsJson = False
) -> None:
    """Find signs by a part of their name, label or synonyms."""
    signs = _load_knowledge(config_file).graph.search_signs(text)
    if as_json:
        print_json({"signs": _serialize_signs(signs)})
    elif signs:
        _print_signs(signs, show_synonyms=True)
    else:
        print_lines(f"No sign matches {text!r}.")


@group.command("check")
def check_signs(
    signs: Signs, config_file: OptionalConfigFile = None, as_json: AsJson = False
) -> None:
    """List the rules that these signs satisfy, and further signs to look for."""
    knowledge = _load_knowledge(config_file)
    present_signs = set(map(knowledge.graph.resolve_name, signs))
    matched_rules = [rule.text for rule in knowledge.rules.find_satisfied_rules(present_signs)]
    suggested_signs = knowledge.graph.propose_signs(present_signs)
    if as_json:
        print_json(
            {"signs": sorted(present_signs), "rules": matched_rules, "look_for": suggested_signs}
        )
    else:
        print_lines(f"Rules met: {'; '.join(matched_rules) or 'none'}.")
        print_lines(
            f"Look for: {', '.join(knowledge.graph.signs[name].label for name in suggested_signs)}."
        )


@group.command("draw")
def draw_knowledge_graph(
    out: Annotated[Path, typer.Argument(help="A .png, .svg or .pdf file.")] = Path("knowledge.png"),
    config_file: OptionalConfigFile = None,
) -> None:
    """Draw the graph."""
    if out.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"{out}: end the name in .png, .svg or .pdf.")
    from edge.common.system.files import open_atomic_writer
    from edge.features.knowledge.radial_chart import draw_graph

    figure = draw_graph(_load_knowledge(config_file).graph)
    with open_atomic_writer(out) as file:
        figure.savefig(file, format=out.suffix[1:].lower())
    print_lines(f"Wrote {out}")


@group.command("extend")
def extend_graph(
    sign: Annotated[str, typer.Argument(help="A new sign's name, or a known sign.")],
    relation: Annotated[
        str | None, typer.Option("--relation", help="Needed for a new sign; `show` lists them.")
    ] = None,
    label: Annotated[str | None, typer.Option("--label", help="Its label in alerts.")] = None,
    synonym: Annotated[list[str] | None, typer.Option("--synonym", help="May be repeated.")] = None,
    observed_by: Annotated[
        str | None, typer.Option("--observed-by", help="sensor, eye or vet.")
    ] = None,
    config_file: OptionalConfigFile = None,
) -> None:
    """Add a sign, or add to a known one."""
    from edge.features.knowledge.editing import add_sign

    knowledge = _load_knowledge(config_file)
    new_name = "_".join(re.findall(r"\w+", sign.lower()))
    name = next(iter(knowledge.graph.resolve_known_names([sign])), new_name)
    add_sign(
        knowledge, name, relation=relation, label=label, synonyms=synonym, observed_by=observed_by
    )
    _print_signs([knowledge.graph.signs[name]], show_synonyms=True)


@group.command("link")
def link_signs(
    signs: Signs,
    consequent: Annotated[
        str, typer.Option("--then", help="The sign that tends to come with them.")
    ],
    support: Annotated[float | None, typer.Option("--support", help="If it is known.")] = None,
    confidence: Annotated[
        float | None, typer.Option("--confidence", help="If it is known.")
    ] = None,
    lift: Annotated[float | None, typer.Option("--lift", help="If it is known.")] = None,
    source: Annotated[str, typer.Option("--source", help="The source of the edge.")] = "farm",
    config_file: OptionalConfigFile = None,
) -> None:
    """Add a concomitant edge. Its signs together then count as a rule."""
    from edge.features.knowledge.editing import add_edge

    knowledge = _load_knowledge(config_file)
    add_edge(
        knowledge,
        signs,
        consequent,
        support=support,
        confidence=confidence,
        lift=lift,
        source=source,
    )
    _print_edges(knowledge.graph.get_edges(knowledge.graph.resolve_name(consequent)))


@group.command("import")
def import_literature(
    files: Annotated[list[Path], typer.Argument(help="RIS, BibTeX, CSV or Excel exports.")],
    min_support: MinSupport = 0.03,
    min_confidence: MinConfidence = 0.7,
    column: ColumnMap = None,
    encoding: Encoding = None,
    config_file: OptionalConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Add references, find the signs that they report, and mine edges from all so far."""
    from msgspec.structs import asdict

    from edge.features.knowledge.editing import import_papers
    from edge.features.knowledge.literature import read_papers

    read_options = TableOptions(column, encoding=encoding).build_read_options(
        _load_config(config_file).timezone
    )
    papers = [paper for file in files for paper in read_papers(file, read_options)]
    with show_progress("Finding signs") as set_progress:
        counts, result = import_papers(
            _load_knowledge(config_file), papers, min_support, min_confidence, set_progress
        )
    if as_json:
        print_json(asdict(counts) | _serialize_mining_result(result))
        return
    print_lines(
        f"Read {counts.read:,} references: {counts.duplicates:,} duplicates, "
        f"{counts.off_topic:,} not about heat in cattle, {counts.added:,} added."
    )
    _print_mining_result(result, "papers")


@group.command("mine")
def mine_edges(
    min_support: MinSupport = 0.03,
    min_confidence: MinConfidence = 0.7,
    config_file: OptionalConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Mine edges from the farm's own confirmed heats."""
    from edge.features.knowledge.editing import mine_heats

    result = mine_heats(
        _load_knowledge(config_file),
        _load_config(config_file).data_dir,
        min_support,
        min_confidence,
    )
    if as_json:
        print_json(_serialize_mining_result(result))
    else:
        _print_mining_result(result, "confirmed heats")


def _load_config(path: Path | None) -> "Config":
    """Load `path`, or else the config that `penside run` would load, so that it sees the edits."""
    return resolve_config(path or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None))


def _load_knowledge(config_file: Path | None) -> "FarmKnowledge":
    from edge.features.knowledge.loader import FarmKnowledge

    return FarmKnowledge(_load_config(config_file))


def _serialize_signs(signs: Iterable["Sign"]) -> list[dict[str, object]]:
    from msgspec.structs import asdict

    return [asdict(sign) | {"change": sign.change} for sign in signs]


def _serialize_edges(edges: Iterable["Concomitant"]) -> list[dict[str, object]]:
    return [edge.model_dump(by_alias=True) for edge in edges]


def _serialize_mining_result(result: "MiningResult") -> dict[str, object]:
    return {
        "transactions": result.case_count,
        "signs": result.sign_counts,
        "edges": _serialize_edges(result.edges),
    }


def _print_signs(signs: Iterable["Sign"], *, show_synonyms: bool) -> None:
    columns = ["name", "label", "change", "relation", "observed_by", "support"]
    columns += ["synonyms"] if show_synonyms else []
    rows = (
        row | {"synonyms": "; ".join(s.synonyms)} for s in signs for row in _serialize_signs([s])
    )
    print_table(columns, [[row[column] for column in columns] for row in rows], "Signs")


def _print_edges(edges: Iterable["Concomitant"]) -> None:
    rows = [(", ".join(e.given), e.then, e.support, e.confidence, e.lift, e.source) for e in edges]
    if rows:
        print_table(["if", "then", "support", "confidence", "lift", "source"], rows, "Edges")


def _print_mining_result(result: "MiningResult", transaction_label: str) -> None:
    rows = [
        (sign, count, f"{count / result.case_count:.3f}")
        for sign, count in result.sign_counts.items()
    ]
    if rows:
        print_table(["sign", transaction_label, "support"], rows)
    _print_edges(result.edges)
    print_lines(
        f"{len(result.edges):,} edges from {result.case_count:,} {transaction_label} with a sign."
    )
