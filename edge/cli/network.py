"""`penside network`: social network analysis of daily contacts."""

from pathlib import Path
from typing import Annotated

import typer

from edge.cli.contact_options import ContactSources
from edge.cli.option_groups import with_option_groups
from edge.cli.options import AsJson, ReportFile
from edge.cli.output import print_json, print_lines, print_stderr, print_table, show_progress

app = typer.Typer()


@app.command("network")
@with_option_groups
def report_network(
    sources: ContactSources,
    zone: Annotated[
        list[str] | None,
        typer.Option("--zone", help="Only time in this zone; feed+general joins two."),
    ] = None,
    edge_above: Annotated[
        int | None,
        typer.Option(
            "--edge-above", min=0, help="Seconds together that make an edge. [default: 1800]"
        ),
    ] = None,
    draw_count: Annotated[
        int,
        typer.Option(
            "--draws", min=0, max=10_000, help="Random networks a day, for each null model."
        ),
    ] = 20,
    seed: Annotated[
        int, typer.Option("--seed", min=0, help="The same seed gives the same result.")
    ] = 0,
    girvan_newman: Annotated[
        int | None,
        typer.Option(
            "--girvan-newman", min=2, help="Also cut each day into this many communities."
        ),
    ] = None,
    clique_size: Annotated[
        int, typer.Option("--clique-size", min=3, max=8, help="For clique percolation.")
    ] = 3,
    report: ReportFile = None,
    export_directory: Annotated[
        Path | None, typer.Option("--export", help="Write CSV and GraphML to a directory.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Analyse the herd's social network, day by day."""
    from edge.features.proximity.analysis.network import analyze_network, parse_zone_options
    from edge.features.proximity.analysis.network_export import export_study, serialize_study
    from edge.features.proximity.network.day import StudyOptions
    from edge.features.proximity.report.overview import format_conclusion
    from edge.features.proximity.report.tables import build_study_tables

    config, contacts = sources.config, sources.load_contacts()
    edge_above_s = config.proximity.edge_above_s if edge_above is None else edge_above
    zones = parse_zone_options(zone or (), contacts)
    study_options = StudyOptions(edge_above_s, zones, draw_count, seed, clique_size, girvan_newman)
    with show_progress("Analysing each day") as set_progress:
        study = analyze_network(
            contacts, study_options, config.proximity.withdrawn_share, set_progress
        )

    if len(contacts) > 1 and not all(day.has_animal_ids for day in contacts):
        print_stderr(
            "A matrix's rows are other cows each day. Give --tags to follow cows between days."
        )
    if export_directory:
        export_study(study, export_directory, sources.files or ())
    if report:
        from edge.features.proximity.files.layouts import build_layout
        from edge.features.proximity.report.page import build_network_page

        build_network_page(study, contacts, build_layout(config.zones)).save_html(report)
    if as_json:
        print_json(serialize_study(study))
        return
    print_lines(*format_conclusion(study), "")
    for table in build_study_tables(study).values():
        print_table(*table)
