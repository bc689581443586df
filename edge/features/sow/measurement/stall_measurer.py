"""Turns a calibrated camera's frame into one observation per stall, in centimetres."""

from hashlib import blake2b

import numpy as np

from edge.common.config.calibration import Calibration, VulvaSizes
from edge.common.config.camera import Camera
from edge.common.config.sow import SowSettings
from edge.common.types.arrays import ImageArray, PointArray
from edge.common.types.camera import FrameProblem, Posture, StallObservation
from edge.common.types.errors import UserError
from edge.features.sow.measurement.rump_descriptor import compute_rump_descriptor
from edge.features.sow.measurement.vulva import Vulva, measure_vulva
from edge.vision.capture.images import convert_box_to_region, crop_image, encode_jpeg
from edge.vision.capture.motion import MotionGate
from edge.vision.capture.reference_view import ReferenceView, ViewComparison
from edge.vision.geometry.projection import CameraProjection
from edge.vision.inference.models import Models

# A size outside these ranges is a false detection, or a sitting sow with a wrong distance.
_WIDTH_RANGE_CM = (1.5, 9)
_LENGTH_RANGE_CM = (2.5, 13)
# A dirty lens blurs the vulva's outline long before the reference view comparison fails.
_MAX_CONSECUTIVE_BLURRED = 20


class CameraMeasurer:
    """Measures all stalls of one camera, and detects a moved camera or a dirty lens."""

    def __init__(
        self,
        camera: Camera,
        calibration: Calibration,
        models: Models,
        settings: SowSettings,
        typical_sizes: VulvaSizes,
    ) -> None:
        projection, self._reference_view = build_camera_geometry(calibration, settings)
        self._stalls = [
            StallMeasurer(name, box, calibration.lens.size, projection, models, typical_sizes)
            for name, box in camera.boxes.items()
        ]
        self._fault: FrameProblem | None = None
        self._blurred_count = 0
        self.setup = compute_setup_fingerprint(
            models.id, calibration, settings.vulva_height_m, camera.distance
        )

    def measure_frame(
        self, time: float, frame: ImageArray
    ) -> tuple[StallObservation, ...] | FrameProblem:
        """Return an observation per stall, or the camera's fault. Skip stalls without motion."""
        changed_stalls = [stall for stall in self._stalls if stall.has_changed(time, frame)]
        if not changed_stalls:
            return self._fault or tuple(
                stall.build_unchanged_observation() for stall in self._stalls
            )
        comparison = self._reference_view.compare_image(frame)
        self._fault = classify_camera_fault(comparison)
        if self._fault:
            return self._fault
        observations = tuple(
            stall.measure_stall(frame, comparison)
            if stall in changed_stalls
            else stall.build_unchanged_observation()
            for stall in self._stalls
        )
        if any(observation.sizes for observation in observations):
            self._blurred_count = 0
        self._blurred_count += sum(
            observation.rejection_reason == "blur" for observation in observations
        )
        self._fault = "dirty" if self._blurred_count >= _MAX_CONSECUTIVE_BLURRED else None
        return self._fault or observations


def compute_setup_fingerprint(
    model_id: str, calibration: Calibration, vulva_height_m: float, distance_source: str
) -> str:
    """Hash everything that a measured size depends on.

    The hash is stored with each occupancy, and a different one resets the sow's baseline. The
    hashed text is therefore a storage format: keep it byte for byte, whatever the class names.
    """
    lens, pose = calibration.lens, calibration.pose
    assert pose, "a calibration without a pose cannot measure"
    text = (
        f"(('{model_id}', "
        f"Lens(size={lens.size}, fx={lens.fx}, fy={lens.fy}, cx={lens.cx}, cy={lens.cy}, "
        f"distortion={lens.distortion}), "
        f"Pose(height_m={pose.height_m}, pitch_deg={pose.pitch_deg}, yaw_deg={pose.yaw_deg}, "
        f"roll_deg={pose.roll_deg}), "
        f"{vulva_height_m}), '{distance_source}')"
    )
    return blake2b(text.encode(), digest_size=6).hexdigest()


def build_camera_geometry(
    calibration: Calibration, settings: SowSettings
) -> tuple[CameraProjection, ReferenceView]:
    if calibration.pose is None or calibration.view is None:
        raise UserError(
            f"only the lens of {calibration.camera} is calibrated. "
            f"Go on with `penside calibrate stall --camera {calibration.camera}`."
        )
    projection = CameraProjection(calibration.lens, calibration.pose, settings.vulva_height_m)
    return projection, ReferenceView(calibration.view)


def classify_camera_fault(comparison: ViewComparison) -> FrameProblem | None:
    # Check haze first: it hides the edges, which would also be reported as a moved camera.
    return "dirty" if comparison.is_hazy else "moved" if comparison.has_moved else None


class StallMeasurer:
    """Measures one stall's region, and keeps its last posture and vulva box."""

    def __init__(
        self,
        name: str,
        box: tuple[float, float, float, float],
        size: tuple[int, int],
        projection: CameraProjection,
        models: Models,
        typical_sizes: VulvaSizes,
    ) -> None:
        self._name, self._box, self._projection, self._models = name, box, projection, models
        self._region = convert_box_to_region(box, size)
        expected = projection.predict_size_px(typical_sizes, self._region)
        self._expected_px = expected[1] if expected else None
        self._motion_gate = MotionGate()
        self._last_box: PointArray | None = None
        self._posture: Posture = "unknown"

    def has_changed(self, time: float, frame: ImageArray) -> bool:
        return self._motion_gate.has_motion(time, crop_image(frame, self._region))

    def build_unchanged_observation(self) -> StallObservation:
        return StallObservation(self._name, self._posture, "still")

    def measure_stall(self, frame: ImageArray, comparison: ViewComparison) -> StallObservation:
        result = measure_vulva(self._models, frame, self._region, self._last_box, self._expected_px)
        self._last_box = result.box
        rejection_reason: str | None = result.rejection_reason
        if result.box is not None:
            self._posture = "lying" if rejection_reason == "lying" else "standing"
        elif rejection_reason == "empty" and comparison.is_floor_visible(self._box):
            self._posture = "empty"
        else:
            # The models detect vulvas, not sows, so no detection does not imply an empty stall.
            self._posture, rejection_reason = (
                "unknown",
                "hidden" if rejection_reason == "empty" else rejection_reason,
            )
        if result.vulva is None:
            return StallObservation(self._name, self._posture, rejection_reason)
        return self._build_sized_observation(frame, result.vulva)

    def _build_sized_observation(self, frame: ImageArray, vulva: Vulva) -> StallObservation:
        centre = self._projection.locate_vulva(np.mean(vulva.keypoints[::2], axis=0))
        if centre is None:
            return StallObservation(self._name, "standing", "slanted")
        sizes = self._projection.compute_sizes(centre, vulva.keypoints, vulva.outline)
        if not (
            _WIDTH_RANGE_CM[0] < sizes.width_cm < _WIDTH_RANGE_CM[1]
            and _LENGTH_RANGE_CM[0] < sizes.length_cm < _LENGTH_RANGE_CM[1]
        ):
            return StallObservation(self._name, "standing", "implausible")
        return StallObservation(
            self._name,
            "standing",
            sizes=sizes,
            jpeg=encode_jpeg(self._projection.crop_rectified_vulva(frame, centre), quality=80),
            markings=compute_rump_descriptor(frame, self._projection, centre),
        )
