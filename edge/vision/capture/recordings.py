"""Directories of images and video files, whose frames carry their own timestamps."""

import math
import re
import time
from collections import deque
from contextlib import suppress
from datetime import datetime, timezone, tzinfo
from functools import partial
from pathlib import Path

import cv2

from edge.common.config.camera import Camera
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.times import MINUTE
from edge.vision.capture.frame import FrameSource, PendingFrame, RecordingCursor
from edge.vision.capture.images import (
    build_video_error,
    decode_image,
    escape_filename,
    list_images,
    open_video,
    read_encoded_image,
)

_DATETIME_PATTERN = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_T ]| at )?(\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)(Z)?"
)
_EPOCH_PATTERN = re.compile(r"(?<!\d)([12]\d{9})(?:\d{3})?(?!\d)")
# A file that was modified more recently may still be uploading.
_MIN_FILE_AGE_S = 1.0
# Beyond this gap, seeking to a keyframe is faster than decoding the frames in between.
_SEEK_THRESHOLD_FRAMES = 250


def open_recording(camera: Camera, zone: tzinfo, cursor: RecordingCursor | None) -> FrameSource:
    path = Path(camera.source)
    if path.is_dir():
        return ImageDirectory(path, zone, cursor)
    if not path.exists():
        raise UnavailableError(
            f"there is no folder or video {path}. A camera's source is one of those, "
            "picamera, a device in /dev/v4l/by-id/ or an rtsp:// address."
        )
    return VideoFile(path, camera, zone, cursor)


def parse_filename_time(name: str, zone: tzinfo) -> float | None:
    """Parse names like 2027-01-02_08-30-00.jpg, IMG_20270102T083000Z.png or 1798878600.jpg."""
    if match := _DATETIME_PATTERN.search(name):
        year, month, day, hour, minute, second = map(int, match.groups()[:6])
        name_zone = timezone.utc if match[7] else zone
        try:
            return datetime(year, month, day, hour, minute, second, tzinfo=name_zone).timestamp()
        except ValueError:
            return None
    match = _EPOCH_PATTERN.search(name)
    return float(match[1]) if match else None


class ImageDirectory:
    """Yields every image in time order, including those that are added later."""

    def __init__(self, directory: Path, zone: tzinfo, cursor: RecordingCursor | None) -> None:
        self._directory = directory
        self._zone = zone
        self._cursor = cursor or (-math.inf, "")
        self._pending_files: deque[RecordingCursor] = deque()
        self._time_by_name: dict[str, float] = {}

    def fetch_frame(self) -> PendingFrame | None:
        if not self._pending_files:
            self._scan_directory()
        if not self._pending_files:
            return None
        frame_time, name = self._pending_files.popleft()
        self._cursor = frame_time, escape_filename(name)
        path = self._directory / name
        _wait_for_upload(path)
        decode = partial(decode_image, read_encoded_image(path), path)
        return PendingFrame(frame_time, decode, escape_filename(name), not self._pending_files)

    def close(self) -> None:
        pass

    def _scan_directory(self) -> None:
        try:
            self._time_by_name = {
                path.name: self._time_by_name.get(path.name) or self._read_frame_time(path)
                for path in list_images(self._directory)
            }
        except (UserError, OSError) as error:
            raise UnavailableError(f"the folder cannot be read: {error}") from None
        unread_files = sorted(
            (frame_time, name)
            for name, frame_time in self._time_by_name.items()
            if (frame_time, escape_filename(name)) > self._cursor
        )
        # An image from the future would move the cursor past all that are captured until then.
        max_time = time.time() + MINUTE
        self._pending_files.extend(file for file in unread_files if file[0] <= max_time)
        if unread_files and not self._pending_files:
            raise UnavailableError(
                f"{escape_filename(unread_files[0][1])} is dated in the future. "
                "Check the camera's clock, "
                "the box's, and `timezone` in the config."
            )

    def _read_frame_time(self, path: Path) -> float:
        return parse_filename_time(path.name, self._zone) or path.stat().st_mtime


class VideoFile:
    """Yields one frame for each `every_s` of video time."""

    def __init__(
        self, path: Path, camera: Camera, zone: tzinfo, cursor: RecordingCursor | None
    ) -> None:
        self._name = path.name
        self._capture = open_video(path)
        self._frame_rate = self._capture.get(cv2.CAP_PROP_FPS)
        if not self._frame_rate > 0:
            raise build_video_error(path)
        duration_s = max(0.0, self._capture.get(cv2.CAP_PROP_FRAME_COUNT)) / self._frame_rate
        start = camera.start.timestamp() if camera.start else parse_filename_time(path.name, zone)
        self._start_time = start or path.stat().st_mtime - duration_s
        self._stride = max(1, round(camera.every_s * self._frame_rate))
        self._decoder_index = 0
        self._target_index = 0
        if cursor and cursor[0] >= self._start_time:
            last_index = round((cursor[0] - self._start_time) * self._frame_rate)
            self._target_index = last_index + self._stride

    def fetch_frame(self) -> PendingFrame | None:
        if self._target_index - self._decoder_index > _SEEK_THRESHOLD_FRAMES:
            self._capture.set(cv2.CAP_PROP_POS_FRAMES, self._target_index)
            self._decoder_index = self._target_index
        while self._decoder_index <= self._target_index:
            if not self._capture.grab():
                return None
            self._decoder_index += 1
        frame_time = self._start_time + self._target_index / self._frame_rate
        self._target_index += self._stride
        return PendingFrame(frame_time, lambda: self._capture.retrieve()[1], self._name)

    def close(self) -> None:
        self._capture.release()


def _wait_for_upload(path: Path) -> None:
    # Reading the file reports the error.
    with suppress(OSError):
        while 0 <= (age_s := time.time() - path.stat().st_mtime) < _MIN_FILE_AGE_S:
            time.sleep(_MIN_FILE_AGE_S - age_s)
