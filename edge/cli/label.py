"""`penside label`: the local web page for labelling images."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.model_options import ModelDirectory, load_selected_models, require_train_extra
from edge.cli.options import resolve_config
from edge.cli.output import print_lines, print_stderr
from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from edge.training.labelling.sam_segmenter import SamSegmenter

app = typer.Typer()

_DEFAULT_SAM_MODEL = "facebook/sam2.1-hiera-tiny"


@app.command("label")
def label_images(
    folder: Annotated[
        Path, typer.Argument(help="Images, in a subdirectory for each sow or stall.")
    ],
    model_directory: ModelDirectory = None,
    port: Annotated[
        int, typer.Option("--port", min=0, max=65535, help="0 selects a free port.")
    ] = 0,
    open_browser: Annotated[
        bool, typer.Option("--browser/--no-browser", help="Open the page in the browser.")
    ] = True,
    sam_model: Annotated[
        str | None,
        typer.Option(
            "--sam",
            help="SAM 2.1's name on Hugging Face, or a directory that holds it. "
            f"[default: {_DEFAULT_SAM_MODEL}, if it can be loaded]",
        ),
    ] = None,
) -> None:
    """Confirm or correct each vulva's keypoints, on a page in the browser."""
    import socket
    import webbrowser

    import uvicorn

    from edge.panel.cameras.labelling import create_labelling_app
    from edge.training.labelling.image_source import DirectoryImageSource
    from edge.vision.capture.media_files import list_files_recursively

    if not list_files_recursively(folder):
        raise UserError(f"{folder}: holds no images. Name a directory of JPEG or PNG files.")
    models = load_selected_models(model_directory)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UserError(f"--port {port}: {error.strerror}. Choose another port.") from error
    source = DirectoryImageSource(folder, models, _load_segmenter(sam_model))
    web_app = create_labelling_app(resolve_config(None), source)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    print_lines(
        f"Label at {url} and press Ctrl+C when you are done. Labels are saved beside the images."
    )
    if open_browser:
        webbrowser.open(url)
    uvicorn.Server(uvicorn.Config(web_app, log_level="warning", ws="none")).run([listener])


def _load_segmenter(name: str | None) -> "SamSegmenter | None":
    """Return None if SAM cannot be loaded, unless `name` asks for it."""
    try:
        with require_train_extra():
            from edge.training.labelling.sam_segmenter import SamSegmenter
        return SamSegmenter(name or _DEFAULT_SAM_MODEL)
    except UserError as error:
        if name:
            raise
        print_stderr(f"Without SAM, a click adds four keypoints to drag. For SAM: {error}")
        return None
