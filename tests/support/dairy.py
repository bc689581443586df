"""Simulate dairy herds over generations: breeding values, a pedigree and monthly test days."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from math import exp
from pathlib import Path

import numpy as np

from edge.adapters.tables.write import write_csv

TEST_DAY_COLUMNS = ("herd", "animal", "parity", "calving", "date", "milk_kg")
_YIELD_FACTOR_BY_PARITY = (1.0, 1.14, 1.2)
_SIRES_PER_YEAR = 4
_SIRE_SERVICE_YEARS = 5


@dataclass(frozen=True)
class Cow:
    name: str
    herd: int
    sire: str
    dam: str
    first_calving: date
    breeding_value: float


class DairySimulator:
    """`genetic_sd` is the standard deviation of breeding values, in kg."""

    def __init__(
        self, seed: int, herds: int = 4, heifers: int = 30, years: int = 8, genetic_sd: float = 600
    ) -> None:
        self._seed = seed
        rng = np.random.default_rng([seed, 0])
        self.herd_means = rng.normal(7500, 800, herds)
        values = rng.normal(0, genetic_sd, _SIRES_PER_YEAR * (years + _SIRE_SERVICE_YEARS))
        self.sires = {f"S{number}": float(value) for number, value in enumerate(values)}
        self.cows: list[Cow] = []
        cohorts: dict[tuple[int, int], list[Cow]] = {}
        for year, herd, number in np.ndindex(years, herds, heifers):
            sire = (
                f"S{_SIRES_PER_YEAR * year + rng.integers(_SIRES_PER_YEAR * _SIRE_SERVICE_YEARS)}"
            )
            dams = cohorts.get((year - 3, herd))
            dam = dams[rng.integers(heifers)] if dams else None
            parents = self.sires[sire] + (dam.breeding_value if dam else 0)
            cow = Cow(
                name=f"C{year}-{herd}-{number}",
                herd=herd,
                sire=sire,
                dam=dam.name if dam else "",
                first_calving=date(2015 + year, 1, 1) + timedelta(int(rng.integers(365))),
                breeding_value=parents / 2 + rng.normal(0, genetic_sd / 2**0.5),
            )
            cohorts.setdefault((year, herd), []).append(cow)
            self.cows.append(cow)
        self._end = date(2015 + years, 12, 31)

    def generate_test_days(self) -> Iterator[tuple[str, str, int, date, date, float]]:
        rng = np.random.default_rng([self._seed, 1])
        curve = [day**0.2 * exp(-0.0035 * day) for day in range(330)]
        curve_total = sum(curve[:306])
        for cow in self.cows:
            cow_mean = self.herd_means[cow.herd] + cow.breeding_value + rng.normal(0, 450)
            for parity, yield_factor in enumerate(_YIELD_FACTOR_BY_PARITY, 1):
                calving = cow.first_calving + timedelta(380 * (parity - 1))
                kg = yield_factor * (cow_mean + rng.normal(0, 600))
                for day in range(int(rng.integers(7, 37)), 330, 30):
                    milk = round(max(kg * curve[day] / curve_total + rng.normal(0, 1.5), 1), 1)
                    if (test_date := calving + timedelta(day)) <= self._end:
                        yield f"H{cow.herd}", cow.name, parity, calving, test_date, milk

    def write_files(self, output_directory: Path) -> tuple[Path, Path]:
        test_days, pedigree = output_directory / "test-days.csv", output_directory / "pedigree.csv"
        write_csv(test_days, TEST_DAY_COLUMNS, self.generate_test_days())
        write_csv(pedigree, ("animal", "sire", "dam"), ((c.name, c.sire, c.dam) for c in self.cows))
        return test_days, pedigree
