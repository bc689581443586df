"""All cameras of a box: those in the config, and the cameras and stalls saved on the panel."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from pydantic import Field, ValidationError, field_validator

from edge.common.config.base import ConfigSection
from edge.common.config.calibration import VersionedFile
from edge.common.config.camera import MAX_CAMERAS, Box, Camera, Stalls
from edge.common.config.schema import Config
from edge.common.system.files import replace_file
from edge.common.types.errors import UserError
from edge.common.types.messages import make_message

_PANEL_SOURCE = re.compile(
    r"(?i:rtsps?|https?)://\S{1,2000}|(picamera|usb)(:\d{1,3})?"
    r"|/dev/video\d{1,3}|/dev/v4l/by-(id|path)/\w[\w.:+=@#-]{0,250}"
)
_write_lock = threading.Lock()


class PanelCamera(Camera):
    """A camera that was added on the panel. It cannot be a file, and has no default stall."""

    @field_validator("source", mode="before")
    @classmethod
    def _reject_file_path(cls, source: str) -> str:
        if not _PANEL_SOURCE.fullmatch(str(source)):
            raise ValueError("expected a network address, picamera, usb or a video device")
        return source

    @property
    def boxes(self) -> dict[str, Box]:
        return self.stalls


class _StallOverride(ConfigSection):
    """Stalls that were drawn for a camera of the config."""

    # The config's stalls at that time. A later edit of the config takes precedence.
    configured: Stalls
    drawn: Stalls


class _CameraFile(VersionedFile):
    cameras: tuple[PanelCamera, ...] = ()
    stalls: dict[str, _StallOverride] = Field(default_factory=dict)


def load_cameras(config: Config) -> dict[str, Camera]:
    """Return the cameras by name. If a camera or stall name is used twice, the config's is kept."""
    stored = _read_camera_file(config)
    cameras: dict[str, Camera] = {}
    drawn_stalls: dict[str, Stalls] = {}
    for camera in config.cameras:
        cameras[camera.name] = camera
        if (override := stored.stalls.get(camera.name)) and override.configured == camera.stalls:
            drawn_stalls[camera.name] = override.drawn
    for camera in stored.cameras:
        if cameras.setdefault(camera.name, camera) is camera:
            drawn_stalls[camera.name] = camera.stalls
    configured_stalls = {
        stall
        for camera in config.cameras
        if camera.name not in drawn_stalls
        for stall in camera.boxes
    }
    for name, stalls in drawn_stalls.items():
        unique = {stall: box for stall, box in stalls.items() if stall not in configured_stalls}
        cameras[name] = cameras[name].model_copy(update={"stalls": unique})
    return cameras


def save_camera(config: Config, camera: PanelCamera, *, is_new: bool) -> None:
    """Add `camera`, or replace the panel's camera of that name."""
    with _edit_camera_file(config) as (panel_cameras, _):
        cameras = load_cameras(config)
        if is_new and camera.name.casefold() in map(str.casefold, cameras):
            raise UserError(make_message("There is a camera {name} already.", name=camera.name))
        if is_new and len(cameras) >= MAX_CAMERAS:
            raise UserError(make_message("A box takes at most {n} cameras.", n=MAX_CAMERAS))
        panel_cameras[camera.name] = camera


def delete_camera(config: Config, name: str) -> None:
    with _edit_camera_file(config) as (panel_cameras, _):
        panel_cameras.pop(name, None)


def save_stalls(config: Config, name: str, stalls: Stalls) -> None:
    """Replace the stalls of the camera `name`. Raises UserError if another camera has one."""
    with _edit_camera_file(config) as (panel_cameras, overrides):
        for other in load_cameras(config).values():
            if other.name != name and (duplicates := sorted(stalls.keys() & other.boxes.keys())):
                raise UserError(
                    make_message(
                        "Stall {stall} is on camera {name} already.",
                        stall=duplicates[0],
                        name=other.name,
                    )
                )
        if configured := next((camera for camera in config.cameras if camera.name == name), None):
            overrides[name] = _StallOverride(configured=configured.stalls, drawn=stalls)
        elif name in panel_cameras:
            panel_cameras[name] = panel_cameras[name].model_copy(update={"stalls": stalls})


@contextmanager
def _edit_camera_file(
    config: Config,
) -> Iterator[tuple[dict[str, PanelCamera], dict[str, _StallOverride]]]:
    """Yield the panel's cameras and stall overrides by camera name, and save them on exit."""
    with _write_lock:
        stored, path = _read_camera_file(config), _get_camera_file_path(config)
        cameras, overrides = {camera.name: camera for camera in stored.cameras}, dict(stored.stalls)
        yield cameras, overrides
        values = _CameraFile(cameras=tuple(cameras.values()), stalls=overrides).model_dump(
            mode="json", exclude_none=True
        )
        for camera, camera_values in zip(cameras.values(), values["cameras"], strict=True):
            camera_values["password"] = camera.get_password()
        try:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            replace_file(path, json.dumps(values, indent=1).encode())
            path.chmod(0o600)
        except OSError as error:
            raise UserError(f"{path}: cannot be written: {error.strerror}") from None


def _read_camera_file(config: Config) -> _CameraFile:
    path = _get_camera_file_path(config)
    try:
        return _parse_camera_file(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return _CameraFile()
    except (OSError, ValidationError) as error:
        raise UserError(f"{path}: cannot be read. Restore or delete it. ({error})") from None


@lru_cache(maxsize=1)
def _parse_camera_file(content: bytes) -> _CameraFile:
    return _CameraFile.model_validate_json(content)


def _get_camera_file_path(config: Config) -> Path:
    return config.data_dir / "panel" / "cameras.json"
