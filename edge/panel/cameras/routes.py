"""The forms that add, calibrate and remove cameras, and the live preview."""

import re
import shutil
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import unquote

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from edge.common.config import camera_list
from edge.common.config.calibration import Rectangle
from edge.common.config.camera import Camera, Stalls
from edge.common.config.camera_list import PanelCamera
from edge.common.config.schema import Config
from edge.common.system.files import save_file
from edge.common.system.subprocesses import call_in_child
from edge.common.types.times import MINUTE
from edge.panel.cameras.pages import find_camera, get_lens_photo_directory
from edge.panel.context import PanelContext, build_url
from edge.panel.translations import FormError
from edge.vision.capture.preview import Preview

_LOGIN_IN_ADDRESS = re.compile(r"(\w+://)([^:/@]*):?(.*)@([^@]*)")
_EDGES = ("left", "top", "right", "bottom")
_MAX_PREVIEW_AGE_S = 30
_MAX_LENS_PHOTOS = 40
_JOB_TIMEOUT_S = 10 * MINUTE
_job_lock = threading.Lock()


def create_camera_routes(panel_context: PanelContext) -> list[Route]:
    config = panel_context.config
    handlers = {
        "add": _add_camera,
        "settings": _change_settings,
        "remove": _remove_camera,
        "stalls": _save_stalls,
        "corners": _save_corners,
        "lens-photo": _save_lens_photo,
        "lens-reset": _delete_lens_photos,
        "lens": _calibrate_lens,
    }
    return [
        *(
            Route(f"/camera/{name}", partial(_handle_form, handler, config), methods=["POST"])
            for name, handler in handlers.items()
        ),
        Route("/camera.jpg", partial(_serve_preview, panel_context)),
        Route("/board.pdf", _serve_board),
    ]


def run_job(function: str, *arguments: object) -> Any:
    """Call "module:function" in a child, one at a time: the daemon must not import OpenCV."""
    with _job_lock:
        try:
            return call_in_child(function, *arguments, timeout_s=_JOB_TIMEOUT_S)
        except TimeoutError:
            raise FormError("cameras.error.timeout") from None


async def _handle_form(
    handler: Callable[[Config, FormData], str], config: Config, request: Request
) -> Response:
    """Call `handler`, and redirect to the URL that it returns."""
    async with request.form(max_files=0) as form:
        return RedirectResponse(await run_in_threadpool(handler, config, form), 303)


def _serve_preview(panel_context: PanelContext, request: Request) -> Response:
    """Serve a camera's latest frame. The `Age` header tells the page whether it is stale."""
    config, query = panel_context.config, request.query_params
    preview = Preview(find_camera(config, query.get("name", "")), config.data_dir)
    if "still" not in query:
        preview.request_updates()
    if (latest := preview.read_image()) is None:
        raise HTTPException(404)
    jpeg, saved_time = latest
    age_s = max(0, round(panel_context.get_time() - saved_time))
    return Response(jpeg, media_type="image/jpeg", headers={"Age": str(age_s)})


def _serve_board(_request: Request) -> Response:
    pdf = run_job("edge.features.sow.calibration_report:render_default_board_pdf")
    return Response(pdf, media_type="application/pdf")


def _add_camera(config: Config, form: FormData) -> str:
    camera = _parse_camera(form, {"name": _get_text(form, "name"), "source": ""})
    camera_list.save_camera(config, camera, is_new=True)
    return _build_step_url(camera, "aim")


def _change_settings(config: Config, form: FormData) -> str:
    camera = _parse_camera(form, dict(_find_panel_camera(config, form)))
    camera_list.save_camera(config, camera, is_new=False)
    return _build_step_url(camera, "aim")


def _parse_camera(form: FormData, values: dict[str, Any]) -> PanelCamera:
    """Apply `form` to the stored `values`. A stored password is never sent to a new address."""
    source, username = _get_text(form, "source"), _get_text(form, "username")
    password = str(form.get("password", ""))
    if match := _LOGIN_IN_ADDRESS.fullmatch(source):
        source = match[1] + match[4]
        username, password = unquote(match[2]), password or unquote(match[3])
    if source or password or not username:
        values |= {"source": source or values["source"], "password": password or None}
    values |= {"username": username or None, "model": _get_text(form, "model") or None}
    if every_s := _get_text(form, "every_s"):
        values["every_s"] = every_s.replace(",", ".")
    try:
        return PanelCamera(**values)
    except ValidationError as error:
        (field, *_) = error.errors()[0]["loc"] or ("username",)
        raise FormError(f"cameras.error.{field}") from None


def _remove_camera(config: Config, form: FormData) -> str:
    camera = _find_panel_camera(config, form)
    camera_list.delete_camera(config, camera.name)
    shutil.rmtree(camera.get_directory(config.data_dir), ignore_errors=True)
    return "/cameras"


def _save_stalls(config: Config, form: FormData) -> str:
    camera = find_camera(config, _get_text(form, "name"))
    names = [str(name).strip() for name in form.getlist("stall")]
    if not names or len(set(names)) < len(names):
        raise FormError("cameras.error.stall_names")
    try:
        boxes = zip(*map(form.getlist, _EDGES), strict=True)
        stalls = TypeAdapter(Stalls).validate_python(dict(zip(names, boxes, strict=True)))
    except ValueError:
        raise FormError("cameras.error.stalls") from None
    camera_list.save_stalls(config, camera.name, stalls)
    return _build_step_url(camera, "corners")


def _save_corners(config: Config, form: FormData) -> str:
    camera = find_camera(config, _get_text(form, "name"))
    stall_width_cm, length_cm = _parse_number(form, "width_cm"), _parse_number(form, "length_cm")
    height_cm = _parse_number(form, "height_cm")
    try:
        points = zip(form.getlist("x"), form.getlist("y"), strict=True)
        corners = tuple((float(str(x)), float(str(y))) for x, y in points)
        rectangle = Rectangle(
            corners=corners,
            width_m=stall_width_cm * (len(corners) // 2 - 1) / 100,
            length_m=length_cm / 100,
            height_m=height_cm / 100,
        )
    except ValueError:
        raise FormError("cameras.error.corners") from None
    _read_live_preview(camera, config)
    run_job("edge.features.sow.pose_calibration:calibrate_from_taps", camera, config, rectangle)
    return _build_step_url(camera, "aim")


def _save_lens_photo(config: Config, form: FormData) -> str:
    camera = find_camera(config, _get_text(form, "name"))
    directory = get_lens_photo_directory(camera, config)
    if len(list(directory.glob("*.jpg"))) >= _MAX_LENS_PHOTOS:
        raise FormError("cameras.error.lens_photos", n=_MAX_LENS_PHOTOS)
    jpeg, saved_time = _read_live_preview(camera, config)
    save_file(directory / f"{saved_time:.3f}.jpg", jpeg)
    return _build_step_url(camera, "lens")


def _delete_lens_photos(config: Config, form: FormData) -> str:
    camera = find_camera(config, _get_text(form, "name"))
    shutil.rmtree(get_lens_photo_directory(camera, config), ignore_errors=True)
    return _build_step_url(camera, "lens")


def _calibrate_lens(config: Config, form: FormData) -> str:
    camera = find_camera(config, _get_text(form, "name"))
    directory = get_lens_photo_directory(camera, config)
    run_job("edge.features.sow.calibration:calibrate_lens_from_previews", directory, camera, config)
    shutil.rmtree(directory, ignore_errors=True)
    return "/cameras"


def _read_live_preview(camera: Camera, config: Config) -> tuple[bytes, float]:
    """Raises FormError unless the preview shows the camera's present view."""
    latest = Preview(camera, config.data_dir).read_image()
    if latest is None:
        raise FormError("cameras.waiting")
    if camera.kind != "recording" and time.time() - latest[1] > _MAX_PREVIEW_AGE_S:
        raise FormError("cameras.old")
    return latest


def _find_panel_camera(config: Config, form: FormData) -> PanelCamera:
    camera = find_camera(config, _get_text(form, "name"))
    if not isinstance(camera, PanelCamera):
        raise FormError("cameras.in_config")
    return camera


def _get_text(form: FormData, field: str) -> str:
    return str(form.get(field, "")).strip()


def _parse_number(form: FormData, field: str) -> float:
    try:
        return float(_get_text(form, field).replace(",", ".") or 0)
    except ValueError:
        raise FormError("cameras.error.corners") from None


def _build_step_url(camera: Camera, step: str) -> str:
    return build_url("/camera", name=camera.name, step=step)
