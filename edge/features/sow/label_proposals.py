"""The model's proposed labels, which a person confirms or corrects."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from edge.common.types.arrays import ImageArray, PointArray
from edge.common.types.errors import UserError
from edge.features.sow.measurement.vulva import MeasurementResult, measure_all_vulvas
from edge.vision.capture.images import get_image_size, read_image
from edge.vision.inference.models import Models, load_models
from edge.vision.labels.collection import Proposal
from edge.vision.labels.label_file import Annotation, AnnotationKind

_KIND_BY_REJECTION: dict[str | None, AnnotationKind] = {"tail": "covered", "lying": "lying"}
# A multiple of four, so that the top, right, bottom and left are among the points.
_ELLIPSE_POINT_COUNT = 36


def propose_labels(models: Models, image: ImageArray) -> Proposal:
    """Return every detection, also the rejected ones, and the outcome of the most central."""
    size, results = get_image_size(image), measure_all_vulvas(models, image)
    central_result = min(
        results,
        key=lambda each: 0 if each.box is None else abs(each.box[0] + each.box[2] - size[0]),
    )
    return Proposal(
        central_result.rejection_reason or "measured",
        [_convert_result(each, each.box, size) for each in results if each.box is not None],
    )


def propose_labels_for_files(data_dir: Path, paths: list[Path]) -> dict[Path, Proposal]:
    """Run the installed model on each readable image. The panel calls this in a child process."""
    models, proposals = load_models(data_dir), {}
    for path in paths:
        with suppress(UserError):
            proposals[path] = propose_labels(models, read_image(path))
    return proposals


def to_annotation(
    kind: AnnotationKind, outline: PointArray, keypoints: PointArray, size: tuple[int, int]
) -> Annotation:
    """Convert from pixels to normalized coordinates."""
    normalized_outline, normalized_keypoints = (
        np.clip((points + 0.5) / size, 0, 1).round(6).tolist() for points in (outline, keypoints)
    )
    return Annotation(kind, normalized_outline, normalized_keypoints)


def _convert_result(
    result: MeasurementResult, box: PointArray, size: tuple[int, int]
) -> Annotation:
    """A rejected detection has only a box, so its outline is the inscribed ellipse."""
    if result.vulva:
        return to_annotation("vulva", result.vulva.outline, result.vulva.keypoints, size)
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_POINT_COUNT, endpoint=False)
    directions = np.column_stack([np.sin(angles), -np.cos(angles)])
    outline = (box[:2] + box[2:]) / 2 + directions * (box[2:] - box[:2]) / 2
    kind = _KIND_BY_REJECTION.get(result.rejection_reason, "vulva")
    return to_annotation(kind, outline, outline[:: _ELLIPSE_POINT_COUNT // 4], size)
