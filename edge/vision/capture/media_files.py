"""Iterates over the images and video frames under a path."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2

from edge.common.types.arrays import ImageArray
from edge.common.types.errors import UserError
from edge.vision.capture.images import IMAGE_SUFFIXES, build_video_error, open_video, read_image

_VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".avi", ".wmv", ".flv", ".mkv", ".webm"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".h264", ".h265", ".mjpeg", ".mjpg"),
)


class MediaFrame(NamedTuple):
    path: Path
    frame_index: int | None
    """The zero-based index in a video, or None for an image file."""
    image: ImageArray
    progress_fraction: float
    """The fraction of the file that has been read, including this frame."""


def list_files_recursively(directory: Path, suffixes: Sequence[str] = IMAGE_SUFFIXES) -> list[Path]:
    """Return the matching files in all subdirectories, sorted by path, without hidden ones."""
    return sorted(
        path
        for path in directory.rglob("*")
        if path.suffix.lower() in suffixes
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(directory).parts)
    )


def list_media_files(path: Path) -> list[Path]:
    if not path.exists():
        raise UserError(f"{path}: no such file or folder.")
    files = (
        list_files_recursively(path, (*IMAGE_SUFFIXES, *_VIDEO_SUFFIXES))
        if path.is_dir()
        else [path]
    )
    if not files:
        raise UserError(f"{path}: holds no pictures or videos. JPEG, PNG and MP4 can be read.")
    return files


def iter_media_frames(path: Path, stride: int = 1) -> Iterator[MediaFrame]:
    """Yield the image, or one in `stride` frames of the video."""
    if path.suffix.lower() in IMAGE_SUFFIXES:
        yield MediaFrame(path, None, read_image(path), 1.0)
        return
    video = open_video(path)
    frame_count, frame_index = video.get(cv2.CAP_PROP_FRAME_COUNT), 0
    try:
        while video.grab():
            if frame_index % stride == 0 and (image := video.retrieve()[1]) is not None:
                yield MediaFrame(
                    path, frame_index, image, (frame_index + 1) / max(frame_count, frame_index + 1)
                )
            frame_index += 1
    finally:
        video.release()
    if frame_index == 0:
        raise build_video_error(path)
