"""Simulate cow activity readings with heats at known times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from edge.common.types.arrays import FloatArray
from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR
from edge.features.cow.activity_columns import ActivityColumns
from edge.features.cow.measures import MEASURES

CYCLE_S = 21 * DAY
LEG_SENSOR_MEASURES = ("steps", "lying_s")


@dataclass(frozen=True)
class SimulatedHeat:
    animal: str
    onset: float
    hours: float = 14
    # The step count during the heat, as a multiple of the baseline.
    multiple: float = 3.5


@dataclass(frozen=True)
class GroupDisturbance:
    """An event that raises the activity of all cows at once, such as a pen move."""

    start: float
    hours: float = 8
    multiple: float = 3


@dataclass(frozen=True)
class CowRecording:
    columns: ActivityColumns
    heats: tuple[SimulatedHeat, ...]

    def to_readings(self) -> list[Activity]:
        """Return the readings as structs, in time order."""
        return self.columns.to_readings()


def generate_heat_cycles(
    names: Sequence[str], start: float, days: float, seed: int = 0
) -> list[SimulatedHeat]:
    """Generate a heat every three weeks for each cow, with none in the first six days.

    The first cow's last heat starts ten hours before the end, so it is still open.
    """
    rng = np.random.default_rng(seed)
    end = start + days * DAY
    last_onsets = end - 10 * HOUR - np.append(0, rng.uniform(DAY, CYCLE_S - DAY, len(names) - 1))
    heats = [
        SimulatedHeat(name, float(onset), rng.uniform(11, 17), rng.uniform(2.8, 4.5))
        for name, last in zip(names, last_onsets // HOUR * HOUR, strict=True)
        for onset in np.arange(last, start + 6 * DAY, -CYCLE_S)
    ]
    return sorted(heats, key=lambda heat: heat.onset)


def simulate_cows(
    names: Sequence[str],
    start: float,
    days: float,
    *,
    heats: Sequence[SimulatedHeat] | None = None,
    disturbances: Sequence[GroupDisturbance] = (),
    measures: Sequence[str] = LEG_SENSOR_MEASURES,
    interval_s: int = HOUR,
    seed: int = 0,
) -> CowRecording:
    """`heats` defaults to regular cycles. A cow's traits depend only on `seed` and its index."""
    heats = generate_heat_cycles(names, start, days, seed) if heats is None else heats
    times = np.arange(start, start + days * DAY, interval_s, dtype=np.float64)
    rng = np.random.default_rng([seed, int(start) % 2**32])
    activity_scale, response_scale = (
        np.random.default_rng(seed).uniform(0.7, 1.3, (len(names), 2)).T
    )

    # Rows are times and columns are cows, so that flattening gives time order.
    multiple = np.ones((len(times), len(names)))
    column_by_name = {name: column for column, name in enumerate(names)}
    for heat in heats:
        multiple[_get_time_slice(times, heat.onset, heat.hours), column_by_name[heat.animal]] = (
            heat.multiple
        )
    heat_intensity = np.minimum((multiple - 1) / 2.5, 1.5)
    for disturbance in disturbances:
        multiple[_get_time_slice(times, disturbance.start, disturbance.hours)] *= (
            1 + (disturbance.multiple - 1) * response_scale
        )

    def draw_noise(sigma: float) -> FloatArray:
        return rng.lognormal(0, sigma, multiple.shape)

    # The daily rhythm has a peak after each milking, and is low at night.
    hour = (times % DAY / HOUR)[:, None]
    rhythm = 0.55 + np.exp(-(((hour - 7) / 2) ** 2)) + 0.9 * np.exp(-(((hour - 17) / 2.5) ** 2))
    activity_level = rhythm * multiple * draw_noise(0.3)
    hours = interval_s / HOUR
    values: dict[str, Callable[[], FloatArray]] = {
        "steps": lambda: (90 * hours * activity_scale * activity_level).round(),
        "activity": lambda: (35 * activity_scale * np.sqrt(activity_level)).round(),
        "lying_s": lambda: (interval_s * np.exp(-0.8 * activity_level * draw_noise(0.3))).round(),
        "feeding_s": lambda: (
            650 * hours * rhythm * (1 - 0.25 * heat_intensity) * draw_noise(0.2)
        ).round(),
        "rumination_s": lambda: (
            1250 * hours * (1 - 0.3 * heat_intensity) * draw_noise(0.15)
        ).round(),
        "temperature_c": lambda: ((38.6 + 0.6 * heat_intensity) * draw_noise(0.004)).round(2),
    }
    columns = ActivityColumns(
        names,
        np.tile(np.arange(len(names)), len(times)),
        np.repeat(times, len(names)),
        {name: values[name]().ravel() for name in measures},
    )
    return CowRecording(columns, tuple(heats))


def sum_readings(columns: ActivityColumns, interval_s: int) -> ActivityColumns:
    """Aggregate `columns` into one reading per cow and `interval_s`, as a slow sensor reports."""
    name_count = len(columns.names)
    keys = (columns.time // interval_s).astype(np.int64) * name_count + columns.animal_index
    keys, indices, counts = np.unique(keys, return_inverse=True, return_counts=True)
    values = {
        name: np.bincount(indices, values) / (counts if MEASURES[name].is_level else 1)
        for name, values in columns.values.items()
    }
    times = keys // name_count * float(interval_s)
    return ActivityColumns(columns.names, keys % name_count, times, values)


def _get_time_slice(times: FloatArray, start: float, hours: float) -> slice:
    return slice(*np.searchsorted(times, [start, start + hours * HOUR]))
