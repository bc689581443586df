"""Replaces the distance estimated from vulva height with a range sensor's reading."""

from collections import deque
from collections.abc import Iterable

from msgspec.structs import replace

from edge.common.types.camera import Range, StallObservation

_MAX_TIME_OFFSET_S = 5.0
# A reading that differs more from the estimated distance has hit a gate or another sow.
_MAX_RELATIVE_DIFFERENCE = 0.25
_MAX_READINGS_PER_STALL = 1200


class RangeBuffer:
    """Recent range readings of the stalls whose camera has `distance: range`."""

    def __init__(self, stalls: Iterable[str]) -> None:
        self._readings_by_stall: dict[str, deque[Range]] = {
            stall: deque(maxlen=_MAX_READINGS_PER_STALL) for stall in stalls
        }

    def add_reading(self, reading: Range) -> bool:
        """Buffer `reading`. Return False if its stall is not configured for range readings."""
        if is_configured := reading.stall in self._readings_by_stall:
            self._readings_by_stall[reading.stall].append(reading)
        return is_configured

    def apply_range(self, time: float, observation: StallObservation) -> StallObservation:
        """Rescale the observation's sizes to the range reading nearest to `time`.

        Without a valid reading it is rejected as `no_range`: the two distance sources must not be
        mixed.
        """
        if observation.sizes is None or observation.stall not in self._readings_by_stall:
            return observation
        readings = self._readings_by_stall[observation.stall]
        nearest = min(readings, key=lambda reading: abs(reading.time - time), default=None)
        if (
            nearest is None
            or abs(nearest.time - time) > _MAX_TIME_OFFSET_S
            or abs(nearest.distance_m / observation.sizes.distance_m - 1) > _MAX_RELATIVE_DIFFERENCE
        ):
            return StallObservation(observation.stall, observation.posture, "no_range")
        return replace(observation, sizes=observation.sizes.scale_to_distance(nearest.distance_m))
