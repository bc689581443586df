"""Camera readings, and the stored state of each camera."""

from typing import Literal

from msgspec import Struct, field

from edge.common.types.readings import Reading

Posture = Literal["standing", "lying", "empty", "unknown"]
# The reason why a whole frame was not measured.
FrameProblem = Literal[
    "dark", "frozen", "dirty", "moved", "uncalibrated", "no_model", "collecting", "recheck"
]
CameraCondition = FrameProblem | Literal["starting", "measuring", "ended", "silent"]

MARKINGS_SIDE = 32


class Range(Reading):
    """The distance from a range sensor next to the lens to the sow's rear."""

    kind = "range"

    stall: str
    distance_m: float


class VulvaDimensions(Struct, frozen=True):
    """A vulva's perspective-corrected dimensions, and its distance from the lens."""

    width_cm: float
    length_cm: float
    perimeter_cm: float
    distance_m: float

    def scale_to_distance(self, distance_m: float) -> "VulvaDimensions":
        """Return the sizes that the same pixel dimensions imply at `distance_m`."""
        scale = distance_m / self.distance_m
        return VulvaDimensions(
            self.width_cm * scale, self.length_cm * scale, self.perimeter_cm * scale, distance_m
        )


class StallObservation(Struct, frozen=True):
    """One stall in one frame: either `sizes` or a `rejection_reason`."""

    stall: str
    posture: Posture
    rejection_reason: str | None = None
    sizes: VulvaDimensions | None = None
    # A JPEG of the vulva, rectified and at a fixed scale.
    jpeg: bytes | None = None
    # The rump's brightness pattern: a `MARKINGS_SIDE` × `MARKINGS_SIDE` array of int8.
    markings: bytes | None = None

    @property
    def outcome(self) -> str:
        return self.rejection_reason or "measured"


class Backlog(Struct, frozen=True):
    """The frames of a recording that were read while its camera was not set up."""

    # The time and file name of the frame before the first of them.
    cursor: tuple[float, str] | None
    # The version of the set-up with which they were read.
    setup: str


class FrameResult(Reading):
    """The result of processing one frame from one camera."""

    kind = "camera"

    camera: str
    observations: tuple[StallObservation, ...]
    problem: FrameProblem | None = None
    # A description of `problem` and its fix, for the farmer.
    note: str = ""
    # A fingerprint of the models and calibration. Sizes from different setups are not comparable.
    setup: str = ""
    provider: str | None = None
    # The source file. Together with `time`, it is the resume position in a recording.
    file: str = ""
    # Set if this frame will be read again.
    backlog: Backlog | None = None
    # By stall, from a model that may not raise alerts. They are only shown on the panel.
    unvalidated_sizes: dict[str, VulvaDimensions] = field(default_factory=dict)
    # Whether each stall's image differs from the previous frame's. It needs no model.
    motion: dict[str, bool] = field(default_factory=dict)


class CameraListChange(Reading):
    """A camera or its stalls were added, changed or removed on the panel."""

    kind = "camera"
    is_counted = False


class CaptureFailure(Reading):
    """A camera returned no frame. `time` is wall-clock time, even for a recording."""

    kind = "camera"
    is_counted = False

    camera: str
    reason: Literal["ended", "silent"]
    note: str = ""


class MissedFrames(Reading):
    """Periods of `every_s` in which a live camera got no frame."""

    kind = "camera"
    is_counted = False

    camera: str
    count: int
    # True if the box had no capacity for them, and False if the camera did not deliver them.
    is_overload: bool


class CameraState(Struct, kw_only=True):
    """The stored state of one camera."""

    state: CameraCondition = "starting"
    since: float = 0.0
    note: str = ""
    frames: int = 0
    missed_frames: int = 0
    # The part of `missed_frames` that overload caused.
    skipped_frames: int = 0
    # The time, source file and inference provider of the last frame.
    time: float | None = None
    file: str = ""
    provider: str | None = None
    # Counts of stall observations by outcome: "measured" or a rejection reason.
    outcomes: dict[str, int] = {}
    # The state that the camera's open alert reports, and that alert's id.
    alerted: tuple[str, str] | None = None
    backlog: Backlog | None = None
    # The time, width_cm and length_cm of each stall's last measurement.
    last_sizes: dict[str, tuple[float, float, float]] = {}
