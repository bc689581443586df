"""`penside train` and `penside evaluate`: fitting and scoring the vulva model."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.model_options import (
    Classes,
    ModelDirectory,
    SowPattern,
    load_selected_models,
    require_train_extra,
)
from edge.cli.options import AsJson
from edge.cli.output import print_json, print_lines, print_stderr, print_table, show_progress
from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UnavailableError, UserError

if TYPE_CHECKING:
    from edge.training.evaluation.evaluate import Evaluation

app = typer.Typer()

LabelsDirectory = Annotated[
    Path | None,
    typer.Argument(help="A directory labelled by `penside label`, or a YOLO or COCO export."),
]
RenderedSowCount = Annotated[
    int | None,
    typer.Option("--rendered", min=1, metavar="SOWS", help="Use rendered sows instead of labels."),
]


@app.command("train")
def run_training(
    labels: LabelsDirectory = None,
    output_directory: Annotated[Path, typer.Option("--out", help="A new model directory.")] = Path(
        "model"
    ),
    rendered_sow_count: RenderedSowCount = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--start",
            help="A .pt file, a model's directory, `shipped`, `scratch`, or `pretrained` for "
            "Ultralytics' YOLOv8n. [default: shipped; with --rendered, scratch]",
        ),
    ] = None,
    step_count: Annotated[
        int, typer.Option("--steps", min=1, help="Batches for the keypoint network.")
    ] = 500,
    batch_size: Annotated[
        int, typer.Option("--batch-size", min=2, max=1024, help="Image tiles in each batch.")
    ] = 32,
    negatives: Annotated[
        list[Path] | None,
        typer.Option("--negatives", help="Images or video with no vulva to measure."),
    ] = None,
    classes: Classes = None,
    sow_pattern: SowPattern = None,
    seed: Annotated[int, typer.Option("--seed", min=0, max=10**6)] = 0,
    as_json: AsJson = False,
) -> None:
    """Train a model on labelled images, and check it on sows that were held out."""
    from edge.training.labels.dataset import read_dataset
    from edge.vision.inference.model_card import read_card

    _require_one_source(labels, rendered_sow_count)
    dataset = read_dataset(labels, classes or (), sow_pattern) if labels else None
    if dataset and not dataset.has_sow_ids:
        print_stderr(
            "The files do not tell sows apart, so this model cannot turn alerts on. "
            "Give each sow or stall a subdirectory, or use --sow-pattern."
        )
    with require_train_extra():
        from edge.training.train import TrainingOptions, train_on_labels, train_on_renderings
    weights = _resolve_initial_weights(start or ("scratch" if rendered_sow_count else "shipped"))
    _make_empty_directory(output_directory)
    recipe = TrainingOptions(
        output_directory,
        step_count,
        weights,
        negatives or (),
        seed,
        shlex.join(["penside", *sys.argv[1:]]),
        batch_size,
    )
    if dataset:
        evaluation = train_on_labels(dataset, recipe, show_progress)
    else:
        evaluation = train_on_renderings(rendered_sow_count or 0, recipe, show_progress)
    _print_evaluation(evaluation, as_json)
    print_stderr(
        f"Wrote {output_directory}. Alerts: {read_card(output_directory).describe_alert_state()}"
    )


@app.command("evaluate")
def run_evaluation(
    labels: LabelsDirectory = None,
    model_directory: ModelDirectory = None,
    rendered_sow_count: RenderedSowCount = None,
    classes: Classes = None,
    sow_pattern: SowPattern = None,
    as_json: AsJson = False,
) -> None:
    """Score a model's keypoints, masks and classification on images that it has not seen."""
    from edge.training.evaluation import evaluate as evaluation
    from edge.training.labels.dataset import read_dataset
    from edge.training.models.synthetic_data import render_held_out_examples

    _require_one_source(labels, rendered_sow_count)
    models = load_selected_models(model_directory)
    if labels:
        dataset = read_dataset(labels, classes or (), sow_pattern)
        _print_evaluation(evaluation.evaluate_on_dataset(dataset, models), as_json)
    else:
        _print_evaluation(
            evaluation.evaluate_model(
                models, render_held_out_examples(rendered_sow_count or 0), "rendered"
            ),
            as_json,
        )


def _require_one_source(labels: Path | None, rendered_sow_count: int | None) -> None:
    if (labels is None) == (rendered_sow_count is None):
        raise UserError("Name a directory of labelled images, or give --rendered, but not both.")


def _resolve_initial_weights(start: str) -> Path | None:
    """Return the initial weights that --start selects, or None to train from scratch."""
    from edge.training.models.pretrained import fetch_pretrained_weights

    if start == "pretrained":
        try:
            return fetch_pretrained_weights(Path(typer.get_app_dir("penside")))
        except UnavailableError as error:
            print_stderr(f"{error}. Starting from the shipped model instead.")
            return get_bundled_directory("models")
    if start == "scratch":
        return None
    path = get_bundled_directory("models") if start == "shipped" else Path(start)
    if not (path / "pose.pt" if path.is_dir() else path).is_file():
        raise UserError(
            f"--start {start}: no such weights. Name a .pt file or a model's directory."
        )
    return path


def _make_empty_directory(output_directory: Path) -> None:
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        if any(output_directory.iterdir()):
            raise UserError(f"{output_directory}: is not empty. Name a new directory with --out.")
    except OSError as error:
        raise UserError(
            f"{output_directory}: {error.strerror}. Name a new directory with --out."
        ) from error


def _print_evaluation(evaluation: "Evaluation", as_json: bool) -> None:
    from edge.training.evaluation.model_card import build_evaluation_tables

    if as_json:
        print_json(evaluation)
        return
    print_lines(f"{evaluation.pictures} images that the model was not trained on\n")
    for title, columns, rows in build_evaluation_tables(evaluation):
        print_table(columns, rows, title)
