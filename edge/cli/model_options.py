"""Options that the vulva model commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from edge.vision.inference.models import Models

ModelDirectory = Annotated[
    Path | None, typer.Option("--model", help="A model's directory. [default: the shipped one]")
]
Classes = Annotated[
    list[str] | None, typer.Option("--class", help="A class of the export that is a vulva.")
]
SowPattern = Annotated[
    str | None,
    typer.Option(
        "--sow-pattern", help="A regular expression that finds the sow's name in an image's path."
    ),
]


def load_selected_models(directory: Path | None) -> "Models":
    """Load the models in `directory`, or the bundled ones if it is None."""
    from edge.vision.inference.models import load_model_directory

    return load_model_directory(directory or get_bundled_directory("models"))


@contextmanager
def require_train_extra() -> Iterator[None]:
    """Convert a failed import in the block to a UserError that names the `train` extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"{error.name} is not installed. In Penside's directory, run: pip install '.[train]'"
        ) from error
