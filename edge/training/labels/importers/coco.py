"""COCO exports: one JSON file for many images."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Annotated

import msgspec
import numpy as np

from edge.common.types.arrays import PointArray
from edge.common.types.errors import UserError
from edge.training.labels.importers.shapes import (
    ImportedImage,
    ImportedShape,
    Pixels,
    decode_file,
    select_visible_keypoints,
)
from edge.vision.inference.detection import find_largest_outline


class _CocoImage(msgspec.Struct):
    id: int | str
    file_name: str
    width: Pixels
    height: Pixels


class _CocoRle(msgspec.Struct):
    counts: list[Annotated[int, msgspec.Meta(ge=0)]] | str


class _CocoAnnotation(msgspec.Struct):
    image_id: int | str
    category_id: int
    segmentation: list[list[float]] | _CocoRle | None = None
    keypoints: list[float] = []


class _CocoCategory(msgspec.Struct):
    id: int
    name: str


class _Coco(msgspec.Struct):
    images: list[_CocoImage]
    annotations: list[_CocoAnnotation]
    categories: list[_CocoCategory]


def read_coco(path: Path, image_paths: list[Path]) -> list[ImportedImage]:
    coco = decode_file(path, _Coco)
    by_name = defaultdict(list)
    for image_path in image_paths:
        by_name[image_path.name].append(image_path)
    names = {category.id: category.name for category in coco.categories}
    images: dict[int | str, ImportedImage] = {}
    for image in coco.images:
        image_path = _find_coco_image(path, image, by_name)
        imported = ImportedImage(image_path, [], (image.width, image.height))
        if (other := images.setdefault(image.id, imported)) != imported:
            raise UserError(f"{path}: {other.path} and {image_path} have one id. Export it again.")
    for number, annotation in enumerate(coco.annotations, 1):
        location = f"{path}, annotation {number}"
        if annotation.image_id not in images or annotation.category_id not in names:
            raise UserError(f"{location}: its image or category is not listed. Export it again.")
        imported = images[annotation.image_id]
        assert imported.declared_size
        imported.shapes.append(
            _parse_shape(
                location, names[annotation.category_id], annotation, imported.declared_size
            )
        )
    return list(images.values())


def _find_coco_image(path: Path, image: _CocoImage, by_name: dict[str, list[Path]]) -> Path:
    declared_path = PureWindowsPath(image.file_name)
    matches = by_name.get(declared_path.name, [])
    if len(matches) > 1:
        matches = [
            candidate
            for candidate in matches
            if candidate.parts[-len(declared_path.parts) :] == declared_path.parts
        ]
    if len(matches) > 1:
        matches = [candidate for candidate in matches if path.parent in candidate.parents]
    if len(matches) != 1:
        raise UserError(
            f"{path}: cannot tell which file {image.file_name} is. "
            "Name the directory that contains both the labels and the images."
        )
    return matches[0]


def _parse_shape(
    location: str, name: str, annotation: _CocoAnnotation, size: tuple[int, int]
) -> ImportedShape:
    outline = keypoints = None
    try:
        if isinstance(annotation.segmentation, _CocoRle):
            outline = _decode_rle_outline(annotation.segmentation, size)
        elif annotation.segmentation:
            outline = np.reshape(max(annotation.segmentation, key=len), (-1, 2)) / size
        if annotation.keypoints:
            points = np.reshape(annotation.keypoints, (-1, 3)) / (*size, 1)
            keypoints = select_visible_keypoints(points)
    except ValueError:
        raise UserError(f"{location}: its shape cannot be read. Export it as polygons.") from None
    return ImportedShape(name, location, outline, keypoints)


def _decode_rle_outline(rle: _CocoRle, size: tuple[int, int]) -> PointArray | None:
    """Return the normalized outline, or None for a compressed or empty mask."""
    if isinstance(rle.counts, str):
        return None
    if sum(rle.counts) != size[0] * size[1]:
        raise ValueError("the RLE counts do not sum to the image's area")
    columns = np.repeat((np.arange(len(rle.counts)) % 2).astype(np.uint8), rle.counts)
    outline = find_largest_outline(columns.reshape(size).T.copy())
    return None if outline is None else (outline + 0.5) / size
