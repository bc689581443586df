"""A directory on a PC, as the labelling page's image source."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edge.features.sow.label_proposals import propose_labels, to_annotation
from edge.training.labels.keypoints import derive_keypoints
from edge.vision.capture.images import encode_jpeg, get_image_size, read_image
from edge.vision.capture.media_files import list_files_recursively
from edge.vision.inference.models import Models
from edge.vision.labels.label_file import Annotation, Point

if TYPE_CHECKING:
    from edge.training.labelling.sam_segmenter import SamSegmenter


class DirectoryImageSource:
    required_count: int | None = None

    def __init__(self, directory: Path, models: Models, segmenter: SamSegmenter | None) -> None:
        self.directory = directory
        self.segment_point: Callable[[Path, Point], list[Annotation]] | None = (
            partial(_segment_point, segmenter) if segmenter else None
        )
        self._models = models
        self._paths = list_files_recursively(directory)

    def list_images(self) -> list[Path]:
        return self._paths

    def rank_images(self) -> list[Path]:
        """Return the images by name, including those that were added since the last call."""
        self._paths = list_files_recursively(self.directory)
        return self._paths

    def read_jpeg(self, path: Path) -> bytes:
        """Re-encode, so that the orientation matches training and TIFFs can be displayed."""
        return encode_jpeg(read_image(path), 95)

    def propose_marks(self, path: Path) -> list[Annotation]:
        return propose_labels(self._models, read_image(path)).marks


def _segment_point(segmenter: SamSegmenter, path: Path, point: Point) -> list[Annotation]:
    size = get_image_size(read_image(path))
    return [
        to_annotation("vulva", outline, derive_keypoints(outline), size)
        for outline in segmenter.predict_outlines(path, size, np.clip(point, 0, 1) * size - 0.5)
        if np.ptp(outline, axis=0).min() > 1
    ]
