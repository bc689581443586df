"""The routes through which `penside model update` and `rollback` change the box's model."""

import tempfile
from functools import partial
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route

from edge.engine.store.backup import SCRATCH_PREFIX
from edge.panel.cameras.api import mount_api, to_json_response
from edge.panel.cameras.routes import run_job
from edge.panel.context import PanelContext

_MODULE = "edge.vision.inference.model_archive"


def create_model_routes(panel_context: PanelContext) -> Mount:
    data_dir = panel_context.config.data_dir
    routes = [
        Route("/install", partial(_install_model, data_dir), methods=["POST"]),
        Route("/rollback", partial(_roll_back_model, data_dir), methods=["POST"]),
    ]
    return mount_api("/model", routes, panel_context)


async def _install_model(data_dir: Path, request: Request) -> Response:
    """The body is a zip archive, whose size SecurityMiddleware has limited."""
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=data_dir) as scratch_directory:
        path = Path(scratch_directory, "model.zip")
        with path.open("wb") as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
        summary = await run_in_threadpool(run_job, f"{_MODULE}:install_archive", path, data_dir)
    return to_json_response(summary)


def _roll_back_model(data_dir: Path, _request: Request) -> Response:
    return to_json_response(run_job(f"{_MODULE}:roll_back_model", data_dir))
