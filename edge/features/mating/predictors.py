"""Estimates the model's three inputs from the lactations that ended before a cutoff day.

A daughter's inputs use only lactations that began before its own, which prevents target leakage.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from edge.common.config.mating import MatingSettings
from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.features.mating.lactations import Lactations
from edge.features.mating.pedigree import UNKNOWN_PARENTS, Pedigree
from edge.features.mating.proofs import Proof, compute_farm_base, select_latest_proofs

INPUT_NAMES = ("herd level", "dam's yield", "sire's breeding value")

MIN_HERD_LACTATIONS = 5
# Feeding and management drift over time, so a lactation's weight decays exponentially with age.
_HALF_LIFE_DAYS = 365
# An older cow's yield is less predictive of the herd's first lactations.
_OLDER_COW_WEIGHT = 0.5
_MATURE_PARITY = 3


class PredictorEstimates(Struct, frozen=True):
    """Herd, cow and sire effects, in kg on the first-lactation scale."""

    herd_levels: dict[str, float]
    # Each cow's deviation from its herd-mates, shrunk towards zero if it has few lactations.
    cows: dict[str, float]
    # Each sire's breeding value, shrunk towards zero if it has few daughters.
    sires: dict[str, float]
    # Each sire's daughter count.
    daughters: dict[str, float]
    # The baseline predictor: the unweighted mean of each herd's first lactations.
    herd_means: dict[str, float]

    def merge_sire_values(self, proofs: Collection[Proof]) -> dict[str, float]:
        """Return each sire's breeding value. Proofs take priority, as they use more daughters."""
        base = compute_farm_base(proofs, self.daughters)
        return self.sires | {
            proof.sire: proof.kg - base for proof in proofs if proof.kg is not None
        }


NO_ESTIMATES = PredictorEstimates({}, {}, {}, {}, {})


@dataclass(frozen=True)
class BreedingRecords:
    """The input data and settings of a fit."""

    lactations: Lactations
    pedigree: Pedigree
    proofs: Sequence[Proof]
    settings: MatingSettings

    def estimate_predictors(self, cutoff_day: float) -> PredictorEstimates:
        """Estimate all effects from the lactations that ended before `cutoff_day`."""
        lactations = self.lactations
        completed = np.flatnonzero((lactations.end_day < cutoff_day) & np.isfinite(lactations.kg))
        herd, parity = lactations.herd[completed], lactations.parity[completed]
        calving = lactations.calving[completed]
        is_heifer = parity == 1
        if not is_heifer.any():
            return NO_ESTIMATES
        kg = _adjust_for_parity(lactations.kg[completed], parity, herd)
        weight = 0.5 ** ((calving.max() - calving) / _HALF_LIFE_DAYS)
        weight *= np.where(is_heifer, 1, _OLDER_COW_WEIGHT)
        has_enough_records = np.bincount(herd)[herd] >= MIN_HERD_LACTATIONS

        has_herd_mates, deviations = _compute_herd_mate_deviations(kg, herd, calving)
        cow, lactation_count, mean = _compute_group_means(
            lactations.animal[completed][has_herd_mates], deviations
        )
        repeatability = self.settings.repeatability
        reliability = lactation_count * repeatability / (1 + (lactation_count - 1) * repeatability)
        sires, daughters = self._estimate_sire_values(cow, mean)
        return PredictorEstimates(
            herd_levels=_compute_means_by_name(
                lactations.herds,
                herd[has_enough_records],
                kg[has_enough_records],
                weight[has_enough_records],
            ),
            cows=_map_by_name(lactations.animals, cow, reliability * mean),
            sires=sires,
            daughters=daughters,
            herd_means=_compute_means_by_name(lactations.herds, herd[is_heifer], kg[is_heifer]),
        )

    def compute_sire_values(
        self, estimates: PredictorEstimates, cutoff_day: float
    ) -> dict[str, float]:
        return estimates.merge_sire_values(select_latest_proofs(self.proofs, cutoff_day).values())

    def build_inputs(
        self, selection: IntArray, estimates: PredictorEstimates, sires: dict[str, float]
    ) -> FloatArray:
        """Return one row per selected lactation: the three inputs, then the herd mean.

        A parent without records is imputed as average (0). A herd without records gives NaN.
        """
        lactations = self.lactations
        rows = []
        for animal, herd_index in zip(
            lactations.get_animal_names(selection), lactations.herd[selection], strict=True
        ):
            herd = lactations.herds[herd_index]
            sire, dam = self.pedigree.get(animal, UNKNOWN_PARENTS)
            parents = estimates.cows.get(dam or "", 0), sires.get(sire or "", 0)
            level, mean = estimates.herd_levels.get(herd, nan), estimates.herd_means.get(herd, nan)
            rows.append((level, *parents, mean))
        return np.array(rows, dtype=float).reshape(-1, 4)

    def _estimate_sire_values(
        self, cow: IntArray, deviations: FloatArray
    ) -> tuple[dict[str, float], dict[str, float]]:
        names, sire_by_cow = self._sire_codes
        sire, daughters, mean = _compute_group_means(sire_by_cow[cow], deviations)
        # The standard progeny test: a daughter has half the sire's genes, hence a quarter of the
        # additive variance.
        heritability = self.settings.heritability
        value = 2 * mean * daughters / (daughters + (4 - heritability) / heritability)
        is_known = names[sire] != ""
        return (
            _map_by_name(names.tolist(), sire[is_known], value[is_known]),
            _map_by_name(names.tolist(), sire[is_known], daughters[is_known]),
        )

    @cached_property
    def _sire_codes(self) -> tuple[NDArray[np.str_], IntArray]:
        sires = [
            self.pedigree.get(name, UNKNOWN_PARENTS)[0] or "" for name in self.lactations.animals
        ]
        return np.unique(sires, return_inverse=True)


def _adjust_for_parity(kg: FloatArray, parity: IntArray, herd: IntArray) -> FloatArray:
    """Scale yields to the first lactation, using parity factors estimated from the data."""
    age = np.minimum(parity, _MATURE_PARITY)
    herd_mean = np.bincount(herd, kg)[herd] / np.bincount(herd)[herd]
    factor = np.bincount(age, kg / herd_mean) / np.bincount(age).clip(min=1)
    return np.asarray(kg * factor[1] / factor[age], dtype=float)


def _compute_herd_mate_deviations(
    kg: FloatArray, herd: IntArray, calving: IntArray
) -> tuple[BoolArray, FloatArray]:
    """Return a mask of the lactations with herd-year contemporaries, and their deviations."""
    year = calving.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64)
    _, group = np.unique(herd * 10_000 + year, return_inverse=True)
    mate_count = np.bincount(group)[group] - 1
    mate_mean = (np.bincount(group, kg)[group] - kg) / mate_count.clip(min=1)
    return mate_count > 0, (kg - mate_mean)[mate_count > 0]


def _compute_group_means(
    keys: IntArray, values: FloatArray, weights: FloatArray | None = None
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return (distinct keys, total weight per key, weighted mean per key)."""
    weights = np.ones(len(keys)) if weights is None else weights
    total: NDArray[Any] = np.bincount(keys, weights)
    present = np.flatnonzero(total)
    return present, total[present], np.bincount(keys, values * weights)[present] / total[present]


def _compute_means_by_name(
    names: list[str], keys: IntArray, values: FloatArray, weights: FloatArray | None = None
) -> dict[str, float]:
    present, _, mean = _compute_group_means(keys, values, weights)
    return _map_by_name(names, present, mean)


def _map_by_name(names: list[str], keys: IntArray, values: FloatArray) -> dict[str, float]:
    return dict(zip(map(names.__getitem__, keys.tolist()), values.tolist(), strict=True))
