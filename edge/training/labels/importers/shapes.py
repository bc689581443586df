"""The shapes that every importer returns. They are validated only if their class is used."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
import numpy as np

from edge.common.types.arrays import PointArray
from edge.common.types.errors import UserError
from edge.training.labels.keypoints import derive_keypoints, derive_outline, sort_keypoints

_T = TypeVar("_T")
Pixels = Annotated[int, msgspec.Meta(gt=0, le=20_000)]
# How far a point may lie outside its image, as a fraction of the image's size.
_MAX_OVERHANG = 0.1


@dataclass(frozen=True)
class ImportedShape:
    """An annotation with coordinates normalized by the image's declared width and height."""

    name: str
    # The file and the line or annotation number, for error messages.
    location: str
    outline: PointArray | None = None
    # Four points in any order.
    keypoints: PointArray | None = None

    def get_outline(self) -> PointArray:
        """Return the outline, derived from the keypoints if needed. Raises UserError if neither."""
        outline = self.outline
        if outline is None and self.keypoints is not None:
            outline = derive_outline(sort_keypoints(self.keypoints))
        if outline is None or len(outline) < 3 or np.ptp(outline, axis=0).min() == 0:
            raise UserError(
                f"{self.location}: has neither a polygon nor four keypoints. Draw its outline, "
                "and export it as polygons, not as boxes or compressed masks."
            )
        return outline

    def compute_geometry(self) -> tuple[PointArray, PointArray]:
        """Return the outline and the keypoints. Raises UserError if they are off the image."""
        outline, keypoints = self.get_outline(), self.keypoints
        points = outline if keypoints is None else np.vstack([outline, keypoints])
        if not (np.abs(points - 0.5) < 0.5 + _MAX_OVERHANG).all():
            raise UserError(f"{self.location}: lies outside its image. Export it again.")
        return outline, derive_keypoints(outline) if keypoints is None else sort_keypoints(
            keypoints
        )


@dataclass(frozen=True)
class ImportedImage:
    path: Path
    shapes: list[ImportedShape]
    # The width and height that the export states, if its format has them.
    declared_size: tuple[int, int] | None = None


def select_visible_keypoints(keypoints: PointArray) -> PointArray | None:
    """Return the x and y of four keypoints, or None unless there are four and all are visible."""
    return keypoints[:, :2] if len(keypoints) == 4 and keypoints[:, 2:].all() else None


def decode_file(path: Path, value_type: type[_T]) -> _T:
    decode = msgspec.json.decode if path.suffix.lower() == ".json" else msgspec.yaml.decode
    try:
        return decode(path.read_text(encoding="utf-8-sig"), type=value_type, strict=False)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise UserError(f"{path}: {error}. Export the labels again.") from error
