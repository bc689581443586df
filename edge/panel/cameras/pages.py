"""The page of all cameras, and each camera's set-up steps."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException

from edge.common.config.calibration import Calibration, find_calibration
from edge.common.config.camera import Camera
from edge.common.config.camera_list import PanelCamera, load_cameras
from edge.common.config.schema import Config
from edge.common.system.files import read_modification_time
from edge.common.types.camera import CameraState
from edge.features.sow.store import load_camera_state
from edge.panel.context import Page, PageContext, Query, build_url
from edge.vision.labels.collection import count_collected_images, get_collection_directory

STEPS = ("aim", "stalls", "corners", "lens", "settings")

# The step that resolves each task.
_STEP_BY_TASK = {
    "connect": "settings",
    "stalls": "stalls",
    "corners": "corners",
    "moved": "corners",
}
_TASK_BY_CONDITION = {
    "starting": "starting",
    "uncalibrated": "corners",
    "moved": "moved",
    "collecting": "train",
    "recheck": "train",
    "measuring": "measuring",
    "ended": "ended",
}


@dataclass(frozen=True)
class CameraSummary:
    camera: Camera
    state: CameraState
    # The camera's entry in the daemon's status.
    status: dict[str, Any]
    calibration: Calibration | None
    task: str

    @property
    def url(self) -> str:
        step = _STEP_BY_TASK.get(self.task, "aim")
        return build_url("/camera", name=self.camera.name, step=step)


def build_cameras_page(context: PageContext, _query: Query) -> Page:
    cameras = load_cameras(context.config).values()
    summaries = [_summarize_camera(context, camera) for camera in cameras]
    return Page(
        "cameras.html",
        {
            "summaries": sorted(
                summaries, key=lambda each: each.task in ("measuring", "ended", "train")
            ),
            "collected": count_collected_images(get_collection_directory(context.config.data_dir)),
            **_list_suggestions(context.config),
        },
    )


def build_camera_page(context: PageContext, query: Query) -> Page:
    config = context.config
    camera = find_camera(config, query.get("name", ""))
    return Page(
        "camera.html",
        {
            "summary": _summarize_camera(context, camera),
            "steps": [step for step in STEPS if step != "lens" or camera.kind != "recording"],
            "step": query["step"] if query.get("step") in STEPS else "aim",
            "is_editable": isinstance(camera, PanelCamera),
            "address": _redact_source(camera),
            "lens_photo_count": len(list(get_lens_photo_directory(camera, config).glob("*.jpg"))),
            **_list_suggestions(config),
        },
    )


def find_camera(config: Config, name: str) -> Camera:
    """Raises HTTPException 404 for an unknown `name`."""
    if camera := load_cameras(config).get(name):
        return camera
    raise HTTPException(404)


def get_lens_photo_directory(camera: Camera, config: Config) -> Path:
    return camera.get_directory(config.data_dir) / "lens-photos"


def _summarize_camera(context: PageContext, camera: Camera) -> CameraSummary:
    data_dir, state = context.config.data_dir, load_camera_state(context.db, camera.name)
    calibration_time = read_modification_time(camera.get_calibration_path(data_dir))
    calibration = find_calibration(camera, data_dir)
    if state.state == "silent":
        task = "connect"
    elif not (camera.stalls or (camera.boxes and calibration)):
        task = "stalls"
    elif not (calibration and calibration.pose):
        task = "corners"
    elif camera.kind != "recording" and (state.time or 0) < (calibration_time or 0):
        task = "starting"
    elif state.state == "ended" and state.backlog:
        task = "fault"
    else:
        task = _TASK_BY_CONDITION.get(state.state, "fault")
    status = context.status.get("cameras", {}).get(camera.name, {})
    return CameraSummary(camera, state, status, calibration, task)


def _list_suggestions(config: Config) -> dict[str, list[str]]:
    devices = sorted(map(str, Path("/dev/v4l/by-id").glob("*-video-index0")))
    models = {camera.model for camera in load_cameras(config).values() if camera.model}
    return {"known_sources": [*devices, "picamera"], "known_models": sorted(models)}


def _redact_source(camera: Camera) -> str:
    """Omit an address's path and query, where some vendors put the password."""
    if camera.kind != "network":
        return camera.source
    address = urlsplit(camera.source)
    return f"{address.scheme}://{address.netloc}/…"
