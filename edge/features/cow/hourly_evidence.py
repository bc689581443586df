"""Evidence of heat for each hour of a day, from sensors that report at least every four hours."""

import numpy as np

from edge.common.types.times import HOUR
from edge.features.cow.baseline import BASELINE_DAYS, Baseline
from edge.features.cow.bins import BinCache
from edge.features.cow.calibration import ScoreSample
from edge.features.cow.evidence import Evidence
from edge.features.cow.measures import MEASURES
from edge.features.cow.period_cache import PeriodCache
from edge.features.cow.records import RecordIndex
from edge.features.cow.score_models import ScoreModel

# Yesterday, today, and one more day for late uploads.
_MAX_CACHED_DAYS = 3
# Adjacent hours share most of their window, so a sample takes every fourth hour of its day.
_IS_SAMPLED_COLUMN = (np.arange(48) >= 24) & (np.arange(48) % 4 == 3)


class HourlyEvidenceBuilder:
    """Builds and caches `Evidence` with 48 columns: the previous day, then the evaluated day.

    A baseline uses only complete earlier days, so only a late reading invalidates it.
    """

    def __init__(self, bins: BinCache, records: RecordIndex, model: ScoreModel) -> None:
        self._bins = bins
        self._records = records
        self._model = model
        self._baselines = PeriodCache[dict[str, Baseline]](_MAX_CACHED_DAYS)
        self._evidence = PeriodCache[Evidence](_MAX_CACHED_DAYS)
        self._cache_key = (0, 0)

    def invalidate_day(self, day: int) -> None:
        """Discard what depends on the bins of `day`."""
        self._baselines.invalidate_range(day + 1, day + 1 + BASELINE_DAYS)
        self._evidence.invalidate_range(day, day + 1 + BASELINE_DAYS)

    def get_evidence(self, day: int) -> Evidence:
        cache_key = (self._records.herd.revision, self._bins.row_capacity)
        if cache_key != self._cache_key:
            self._cache_key = cache_key
            self._evidence.clear()
        return self._evidence.get_or_build(day, self._build_evidence)

    def build_sample(self, day: int) -> ScoreSample:
        if not self._bins.list_measures([day]):
            return ScoreSample.from_evidence([])
        return ScoreSample.from_evidence([(self.get_evidence(day), _IS_SAMPLED_COLUMN)])

    def _build_evidence(self, day: int) -> Evidence:
        days = (day - 1, day)
        present = self._bins.list_measures(days)
        deviations = {
            name: self._get_baseline(day, name).compute_deviation(
                self._bins.get_hourly_bins(name, days)
            )
            for name in MEASURES
            if name in present
        }
        is_reported = np.concatenate(
            [self._bins.get_reported_mask(each_day) for each_day in days], axis=1
        )
        # Some sensors report every second hour.
        is_reported[:, 1:] |= is_reported[:, :-1].copy()
        hour_ends = ((day - 1) * 24 + np.arange(1.0, 49)) * HOUR
        return Evidence.from_deviations(
            deviations, is_reported, self._records.compute_state(hour_ends), self._model
        )

    def _get_baseline(self, day: int, measure: str) -> Baseline:
        baselines = self._baselines.get_or_build(day, lambda _: {})
        if measure not in baselines or len(baselines[measure].expected) != self._bins.row_capacity:
            hourly_bins = self._bins.get_hourly_bins(measure, range(day - BASELINE_DAYS, day))
            baselines[measure] = Baseline.from_bins(MEASURES[measure], hourly_bins).pool_variance()
        return baselines[measure]
