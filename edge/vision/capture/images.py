"""Image and video files, and basic image operations."""

import os
from pathlib import Path

import cv2
import imagesize
import numpy as np

from edge.common.types.arrays import ImageArray, Region
from edge.common.types.errors import UserError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
MAX_MEGAPIXELS = 100
# FFmpeg opens any text file as a video of a terminal, with this codec.
_TEXT_FOURCC = int.from_bytes(b"ansi", "little")


def list_images(directory: Path) -> list[Path]:
    """Return the image files by name, without hidden ones such as macOS's `._` metadata files."""
    try:
        with os.scandir(directory) as entries:
            names = [entry.name for entry in entries if entry.is_file()]
    except OSError as error:
        raise UserError(f"{directory}: {error.strerror}. Name a folder of pictures.") from None
    return [
        directory / name
        for name in sorted(names)
        if name.lower().endswith(IMAGE_SUFFIXES) and not name.startswith(".")
    ]


def read_image(path: Path) -> ImageArray:
    """Return the file's BGR image. Raises UserError if it is unreadable or too large."""
    return decode_image(read_encoded_image(path), path)


def read_encoded_image(path: Path) -> bytes:
    """Return the file's bytes after checking its header: a small file can decode to gigabytes."""
    try:
        with path.open("rb") as file:
            width, height = imagesize.get(file)
        if width <= 0:
            raise _build_image_error(path)
        if width * height > MAX_MEGAPIXELS * 1e6:
            raise UserError(
                f"{path}: {width}×{height} is over {MAX_MEGAPIXELS} megapixels. Scale it down."
            )
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None


def decode_image(data: bytes, path: Path, *, apply_exif_rotation: bool = True) -> ImageArray:
    """Return the BGR image. `path` names the file in the error message."""
    flags = cv2.IMREAD_COLOR | (0 if apply_exif_rotation else cv2.IMREAD_IGNORE_ORIENTATION)
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        image = None
    if image is None:
        raise _build_image_error(path)
    return image


def _build_image_error(path: Path) -> UserError:
    return UserError(f"{path}: not a picture that can be read. Save it as JPEG or PNG.")


def open_video(path: Path) -> cv2.VideoCapture:
    name = str(path.resolve())
    if escape_filename(name) != name:
        # OpenCV crashes on a name that contains surrogates.
        raise UserError(f"{escape_filename(name)}: the name is not UTF-8. Rename it.")
    video = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
    if not video.isOpened() or video.get(cv2.CAP_PROP_FOURCC) == _TEXT_FOURCC:
        raise build_video_error(path)
    return video


def build_video_error(path: Path) -> UserError:
    return UserError(f"{path}: not a video that can be read. Save it as H.264 in MP4.")


def escape_filename(text: str) -> str:
    """Escape the bytes of a file name that are not UTF-8, which JSON and SQLite cannot store."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def encode_jpeg(image: ImageArray, quality: int = 90) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def get_image_size(image: ImageArray) -> tuple[int, int]:
    """Return the width and height in pixels."""
    return image.shape[1], image.shape[0]


def convert_box_to_region(box: tuple[float, float, float, float], size: tuple[int, int]) -> Region:
    """Convert `box` from fractions of the image size to pixels."""
    left, top, right, bottom = (
        round(fraction * length) for fraction, length in zip(box, size * 2, strict=True)
    )
    return left, top, right, bottom


def crop_image(image: ImageArray, region: Region) -> ImageArray:
    """Return a view of the pixels in `region`."""
    left, top, right, bottom = region
    return image[top:bottom, left:right]


def resize_to_grey(image: ImageArray, width: int, height: int) -> ImageArray:
    """Average 16 source pixels for each output pixel, so the cost is independent of the input."""
    sampled = cv2.resize(image, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    grey = cv2.cvtColor(sampled, cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
