"""Builds the HTML report of the social network."""

from collections.abc import Sequence

from edge.adapters.html_report.page import ReportPage
from edge.features.proximity.network.study import NetworkStudy
from edge.features.proximity.positions.types import BarnLayout
from edge.features.proximity.report import charts
from edge.features.proximity.report.heat_map import plot_occupancy_heat_map
from edge.features.proximity.report.overview import format_conclusion
from edge.features.proximity.report.tables import build_study_tables
from edge.features.proximity.types import Contacts

_NETWORK_CAPTION = (
    "A dot is a cow, larger the more edges she has, and a colour is a community. A line is a pair "
    "above the threshold, thicker the longer they were together; grey lines join communities. "
    "Cows with no edge stand in grey at the foot."
)
_CENTRALITY_TEXT = (
    "Eigenvector is high for a cow whose companions have many companions. Betweenness is high for "
    "one that links groups, and so could carry an infection between them. Both run from 0 to 1."
)
_DAY_METRICS_TEXT = (
    "An edge is a pair above the threshold, and density the share of all pairs that are edges. The "
    "higher the spectral radius, the more easily an infection could spread. Mean path is the steps "
    "from one cow to another. The Fiedler value is 0 when the herd falls into separate parts."
)
_DEGREES_CAPTION = (
    "Left, how many cows had how many edges. Right, days that are alike lie close together."
)
_NULL_MODEL_CAPTION = (
    "A grey bar holds 95% of the random networks in which each cow keeps her number of edges. "
    "Only a dot above its bar is more than chance. Transitivity is how often a cow's partners are "
    "partners too, modularity how clearly the herd falls into communities, and NMI how far the "
    "communities are those of the day before."
)
_COMPARISON_CAPTION = (
    "Darker is less alike. A cross marks two days whose degree distributions differ "
    "(Kolmogorov–Smirnov, 5% over all the pairs of days)."
)
_HEAT_MAP_CAPTION = "Where the cows were, on a mean day. White was never visited."
_NO_OCCUPANCY_TEXT = (
    "These files don't say where the cows were. For a map, give the positions themselves or the "
    "output of `penside contacts --json`, or read the box's store."
)


def build_network_page(
    study: NetworkStudy, contacts: Sequence[Contacts], layout: BarnLayout
) -> ReportPage:
    first, last = contacts[0].date, contacts[-1].date
    page = ReportPage(
        f"The herd's social network, {first}" + (f" to {last}" if last != first else "")
    )
    page.add_text(" ".join(format_conclusion(study)))
    tables = build_study_tables(study)

    def add_tables(*names: str) -> None:
        for table in (tables[name] for name in names if name in tables):
            page.add_text(f"{table.title}.")
            page.add_table(table.columns, table.rows)

    if plotted_days := [day for day in study.compared_days if day.metrics.nodes]:
        page.add_heading("Who is with whom")
        add_tables("withdrawn", "pairs")
        page.add_figure(charts.plot_network(plotted_days[-1]), _NETWORK_CAPTION)
        add_tables("members", "newcomers", "central")
        page.add_text(_CENTRALITY_TEXT)
        page.add_heading("Day by day")
        page.add_figure(charts.plot_degree_distributions(plotted_days), _DEGREES_CAPTION)
    add_tables("days")
    page.add_text(_DAY_METRICS_TEXT)
    page.add_heading("Against chance")
    page.add_figure(charts.plot_null_comparison(study), _NULL_MODEL_CAPTION)
    add_tables("communities", "zones")
    if study.day_pairs:
        page.add_heading("Days compared")
        page.add_figure(charts.plot_day_distances(study), _COMPARISON_CAPTION)
        add_tables("next_days")
    page.add_heading("The barn")
    if heat_map := plot_occupancy_heat_map(contacts, layout):
        page.add_figure(heat_map, _HEAT_MAP_CAPTION)
    else:
        page.add_text(_NO_OCCUPANCY_TEXT)
    return page
