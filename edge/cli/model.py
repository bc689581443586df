"""`penside model`: installing, optimizing and inspecting the vulva model."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.model_options import Classes, SowPattern, require_train_extra
from edge.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, resolve_config
from edge.cli.output import print_json, print_lines, print_stderr
from edge.common.types.errors import UnavailableError, UserError

if TYPE_CHECKING:
    from edge.training.panel_client import InstalledModel, PanelClient
    from edge.vision.inference.models import Models

app = typer.Typer()
group = typer.Typer(help="The vulva model that the box uses.", no_args_is_help=True)
app.add_typer(group, name="model")

_PASSWORD_VARIABLE = "PENSIDE_PANEL_PASSWORD"
_BOXES_HELP = "Each box's panel, as barn1.local or http://10.0.0.5:8080."


@group.command("install")
def activate_model(
    folder: Annotated[
        Path, typer.Argument(help="A model's directory, as `penside train` writes it.")
    ],
    config_file: ConfigFile = DEFAULT_CONFIG,
    labels_directory: Annotated[
        Path | None,
        typer.Option("--check", help="Validate it on these labelled images first."),
    ] = None,
    classes: Classes = None,
    sow_pattern: SowPattern = None,
    as_json: AsJson = False,
) -> None:
    """Install a model, also while the daemon runs. An invalid model changes nothing."""
    from edge.vision.inference import models

    data_dir = resolve_config(config_file).data_dir
    if labels_directory:
        from edge.training.evaluation.evaluate import evaluate_on_dataset
        from edge.training.labels.dataset import read_dataset

        new_models = models.load_model_directory(folder)
        dataset = read_dataset(labels_directory, classes or (), sow_pattern)
        new_models = new_models.replace_check(evaluate_on_dataset(dataset, new_models).check)
    else:
        new_models = models.load_intact_directory(folder)
    models.install_models(new_models, data_dir)
    _print_model(models.load_models(data_dir), as_json)


@group.command("update")
def update_boxes(
    boxes: Annotated[list[str], typer.Argument(help=_BOXES_HELP)],
    output_directory: Annotated[
        Path | None,
        typer.Option("--out", help="For the labels and the model. [default: model-DATE-TIME]"),
    ] = None,
    model_directory: Annotated[
        Path | None, typer.Option("--model", help="Install this model, and train none.")
    ] = None,
    step_count: Annotated[
        int | None, typer.Option("--steps", min=1, help="[default: as `penside train`]")
    ] = None,
) -> None:
    """Fetch the boxes' labels, train a model, check it, and install it on all of them."""
    from edge.vision.inference.model_archive import build_archive
    from edge.vision.inference.models import load_intact_directory

    clients = _log_in_to_boxes(boxes)
    if model_directory is None:
        output_directory = output_directory or Path(time.strftime("model-%Y%m%d-%H%M%S"))
        model_directory = _train_on_box_labels(clients, output_directory, step_count)
    models = load_intact_directory(model_directory)
    if reason := models.card.find_failure_reason():
        print_lines(f"Not installed, since {reason}. Every box keeps its model.")
        raise typer.Exit(1)
    archive = build_archive(models)
    retry_advice = f"To try again without training, add --model {model_directory}."
    _change_box_models(clients, lambda client: client.install_model(archive), retry_advice)


@group.command("rollback")
def roll_back_model(
    boxes: Annotated[
        list[str] | None, typer.Argument(help=f"{_BOXES_HELP} [default: this box]")
    ] = None,
    config_file: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Put the previous model back. A second rollback undoes the first."""
    from edge.vision.inference.models import restore_previous_model

    if boxes:
        retry_advice = "Try again with only the boxes that failed."
        clients = _log_in_to_boxes(boxes)
        _change_box_models(clients, lambda client: client.roll_back_model(), retry_advice)
    else:
        _print_model(restore_previous_model(resolve_config(config_file).data_dir), as_json=False)


@group.command("quicken")
def optimize_networks(
    folder: Annotated[Path, typer.Argument(help="A model's directory, from another tool.")],
    labels: Annotated[Path, typer.Argument(help="Labelled images that it was not trained on.")],
    classes: Classes = None,
    sow_pattern: SowPattern = None,
    as_json: AsJson = False,
) -> None:
    """Add copies of the networks that are optimized for a CPU. `train` does this too."""
    from edge.training.evaluation.evaluate import load_examples, select_unseen_images
    from edge.training.evaluation.model_card import has_generated_readme, write_model_readme
    from edge.training.labels.dataset import read_dataset
    from edge.vision.inference.models import load_model_directory

    with require_train_extra():
        from edge.training.optimization import validation
    dataset = read_dataset(labels, classes or (), sow_pattern)
    held_out_images = select_unseen_images(dataset, load_model_directory(folder).card)
    evaluation = validation.optimize_model(
        folder, lambda: load_examples(held_out_images), dataset.subject
    )
    models = load_model_directory(folder)
    if has_generated_readme(folder):
        write_model_readme(folder, models.card, evaluation)
    _print_model(models, as_json)


@group.command("show")
def show_model(config_file: ConfigFile = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """Show the installed model, its execution provider, and whether it may raise alerts."""
    from edge.vision.inference.models import load_models

    _print_model(load_models(resolve_config(config_file).data_dir), as_json)


def _log_in_to_boxes(addresses: list[str]) -> "list[PanelClient]":
    """Try the last password on each box, and prompt if the box needs another."""
    from edge.training.panel_client import PanelClient

    clients = list({client.url: client for client in map(PanelClient, addresses)}.values())
    password = os.environ.get(_PASSWORD_VARIABLE)
    for client in clients:
        if client.log_in(password):
            continue
        if sys.stdin.isatty():
            password = typer.prompt(f"Password of {client.url}", hide_input=True, err=True)
            if client.log_in(password):
                continue
        raise UserError(
            f"{client.url}: the panel's password is wrong or missing. "
            f"Enter it on a terminal, or set {_PASSWORD_VARIABLE}."
        )
    return clients


def _train_on_box_labels(
    clients: "list[PanelClient]", output_directory: Path, step_count: int | None
) -> Path:
    """Download the labels into `output_directory`, train there, and return the model's path."""
    from edge.cli.train import run_training

    if output_directory.exists():
        raise UserError(f"{output_directory}: already exists. Name a new directory with --out.")
    labels_directory, model_directory = output_directory / "labels", output_directory / "model"
    for number, client in enumerate(clients, 1):
        label_count = client.download_labels(labels_directory, f"-{number}")
        print_stderr(f"{client.url}: {label_count} labelled images")
    if not labels_directory.exists():
        raise UserError("no box has labelled images. Label them on the panel's Cameras page.")
    if step_count is None:
        run_training(labels_directory, model_directory)
    else:
        run_training(labels_directory, model_directory, step_count=step_count)
    return model_directory


def _change_box_models(
    clients: "list[PanelClient]",
    change_model: "Callable[[PanelClient], InstalledModel]",
    retry_advice: str,
) -> None:
    """Call `change_model` on every box, also after one has failed."""
    failure_count = 0
    for client in clients:
        try:
            model = change_model(client)
            print_lines(f"{client.url} runs model {model.id}. Alerts: {model.alerts}")
        except (UserError, UnavailableError) as error:
            failure_count += 1
            print_stderr(str(error))
    if failure_count:
        raise UnavailableError(f"{failure_count} of {len(clients)} boxes failed. {retry_advice}")


def _print_model(models: "Models", as_json: bool) -> None:
    card = models.card
    if as_json:
        identity = {"id": models.id, "folder": str(models.directory), "provider": models.provider}
        validation = {"validated": card.is_validated, "check": card.check}
        print_json({**identity, "networks": models.forms, **validation})
    else:
        print_lines(f"Model {models.id} in {models.directory} runs on {models.provider}.")
        networks = ", ".join(f"{role} ({variant})" for role, variant in models.forms.items())
        print_lines(f"Networks: {networks}.")
        print_lines(f"Alerts: {card.describe_alert_state()}")
