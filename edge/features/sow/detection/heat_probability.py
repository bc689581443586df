"""Heat probability: a prior from the breeding records, updated by posture and swelling."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timezone, tzinfo
from statistics import NormalDist

from edge.common.config.sow import SowSettings
from edge.common.types.messages import Message, make_message
from edge.common.types.times import DAY, HOUR
from edge.features.herd.cycle import HEAT_SPAN_S, Cycle, count_calendar_days
from edge.features.sow.detection.baseline import BaselineComparison

_HORIZON_DAYS = 2
# Heat starts 2.5 to 7 days after weaning, and a return 18 to 24 days after the last heat.
_WEANING_STD_DAYS = 1.1
_CYCLE_STD_DAYS = 1.5
_ON_TIME_FRACTION = 0.9
_RETURN_FRACTION = 0.12
_MIN_DUE_PROBABILITY = 0.15
_OFF_CYCLE_PROBABILITY = 0.02
_NO_RECORDS_PROBABILITY = 0.15

# Probability of a size increase within two days before heat, and at other times.
_SWOLLEN_BEFORE_HEAT = 0.5
_SWOLLEN_OTHERWISE = 0.01
_SWELLING_PERCENT = NormalDist(7, 6)

_MIN_POSTURE_FRAMES = 100
_RESTLESS_RATIO = 1.3
_RESTLESS_LIKELIHOOD_RATIO = 2.5

# Hour since the epoch to (standing frames, standing or lying frames).
PostureCounts = Mapping[int, tuple[int, int]]


@dataclass(frozen=True)
class CyclePrior:
    # Probability of standing heat within 48 hours, from the records alone.
    probability: float
    # Alert text for the day of the cycle, if a heat is due.
    reason: Message | None = None
    in_heat: bool = False


def compute_cycle_prior(
    cycle: Cycle, now: float, settings: SowSettings, zone: tzinfo = timezone.utc
) -> CyclePrior:
    """Return the probability that heat starts within `_HORIZON_DAYS`, given `cycle`."""
    if cycle.last_heat is not None and now - cycle.last_heat < HEAT_SPAN_S:
        return CyclePrior(_OFF_CYCLE_PROBABILITY, in_heat=True)
    if cycle.pregnant:
        return CyclePrior(_OFF_CYCLE_PROBABILITY)
    if cycle.last_heat is not None:
        since = cycle.last_heat
        heat_fraction = _RETURN_FRACTION if cycle.served else _ON_TIME_FRACTION
        onset = NormalDist(settings.cycle_days, _CYCLE_STD_DAYS)
    elif cycle.weaned is not None:
        since, heat_fraction = cycle.weaned, _ON_TIME_FRACTION
        onset = NormalDist(settings.heat_after_weaning_days, _WEANING_STD_DAYS)
    else:
        return CyclePrior(_NO_RECORDS_PROBABILITY)
    days = (now - since) / DAY
    onset_probability = onset.cdf(days + _HORIZON_DAYS) - onset.cdf(days)
    probability = max(
        _OFF_CYCLE_PROBABILITY,
        heat_fraction * onset_probability / (1 - heat_fraction * onset.cdf(days)),
    )
    if onset_probability < _MIN_DUE_PROBABILITY:
        return CyclePrior(probability)
    return CyclePrior(
        probability, _describe_cycle_day(cycle, count_calendar_days(since, now, zone))
    )


def _describe_cycle_day(cycle: Cycle, days: int) -> Message:
    if cycle.last_heat is None:
        return make_message("day {days} after weaning", days=days)
    if cycle.served:
        return make_message("day {days} after service", days=days)
    return make_message("day {days} after her last heat", days=days)


def detect_restlessness(postures: PostureCounts, now: float) -> Message | None:
    """Return alert text if the last 24 hours' standing fraction is clearly above baseline."""
    start_hour = int(now // HOUR) - 24
    standing_count, frame_count = _sum_posture_counts(postures, start_hour, start_hour + 24)
    baseline_standing_count, baseline_frame_count = _sum_posture_counts(
        postures, start_hour - 72, start_hour
    )
    # A partial day is not comparable with a full one, because sows stand at feeding time.
    if (
        min(frame_count, baseline_frame_count) < _MIN_POSTURE_FRAMES
        or min(postures) > start_hour - 23
    ):
        return None
    standing_fraction, baseline_fraction = (
        standing_count / frame_count,
        baseline_standing_count / baseline_frame_count,
    )
    if standing_fraction < max(_RESTLESS_RATIO * baseline_fraction, baseline_fraction + 0.05):
        return None
    return make_message("on her feet more than usual")


def estimate_heat_probability(
    prior: CyclePrior, comparison: BaselineComparison | None, is_restless: bool
) -> float:
    """Update the prior odds with the likelihood ratios of restlessness and swelling.

    Absence of swelling at most halves the odds, because some sows never swell.
    """
    odds = (
        prior.probability
        / (1 - prior.probability)
        * (_RESTLESS_LIKELIHOOD_RATIO if is_restless else 1)
    )
    if comparison and not prior.in_heat:
        swelling_percent = max(comparison.swelling_percent, 0)
        resting_density = NormalDist(0, comparison.standard_error).pdf(swelling_percent)
        swollen_density = _SWELLING_PERCENT.pdf(
            min(swelling_percent, _SWELLING_PERCENT.mean)
        ) * math.tanh(swelling_percent / 2)
        before_heat_density = (
            _SWOLLEN_BEFORE_HEAT * swollen_density + (1 - _SWOLLEN_BEFORE_HEAT) * resting_density
        )
        odds *= before_heat_density / (
            _SWOLLEN_OTHERWISE * swollen_density + (1 - _SWOLLEN_OTHERWISE) * resting_density
        )
    return odds / (1 + odds)


def _sum_posture_counts(postures: PostureCounts, after: int, through: int) -> tuple[int, int]:
    hours = [postures.get(hour, (0, 0)) for hour in range(after + 1, through + 1)]
    return sum(standing_count for standing_count, _ in hours), sum(
        frame_count for _, frame_count in hours
    )
