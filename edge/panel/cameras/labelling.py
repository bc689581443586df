"""The labelling page's routes, which both the panel and `penside label` serve."""

import hashlib
import os
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn, Protocol
from urllib.parse import quote, unquote

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from edge.common.config.schema import Config
from edge.panel.cameras.api import mount_api, to_json_response
from edge.panel.context import Page, PanelContext
from edge.panel.middleware import SecurityMiddleware
from edge.panel.translations import FormError
from edge.vision.labels.label_file import (
    Annotation,
    LabelFile,
    Point,
    get_label_path,
    read_label_file,
    write_label_file,
)


class ImageSource(Protocol):
    """The images to label, and the models that propose labels for them."""

    directory: Path
    # How many labels are enough, or None if every image is to be labelled.
    required_count: int | None
    # Returns candidate outlines of the object at a point, best first.
    segment_point: Callable[[Path, Point], list[Annotation]] | None

    def list_images(self) -> list[Path]: ...

    def rank_images(self) -> list[Path]:
        """Return the images in the order in which to label them."""

    def read_jpeg(self, path: Path) -> bytes: ...

    def propose_marks(self, path: Path) -> list[Annotation]: ...


class _SaveRequest(msgspec.Struct):
    # None deletes the label file, which undoes the first save.
    marks: list[Annotation] | None
    # The revision that the page loaded, or None if the image had no label file.
    revision: str | None


def create_labelling_routes(
    panel_context: PanelContext, source: ImageSource, back_url: str | None = None
) -> Mount:
    handlers = _Handlers(source)

    def serve_page(request: Request) -> Response:
        page = Page("label.html", {"back_url": back_url, "can_segment": bool(source.segment_point)})
        return HTMLResponse(
            panel_context.render_page(page, panel_context.create_translator(request))
        )

    routes = [
        Route("/", serve_page),
        Route("/images", handlers.list_images),
        Route("/saved", handlers.list_saved_labels),
        Route("/image", handlers.serve_image),
        Route("/marks", handlers.serve_marks),
        Route("/marks", partial(_handle_body, handlers.save_marks), methods=["PUT"]),
        Route("/outlines", partial(_handle_body, handlers.predict_outlines), methods=["PUT"]),
    ]
    return mount_api("/label", routes, panel_context)


def create_labelling_app(config: Config, source: ImageSource) -> ASGIApp:
    """Create the app of `penside label`. It has no login, so serve it on loopback only."""
    panel_context = PanelContext(config, _reject_command, dict, time.time)
    routes = [
        Route("/", lambda _request: RedirectResponse("/label/")),
        create_labelling_routes(panel_context, source),
        Mount("/static", StaticFiles(directory=Path(__file__).parents[1] / "static")),
    ]
    return SecurityMiddleware(Starlette(routes=routes), config)


def _reject_command(_command: object) -> NoReturn:
    raise AssertionError("the labelling page submits no commands")


class _Handlers:
    """An image's id is its quoted relative path, so it stays valid when other images are added."""

    def __init__(self, source: ImageSource) -> None:
        self._source = source
        self._write_lock = threading.Lock()

    def list_images(self, _request: Request) -> Response:
        images = [
            {
                "id": self._get_image_id(path),
                "name": unquote(self._get_image_id(path)),
                "is_saved": get_label_path(path).exists(),
            }
            for path in self._source.rank_images()
        ]
        required_count = min(len(images), self._source.required_count or len(images))
        return to_json_response({"images": images, "required_count": required_count})

    def list_saved_labels(self, _request: Request) -> Response:
        """Return each label file by image id, for `penside model update`."""
        return to_json_response(
            {
                self._get_image_id(path): label_file
                for path in self._source.list_images()
                if (label_file := read_label_file(path))
            }
        )

    def serve_image(self, request: Request) -> Response:
        return Response(self._source.read_jpeg(self._find_image(request)), media_type="image/jpeg")

    def serve_marks(self, request: Request) -> Response:
        """Return the saved marks, or else the model's proposals with no revision."""
        path = self._find_image(request)
        with self._write_lock:
            saved, revision = read_label_file(path), _compute_revision(path)
        marks = saved.marks if saved else self._source.propose_marks(path)
        return to_json_response({"marks": marks, "revision": revision})

    def save_marks(self, request: Request, body: bytes) -> Response:
        """Respond with the new revision, or with 409 if another page has changed the label."""
        path, save = self._find_image(request), msgspec.json.decode(body, type=_SaveRequest)
        keypoints = (point for mark in save.marks or () for point in mark.keypoints)
        if not all(0 <= min(point) <= max(point) <= 1 for point in keypoints):
            raise FormError("label.outside")
        with self._write_lock:
            if save.revision != _compute_revision(path):
                raise HTTPException(409)
            if save.marks is None:
                get_label_path(path).unlink(missing_ok=True)
            else:
                write_label_file(path, LabelFile(save.marks))
            return to_json_response({"revision": _compute_revision(path)})

    def predict_outlines(self, request: Request, body: bytes) -> Response:
        if self._source.segment_point is None:
            raise HTTPException(404)
        point = msgspec.json.decode(body, type=Point)
        return to_json_response(self._source.segment_point(self._find_image(request), point))

    def _get_image_id(self, path: Path) -> str:
        return quote(os.fsencode(path.relative_to(self._source.directory).as_posix()))

    def _find_image(self, request: Request) -> Path:
        """Look the id up among the listed images, so that it can name no other file."""
        image_id = request.query_params.get("id")
        for path in self._source.list_images():
            if self._get_image_id(path) == image_id:
                return path
        raise FormError("label.gone")


async def _handle_body(handler: Callable[[Request, bytes], Response], request: Request) -> Response:
    return await run_in_threadpool(handler, request, await request.body())


def _compute_revision(image_path: Path) -> str | None:
    path = get_label_path(image_path)
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16] if path.exists() else None
