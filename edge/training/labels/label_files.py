"""The labelled image type that all label formats are read into."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edge.training.examples import Example, Label
from edge.vision.capture.images import read_image
from edge.vision.labels.label_file import LabelFile


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    labels: list[Label]
    """Coordinates are normalized by the image's width and height."""
    sow: str | None = None
    """The sow or stall id, if the path contains one."""

    def load_example(self) -> Example:
        image = read_image(self.path)
        size = image.shape[1::-1]
        labels = [
            replace(
                label, outline=label.outline * size - 0.5, keypoints=label.keypoints * size - 0.5
            )
            for label in self.labels
        ]
        return Example(image, labels)

    def compute_digest(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:12]


def to_labelled_image(image_path: Path, label_file: LabelFile) -> LabelledImage:
    labels = [
        Label(
            annotation.kind,
            np.array(annotation.outline),
            np.array(annotation.keypoints),
            annotation.in_heat,
        )
        for annotation in label_file.marks
    ]
    return LabelledImage(image_path, labels)
