"""`penside heats`: heat detection on activity files."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.option_groups import with_option_groups
from edge.cli.options import AsJson
from edge.cli.output import print_json, print_lines, print_stderr, print_table, show_progress
from edge.cli.table_options import FileOptions
from edge.common.types.errors import UserError

app = typer.Typer()


@app.command("heats")
@with_option_groups
def detect_heats(
    files: Annotated[list[Path], typer.Argument(help="Activity recordings.")],
    events_file: Annotated[
        Path | None,
        typer.Option("--events", help="Herd records, in any file that `herd import` takes."),
    ] = None,
    known_heats_file: Annotated[
        Path | None,
        typer.Option(
            "--known", help="Score against this table of heats: animal, and time or date."
        ),
    ] = None,
    match_window_hours: Annotated[
        tuple[float, float],
        typer.Option(
            "--within",
            metavar="FROM TO",
            help="Hours after a known heat in which an onset matches it.",
        ),
    ] = (-24, 24),
    charts_file: Annotated[
        Path | None,
        typer.Option("--charts", help="Write an HTML report of the heats, with charts."),
    ] = None,
    file_format: Annotated[
        str | None,
        typer.Option(
            "--format", help="plain, heatime, icetag or paa. [default: as each file shows]"
        ),
    ] = None,
    *,
    options: FileOptions,
    as_json: AsJson = False,
) -> None:
    """Detect cows' heats, illness and calving in recordings, with the daemon's detector."""
    from edge.features.cow.evaluation import score_alerts
    from edge.features.cow.file_detection import FileDetectionRun
    from edge.features.cow.files.activity import read_activity, read_known_heats
    from edge.features.cow.report import tables
    from edge.features.herd.registry import Herd
    from edge.features.knowledge.loader import FarmKnowledge

    if match_window_hours[0] > match_window_hours[1]:
        start_h, end_h = match_window_hours
        raise UserError(f"--within {start_h:g} {end_h:g}: give the earlier hour first.")
    if charts_file and charts_file.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--charts {charts_file}: name an HTML file, such as heats.html.")
    config, read_options = options.config, options.read_options
    known_heats = read_known_heats(known_heats_file, read_options) if known_heats_file else []
    herd = Herd()
    if events_file:
        from edge.features.herd.importing.offline import read_herd_file

        # The table options name the recordings' columns, not those of the records.
        herd = read_herd_file(events_file, replace(read_options, columns={}))
    events = [event for animal in herd.get_animals() for event in herd.get_events(animal)]
    detection_run = FileDetectionRun(
        config, FarmKnowledge(config), events, retain_bins=charts_file is not None
    )
    with show_progress("Reading") as set_progress:
        table = read_activity(files, read_options, file_format, set_progress)
    with show_progress("Detecting") as set_progress:
        days = table.iter_days(set_progress)
        detection_run.process_days(table.resolve_tags(day, herd) for day in days)

    scores = None
    if known_heats_file:
        onsets = [(heat.animal, heat.onset) for heat in detection_run.list_heats()]
        scores = score_alerts(
            onsets, known_heats, detection_run.detector.watermarks.to_dict(), match_window_hours
        )
    if charts_file:
        from edge.features.cow.report.page import build_chart_page

        with show_progress("Drawing") as set_progress:
            build_chart_page(detection_run, known_heats, config.timezone, set_progress).save_html(
                charts_file
            )
    print_stderr(*tables.format_warnings(detection_run, table.measures))
    if as_json:
        print_json(tables.to_json(detection_run, scores))
        return
    if detection_run.list_heats():
        print_table(*tables.build_heat_table(detection_run, config.timezone))
    if (health_table := tables.build_health_table(detection_run, config.timezone)).rows:
        print_table(*health_table)
    print_lines(*tables.format_summary(detection_run, scores))
