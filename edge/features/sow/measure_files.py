"""Measures every vulva in image and video files, and optionally writes annotated copies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray
from edge.common.types.errors import UserError
from edge.features.sow.measurement.vulva import MeasurementResult, measure_all_vulvas
from edge.vision.capture.images import encode_jpeg, escape_filename
from edge.vision.capture.media_files import MediaFrame, iter_media_frames, list_media_files
from edge.vision.inference.models import Models

_GREEN, _ORANGE, _WHITE = (110, 225, 60), (40, 170, 255), (255, 255, 255)
_ANNOTATED_SUFFIX = ".measured.jpg"


@dataclass(frozen=True)
class Measurement:
    source: str
    frame: int | None
    width_px: float
    length_px: float
    perimeter_px: float
    keypoints: list[list[float]]


@dataclass
class MeasurementReport:
    """The output of `penside measure`. Field names are its JSON keys."""

    frames: int = 0
    measurements: list[Measurement] = field(default_factory=list)
    refused: Counter[str] = field(default_factory=Counter)
    unreadable: list[str] = field(default_factory=list)

    def add_frame(self, media_frame: MediaFrame, results: list[MeasurementResult]) -> None:
        self.frames += 1
        self.refused.update(
            result.rejection_reason for result in results if result.rejection_reason
        )
        source = escape_filename(str(media_frame.path))
        for vulva in (result.vulva for result in results if result.vulva):
            sizes = np.round([vulva.width_px, vulva.length_px, vulva.perimeter_px], 2).tolist()
            width, length, perimeter = sizes
            keypoints = vulva.keypoints.round(2).tolist()
            self.measurements.append(
                Measurement(source, media_frame.frame_index, width, length, perimeter, keypoints)
            )


def measure_files(
    models: Models,
    paths: Sequence[Path],
    frame_step: int,
    annotation_directory: Path | None,
    report_progress: Callable[[float], None],
) -> MeasurementReport:
    """Measure every `frame_step`-th frame of the files and directories in `paths`.

    An unreadable file inside a directory is skipped. Raises UserError if it is itself in `paths`,
    or if no file is readable.
    """
    candidates = (file for path in paths for file in list_media_files(path))
    files = [
        file for file in candidates if file in paths or not file.name.endswith(_ANNOTATED_SUFFIX)
    ]
    report = MeasurementReport()
    for file_index, file in enumerate(files):
        try:
            for media_frame in iter_media_frames(file, frame_step):
                results = measure_all_vulvas(models, media_frame.image)
                report.add_frame(media_frame, results)
                if annotation_directory:
                    _write_annotated_image(
                        annotation_directory, report.frames, media_frame, results
                    )
                report_progress((file_index + media_frame.progress_fraction) / len(files))
        except UserError as error:
            report.unreadable.append(escape_filename(str(error)))
            if file in paths or len(report.unreadable) == len(files):
                raise
        except OSError as error:
            raise UserError(f"--annotate {annotation_directory}: {error.strerror}.") from error
    return report


def _write_annotated_image(
    output_directory: Path,
    sequence_number: int,
    media_frame: MediaFrame,
    results: list[MeasurementResult],
) -> None:
    """Prefix the name with `sequence_number`, as names may repeat across directories."""
    frame_suffix = "" if media_frame.frame_index is None else f"-{media_frame.frame_index}"
    output_directory.mkdir(parents=True, exist_ok=True)
    for result in results:
        _draw_result(media_frame.image, result)
    path = (
        output_directory
        / f"{sequence_number:05}-{media_frame.path.stem}{frame_suffix}{_ANNOTATED_SUFFIX}"
    )
    path.write_bytes(encode_jpeg(media_frame.image))


def _draw_result(image: ImageArray, result: MeasurementResult) -> None:
    box = (10, 10, 10, 10) if result.box is None else result.box
    left, top, right, bottom = np.rint(box).astype(int).tolist()
    if vulva := result.vulva:
        text, colour = f"{vulva.width_px:.1f} x {vulva.length_px:.1f} px", _GREEN
        cv2.polylines(image, [np.rint(vulva.outline).astype(np.int32)], True, colour)
        for point in np.rint(vulva.keypoints).astype(int).tolist():
            cv2.circle(image, point, 2, _WHITE, cv2.FILLED)
    else:
        text, colour = str(result.rejection_reason), _ORANGE
        cv2.rectangle(image, (left, top), (right, bottom), colour)
    cv2.putText(image, text, (left, bottom + 24), cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, 2)
