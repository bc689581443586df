"""Builds the training and test sets of first lactations, split by date."""

from dataclasses import dataclass

import numpy as np

from edge.common.types.arrays import FloatArray, IntArray
from edge.features.mating.lactations import STANDARD_DAYS
from edge.features.mating.predictors import BreedingRecords


@dataclass(frozen=True)
class DaughterDataset:
    """First lactations with their model inputs, baseline prediction and actual yield."""

    # Indices into `Lactations`.
    lactation: IntArray
    inputs: FloatArray
    herd_mean: FloatArray
    kg: FloatArray

    def __len__(self) -> int:
        return len(self.kg)


def split_by_date(
    records: BreedingRecords, test_from: int
) -> tuple[DaughterDataset, DaughterDataset]:
    """Return (lactations that ended before `test_from`, those that began on or after it)."""
    lactations = records.lactations
    first_lactations = lactations.find_first_lactations()
    train = first_lactations[lactations.end_day[first_lactations] < test_from]
    test = first_lactations[lactations.calving[first_lactations] >= test_from]
    rows = _build_inputs_at_calving(records, train, test_from)
    # No lactation has ended in a herd's first year of records, so use those that began earlier.
    lacks_herd_level = np.isnan(rows).any(axis=1)
    rows[lacks_herd_level] = _build_inputs_at_calving(
        records, train[lacks_herd_level], test_from, lead_days=STANDARD_DAYS
    )
    return (
        _build_dataset(records, train, rows),
        _build_dataset(records, test, _build_inputs_at_calving(records, test, test_from)),
    )


def rebuild_inputs_as_of(
    records: BreedingRecords, daughters: DaughterDataset, day: int
) -> DaughterDataset:
    """Return `daughters` with inputs computed only from the data available on `day`."""
    estimates = records.estimate_predictors(day)
    rows = records.build_inputs(
        daughters.lactation, estimates, records.compute_sire_values(estimates, day)
    )
    return _build_dataset(records, daughters.lactation, rows)


def _build_inputs_at_calving(
    records: BreedingRecords, selection: IntArray, test_from: int, lead_days: int = 0
) -> FloatArray:
    """Build inputs from the lactations that ended by the calving month's start + `lead_days`.

    Sire values are frozen at `test_from`.
    """
    calving = records.lactations.calving[selection].astype("datetime64[D]")
    month = calving.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    frozen_sires = records.compute_sire_values(records.estimate_predictors(test_from), test_from)
    rows = np.empty((len(selection), 4))
    for day in np.unique(month).tolist():
        estimates = records.estimate_predictors(day + lead_days)
        sires = records.compute_sire_values(estimates, day) if day < test_from else frozen_sires
        rows[month == day] = records.build_inputs(selection[month == day], estimates, sires)
    return rows


def _build_dataset(
    records: BreedingRecords, selection: IntArray, rows: FloatArray
) -> DaughterDataset:
    is_complete = np.isfinite(rows).all(axis=1)
    selection, rows = selection[is_complete], rows[is_complete]
    return DaughterDataset(selection, rows[:, :3], rows[:, 3], records.lactations.kg[selection])
