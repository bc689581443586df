"""Exports the network study as JSON, CSV and GraphML."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from edge.adapters.tables.write import write_csv
from edge.common.system.files import open_atomic_writer, validate_output_path
from edge.features.proximity.network.day import DayStudy
from edge.features.proximity.network.study import NetworkStudy


def serialize_study(study: NetworkStudy) -> dict[str, object]:
    return {
        "edge_above_s": study.options.edge_above_s,
        "zones": study.options.zones,
        "seed": study.options.seed,
        "days": [_serialize_day(day) for day in study.days],
        "by_zone": study.by_zone,
        "any_two_days": study.day_pairs,
        "next_days": study.consecutive_days,
        "standings": study.centrality_summaries,
        "newcomers": study.newcomers,
        "withdrawn": study.withdrawals,
    }


def export_study(study: NetworkStudy, output_directory: Path, inputs: Sequence[Path]) -> None:
    tables = {
        "days": [_build_metrics_row(day) for day in study.days],
        "animals": [
            {"date": d.network.date, **record}
            for d in study.days
            for record in _build_animal_rows(d)
        ],
        "edges": [
            {"date": d.network.date, **record} for d in study.days for record in _build_edge_rows(d)
        ],
    }
    for name in tables:
        validate_output_path(output_directory / f"{name}.csv", inputs)
    for day in study.days:
        stem = re.sub(r"[^\w-]", "_", day.network.date)
        _write_graphml(day, output_directory / f"{stem}.graphml")
    for name, rows in tables.items():
        header = list(rows[0]) if rows else ["date"]
        write_csv(output_directory / f"{name}.csv", header, (list(row.values()) for row in rows))


def _build_metrics_row(day: DayStudy) -> dict[str, Any]:
    metrics = {name: value for name, value in asdict(day.metrics).items() if "spectrum" not in name}
    return {
        "date": day.network.date,
        "complete": day.complete,
        **metrics,
        "modularity": day.louvain.modularity,
        "communities": day.louvain.community_count,
        "unweighted_modularity": day.unweighted_louvain.modularity,
        "unweighted_communities": day.unweighted_louvain.community_count,
        "girvan_newman_modularity": day.girvan_newman.modularity if day.girvan_newman else None,
        "clique_communities": None if day.cliques is None else len(day.cliques),
    }


def _serialize_day(day: DayStudy) -> dict[str, object]:
    animals = day.network.animals
    return {
        **_build_metrics_row(day),
        "transitivity_by_chance": {
            model: day.compare_transitivity_to_null(model) for model in day.null_samples
        },
        "modularity_by_chance": {
            model: day.compare_modularity_to_null(model) for model in day.null_samples
        },
        "spectrum": day.metrics.spectrum,
        "animals": _build_animal_rows(day),
        "cliques": [[animals[n] for n in sorted(members)] for members in day.cliques or ()],
    }


def _build_animal_rows(day: DayStudy) -> list[dict[str, Any]]:
    centralities = day.centrality
    columns = {
        "animal": day.network.animals,
        "degree": day.network.degrees.tolist(),
        "degree_centrality": centralities.degree.tolist(),
        "eigenvector": centralities.eigenvector.tolist(),
        "betweenness": centralities.betweenness.tolist(),
        "strength": centralities.strength.tolist(),
        "community": day.louvain.labels,
        "unweighted_community": day.unweighted_louvain.labels,
    }
    if day.girvan_newman:
        columns["girvan_newman_community"] = day.girvan_newman.labels
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _build_edge_rows(day: DayStudy) -> list[dict[str, Any]]:
    animals, edges = day.network.animals, (column.tolist() for column in day.network.edges)
    return [
        {"a": animals[a], "b": animals[b], "seconds": seconds, "weight": weight}
        for a, b, seconds, weight in zip(*edges, day.network.weights, strict=True)
    ]


def _write_graphml(day: DayStudy, path: Path) -> None:
    graph = day.network.graph.copy()
    for vertex, attributes in zip(graph.vs, _build_animal_rows(day), strict=True):
        # XML cannot represent control characters.
        name = re.sub(r"[\x00-\x1f]", "\N{REPLACEMENT CHARACTER}", attributes.pop("animal"))
        vertex.update_attributes(name=name, label=name, **attributes)
    graph.es["seconds"] = day.network.edges.seconds.tolist()
    graph.es["weight"] = day.network.weights
    with open_atomic_writer(path) as file:
        graph.write_graphml(file)
