"""`penside measure`: vulva sizes in image and video files."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.model_options import ModelDirectory, load_selected_models
from edge.cli.options import AsJson
from edge.cli.output import print_json, print_lines, print_stderr, print_table, show_progress

app = typer.Typer()


@app.command("measure")
def measure_vulvas(
    paths: Annotated[list[Path], typer.Argument(help="Images, directories or videos.")],
    model_directory: ModelDirectory = None,
    frame_step: Annotated[
        int, typer.Option("--every", min=1, help="Measure every Nth frame of a video.")
    ] = 1,
    annotation_directory: Annotated[
        Path | None,
        typer.Option("--annotate", help="Write images with the outlines drawn to this directory."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure vulvas in pixels."""
    from edge.features.sow.measure_files import measure_files

    models = load_selected_models(model_directory)
    with show_progress("Measuring") as set_progress:
        result = measure_files(models, paths, frame_step, annotation_directory, set_progress)
    for message in result.unreadable:
        print_stderr(f"Skipped {message}")
    if as_json:
        print_json(result)
    else:
        rows = [
            (
                measurement.source,
                measurement.frame,
                measurement.width_px,
                measurement.length_px,
                measurement.perimeter_px,
            )
            for measurement in result.measurements
        ]
        if rows:
            print_table(["source", "frame", "width px", "length px", "perimeter px"], rows)
        rejections = ", ".join(
            f"{reason} {count}" for reason, count in Counter(result.refused).most_common()
        )
        print_lines(
            f"Frames: {result.frames}. Measurements: {len(rows)}. Refused: {rejections or 'none'}."
        )
    if validation_error := models.card.find_failure_reason():
        print_stderr(f"Do not rely on this model for real sows: {validation_error}.")
