"""Rank the sows for the boar: the farm's calendar, updated by activity and by swelling."""

from datetime import tzinfo
from functools import cached_property, lru_cache
from statistics import geometric_mean

from edge.common.config.schema import Config
from edge.common.types.times import DAY, HOUR
from edge.engine.store.database import Database
from edge.features.cow.identity.store import load_animal_bins
from edge.features.herd.cycle import Cycle, count_calendar_days
from edge.features.herd.registry import Herd
from edge.features.sow.detection.activity import ACTIVITY_HISTORY_HOURS, compute_activity_ratio
from edge.features.sow.detection.heat_probability import compute_cycle_prior
from edge.features.sow.detection.weaning_calendar import CALENDAR_DAYS, fit_weaning_calendar
from edge.features.sow.store import load_forecasts, load_motion_fractions
from edge.features.sow.types import HeatForecast

_ACTIVITY_MEASURES = ("steps", "activity")


class BoarRanking:
    """Estimates each sow's probability of standing, from what is stored at time `now`."""

    def __init__(self, config: Config, db: Database, herd: Herd, now: float) -> None:
        self._config = config
        self._db = db
        self._herd = herd
        self._now = now

    def estimate_heat_probability(self, sow: str, cycle: Cycle) -> float:
        odds = _to_odds(self._estimate_prior(cycle))
        if forecast := self._forecasts.get(sow):
            # The camera's forecast is its own prior times its likelihood ratio.
            prior = self._compute_cycle_prior(cycle, forecast.time)
            odds *= _to_odds(forecast.probability) / _to_odds(prior)
        # Steps and motion measure the same thing, so together they count once.
        if ratios := self._list_activity_ratios(sow):
            odds *= geometric_mean(ratios)
        return odds / (1 + odds)

    @cached_property
    def _forecasts(self) -> dict[str, HeatForecast]:
        forecasts = load_forecasts(self._db)
        # One that compares no sizes has nothing to add to the calendar.
        return {
            each.animal: each for each in forecasts if self._now - each.time < DAY and each.rise
        }

    def _estimate_prior(self, cycle: Cycle) -> float:
        config, now = self._config, self._now
        if cycle.weaned is not None and cycle.last_heat is None:
            days = count_calendar_days(cycle.weaned, now, config.timezone)
            if 0 <= days <= CALENDAR_DAYS:
                return _fit_cached_calendar(
                    self._herd,
                    self._herd.revision,
                    now // DAY * DAY,
                    config.sows.heat_after_weaning_days,
                    config.timezone,
                )[days]
        return self._compute_cycle_prior(cycle, now)

    def _compute_cycle_prior(self, cycle: Cycle, at: float) -> float:
        return compute_cycle_prior(cycle, at, self._config.sows, self._config.timezone).probability

    def _list_activity_ratios(self, sow: str) -> list[float]:
        end_hour = int(self._now // HOUR)
        first_hour = end_hour - ACTIVITY_HISTORY_HOURS
        series: dict[str, dict[int, float]] = {}
        for each in load_animal_bins(self._db, sow, first_hour, end_hour):
            if each.measure in _ACTIVITY_MEASURES and each.total >= 0:
                level = each.total / each.minutes.bit_count()
                series.setdefault(each.measure, {})[each.hour] = level
        stall = self._herd.find_stall(sow, self._now) or sow
        series["motion"] = {
            hour: fraction
            for hour, fraction in load_motion_fractions(self._db, stall, first_hour, end_hour)
            if self._herd.resolve_stall(stall, hour * HOUR) == sow
        }
        ratios = (compute_activity_ratio(levels, end_hour) for levels in series.values())
        return [ratio for ratio in ratios if ratio]


@lru_cache(maxsize=1)
def _fit_cached_calendar(
    herd: Herd, _revision: int, now: float, mean_days: float, zone: tzinfo
) -> list[float]:
    return fit_weaning_calendar(map(herd.get_events, herd.get_animals()), now, mean_days, zone)


def _to_odds(probability: float) -> float:
    return probability / max(1 - probability, 1e-9)
