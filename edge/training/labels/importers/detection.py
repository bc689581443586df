"""Finds the export in a directory, and reads it in its format."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from edge.common.types.errors import UserError
from edge.training.labels.importers.coco import read_coco
from edge.training.labels.importers.labelme import read_labelme
from edge.training.labels.importers.shapes import ImportedImage
from edge.training.labels.importers.yolo import CLASS_LIST_NAMES, find_label_file, read_yolo
from edge.vision.capture.media_files import list_files_recursively
from edge.vision.labels.label_file import LABEL_SUFFIX

_YAML_SUFFIXES = (".yaml", ".yml")
_ANNOTATION_SUFFIXES = (".json", ".xml", ".csv", ".txt")


def read_export(path: Path, image_paths: list[Path]) -> list[ImportedImage]:
    """Read the export that `path` is or contains. Return an empty list if there is none."""
    suffixes = (*_YAML_SUFFIXES, *_ANNOTATION_SUFFIXES, ".names")
    files = [path] if path.is_file() else list_files_recursively(path, suffixes)
    metadata_paths = [
        *(file for file in files if _has_content(file, _YAML_SUFFIXES, b"names")),
        *(file for file in files if file.name.lower() in CLASS_LIST_NAMES),
    ]
    has_yolo_labels = any(find_label_file(image).exists() for image in image_paths)
    if metadata_paths and has_yolo_labels:
        return read_yolo(metadata_paths[0], image_paths)
    paths_by_stem = defaultdict(list)
    for image_path in image_paths:
        paths_by_stem[image_path.stem].append(image_path)
    images = []
    for file in files:
        if _has_content(file, (".json",), b'"images"'):
            images += read_coco(file, image_paths)
        elif _has_content(file, (".json",), b'"imagePath"'):
            images.append(read_labelme(file, paths_by_stem))
    if has_yolo_labels and not images:
        raise UserError(
            f"{path}: has YOLO label files, but data.yaml is missing. Add one that lists the "
            "classes in order, as `names: [vulva]`."
        )
    return images


def find_unread_annotation_file(directory: Path) -> Path | None:
    """Return a file that may hold labels, in a directory from which none could be read."""
    files = list_files_recursively(directory, _ANNOTATION_SUFFIXES)
    return next(
        (file for file in files if file.stat().st_size and not file.name.endswith(LABEL_SUFFIX)),
        None,
    )


def _has_content(path: Path, suffixes: tuple[str, ...], marker: bytes) -> bool:
    return path.suffix.lower() in suffixes and marker in path.read_bytes()
