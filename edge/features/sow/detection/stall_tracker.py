"""Tracks one stall's sow: learns a baseline, and opens and closes swelling episodes."""

from collections.abc import Callable
from dataclasses import dataclass

from edge.common.config.schema import Config
from edge.common.types.alerts import Finding
from edge.common.types.camera import StallObservation, VulvaDimensions
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.features.herd.registry import Herd
from edge.features.sow.detection import heat_probability
from edge.features.sow.detection.alerts import build_swelling_finding
from edge.features.sow.detection.baseline import (
    BaselineComparison,
    compare_to_baseline,
    has_baseline,
)
from edge.features.sow.detection.change_point import find_change_point
from edge.features.sow.detection.gap_step import has_unexplained_jump
from edge.features.sow.detection.reidentification import RumpHistory
from edge.features.sow.detection.size_bins import SizeBins
from edge.features.sow.types import (
    ForecastState,
    HeatForecast,
    SizeIncrease,
    StallOccupancy,
    SwellingEpisode,
)

# Retention of posture counts and rump descriptors.
APPEARANCE_HISTORY_S = 5 * DAY
# After this long without an observation, the sow may have been replaced.
_MAX_UNOBSERVED_S = DAY
# Each other sign of heat lowers the z-score threshold (`sows.clearness`) by this much.
_Z_SCORE_DISCOUNT_PER_SIGN = 0.25
_RESOLVED_BELOW_PERCENT = 1.5
_MAX_EPISODE_S = 4 * DAY
_MIN_EPISODE_INTERVAL_S = 7 * DAY


@dataclass(frozen=True)
class TrackerUpdate:
    forecast: HeatForecast
    # Set while an episode is open and recent measurements exist.
    finding: Finding | None


class StallTracker:
    """Swelling detector for one stall.

    To restore one, pass the stored occupancy, then add the stored sizes, rump descriptors and
    posture counts.
    """

    def __init__(
        self,
        stall: str,
        occupancy: StallOccupancy,
        config: Config,
        herd: Herd,
        is_swollen: Callable[[SizeIncrease], bool],
    ) -> None:
        self.stall, self.occupancy = stall, occupancy
        self._settings, self._zone = config.sows, config.timezone
        self._herd, self._is_swollen = herd, is_swollen
        self._size_bins = SizeBins()
        self._rump_history = RumpHistory()
        self._posture_counts: dict[int, tuple[int, int]] = {}

    def screen_observation(self, time: float, observation: StallObservation) -> StallObservation:
        """Reject `observation` as sitting if it is implausibly small for this sow."""
        if observation.sizes and self._size_bins.is_implausibly_small(time, observation.sizes):
            return StallObservation(self.stall, "lying", "sitting")
        return observation

    def add_observation(
        self, time: float, observation: StallObservation, setup: str
    ) -> TrackerUpdate | None:
        """Add an observation. Calls must be in `time` order.

        Return an update on each new bin, on a change of occupant or episode, and at least hourly.
        """
        occupancy = self.occupancy
        since, episode = occupancy.since, occupancy.episode
        self._update_occupancy(time, observation, setup)
        if observation.posture in ("standing", "lying"):
            self.count_posture(int(time // HOUR), observation.posture == "standing")
        is_new_bin = observation.sizes is not None and self.add_sizes(time, observation.sizes)
        if observation.markings:
            self.add_rump_descriptor(time, observation.markings)
        if is_new_bin and (arrival_time := self._find_replacement_time()):
            self._reset_baseline(arrival_time)
        is_due = occupancy.outlook is None or time // HOUR != occupancy.outlook.time // HOUR
        if is_new_bin or is_due or (since, episode) != (occupancy.since, occupancy.episode):
            return self._evaluate_swelling(time)
        return None

    def add_sizes(self, time: float, sizes: VulvaDimensions) -> bool:
        return self._size_bins.add_sizes(time, sizes)

    def add_rump_descriptor(self, time: float, descriptor: bytes) -> None:
        self._rump_history.add_descriptor(time, descriptor)

    def count_posture(self, hour: int, is_standing: bool, frame_count: int = 1) -> None:
        if hour not in self._posture_counts:
            self._evict_posture_counts(hour * HOUR - APPEARANCE_HISTORY_S)
        standing_count, total_count = self._posture_counts.get(hour, (0, 0))
        self._posture_counts[hour] = (
            standing_count + frame_count * is_standing,
            total_count + frame_count,
        )

    def _update_occupancy(self, time: float, observation: StallObservation, setup: str) -> None:
        """Reset the baseline if the occupant or the camera setup may have changed."""
        occupancy = self.occupancy
        occupancy.time = time
        if (animal := self._herd.resolve_stall(self.stall, time)) != occupancy.animal:
            # Moves are often recorded days late: keep the bins since the recorded arrival.
            times = reversed([occupancy.since, *self._size_bins.times])
            arrival_time = time
            for bin_time in times:
                if self._herd.resolve_stall(self.stall, bin_time) != animal:
                    break
                arrival_time = bin_time
            occupancy.animal = animal
            self._reset_baseline(arrival_time)
        if setup and setup != occupancy.setup:
            occupancy.setup = setup
            self._reset_baseline(time)
        if observation.posture == "empty":
            occupancy.empty_since = occupancy.empty_since or time
        if (
            self._is_empty() or time - occupancy.seen > _MAX_UNOBSERVED_S
        ) and occupancy.seen >= occupancy.since:
            self._reset_baseline(time)
        if observation.posture in ("standing", "lying"):
            occupancy.seen, occupancy.empty_since = time, None

    def _find_replacement_time(self) -> float | None:
        change_point = find_change_point(self._size_bins)
        if change_point and change_point.is_confirmed(self._settings.step_percent):
            return change_point.time
        return self._rump_history.find_replacement_time()

    def _is_identity_ambiguous(self, now: float) -> bool:
        change_point = find_change_point(self._size_bins)
        return (
            self._rump_history.is_identity_ambiguous(now)
            or (change_point is not None and change_point.is_possible)
            or has_unexplained_jump(self._size_bins)
        )

    def _is_empty(self) -> bool:
        since = self.occupancy.empty_since
        return (
            since is not None
            and self.occupancy.time - since >= self._settings.empty_minutes * MINUTE
        )

    def _reset_baseline(self, since: float) -> None:
        self.occupancy.since = since
        self.occupancy.episode = self.occupancy.last_flagged = None
        self._size_bins.evict_before(since)
        self._rump_history.reset_from(since)
        self._evict_posture_counts(since)

    def _evict_posture_counts(self, before: float) -> None:
        entries = self._posture_counts.items()
        self._posture_counts = {hour: counts for hour, counts in entries if hour >= before // HOUR}

    def _evaluate_swelling(self, now: float) -> TrackerUpdate:
        """Open or close the episode, and update the heat forecast."""
        occupancy, learning_s = self.occupancy, self._settings.learning_hours * HOUR
        prior = heat_probability.compute_cycle_prior(
            self._herd.get_cycle(occupancy.animal, now), now, self._settings, self._zone
        )
        restless_reason = heat_probability.detect_restlessness(self._posture_counts, now)
        signs = [sign for sign in (prior.reason, restless_reason) if sign]
        baseline_end = occupancy.episode.baseline_end if occupancy.episode else None
        comparison = compare_to_baseline(self._size_bins, now, learning_s, baseline_end)

        if occupancy.episode and (
            prior.in_heat or _is_episode_over(occupancy.episode, comparison, now)
        ):
            occupancy.episode = None
        if (
            comparison
            and not prior.in_heat
            and self._should_open_episode(comparison, len(signs), now)
        ):
            occupancy.last_flagged = now
            occupancy.episode = SwellingEpisode(
                occupancy.animal, now, comparison.recent_start, comparison.baseline_end
            )

        occupancy.outlook = forecast = HeatForecast(
            stall=self.stall,
            animal=occupancy.animal,
            time=now,
            state=self._get_forecast_state(comparison, learning_s),
            rise=comparison.increase if comparison else None,
            probability=heat_probability.estimate_heat_probability(
                prior, comparison, restless_reason is not None
            ),
        )
        if occupancy.episode is None or comparison is None:
            return TrackerUpdate(forecast, None)
        trend = self._size_bins.compute_trend(occupancy.episode.baseline_end, comparison.baseline)
        finding = build_swelling_finding(
            occupancy.episode, forecast, comparison.increase, trend, prior, restless_reason
        )
        return TrackerUpdate(forecast, finding)

    def _should_open_episode(
        self, comparison: BaselineComparison, sign_count: int, now: float
    ) -> bool:
        last_flagged = self.occupancy.last_flagged
        return (
            (last_flagged is None or now - last_flagged >= _MIN_EPISODE_INTERVAL_S)
            and comparison.z_score
            >= self._settings.clearness - sign_count * _Z_SCORE_DISCOUNT_PER_SIGN
            and not self._is_identity_ambiguous(now)
            and self._is_swollen(comparison.increase)
        )

    def _get_forecast_state(
        self, comparison: BaselineComparison | None, learning_s: float
    ) -> ForecastState:
        if self._is_empty():
            return "empty"
        if self.occupancy.episode:
            return "swollen"
        if comparison:
            return "quiet"
        is_unobserved = self.occupancy.time - self.occupancy.seen > _MAX_UNOBSERVED_S
        return (
            "not_seen" if is_unobserved or has_baseline(self._size_bins, learning_s) else "learning"
        )


def _is_episode_over(
    episode: SwellingEpisode, comparison: BaselineComparison | None, now: float
) -> bool:
    is_resolved = comparison is not None and comparison.swelling_percent < _RESOLVED_BELOW_PERCENT
    return is_resolved or now - episode.flagged > _MAX_EPISODE_S
