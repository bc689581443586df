"""Computes 305-day lactation yields. Dates are integer days since 1970-01-01."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainc

from edge.common.types.arrays import BoolArray, FloatArray, IntArray

STANDARD_DAYS = 305
# Earlier tests measure colostrum.
FIRST_TEST_DAY = 5
# Beyond these limits, too much of the yield would be extrapolated.
MAX_START_DAY = 75
MIN_END_DAY = 240
MAX_GAP_DAYS = 100

# Wood's curve, t^b · e^(-ct), with a peak near day 65.
_WOOD_B, _WOOD_C = 0.2, 0.003


@dataclass(frozen=True)
class Lactations:
    """Lactations in columnar form. `herd` and `animal` index `herds` and `animals`."""

    herds: list[str]
    animals: list[str]
    herd: IntArray
    animal: IntArray
    parity: IntArray
    calving: IntArray
    # NaN if the lactation has too few tests or is incomplete.
    kg: FloatArray
    # The day of the last record that counts towards each yield, and at least its day 305.
    end_day: IntArray
    # The day of the newest record of any kind.
    last_record_day: int

    def get_animal_names(self, selection: IntArray | BoolArray) -> list[str]:
        """Return the animal name of each selected lactation."""
        return [self.animals[animal] for animal in self.animal[selection].tolist()]

    def find_first_lactations(self) -> IntArray:
        """Return the indices of the first lactations that have a yield.

        A parity of 1 after an earlier calving is a recording error, and is excluded.
        """
        first_calving = np.full(len(self.animals), np.iinfo(np.int64).max)
        np.minimum.at(first_calving, self.animal, self.calving)
        is_first = (self.parity == 1) & (self.calving == first_calving[self.animal])
        return np.flatnonzero(is_first & np.isfinite(self.kg))


def compute_interval_yields(
    lactation: IntArray, day: IntArray, kg: FloatArray, lactation_count: int
) -> tuple[FloatArray, IntArray]:
    """Return each lactation's yield by ICAR's test interval method, and the last day that it uses.

    Tests must be sorted by lactation, then by day in milk. The first test covers the days since
    calving, and the mean of two consecutive tests the interval between them. The yield on day 305
    is interpolated between the tests on either side, or else equals the last test.
    """
    is_valid_test = day >= FIRST_TEST_DAY
    lactation, day, kg = lactation[is_valid_test], day[is_valid_test], kg[is_valid_test]
    is_first = np.diff(lactation, prepend=-1) != 0
    previous_day = np.where(is_first, 0, np.roll(day, 1))
    previous_kg = np.where(is_first, kg, np.roll(kg, 1))
    is_gap_too_long = day - previous_day > np.where(is_first, MAX_START_DAY, MAX_GAP_DAYS)
    is_used = (day <= STANDARD_DAYS) | ((previous_day < STANDARD_DAYS) & ~is_gap_too_long)
    lactation, day, kg = lactation[is_used], day[is_used], kg[is_used]
    previous_day, previous_kg = previous_day[is_used], previous_kg[is_used]

    is_last = np.diff(lactation, append=-1) != 0
    interval_days = np.minimum(day, STANDARD_DAYS) - previous_day
    end_kg = previous_kg + (kg - previous_kg) * interval_days / (day - previous_day)
    remaining_days = is_last * (STANDARD_DAYS - day).clip(min=0)
    milk = interval_days * (previous_kg + end_kg) / 2 + remaining_days * kg
    is_invalid = is_gap_too_long[is_used] | (is_last & (day < MIN_END_DAY))

    def sum_by_lactation(values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(lactation, values, lactation_count)

    last_day = sum_by_lactation(is_last * day).astype(np.int64)
    is_valid = (last_day > 0) & (sum_by_lactation(is_invalid) == 0)
    return np.where(is_valid, sum_by_lactation(milk), np.nan), last_day.clip(min=STANDARD_DAYS)


def normalize_yields(kg: FloatArray, days: FloatArray) -> FloatArray:
    """Scale totals over `days` in milk to 305 days, using Wood's lactation curve."""
    standard_integral = gammainc(_WOOD_B + 1, _WOOD_C * STANDARD_DAYS)
    fraction = gammainc(_WOOD_B + 1, _WOOD_C * days) / standard_integral
    return np.where(days >= MIN_END_DAY, kg / np.maximum(fraction, 1e-9), np.nan)
