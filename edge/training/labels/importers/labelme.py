"""labelme's format: a JSON file beside each image, with the image's name."""

from __future__ import annotations

from pathlib import Path, PureWindowsPath

import msgspec
import numpy as np

from edge.common.types.errors import UserError
from edge.training.labels.importers.shapes import (
    ImportedImage,
    ImportedShape,
    Pixels,
    decode_file,
)


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None


class _LabelmeFile(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str
    image_width: Pixels
    image_height: Pixels


def read_labelme(path: Path, paths_by_stem: dict[str, list[Path]]) -> ImportedImage:
    """Read the file of one image. `paths_by_stem` lists the images by name without suffix."""
    content = decode_file(path, _LabelmeFile)
    declared_path = PureWindowsPath(content.image_path)
    matches = paths_by_stem.get(path.stem) or paths_by_stem.get(declared_path.stem, [])
    if len(matches) > 1:
        expected_path = path.parent.joinpath(*declared_path.parts).resolve()
        matches = [each for each in matches if each.resolve() == expected_path]
    if len(matches) != 1:
        raise UserError(f"{path}: cannot tell which image it is for. Put the image beside it.")
    size = content.image_width, content.image_height
    shapes = [
        ImportedShape(
            shape.label,
            f"{path}, shape {number}",
            np.reshape(shape.points, (-1, 2)) / size
            if shape.shape_type in (None, "polygon")
            else None,
        )
        for number, shape in enumerate(content.shapes, 1)
    ]
    return ImportedImage(matches[0], shapes, size)
