"""Collects varied images of a farm's sows as training data, in one directory for each sow."""

import logging
import shutil
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

import cv2

from edge.common.system.files import replace_file
from edge.common.system.logging_utils import ThrottledLogger
from edge.common.types.arrays import ImageArray
from edge.common.types.times import MINUTE, to_datetime
from edge.vision.capture.images import encode_jpeg
from edge.vision.capture.motion import create_thumbnail, has_changed
from edge.vision.labels.collection import (
    REQUIRED_SOW_COUNT,
    count_collected_images,
    get_collection_directory,
)

_throttled_log = ThrottledLogger(logging.getLogger(__name__))

_MAX_IMAGES_PER_SOW = 20
# An image must differ from each saved image of that sow by this time and mean grey level.
_MIN_INTERVAL_S = 20 * MINUTE
_MIN_MEAN_DIFFERENCE = 4
_MIN_FREE_DISK_BYTES = 500_000_000


class TrainingImageCollector:
    def __init__(self, data_dir: Path, required_image_count: int) -> None:
        self.directory = get_collection_directory(data_dir)
        self._required_image_count = required_image_count
        self._previous_thumbnails: dict[str, ImageArray] = {}
        self._saved_thumbnails: dict[str, list[tuple[float, ImageArray]]] = defaultdict(list)

    def add_candidate(self, sow: str, time: float, image: ImageArray) -> None:
        """Save `image` if the sow is moving, it is no near-duplicate, and more are required."""
        thumbnail = create_thumbnail(image)
        previous_thumbnail = self._previous_thumbnails.get(sow)
        self._previous_thumbnails[sow] = thumbnail
        # Motion stands in for posture: a standing sow keeps moving, and a lying one does not.
        is_moving = previous_thumbnail is None or has_changed(thumbnail, previous_thumbnail)
        if is_moving and self._is_novel(sow, time, thumbnail) and self._needs_images():
            self._save_image(sow, time, image, thumbnail)

    def describe_progress(self) -> str:
        counts = count_collected_images(self.directory)
        missing_count = max(counts.missing_sow_count, counts.required_count - counts.image_count)
        if counts.labelled_count >= counts.required_count:
            return "Next, run `penside model update` on a PC."
        if not (missing_count and self._required_image_count):
            return "Next, label its pictures on the panel's Cameras page, or with `penside label`."
        sow_count = counts.missing_sow_count
        suffix = f", with at least {sow_count} more sows among them" if sow_count else ""
        return f"It collects pictures in {self.directory}, and needs {missing_count} more{suffix}."

    def _needs_images(self) -> bool:
        counts = count_collected_images(self.directory)
        return self._required_image_count > 0 and (
            counts.image_count < self._required_image_count or counts.missing_sow_count > 0
        )

    def _is_novel(self, sow: str, time: float, thumbnail: ImageArray) -> bool:
        min_l1_distance = _MIN_MEAN_DIFFERENCE * thumbnail.size
        return all(
            abs(time - saved_time) >= _MIN_INTERVAL_S
            and cv2.norm(thumbnail, saved_thumbnail, cv2.NORM_L1) > min_l1_distance
            for saved_time, saved_thumbnail in self._saved_thumbnails[sow]
        )

    def _save_image(self, sow: str, time: float, image: ImageArray, thumbnail: ImageArray) -> None:
        directory = self.directory / f"sow-{quote(sow, safe='')[:200]}"
        max_count = max(_MAX_IMAGES_PER_SOW, self._required_image_count / REQUIRED_SOW_COUNT)
        try:
            directory.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(directory).free <= _MIN_FREE_DISK_BYTES:
                _throttled_log.log_warning(
                    "disk", "the disk is nearly full: no images are collected"
                )
            elif _count_images(directory) < max_count:
                replace_file(
                    directory / f"{to_datetime(time):%Y%m%dT%H%M%SZ}.jpg", encode_jpeg(image, 95)
                )
                self._saved_thumbnails[sow].append((time, thumbnail))
        except OSError as error:
            _throttled_log.log_warning("disk", "%s: %s", directory, error.strerror)


def _count_images(directory: Path) -> int:
    return sum(1 for _ in directory.glob("*.jpg"))
