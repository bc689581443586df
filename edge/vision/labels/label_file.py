"""Penside's label file format: one JSON file beside each image."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from edge.common.system.files import replace_file
from edge.common.types.errors import UserError

LABEL_SUFFIX = ".penside.json"

_NormalizedCoordinate = Annotated[float, msgspec.Meta(ge=-1, le=2)]
Point = tuple[_NormalizedCoordinate, _NormalizedCoordinate]
"""Normalized by the image's width and height, from its top left corner."""
AnnotationKind = Literal["vulva", "covered", "lying"]


class Annotation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: AnnotationKind
    outline: Annotated[list[Point], msgspec.Meta(min_length=3, max_length=2000)]
    keypoints: tuple[Point, Point, Point, Point]
    in_heat: bool | None = None


class LabelFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    marks: list[Annotation]
    """Empty if the image contains no vulva."""
    version: Literal[1] = 1


def get_label_path(image_path: Path) -> Path:
    return image_path.with_name(image_path.name + LABEL_SUFFIX)


def read_label_file(image_path: Path) -> LabelFile | None:
    path = get_label_path(image_path)
    try:
        return msgspec.json.decode(path.read_bytes(), type=LabelFile) if path.exists() else None
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"{path}: {error}. Delete it and label the image again.") from error


def write_label_file(image_path: Path, label_file: LabelFile) -> None:
    replace_file(get_label_path(image_path), msgspec.json.encode(label_file))
