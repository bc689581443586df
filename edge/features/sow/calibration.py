"""Lens calibration from board photos, and the other inputs of `penside calibrate`."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from edge.common.config.calibration import (
    Calibration,
    Lens,
    SharedLens,
    find_calibration,
    get_shared_lens_path,
    read_calibration,
    save_calibration,
)
from edge.common.config.camera import Camera
from edge.common.config.camera_list import load_cameras
from edge.common.config.load import load_yaml
from edge.common.config.schema import Config
from edge.common.system.resources import get_bundled_directory
from edge.common.types.arrays import ImageArray
from edge.common.types.camera import VulvaDimensions
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.times import to_datetime
from edge.engine.store.database import STORE_FILE_NAME, open_for_reading
from edge.features.sow.store import load_occupancies, load_sizes
from edge.vision.capture.images import (
    decode_image,
    encode_jpeg,
    escape_filename,
    get_image_size,
    list_images,
    read_encoded_image,
    read_image,
)
from edge.vision.capture.preview import Preview
from edge.vision.capture.source import open_source
from edge.vision.geometry.calibration_board import (
    DEFAULT_BOARD,
    BoardCorners,
    CalibrationBoard,
    find_corners,
)
from edge.vision.geometry.intrinsics import MIN_PHOTOS, LensFit, fit_lens
from edge.vision.geometry.rectangle_pose import fit_rectangle_pose

MAX_PHOTOS = 200
# If this fraction of the board photos has one resolution, the others are ignored.
_MIN_MODAL_SIZE_FRACTION = 0.75


def select_camera(config: Config, name: str | None) -> Camera:
    """Return the camera called `name`, which may be None if the box has only one."""
    cameras = load_cameras(config)
    matches = [camera for camera in cameras.values() if name in (None, camera.name)]
    if len(matches) == 1:
        return matches[0]
    if not cameras:
        raise UserError("the box has no `cameras`. Add one on the panel, or in the config.")
    raise UserError(f"--camera: name one of the box's cameras: {', '.join(cameras)}")


def find_frame_size(camera: Camera, config: Config) -> tuple[int, int] | None:
    """Return the size of a new frame, or of the preview if the camera is busy or offline."""
    with (
        suppress(UserError, UnavailableError),
        closing(open_source(camera, config.timezone)) as source,
    ):
        if frame := source.fetch_frame():
            return get_image_size(frame.decode_image())
    with suppress(UserError):
        return get_image_size(read_image(Preview(camera, config.data_dir).image_path))
    return camera.size


def iter_live_frames(camera: Camera, config: Config) -> Iterator[ImageArray]:
    if camera.kind == "recording":
        raise UserError(f"{camera.name} is a recording and takes no photos. Name the photo files.")
    with closing(open_source(camera, config.timezone)) as source:
        while frame := source.fetch_frame():
            yield frame.decode_image()


def save_photo(image: ImageArray, output_directory: Path) -> Path:
    path = output_directory / f"{to_datetime(time.time()):%Y%m%dT%H%M%SZ}.jpg"
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_jpeg(image, quality=97))
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}") from None
    return path


def calibrate_lens(
    photo_directory: Path,
    board: CalibrationBoard,
    progress: Callable[[float], None],
    frame_size: tuple[int, int] | None = None,
) -> tuple[LensFit, list[str]]:
    """Fit the intrinsics to the board photos. Return the fit and the unused file names.

    Raises UserError if the photos are not of the camera's `frame_size`.
    """
    paths = list_images(photo_directory)
    if not 0 < len(paths) <= MAX_PHOTOS:
        raise UserError(
            f"{photo_directory}: holds {len(paths)} images. "
            "Give 15 to 20 JPEG or PNG photos of the "
            f"board, and at most {MAX_PHOTOS}."
        )
    corners_by_size: dict[tuple[int, int], dict[str, BoardCorners]] = {}
    for image_number, path in enumerate(paths, 1):
        # An unreadable image is reported as unused.
        with suppress(UserError):
            image = _read_board_photo(path, frame_size)
            if corners := find_corners(image, board):
                corners_by_size.setdefault(get_image_size(image), {})[path.name] = corners
        progress(image_number / len(paths))
    size, photos = max(corners_by_size.items(), key=lambda item: len(item[1]), default=((0, 0), {}))
    if len(photos) < _MIN_MODAL_SIZE_FRACTION * sum(map(len, corners_by_size.values())):
        size_list = " and ".join(
            f"{min(names)} is {x}×{y}" for (x, y), names in corners_by_size.items()
        )
        raise UserError(
            f"{photo_directory}: {size_list}. Keep the photos of one camera at one size."
        )
    if len(photos) < MIN_PHOTOS:
        raise UserError(
            f"{photo_directory}: the board is in {len(photos)} of {len(paths)} photos, "
            "and is needed in at "
            f"least {MIN_PHOTOS}. {board.describe_option()}"
        )
    if frame_size and size != frame_size:
        raise UserError(
            f"{photo_directory}: the photos are {size[0]}×{size[1]}, but the camera gives "
            f"{frame_size[0]}×{frame_size[1]}. Take them with `penside calibrate photos`."
        )
    fit = fit_lens(photos, size)
    return fit, [escape_filename(path.name) for path in paths if path.name not in fit.photos]


def _read_board_photo(path: Path, frame_size: tuple[int, int] | None) -> ImageArray:
    """Read the sensor's own pixel grid, unless the camera's frames are rotated by EXIF too."""
    data = read_encoded_image(path)
    image = decode_image(data, path, apply_exif_rotation=False)
    return decode_image(data, path) if get_image_size(image)[::-1] == frame_size else image


def calibrate_lens_from_previews(photo_directory: Path, camera: Camera, config: Config) -> None:
    """Calibrate and save the lens from saved previews. Raises UserError for a poor fit."""
    frame_size = get_image_size(read_image(Preview(camera, config.data_dir).image_path))
    fit, _ = calibrate_lens(photo_directory, DEFAULT_BOARD, lambda _: None, frame_size)
    if problems := fit.list_problems():
        raise UserError(" ".join(problems))
    save_lens(fit.lens, camera, config)


def save_lens(lens: Lens, camera: Camera, config: Config) -> Path:
    """Save `lens` for `camera`, and for all cameras of its model that have an estimated one."""
    path = camera.get_calibration_path(config.data_dir)
    lens_only = Calibration(camera=camera.name, mode=camera.mode, lens=lens)
    save_calibration(path, _refit_pose(camera, config, lens) or lens_only)
    if camera.model and (shared_path := get_shared_lens_path(camera, config.data_dir, lens.size)):
        save_calibration(shared_path, SharedLens(model=camera.model, mode=camera.mode, lens=lens))
        for other in load_cameras(config).values():
            if (
                get_shared_lens_path(other, config.data_dir, lens.size) == shared_path
                and (calibration := find_calibration(other, config.data_dir))
                and calibration.is_lens_estimated
                and (refitted := _refit_pose(other, config, lens))
            ):
                save_calibration(other.get_calibration_path(config.data_dir), refitted)
    return path


def _refit_pose(camera: Camera, config: Config, lens: Lens) -> Calibration | None:
    """Return the calibration with `lens` and a pose from its stored taps, if they fit."""
    calibration = find_calibration(camera, config.data_dir)
    if not (calibration and calibration.rectangle and calibration.lens.size == lens.size):
        return None
    fit = fit_rectangle_pose(calibration.rectangle, lens.size, lens)
    values = {"lens": lens, "is_lens_estimated": False, "pose": fit.pose}
    return None if fit.problem else calibration.model_copy(update=values)


def read_focal_length_px(camera: Camera | None, config: Config) -> float:
    """Return the focal length of `camera`, or of the bundled example if it is None."""
    if camera is None:
        return load_yaml(
            get_bundled_directory("calibration") / "example-camera.yaml", Calibration
        ).lens.fx
    return read_calibration(camera, config.data_dir).lens.fx


def load_camera_sizes(camera: Camera, config: Config) -> list[VulvaDimensions]:
    """Return the stored sizes of the current occupants of the camera's stalls."""
    if not (config.data_dir / STORE_FILE_NAME).exists():
        return []
    with closing(open_for_reading(config.data_dir)) as db:
        since = {
            stall: occupancy.since
            for stall, occupancy in load_occupancies(db).items()
            if stall in camera.boxes
        }
        return [sizes for stall in since for _, sizes in load_sizes(db, stall, since[stall])]
