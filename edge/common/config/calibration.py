"""Calibration files: written by `penside calibrate`, or bundled in `calibration/`."""

from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import AfterValidator, Base64Bytes, Field, PositiveFloat

from edge.common.config.base import ConfigSection
from edge.common.config.camera import MAX_CAMERAS, Camera, Pixels
from edge.common.config.load import load_yaml
from edge.common.system.files import read_modification_time, replace_file
from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UserError

FORMAT_VERSION = 1


def _validate_format_version(version: int) -> int:
    if version != FORMAT_VERSION:
        raise ValueError(
            f"format {version} is not supported (expected {FORMAT_VERSION}): "
            "upgrade Penside or recalibrate"
        )
    return version


class VersionedFile(ConfigSection):
    """A file with a format version."""

    format: Annotated[int, AfterValidator(_validate_format_version)] = FORMAT_VERSION


class Lens(ConfigSection):
    """Camera intrinsics in pixels, for images of `size` (width, height)."""

    size: tuple[Pixels, Pixels]
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    # OpenCV's k1, k2, p1, p2 and k3.
    distortion: tuple[float, float, float, float, float] = (0, 0, 0, 0, 0)


class Pose(ConfigSection):
    """Camera extrinsics relative to the floor."""

    height_m: PositiveFloat
    # Below the horizontal.
    pitch_deg: Annotated[float, Field(ge=-90, le=90)]
    # Positive to the left of the stalls' long axis.
    yaw_deg: float = 0
    roll_deg: float = 0


# A corner may lie just outside the image.
_Fraction = Annotated[float, Field(ge=-0.25, le=1.25)]
_Corner = tuple[_Fraction, _Fraction]


def _validate_corner_count(corners: tuple[_Corner, ...]) -> tuple[_Corner, ...]:
    if len(corners) % 2 or not 4 <= len(corners) <= 66:
        raise ValueError(f"expected an even count from 4 to 66, but got {len(corners)}")
    return corners


class Rectangle(ConfigSection):
    """A level rectangle over adjacent stalls of equal width, and their corners in the image."""

    # Two for each divider, in any order, as fractions of the image's width and height.
    corners: Annotated[tuple[_Corner, ...], AfterValidator(_validate_corner_count)]
    # Of all the stalls together.
    width_m: Annotated[float, Field(ge=0.1, le=30)]
    # Into the stalls.
    length_m: Annotated[float, Field(ge=0.1, le=10)]
    # Above the floor.
    height_m: Annotated[float, Field(ge=0, le=2)] = 0


class Calibration(VersionedFile):
    """The calibration of one camera in one capture mode."""

    camera: str
    mode: str
    lens: Lens
    # True if `lens` was fitted to `rectangle`, and False if it is from board photos.
    is_lens_estimated: bool = False
    pose: Pose | None = None
    # The taps from which `pose` was fitted, unless it is from a board.
    rectangle: Rectangle | None = None
    # A small greyscale JPEG captured in `pose`, used to detect that the camera has moved.
    view: Annotated[Base64Bytes | None, Field(repr=False)] = None


class SharedLens(VersionedFile):
    """A lens calibration from board photos, for every camera of one model, mode and image size."""

    model: str
    mode: str
    lens: Lens


class VulvaSizes(ConfigSection):
    width_cm: PositiveFloat
    length_cm: PositiveFloat
    perimeter_cm: PositiveFloat


class SizeCurves(VersionedFile):
    """Reference vulva sizes. A size in pixels is focal length × size / distance."""

    resting: VulvaSizes
    swollen: VulvaSizes


class InitialReferences(VersionedFile):
    """Initial KNN samples: increases in width, length and perimeter, in percent."""

    resting: tuple[tuple[float, float, float], ...]
    swollen: tuple[tuple[float, float, float], ...]


def load_default_curves() -> SizeCurves:
    return load_yaml(get_bundled_directory("calibration") / "curves.yaml", SizeCurves)


def load_initial_references() -> InitialReferences:
    return load_yaml(get_bundled_directory("calibration") / "references.yaml", InitialReferences)


def read_calibration(camera: Camera, data_dir: Path) -> Calibration:
    path = camera.get_calibration_path(data_dir)
    if (modification_time := read_modification_time(path)) is None:
        raise UserError(
            f"{camera.name} is not calibrated. Tap its stalls' corners on the panel. "
            f"Or start with `penside calibrate lens FOLDER --camera {camera.name}`."
        )
    return _read_calibration_file(path, modification_time)


@lru_cache(maxsize=MAX_CAMERAS)
def _read_calibration_file(path: Path, _modification_time: float) -> Calibration:
    """Cached, since the panel's page of all cameras would otherwise parse every file."""
    return load_yaml(path, Calibration)


def load_calibration(camera: Camera, data_dir: Path, size: tuple[int, int]) -> Calibration:
    """Read the calibration. Raises UserError if it is for another camera, mode or image size."""
    calibration = read_calibration(camera, data_dir)
    calibrated_setup = _describe_setup(calibration.camera, calibration.mode, calibration.lens.size)
    current_setup = _describe_setup(camera.name, camera.mode, size)
    if calibrated_setup != current_setup:
        raise UserError(
            f"{camera.get_calibration_path(data_dir)} was made for {calibrated_setup}, "
            f"but this is {current_setup}. "
            "Set the camera back, or tap its stalls' corners on the panel."
        )
    return calibration


def find_calibration(camera: Camera, data_dir: Path) -> Calibration | None:
    """Return the camera's calibration, or None if it is missing, invalid or for another mode."""
    with suppress(UserError):
        calibration = read_calibration(camera, data_dir)
        if (calibration.camera, calibration.mode) == (camera.name, camera.mode):
            return calibration
    return None


def find_measured_lens(camera: Camera, data_dir: Path, size: tuple[int, int]) -> Lens | None:
    """Return the lens from board photos of this camera, or else of another of its model."""
    calibration = find_calibration(camera, data_dir)
    if calibration and not calibration.is_lens_estimated and calibration.lens.size == size:
        return calibration.lens
    path = get_shared_lens_path(camera, data_dir, size)
    return load_yaml(path, SharedLens).lens if path and path.exists() else None


def get_shared_lens_path(camera: Camera, data_dir: Path, size: tuple[int, int]) -> Path | None:
    """Return None for a camera without a `model`. Its letter case and spaces are ignored."""
    if camera.model is None:
        return None
    key = _describe_setup("".join(camera.model.casefold().split()), camera.mode, size)
    return data_dir / "lenses" / f"{sha256(key.encode()).hexdigest()[:16]}.yaml"


def save_calibration(path: Path, calibration: Calibration | SharedLens) -> None:
    values = calibration.model_dump(mode="json", exclude_none=True)
    text = yaml.safe_dump(values, sort_keys=False, default_flow_style=None)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, text.encode())
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}") from None


def _describe_setup(name: str, mode: str, size: tuple[int, int]) -> str:
    return f"camera {name} ({mode}, {size[0]}×{size[1]})"
