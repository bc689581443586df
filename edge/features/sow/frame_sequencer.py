"""Decides which frames reach the stall trackers, so that a wrong time costs only its frame."""

from copy import copy
from typing import NamedTuple

from msgspec import Struct

from edge.common.config.camera import Camera
from edge.common.types.camera import FrameResult
from edge.common.types.confirmed_time import ConfirmedTime, Tolerances
from edge.common.types.times import HOUR, MINUTE
from edge.engine.processor import ProcessorContext
from edge.engine.store.key_value import get_value, set_value
from edge.features.sow.types import StallOccupancy

# A frame this far ahead could end an episode or a baseline, so it waits for confirmation.
_MAX_UNCONFIRMED_GAP_S = 12 * HOUR
_MAX_HELD_FRAMES = 2


class _State(Struct):
    clock: ConfirmedTime
    # The stalls' occupancies before the last gap, in case the times after it prove wrong.
    before_gap: dict[str, StallOccupancy] = {}


class SequencedFrames(NamedTuple):
    frames: list[FrameResult]
    # The occupancies to resume from, for stalls whose last frames had a wrong time.
    rewound: dict[str, StallOccupancy]


class FrameSequencer:
    """The confirmed time of one camera, and the frames that wait for it."""

    def __init__(
        self, context: ProcessorContext, camera: Camera, occupancies: dict[str, StallOccupancy]
    ) -> None:
        last_time = max((occupancy.time for occupancy in occupancies.values()), default=0)
        self._context, self._key = context, f"camera_clock/{camera.name}"
        step_s = max(2 * camera.every_s, MINUTE)
        self._tolerances = Tolerances(step_s, step_s)
        self._state = get_value(context.db, self._key, _State) or _State(ConfirmedTime(last_time))
        self._last_time = last_time
        self._held_frames: list[FrameResult] = []

    def get_retention_time(self) -> float:
        return self._state.clock.get_retention_time()

    def add_frame(
        self, frame: FrameResult, occupancies: dict[str, StallOccupancy]
    ) -> SequencedFrames:
        """Return the frames to process now, in time order. `occupancies` are the camera's."""
        clock, previous_time = self._state.clock, self._state.clock.time
        clock.observe_timestamps([(frame.time, "")], self._tolerances, self._context.now())
        reference_time = max(self._last_time, clock.time) or frame.time
        frames, rewound = [frame], {}
        if frame.time > reference_time + _MAX_UNCONFIRMED_GAP_S:
            self._held_frames.append(frame)
            self._drop_held_frames(keep_count=_MAX_HELD_FRAMES)
            frames = []
        elif frame.time == self._last_time or frame.time <= previous_time <= clock.time:
            self._count_dropped("late", frame, "is no newer than the one before")
            frames = []
        elif frame.time < self._last_time:
            rewound = {s: self._rewind_occupancy(s, o, frame.time) for s, o in occupancies.items()}
        elif self._held_frames and frame.time > self._last_time + _MAX_UNCONFIRMED_GAP_S:
            self._state.before_gap = {stall: copy(o) for stall, o in occupancies.items()}
            frames[:0] = {held.time: held for held in self._pop_held_before(frame.time)}.values()
        if frames:
            self._last_time = frame.time
            self._drop_held_frames()
        set_value(self._context.db, self._key, self._state)
        return SequencedFrames(frames, rewound)

    def _pop_held_before(self, time: float) -> list[FrameResult]:
        frames = sorted((f for f in self._held_frames if f.time < time), key=lambda f: f.time)
        self._held_frames = [frame for frame in self._held_frames if frame.time >= time]
        return frames

    def _rewind_occupancy(self, stall: str, current: StallOccupancy, time: float) -> StallOccupancy:
        """Return the occupancy as it was at `time`, as far as that is known."""
        saved = self._state.before_gap.get(stall)
        is_before_gap = saved and saved.time < time < current.time - _MAX_UNCONFIRMED_GAP_S
        occupancy = copy(saved if saved and is_before_gap else current)
        occupancy.time, occupancy.outlook = min(occupancy.time, time), None
        occupancy.since, occupancy.seen = min(occupancy.since, time), min(occupancy.seen, time)
        if (occupancy.empty_since or 0) > time:
            occupancy.empty_since = None
        if (occupancy.last_flagged or 0) > time + _MAX_UNCONFIRMED_GAP_S:
            occupancy.episode = occupancy.last_flagged = None
        return occupancy

    def _drop_held_frames(self, keep_count: int = 0) -> None:
        while len(self._held_frames) > keep_count:
            self._count_dropped("future", self._held_frames.pop(0), "is far ahead of the others")

    def _count_dropped(self, reason: str, frame: FrameResult, problem: str) -> None:
        message = f"A picture from {frame.camera} {problem}. Check its clock."
        self._context.counters.count_dropped(FrameResult.kind, reason, example=message)
