"""Simulate a piglet rearing barn: pen sensors and weekly necrosis assessments.

The data has realistic pitfalls: pen-level random effects, confounding by age (older pigs are kept
cooler and have more necrosis), correlated sensors, and missing or out-of-range readings.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta, timezone
from pathlib import Path

import numpy as np

from edge.adapters.tables.write import write_csv
from edge.common.types.arrays import BoolArray, FloatArray
from edge.common.types.times import DAY, HOUR, compute_day_start

SENSORS = (
    "air_temp",
    "cover_temp",
    "floor_temp",
    "cover_floor_temp",
    "flow_temp",
    "return_temp",
    "humidity",
    "brightness",
    "water_l",
    "feed_kg",
    "material_kg",
)
ASSESSMENT_COLUMNS = ("animal", "pen", "batch", "date", "necrosis", "sex", "weight_kg")


@dataclass(frozen=True)
class RearingBarn:
    seed: int
    batches: int = 7
    pens: int = 4
    pigs: int = 24
    weeks: int = 7
    step_s: int = HOUR
    start: date = date(2024, 1, 1)
    # The unit that is randomised to cold: "week", "pen" (for a whole batch) or "batch".
    cold_unit: str = "pen"
    cold_probability: float = 0.35
    # The remaining fields are in log odds of necrosis.
    cold_effect: float = 2.0
    male_effect: float = 0.0
    pen_effect_std: float = 0.6
    batch_effect_std: float = 0.0

    def generate_readings(self) -> Iterator[tuple[str, FloatArray, FloatArray]]:
        """Yield (pen, times, values with a column per sensor) for each pen-batch."""
        cold = self._draw_cold_mask()
        for batch, pen in np.ndindex(self.batches, self.pens):
            rng = np.random.default_rng([self.seed, 1, batch, pen])
            elapsed_s = np.arange(0, self.weeks * 7 * DAY, self.step_s, dtype=float)
            values = self._simulate_climate(
                elapsed_s, cold[batch, pen][(elapsed_s // (7 * DAY)).astype(int)], rng
            )
            values[rng.random(values.shape) < 0.01] = np.nan
            values[rng.random(len(elapsed_s)) < 0.001, 0] = 3000
            yield (
                f"P{pen + 1}",
                compute_day_start(self._get_batch_start(batch), timezone.utc) + elapsed_s,
                values,
            )

    def generate_assessments(self) -> Iterator[tuple[str, str, str, date, int, str, float]]:
        rng = np.random.default_rng([self.seed, 2])
        cold, batch_effects = (
            self._draw_cold_mask(),
            rng.normal(0, self.batch_effect_std, self.batches),
        )
        for batch, pen in np.ndindex(self.batches, self.pens):
            male, weight = rng.random(self.pigs) < 0.5, rng.normal(7.5, 1.2, self.pigs)
            log_odds = -2.6 + batch_effects[batch] + rng.normal(0, self.pen_effect_std)
            log_odds += self.male_effect * male + rng.normal(0, 0.5, self.pigs)
            for week in range(self.weeks):
                week_log_odds = log_odds + 0.15 * week + self.cold_effect * cold[batch, pen, week]
                necrosis = rng.logistic(size=self.pigs) < week_log_odds + rng.normal(0, 0.3)
                day = self._get_batch_start(batch) + timedelta(weeks=week + 1)
                for pig in range(self.pigs):
                    ids = f"{batch + 1}-{pen + 1}-{pig + 1}", f"P{pen + 1}", f"B{batch + 1}"
                    attributes = "m" if male[pig] else "f", round(float(weight[pig]), 1)
                    yield *ids, day, int(necrosis[pig]), *attributes

    def write_files(self, output_directory: Path) -> tuple[Path, Path]:
        readings, assessments = (
            output_directory / "readings.csv",
            output_directory / "assessments.csv",
        )
        rows = (
            (pen, int(time), *(None if value != value else value for value in row))
            for pen, times, values in self.generate_readings()
            for time, row in zip(times.tolist(), values.tolist(), strict=True)
        )
        write_csv(readings, ("pen", "time", *SENSORS), rows)
        write_csv(assessments, ASSESSMENT_COLUMNS, self.generate_assessments())
        return readings, assessments

    def _get_batch_start(self, batch: int) -> date:
        return self.start + timedelta(days=batch * (self.weeks * 7 + 3))

    def _draw_cold_mask(self) -> BoolArray:
        full_shape = self.batches, self.pens, self.weeks
        sample_shape = full_shape[: ("batch", "pen", "week").index(self.cold_unit) + 1]
        cold = np.random.default_rng([self.seed, 0]).random(sample_shape) < self.cold_probability
        return np.broadcast_to(
            cold.reshape(sample_shape + (1,) * (3 - len(sample_shape))), full_shape
        )

    def _simulate_climate(
        self, elapsed_s: FloatArray, cold: FloatArray, rng: np.random.Generator
    ) -> FloatArray:
        def draw_noise(std: float) -> FloatArray:
            """Return the sum of a pen-batch offset, a daily drift and sensor noise."""
            days = np.arange(self.weeks * 7 + 1)
            drift = np.interp(elapsed_s / DAY, days, rng.normal(size=len(days)))
            return np.asarray(std * (rng.normal() + drift + rng.normal(size=len(elapsed_s))))

        daylight, weeks = np.sin(2 * np.pi * (elapsed_s / DAY - 0.3)), elapsed_s / (7 * DAY)
        air = 26 - 0.4 * weeks - 5 * cold + 0.8 * daylight + draw_noise(0.5)
        flow = 40 + draw_noise(3)
        day_fraction = self.step_s / DAY
        columns = (
            air,
            20 + 0.35 * air + draw_noise(0.8),
            12 + 0.45 * air + draw_noise(0.8),
            30 + draw_noise(1),
            flow,
            flow - 6 + draw_noise(1),
            (62 + draw_noise(4)).clip(0, 100),
            (80 + draw_noise(10)).clip(0) * (daylight > 0),
            (25 + 8 * weeks + draw_noise(3)).clip(0) * day_fraction,
            (8 + 3 * weeks + draw_noise(1)).clip(0) * day_fraction,
            (1 + draw_noise(0.2)).clip(0) * day_fraction,
        )
        levels = [column.round(1) for column in columns[:8]]
        return np.column_stack([*levels, *(column.round(5) for column in columns[8:])])
