"""Selects the fastest CPU copies of a model's networks that preserve its accuracy."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from edge.common.system.files import replace_file
from edge.common.types.arrays import ImageArray
from edge.common.types.errors import UserError
from edge.features.sow.measurement.vulva import measure_all_vulvas
from edge.training.evaluation.evaluate import Evaluation, evaluate_model
from edge.training.examples import Example
from edge.training.optimization.export import quantize_copy, write_cpu_copy
from edge.vision.inference.letterbox import Letterbox
from edge.vision.inference.model_card import read_card, write_card
from edge.vision.inference.models import (
    get_cpu_copy_path,
    list_network_files,
    load_model_directory,
    load_network,
)
from edge.vision.inference.yolo import ModelInputs, Yolo

log = logging.getLogger(__name__)

# Returns the same (example, sow id) pairs on every call.
ExampleSource = Callable[[], Iterable[tuple[Example, str | None]]]

# YOLOv8n is 12 MB. For the narrow networks, under 1 MB, the speedup does not justify the error.
_MIN_INT8_MODEL_BYTES = 4e6
# Each network may exhaust the error budget, so those that affect sizes least go first.
_INT8_ORDER = ("segment", "locate", "pose")
_CALIBRATION_IMAGE_COUNT = 60
# Applies to the mean error, which is more stable than the median on a few dozen images.
_MAX_ERROR_RATIO = 1.15
_MIN_MEASURED_RATIO = 0.97
_MAX_MAP_LOSS = 0.015


def optimize_model(model_directory: Path, examples: ExampleSource, subject: str) -> Evaluation:
    """Write validated CPU copies, and return the resulting model's evaluation.

    The evaluation's check is also saved in the model card. Copies are built in a temporary
    directory, so an interrupted run changes nothing.
    """
    card = read_card(model_directory)
    originals = list_network_files(model_directory)
    try:
        with TemporaryDirectory(prefix=".trial-", dir=model_directory) as name:
            staging_directory = Path(name)
            for path in originals:
                shutil.copyfile(path, staging_directory / path.name)
            write_card(staging_directory, card)
            evaluation = _build_validated_copies(staging_directory, examples, subject)
            for copy in map(get_cpu_copy_path, originals):
                if (staging_directory / copy.name).exists():
                    replace_file(copy, (staging_directory / copy.name).read_bytes())
                else:
                    copy.unlink(missing_ok=True)
        write_card(model_directory, msgspec.structs.replace(card, check=evaluation.check))
    except OSError as error:
        raise UserError(f"{model_directory}: cannot be written: {error.strerror}") from None
    return evaluation


def _build_validated_copies(
    model_directory: Path, examples: ExampleSource, subject: str
) -> Evaluation:
    """Keep only the copies that preserve accuracy, and return the evaluation with them."""

    def evaluate_copies() -> Evaluation:
        return evaluate_model(
            load_model_directory(model_directory, use_unchecked_copies=True), examples(), subject
        )

    reference = evaluate_copies()
    if not reference.check.measured:
        log.warning("The model gets no CPU copies: it measured nothing, so none can be checked.")
        return reference
    copies = {
        path.stem: get_cpu_copy_path(path)
        for path in list_network_files(model_directory)
        if _try_write_cpu_copy(path)
    }
    if not is_accuracy_preserved(best := evaluate_copies(), reference):
        log.warning("The CPU copies measure worse than the originals, and are left out.")
        for copy in copies.values():
            copy.unlink()
        return reference
    large_copies = {
        role: copy for role, copy in copies.items() if copy.stat().st_size > _MIN_INT8_MODEL_BYTES
    }
    for role, calibration_inputs in _record_calibration_inputs(
        model_directory, large_copies, examples
    ).items():
        float32_bytes = large_copies[role].read_bytes()
        is_written = _try_write_network(
            large_copies[role], partial(quantize_copy, large_copies[role], calibration_inputs)
        )
        if is_written and is_accuracy_preserved(candidate := evaluate_copies(), reference):
            best = candidate
        else:
            failure = "measures worse in" if is_written else "cannot be put into"
            log.warning("%s.onnx %s int8, and stays in 32 bits.", role, failure)
            large_copies[role].write_bytes(float32_bytes)
    return best


def is_accuracy_preserved(candidate: Evaluation, reference: Evaluation) -> bool:
    candidate_check, reference_check = candidate.check, reference.check
    errors = (candidate.width, reference.width), (candidate.length, reference.length)
    return (
        candidate_check.measured >= _MIN_MEASURED_RATIO * reference_check.measured
        and all(a and b and a.mean_px <= _MAX_ERROR_RATIO * b.mean_px for a, b in errors)
        and candidate.map50 >= reference.map50 - _MAX_MAP_LOSS
        and (
            candidate_check.find_failure_reason() is None
            or reference_check.find_failure_reason() is not None
        )
    )


def _try_write_cpu_copy(original: Path) -> bool:
    if not (
        is_written := _try_write_network(
            get_cpu_copy_path(original), partial(write_cpu_copy, original)
        )
    ):
        log.warning("%s gets no CPU copy: it is not plain YOLOv8 in 32 bits.", original.name)
    return is_written


def _try_write_network(copy: Path, write: Callable[[], None]) -> bool:
    """Call `write`, and delete `copy` if that fails or the network does not load."""
    try:
        write()
        load_network(copy)
    except OSError:
        raise
    except Exception:  # noqa: BLE001 - an unsupported graph can raise any exception
        copy.unlink(missing_ok=True)
    return copy.exists()


def _record_calibration_inputs(
    model_directory: Path, copies: dict[str, Path], examples: ExampleSource
) -> dict[str, list[ModelInputs]]:
    """Record each network's inputs during measurement, to calibrate the int8 ranges."""
    recorders = {role: _InputRecorder(copies[role]) for role in _INT8_ORDER if role in copies}
    recording = replace(load_model_directory(model_directory), **recorders)  # type: ignore[arg-type]
    for example, _ in islice(examples(), _CALIBRATION_IMAGE_COUNT if recorders else 0):
        measure_all_vulvas(recording, example.image)
    return {
        role: recorder.recorded_inputs
        for role, recorder in recorders.items()
        if recorder.recorded_inputs
    }


class _InputRecorder(Yolo):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.recorded_inputs: list[ModelInputs] = []

    def prepare_inputs(
        self, image: ImageArray, min_score: float, size: int | None
    ) -> tuple[ModelInputs, Letterbox]:
        inputs, box = super().prepare_inputs(image, min_score, size)
        self.recorded_inputs.append(inputs)
        return inputs, box
