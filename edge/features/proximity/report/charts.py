"""Charts of the social network report."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from edge.adapters.html_report.figures import COLOURS, GREY, create_chart, create_figure
from edge.common.types.arrays import FloatArray
from edge.features.proximity.network.day import DayStudy
from edge.features.proximity.network.graph import set_igraph_seed
from edge.features.proximity.network.null_models import NullSummary
from edge.features.proximity.network.study import NetworkStudy
from edge.features.proximity.report.tables import REPORTED_NULL_MODEL

_MAX_TICKS = 14
# Up to this herd size every node is labelled; above it, only those of highest degree.
_MAX_FULLY_LABELLED_HERD = 40
_CENTRAL_LABEL_COUNT = 6
# Layout weight of an edge within a community (1 between two), to separate the communities.
_INTRA_COMMUNITY_WEIGHT = 25
_COMMUNITY_COLOURS = colormaps["tab20"](np.r_[0:14:2, 16:20:2, 1:14:2, 17:20:2])


def plot_network(day: DayStudy) -> Figure:
    network, labels = day.network, np.array(day.louvain.labels)
    a, b, _ = network.edges
    is_intra_community = labels[a] == labels[b]
    positions = _compute_layout(
        day, np.where(is_intra_community, _INTRA_COMMUNITY_WEIGHT, 1).tolist()
    )
    colours = _COMMUNITY_COLOURS[labels % len(_COMMUNITY_COLOURS)]
    colours[network.degrees == 0] = to_rgba_array(GREY)

    figure, axes = create_chart(9, 8)
    lines, weights = np.stack((positions[a], positions[b]), axis=1), np.array(network.weights)
    inter_community_alpha = float(np.clip(60 / max(len(a), 1) ** 0.8, 0.05, 0.6))
    for mask, colour, alpha in (
        (~is_intra_community, GREY, inter_community_alpha),
        (is_intra_community, colours[a[is_intra_community]], 0.7),
    ):
        widths = 0.5 + 4 * weights[mask]
        axes.add_collection(LineCollection(lines[mask], colors=colour, alpha=alpha, lw=widths))
    size = 0.2 + network.degrees / max(network.degrees.max(), 1)
    size *= min(300, 25_000 / len(labels))
    x, y = positions.T
    axes.scatter(x, y, s=size, c=colours, edgecolors="white", linewidths=0.6, zorder=3)
    _label_central_nodes(axes, day, positions)
    axes.set_axis_off()
    axes.set_title(f"{day.title}: {len(labels)} cows, {day.louvain.community_count} communities")
    return figure


def plot_degree_distributions(days: Sequence[DayStudy]) -> Figure:
    figure = create_figure(9, 3.8)
    latest_axes, ecdf_axes = figure.subplots(1, 2, sharex=True)
    counts = np.bincount(days[-1].network.degrees)
    latest_axes.bar(range(len(counts)), counts, width=0.85)
    latest_axes.set(title=days[-1].network.date, xlabel="edges of a cow", ylabel="cows")
    latest_axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    latest_axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    for day in days[:-1]:
        label = "earlier days" if day is days[0] else None
        ecdf_axes.ecdf(day.network.degrees, color=GREY, alpha=0.6, lw=1, label=label)
    ecdf_axes.ecdf(days[-1].network.degrees, color=COLOURS[0], lw=2.5, label=days[-1].network.date)
    ecdf_axes.set(title="Every day", xlabel="edges of a cow", ylabel="share with at most that many")
    ecdf_axes.legend(loc="lower right")
    return figure


def plot_null_comparison(study: NetworkStudy) -> Figure:
    days, dates = study.compared_days, [day.network.date for day in study.compared_days]
    panels: dict[str, Sequence[tuple[float | None, NullSummary | None]]] = {
        "Transitivity": [
            (d.metrics.transitivity, d.compare_transitivity_to_null(REPORTED_NULL_MODEL))
            for d in days
        ],
        "Modularity": [
            (d.louvain.modularity, d.compare_modularity_to_null(REPORTED_NULL_MODEL)) for d in days
        ],
    }
    if nmi := {
        comparison.second: (comparison.nmi, comparison.nmi_by_chance[REPORTED_NULL_MODEL])
        for comparison in study.consecutive_days
    }:
        panels["NMI to the day before"] = [nmi.get(date, (None, None)) for date in dates]
    figure = create_figure(9, 4)
    for axes, (title, values) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        _plot_observed_and_null(axes, values)
        axes.set(title=title, xlim=(-0.5, len(days) - 0.5))
        axes.set_xticks(*_select_ticks(dates, _MAX_TICKS // 2), rotation=90)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def plot_day_distances(study: NetworkStudy) -> Figure:
    dates = [day.network.date for day in study.compared_days]
    index = {date: n for n, date in enumerate(dates)}
    titles = ("Degree distributions: KS statistic", "Structure: spectral distance")
    grids = np.full((2, len(dates), len(dates)), np.nan)
    figure = create_figure(9, 4)
    panels = figure.subplots(1, 2, sharey=True)
    for pair in study.day_pairs:
        first, second = index[pair.first], index[pair.second]
        grids[:, first, second] = grids[:, second, first] = pair.ks, pair.spectral_distance
        if pair.degrees_differ and len(dates) <= 2 * _MAX_TICKS:
            panels[0].plot((first, second), (second, first), "X", color="black", mec="white", ms=9)
    for axes, title, grid in zip(panels, titles, grids, strict=True):
        figure.colorbar(axes.imshow(grid, cmap="YlOrBr", vmin=0), shrink=0.8)
        axes.set_title(title, fontsize="medium")
        axes.set_xticks(*_select_ticks(dates, _MAX_TICKS), rotation=90)
        axes.set_yticks(*_select_ticks(dates, _MAX_TICKS))
    return figure


def _compute_layout(day: DayStudy, edge_weights: list[int]) -> FloatArray:
    """Return force-directed node positions in the unit square.

    Isolated nodes go in rows below it, because they would otherwise compress the layout.
    """
    graph, has_edge = day.network.graph, day.network.degrees > 0
    positions = np.zeros((len(has_edge), 2))
    if has_edge.any():
        set_igraph_seed("layout")
        # Deleting vertices preserves the edge order, which `edge_weights` relies on.
        subgraph = graph.copy()
        subgraph.delete_vertices(np.flatnonzero(~has_edge).tolist())
        coordinates = np.array(
            subgraph.layout_fruchterman_reingold(weights=edge_weights, grid=False).coords
        )
        extent = np.ptp(coordinates, axis=0).clip(1e-9)
        positions[has_edge] = (coordinates - coordinates.min(axis=0)) / extent
    column_count = 10 if len(has_edge) <= _MAX_FULLY_LABELLED_HERD else 50
    row, column = np.divmod(np.arange(np.sum(~has_edge)), column_count)
    positions[~has_edge] = np.column_stack(
        (column / (column_count - 1), -0.08 - row / column_count)
    )
    return positions


def _label_central_nodes(axes: Axes, day: DayStudy, positions: FloatArray) -> None:
    animals = day.network.animals
    max_count = len(animals) if len(animals) <= _MAX_FULLY_LABELLED_HERD else _CENTRAL_LABEL_COUNT
    box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.8}
    for n in np.argsort(-day.network.degrees, kind="stable")[:max_count]:
        name = animals[n][:20]
        axes.annotate(name, positions[n], (7, 5), textcoords="offset points", size=9, bbox=box)


def _plot_observed_and_null(
    axes: Axes, values: Sequence[tuple[float | None, NullSummary | None]]
) -> None:
    intervals = [
        (n, null_summary.low, null_summary.high)
        for n, (_, null_summary) in enumerate(values)
        if null_summary
    ]
    if intervals:
        width = min(9, 80 / len(values))
        axes.vlines(*np.transpose(intervals), color=GREY, alpha=0.5, lw=width, label="by chance")
    axes.plot(
        np.array([observed for observed, _ in values], float), "o", label="this herd", clip_on=False
    )
    axes.set_ylim(0, axes.get_ylim()[1] * 1.1)


def _select_ticks(dates: list[str], max_count: int) -> tuple[range, list[str]]:
    step = -(-len(dates) // max_count)
    return range(0, len(dates), step), dates[::step]
