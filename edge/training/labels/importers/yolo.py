"""YOLO exports: a text file for each image, and class names in data.yaml or classes.txt."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from edge.common.types.errors import UserError
from edge.training.labels.importers.shapes import (
    ImportedImage,
    ImportedShape,
    decode_file,
    select_visible_keypoints,
)

log = logging.getLogger(__name__)

CLASS_LIST_NAMES = ("classes.txt", "obj.names")


class _Metadata(msgspec.Struct):
    names: list[str | int] | dict[int, str | int]
    kpt_shape: tuple[int, int] | None = None


def read_yolo(metadata_path: Path, image_paths: list[Path]) -> list[ImportedImage]:
    """Read a YOLO export. As in Ultralytics, an image without a label file is a negative."""
    if metadata_path.name.lower() in CLASS_LIST_NAMES:
        metadata = _Metadata([line.strip() for line in _read_lines(metadata_path)])
    else:
        metadata = decode_file(metadata_path, _Metadata)
    names = metadata.names if isinstance(metadata.names, dict) else dict(enumerate(metadata.names))
    label_paths = {path: find_label_file(path) for path in image_paths}
    _validate_pairing(label_paths)
    return [
        ImportedImage(image_path, list(_read_shapes(label_path, names, metadata.kpt_shape)))
        for image_path, label_path in label_paths.items()
    ]


def find_label_file(image_path: Path) -> Path:
    parts = list(image_path.with_suffix(".txt").parts)
    if "images" in parts:
        parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
    return Path(*parts) if Path(*parts).exists() else image_path.with_suffix(".txt")


def _validate_pairing(label_paths: dict[Path, Path]) -> None:
    """Raise UserError if an image may have lost its label file, and would count as a negative."""
    counts = Counter(filter(Path.exists, label_paths.values()))
    for path, count in counts.items():
        if count > 1:
            raise UserError(f"{path}: {count} images have this name. Keep the labelled one.")
    directories = {path.parent for path in counts if "labels" in path.parts}
    orphans = sorted(
        path
        for directory in directories
        for path in directory.glob("[!.]*.[tT][xX][tT]")
        if path not in counts and path.name.lower() not in CLASS_LIST_NAMES
    )
    unpaired = [image for image, label_path in label_paths.items() if label_path not in counts]
    if orphans and unpaired:
        raise UserError(
            f"{orphans[0]} has no image, and {unpaired[0]} has no label file. "
            "Give them the same name, or delete that label file."
        )
    for path in orphans:
        log.warning("%s has no image, and is skipped", path)


def _read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8-sig", errors="replace").splitlines() if path.exists() else []


def _read_shapes(
    path: Path, names: dict[int, str | int], keypoint_shape: tuple[int, int] | None
) -> Iterator[ImportedShape]:
    for number, line in enumerate(_read_lines(path), 1):
        if not line.strip():
            continue
        location = f"{path}, line {number}"
        try:
            class_index, *fields = line.split()
            name, values = str(names[int(class_index)]), np.array(fields, float)
            if len(values) == 4:
                yield ImportedShape(name, location)
            elif keypoint_shape:
                keypoints = select_visible_keypoints(values[4:].reshape(keypoint_shape))
                yield ImportedShape(name, location, keypoints=keypoints)
            else:
                yield ImportedShape(name, location, values.reshape(-1, 2))
        except (KeyError, ValueError):
            raise UserError(
                f"{location}: expected a listed class's number, then x y pairs. Export it again."
            ) from None
