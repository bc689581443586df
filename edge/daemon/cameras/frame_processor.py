"""Checks one camera's frames for faults, then measures them or collects them for training."""

import logging
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from edge.common.config.calibration import load_calibration, load_default_curves
from edge.common.config.camera import Camera
from edge.common.config.schema import Config
from edge.common.system.files import read_modification_time
from edge.common.types.arrays import ImageArray
from edge.common.types.camera import FrameProblem, FrameResult, StallObservation
from edge.common.types.errors import UserError
from edge.features.sow.measurement.stall_measurer import CameraMeasurer
from edge.vision.capture.frame import Frame
from edge.vision.capture.images import convert_box_to_region, crop_image, get_image_size
from edge.vision.capture.motion import (
    FreezeDetector,
    create_thumbnail,
    has_changed,
    is_dark,
    is_uniform,
)
from edge.vision.capture.training_images import TrainingImageCollector
from edge.vision.inference.models import Models, load_models, read_installed_id

log = logging.getLogger(__name__)

FAULT_MESSAGES: dict[FrameProblem, str] = {
    "dark": "the picture is dark. Check the lights, and that nothing covers the lens.",
    "frozen": "it sends the same picture again and again. Switch it off and on.",
    "dirty": "the picture is hazy. Clean the lens, and check the focus.",
    "moved": (
        "it has been knocked, or something blocks its view. "
        "Clear the view, or fix the camera in place and tap the stalls' corners on the panel."
    ),
}
UNIFORM_IMAGE_MESSAGE = (
    "the picture is one flat colour. Check that nothing covers the lens, and that the camera's "
    "privacy mask is off."
)


class ModelCache:
    """Holds the loaded models, and reloads them after an install unless the new ones fail."""

    def __init__(self, config: Config, on_load: Callable[[], None] = lambda: None) -> None:
        self._data_dir = config.data_dir
        self._on_load = on_load
        # None is the id of the bundled model, so the initial value must differ from it.
        self._attempted_id: str | None = ""
        self._models: Models | None = None
        self._error_message = ""

    def get_models(self) -> Models:
        """Raises UserError if no model has ever loaded."""
        if (model_id := read_installed_id(self._data_dir)) != self._attempted_id:
            self._attempted_id = model_id
            self._on_load()
            try:
                self._models = load_models(self._data_dir)
                log.info("model %s runs on %s", self._models.id, self._models.provider)
            except UserError as error:
                self._error_message = str(error)
                log.error("%s", error)
        if self._models is None:
            raise UserError(self._error_message)
        return self._models


def explain_disabled_alerts(camera: Camera, models: Models) -> str | None:
    """Return why `models` may raise no alerts for `camera`, or None if they may."""
    reason = None if camera.simulated else models.card.find_failure_reason()
    return reason and f"the model raises no alerts, because {reason}."


class FrameProcessor:
    def __init__(
        self,
        camera: Camera,
        config: Config,
        model_cache: ModelCache,
        collector: TrainingImageCollector,
    ) -> None:
        self.camera = camera
        self._config = config
        self._model_cache = model_cache
        self._collector = collector
        self._calibration_path = camera.get_calibration_path(config.data_dir)
        self._freeze_detector = FreezeDetector() if camera.kind != "recording" else None
        self._measurer: CameraMeasurer | None = None
        self._measurer_key: object = None
        self._thumbnails: dict[str, ImageArray] = {}

    def process_frame(self, frame: Frame, stall_animals: Mapping[str, str]) -> FrameResult:
        """`stall_animals` has the animal id for each stall whose occupant is known."""
        result = self._measure_frame(frame, stall_animals)
        if result.problem in FAULT_MESSAGES:
            self._thumbnails = {}
            return result
        return replace(result, motion=self._detect_motion(frame))

    def _detect_motion(self, frame: Frame) -> dict[str, bool]:
        """Return whether each stall changed since the previous frame."""
        size, previous = get_image_size(frame.image), self._thumbnails
        self._thumbnails = {
            stall: create_thumbnail(crop_image(frame.image, convert_box_to_region(box, size)))
            for stall, box in self.camera.boxes.items()
        }
        return {
            stall: has_changed(thumbnail, previous[stall])
            for stall, thumbnail in self._thumbnails.items()
            if stall in previous
        }

    def _measure_frame(self, frame: Frame, stall_animals: Mapping[str, str]) -> FrameResult:
        try:
            models = self._model_cache.get_models()
        except UserError as error:
            return self._reject_frame(frame, None, "no_model", str(error))
        thumbnail = create_thumbnail(frame.image)
        if is_dark(thumbnail):
            return self._reject_frame(frame, models, "dark")
        if is_uniform(thumbnail):
            return self._reject_frame(frame, models, "dirty", UNIFORM_IMAGE_MESSAGE)
        if self._freeze_detector and self._freeze_detector.is_frozen(frame.time, thumbnail):
            return self._reject_frame(frame, models, "frozen")
        if reason := explain_disabled_alerts(self.camera, models):
            self._collect_images(frame, stall_animals)
            if models.card.needs_recheck:
                return self._measure_unvalidated(frame, models, "recheck", reason)
            note = f"{reason} {self._collector.describe_progress()}"
            return self._measure_unvalidated(frame, models, "collecting", note)
        try:
            measurer = self._get_measurer(get_image_size(frame.image), models)
        except UserError as error:
            return self._reject_frame(frame, models, "uncalibrated", str(error))
        result = measurer.measure_frame(frame.time, frame.image)
        if isinstance(result, str):
            return self._reject_frame(frame, models, result)
        return FrameResult(
            frame.time,
            self.camera.name,
            result,
            setup=measurer.setup,
            provider=models.provider,
            file=frame.file,
        )

    def _measure_unvalidated(
        self, frame: Frame, models: Models, problem: FrameProblem, note: str
    ) -> FrameResult:
        """Reject the frame, but attach its sizes, so that the panel shows that the set-up works."""
        rejected = self._reject_frame(frame, models, problem, note)
        try:
            measurer = self._get_measurer(get_image_size(frame.image), models)
        except UserError:
            return rejected
        result = measurer.measure_frame(frame.time, frame.image)
        if isinstance(result, str):
            return self._reject_frame(frame, models, result) if result == "moved" else rejected
        sizes = {each.stall: each.sizes for each in result if each.sizes}
        return replace(rejected, unvalidated_sizes=sizes)

    def _get_measurer(self, size: tuple[int, int], models: Models) -> CameraMeasurer:
        """Return the measurer, rebuilt if the size, the models or the calibration file changed."""
        path = self._calibration_path
        key = size, models.id, read_modification_time(path)
        if self._measurer is None or self._measurer_key != key:
            calibration = load_calibration(self.camera, self._config.data_dir, size)
            typical_sizes = load_default_curves().resting
            settings = self._config.sows
            self._measurer = CameraMeasurer(
                self.camera, calibration, models, settings, typical_sizes
            )
            self._measurer_key = key
        return self._measurer

    def _collect_images(self, frame: Frame, stall_animals: Mapping[str, str]) -> None:
        for stall, box in self.camera.boxes.items():
            crop = crop_image(frame.image, convert_box_to_region(box, get_image_size(frame.image)))
            self._collector.add_candidate(stall_animals.get(stall, stall), frame.time, crop)

    def _reject_frame(
        self, frame: Frame, models: Models | None, fault: FrameProblem, note: str = ""
    ) -> FrameResult:
        return FrameResult(
            frame.time,
            self.camera.name,
            tuple(StallObservation(stall, "unknown", fault) for stall in self.camera.boxes),
            fault,
            note or FAULT_MESSAGES[fault],
            provider=models.provider if models else None,
            file=frame.file,
        )
