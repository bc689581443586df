"""Read-only queries of one cow's activity, for the panel."""

from dataclasses import dataclass
from functools import cache, partial

from edge.common.config.schema import Config
from edge.common.types.times import DAY
from edge.engine.store.database import Database
from edge.features.cow import inactivity_alerts, store
from edge.features.cow.baseline import BASELINE_DAYS
from edge.features.cow.bins import BinCache
from edge.features.cow.chart_series import ChartSeries, build_chart_series
from edge.features.cow.identity.store import load_animal_bins
from edge.features.cow.measures import MEASURES
from edge.features.cow.watermarks import WatermarkTable


@dataclass(frozen=True)
class CowActivity:
    state: inactivity_alerts.SensorState
    last_reading: float
    # One per measure that the cow has, the most informative first.
    all_series: list[ChartSeries]


def load_cow_activity(
    db: Database, config: Config, animal: str, day_count: int = 28
) -> CowActivity | None:
    """Load the `day_count` days up to the latest reading of `animal`, or None without data."""
    watermarks = store.load_watermarks(db)
    watermark = watermarks.get(animal)
    if watermark is None:
        return None
    bins = BinCache(cache(partial(load_animal_bins, db, animal)))
    bins.get_or_add_row(animal)
    end = int(watermark.last // DAY) + 1
    day_range = range(end - day_count - BASELINE_DAYS, end)
    names = bins.list_measures(day_range)
    if not names:
        return None
    start = max(watermark.first, (end - day_count) * DAY)
    all_series = [
        build_chart_series(
            measure, bins.get_hourly_bins(name, day_range), day_range.start
        ).trim_to_range(start, watermark.last)
        for name, measure in MEASURES.items()
        if name in names
    ]
    state = inactivity_alerts.get_sensor_state(
        watermark, WatermarkTable(BinCache(), watermarks).get_herd_time(), config
    )
    return CowActivity(state, watermark.last, all_series)
