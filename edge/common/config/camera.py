"""The `cameras` section."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AwareDatetime,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from edge.common.config.base import ConfigPath
from edge.common.config.services import Credentials

SourceKind = Literal["picamera", "usb", "network", "recording"]
# The largest count that scripts/bench/cameras.py has been run with.
MAX_CAMERAS = 128

_SOURCE_PATTERNS: dict[SourceKind, str] = {
    "picamera": r"picamera(:\d+)?",
    "usb": r"usb(:\d+)?|/dev/(video|v4l/).+",
    "network": r"(rtsps?|https?)://.+",
}


def _classify_source(source: str) -> SourceKind:
    matching_kinds = (
        kind
        for kind, pattern in _SOURCE_PATTERNS.items()
        if re.fullmatch(pattern, source, re.IGNORECASE)
    )
    return next(matching_kinds, "recording")


def _validate_box(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    left, top, right, bottom = box
    if not (0 <= left <= right - 0.02 <= 0.98 and 0 <= top <= bottom - 0.02 <= 0.98):
        raise ValueError("give [left, top, right, bottom] as fractions of the frame, from 0 to 1")
    return box


def _validate_camera_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError("use up to 64 letters, digits, '_', '.' and '-': it names a directory")
    return name


Box = Annotated[tuple[float, float, float, float], AfterValidator(_validate_box)]
Pixels = Annotated[int, Field(ge=64, le=10_000)]
StallName = Annotated[str, Field(min_length=1, max_length=64)]
Stalls = Annotated[dict[StallName, Box], Field(max_length=32)]


class Camera(Credentials):
    """One camera, and the stalls in its frame."""

    name: Annotated[str, AfterValidator(_validate_camera_name)]
    # Some vendors put a password in the URL's query, so `repr` omits it.
    source: Annotated[str, Field(min_length=1, repr=False)]
    stalls: Stalls = Field(default_factory=dict)
    # The make, model and lens. Cameras with the same one share a lens calibration.
    model: Annotated[str, Field(min_length=1, max_length=64)] | None = None
    calibration: ConfigPath | None = None
    every_s: Annotated[float, Field(ge=0.1, le=3600)] = 30
    size: tuple[Pixels, Pixels] | None = None
    focus: Annotated[float, Field(ge=0)] | None = None
    start: AwareDatetime | None = None
    distance: Literal["height", "range"] = "height"
    simulated: bool = False

    @field_validator("source")
    @classmethod
    def _validate_source(cls, source: str, info: ValidationInfo) -> str:
        kind = _classify_source(source)
        if kind == "network" and "@" in source:
            raise ValueError("remove the login from the address, and give username and password")
        if kind == "network" and not urlsplit(source).hostname:
            raise ValueError("the address needs a host, as in rtsp://10.0.0.21/stream1")
        if kind != "recording":
            return source
        directory: Path = info.context["directory"] if info.context else Path.cwd()
        path = directory / Path(source).expanduser()
        # The status publishes a missing path, so a mistyped URL with a password must fail here.
        if re.search(r"://|:.*@|\?.*=", source) and not path.exists():
            raise ValueError("an address starts with rtsp://, rtsps://, http:// or https://")
        return str(path)

    @model_validator(mode="after")
    def _validate_device_settings(self) -> "Camera":
        if (self.size or self.focus is not None) and self.kind not in ("picamera", "usb"):
            raise ValueError("size and focus apply only to Pi and USB cameras: remove them")
        return self

    @property
    def kind(self) -> SourceKind:
        return _classify_source(self.source)

    @property
    def boxes(self) -> dict[str, tuple[float, float, float, float]]:
        """Each stall's box. Without `stalls`, the whole frame is one stall, named as the camera."""
        return self.stalls or {self.name: (0.0, 0.0, 1.0, 1.0)}

    @property
    def mode(self) -> str:
        """The settings, other than the frame size, for which a calibration is valid."""
        return self.kind if self.focus is None else f"{self.kind}, focus {self.focus:g}"

    def get_directory(self, data_dir: Path) -> Path:
        return data_dir / "cameras" / self.name

    def get_calibration_path(self, data_dir: Path) -> Path:
        return self.calibration or self.get_directory(data_dir) / "calibration.yaml"


def _validate_unique_names(cameras: tuple[Camera, ...]) -> tuple[Camera, ...]:
    names = Counter(f"camera {camera.name}" for camera in cameras)
    names.update(f"stall {stall}" for camera in cameras for stall in camera.boxes)
    if duplicates := [name for name, count in names.items() if count > 1]:
        raise ValueError(f"{duplicates[0]} is listed twice: give each a unique name")
    return cameras


Cameras = Annotated[
    tuple[Camera, ...], Field(max_length=MAX_CAMERAS), AfterValidator(_validate_unique_names)
]
