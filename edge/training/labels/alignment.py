"""Checks labels against their images, and resolves which pixel grid an export refers to.

For an image with an EXIF rotation, some tools write coordinates in the stored pixels and others in
the displayed ones, with the same declared size. Only the image's content tells them apart.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from edge.common.types.arrays import PointArray
from edge.common.types.errors import UserError
from edge.training.labels.importers.shapes import ImportedImage
from edge.training.labels.plausibility import compute_edge_contrast, detect_vulvas, overlaps_outline
from edge.vision.capture.images import read_image

# By EXIF orientation: the affine map from stored to displayed normalized coordinates.
_ORIENTATION_TRANSFORMS = {
    1: [[1, 0, 0], [0, 1, 0]],
    2: [[-1, 0, 1], [0, 1, 0]],
    3: [[-1, 0, 1], [0, -1, 1]],
    4: [[1, 0, 0], [0, -1, 1]],
    5: [[0, 1, 0], [1, 0, 0]],
    6: [[0, -1, 1], [1, 0, 0]],
    7: [[0, -1, 1], [-1, 0, 1]],
    8: [[0, 1, 0], [-1, 0, 1]],
}
_MAX_ASPECT_ERROR = 0.01
# The factor by which one reading's evidence must exceed that of every other.
_MIN_EVIDENCE_RATIO = 2.0
# A misplaced outline can lie on an edge by chance, so contrast decides only with this many.
_MIN_OUTLINES_FOR_CONTRAST = 4
_MAX_SAMPLED_IMAGES = 30
_Size = tuple[int, int]


def align_images(images: Sequence[ImportedImage]) -> list[ImportedImage]:
    """Return `images` with coordinates as fractions of each image as it is displayed.

    Raises UserError if a declared size does not fit its image, and the content does not decide.
    """
    groups: dict[tuple[_Size | None, _Size, int], list[ImportedImage]] = defaultdict(list)
    for image in images:
        if image.shapes:
            size, orientation = _read_size_and_orientation(image.path)
            groups[image.declared_size, size, orientation].append(image)
    aligned = [image for image in images if not image.shapes]
    for (declared_size, size, orientation), group in groups.items():
        transform = _select_transform(group, declared_size or size, size, orientation)
        aligned += [_transform_image(image, transform) for image in group]
    return aligned


def _select_transform(
    images: list[ImportedImage], declared_size: _Size, size: _Size, orientation: int
) -> PointArray:
    """Choose between the possible readings for images of one geometry, by their content."""
    scale_x, scale_y = np.divide(declared_size, size)
    has_same_aspect = abs(scale_x / scale_y - 1) < _MAX_ASPECT_ERROR
    transforms = [np.array(_ORIENTATION_TRANSFORMS[each]) for each in sorted({1, orientation})]
    if not has_same_aspect and declared_size != size[::-1]:
        # The pixel coordinates may be right, and only the declared size wrong.
        transforms.append(np.array([[scale_x, 0, 0], [0, scale_y, 0]]))
    if len(transforms) == 1:
        return transforms[0]
    if (index := _find_supported_transform(images[:_MAX_SAMPLED_IMAGES], transforms)) is not None:
        return transforms[index]
    if has_same_aspect:
        return transforms[0]
    raise UserError(
        f"{images[0].path}: its labels are for {declared_size[0]}×{declared_size[1]} pixels, but "
        f"the image is {size[0]}×{size[1]}. If it was rotated or cropped, save it upright, "
        "check its labels, and export them again."
    )


def _find_supported_transform(
    images: list[ImportedImage], transforms: list[PointArray]
) -> int | None:
    """Return the index that puts the most outlines on detections, or else on edges."""
    match_counts, contrasts = np.zeros((2, len(transforms)))
    for image in images:
        pixels = read_image(image.path)
        detections = detect_vulvas(pixels)
        for index, transform in enumerate(transforms):
            for shape in _transform_image(image, transform).shapes:
                outline = shape.get_outline()
                match_counts[index] += any(
                    overlaps_outline(each, outline, pixels) for each in detections
                )
                contrasts[index] += compute_edge_contrast(pixels, outline)
    has_enough_outlines = sum(len(image.shapes) for image in images) >= _MIN_OUTLINES_FOR_CONTRAST
    for scores in (match_counts, contrasts * has_enough_outlines):
        second_best, best = np.sort(scores)[-2:]
        if best > _MIN_EVIDENCE_RATIO * second_best:
            return int(np.argmax(scores))
    return None


def _transform_image(image: ImportedImage, transform: PointArray) -> ImportedImage:
    def transform_points(points: PointArray | None) -> PointArray | None:
        return None if points is None else points @ transform[:, :2].T + transform[:, 2]

    shapes = [
        replace(
            shape,
            outline=transform_points(shape.outline),
            keypoints=transform_points(shape.keypoints),
        )
        for shape in image.shapes
    ]
    return replace(image, shapes=shapes)


def _read_size_and_orientation(path: Path) -> tuple[_Size, int]:
    """Return the displayed size and the EXIF orientation, from the header alone."""
    try:
        with Image.open(path) as image:
            (width, height), tag = image.size, image.getexif().get(ExifTags.Base.Orientation)
    except (OSError, Image.DecompressionBombError):
        raise UserError(
            f"{path}: not a picture that can be read. Save it as JPEG or PNG."
        ) from None
    orientation = tag if tag in _ORIENTATION_TRANSFORMS else 1
    is_transposed = _ORIENTATION_TRANSFORMS[orientation][0][0] == 0
    return (height, width) if is_transposed else (width, height), orientation
