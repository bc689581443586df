"""Tables of the network study, for the terminal and the HTML report."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from edge.adapters.html_report.page import ReportTable
from edge.features.proximity.network.null_models import NullSummary
from edge.features.proximity.network.study import NetworkStudy
from edge.features.proximity.report.overview import build_members_table, build_pairs_table

# The most conservative null model.
REPORTED_NULL_MODEL = "same_degrees"
_MAX_CENTRAL_ROWS = 10


def build_study_tables(study: NetworkStudy) -> dict[str, ReportTable]:
    """Return the non-empty tables by name."""
    tables = {
        "pairs": build_pairs_table(study),
        "members": build_members_table(study),
        "days": _build_days_table(study),
        "communities": _build_communities_table(study),
        "zones": _build_zones_table(study),
        "next_days": _build_consecutive_days_table(study),
        "central": _build_centrality_table(study),
        "newcomers": _build_newcomers_table(study),
        "withdrawn": _build_withdrawals_table(study),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _build_days_table(study: NetworkStudy) -> ReportTable:
    columns = ("day", "cows", "edges", "density", "spectral radius", "mean path", "Fiedler")
    rows = [
        (
            day.title,
            day.metrics.nodes,
            day.metrics.edges,
            *_format_numbers(day.metrics.density, day.metrics.spectral_radius),
            *_format_numbers(day.metrics.mean_path, day.metrics.fiedler),
        )
        for day in study.days
    ]
    scope = "+".join(study.options.zones or ()) or "all that was given"
    return ReportTable(columns, rows, f"Pairs above {study.options.edge_above_s:,g} s, in {scope}")


def _build_communities_table(study: NetworkStudy) -> ReportTable:
    columns = ["day", "transitivity", "by chance", "modularity", "by chance", "communities"]
    rows = [
        (
            day.title,
            *_format_with_null_mean(
                day.metrics.transitivity, day.compare_transitivity_to_null(REPORTED_NULL_MODEL)
            ),
            *_format_with_null_mean(
                day.louvain.modularity, day.compare_modularity_to_null(REPORTED_NULL_MODEL)
            ),
            day.louvain.community_count,
            *(_format_numbers(day.girvan_newman.modularity) if day.girvan_newman else ()),
        )
        for day in study.days
    ]
    columns += ["Girvan–Newman"] if study.options.girvan_newman else []
    return ReportTable(columns, rows, "Groups, beside random networks with the same degrees")


def _build_zones_table(study: NetworkStudy) -> ReportTable:
    zones = defaultdict(list)
    for day in study.by_zone:
        zones[day.zone].append(day)
    rows = [
        (
            zone,
            round(fmean(day.edges for day in days)),
            *_format_numbers(
                _compute_mean(day.modularity for day in days),
                _compute_mean(day.nmi for day in days),
            ),
        )
        for zone, days in zones.items()
    ]
    return ReportTable(
        ("zone", "edges", "modularity", "NMI to next day"), rows, "By zone, on a mean day"
    )


def _build_consecutive_days_table(study: NetworkStudy) -> ReportTable:
    differing_pairs = {(pair.first, pair.second) for pair in study.day_pairs if pair.degrees_differ}
    rows = [
        (
            comparison.second,
            *_format_numbers(comparison.shared_edges),
            *_format_with_null_mean(comparison.nmi, comparison.nmi_by_chance[REPORTED_NULL_MODEL]),
            *_format_with_null_mean(
                comparison.overlapping_nmi, comparison.overlapping_nmi_by_chance
            ),
            "differ" if (comparison.first, comparison.second) in differing_pairs else "alike",
        )
        for comparison in study.consecutive_days
    ]
    columns = ("day", "shared edges", "NMI", "by chance", "overlapping NMI", "by chance", "degrees")
    return ReportTable(columns, rows, "Each day against the one before")


def _build_centrality_table(study: NetworkStudy) -> ReportTable:
    degrees = defaultdict(list)
    for day in study.tracked_days:
        for animal, degree in zip(day.network.animals, day.network.degrees.tolist(), strict=True):
            degrees[animal].append(degree)
    rows = [
        (
            summary.animal,
            f"{summary.top_days} of {summary.days}",
            f"{round(fmean(degrees[summary.animal]), 1):g}",
            *_format_numbers(summary.eigenvector, summary.betweenness),
        )
        for summary in study.centrality_summaries[:_MAX_CENTRAL_ROWS]
        if summary.top_days
    ]
    columns = ("cow", "days in the top tenth", "companions a day", "eigenvector", "betweenness")
    return ReportTable(columns, rows, "The most central cows")


def _build_newcomers_table(study: NetworkStudy) -> ReportTable:
    arrivals = defaultdict(list)
    for newcomer in study.newcomers:
        arrivals[newcomer.arrived].append(newcomer.degree_ranks)
    rows = []
    for day, ranks in arrivals.items():
        later_mean = _compute_mean(rank for animal_ranks in ranks for rank in animal_ranks[1:])
        first_day_mean = fmean(animal_ranks[0] for animal_ranks in ranks)
        rows.append(
            (
                day,
                len(ranks),
                f"{first_day_mean:.0%}",
                None if later_mean is None else f"{later_mean:.0%}",
            )
        )
    columns = ("arrived", "cows", "on their first day", "on later days")
    return ReportTable(columns, rows, "Newcomers: the share of the herd with fewer edges")


def _build_withdrawals_table(study: NetworkStudy) -> ReportTable:
    rows = [
        (withdrawal.animal, withdrawal.date, f"{withdrawal.share:.0%}")
        for withdrawal in study.withdrawals
    ]
    return ReportTable(("cow", "day", "of her usual company"), rows, "Cows that suddenly withdrew")


def _format_with_null_mean(
    observed: float | None, null_summary: NullSummary | None
) -> list[str | None]:
    return _format_numbers(observed, null_summary.mean if null_summary else None)


def _format_numbers(*values: float | None) -> list[str | None]:
    return [None if value is None else f"{value:.3f}" for value in values]


def _compute_mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
