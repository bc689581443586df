"""Ranks the candidate sires for each cow."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from math import isnan

import numpy as np
from msgspec import Struct

from edge.common.config.mating import MatingSettings
from edge.common.types.arrays import FloatArray, IntArray
from edge.common.types.errors import UserError
from edge.features.mating.model import INTERVAL_COVERAGE, MatingModel
from edge.features.mating.pedigree import (
    UNKNOWN_PARENTS,
    Pedigree,
    compute_calf_inbreeding,
    find_cyclic_animals,
)
from edge.features.mating.predictors import NO_ESTIMATES
from edge.features.mating.proofs import Proof, compute_farm_base, select_latest_proofs
from edge.features.mating.rules import YIELD_CLASSES, YieldRule, find_rule_indices
from edge.features.mating.types import SireChoice, SireChoices

# The number of cows per inbreeding computation, which bounds memory.
_CHUNK_SIZE = 2000
_YIELD_BASIS = (
    "Ranked by the daughter's expected first lactation. "
    f"The range holds {INTERVAL_COVERAGE:.0%} of daughters."
)


class Advice(Struct, frozen=True):
    choices: SireChoices
    # The sires excluded by the inbreeding limit, each with the calf's inbreeding coefficient.
    close_kin: dict[str, float]


class SireRanker:
    """Ranks sires by predicted yield or, without a model that beats the herd mean, by index."""

    def __init__(
        self,
        model: MatingModel | None,
        proofs: Sequence[Proof],
        requested_sires: Sequence[str],
        settings: MatingSettings,
        pedigree: Pedigree | None = None,
    ) -> None:
        """Use `requested_sires`, else the available sires in `proofs`, else recent sires.

        `pedigree` adds to the model's own, and replaces its rows for the same animals.
        """
        self._model = model
        self._settings = settings
        self._pedigree = {**(model.pedigree if model else {}), **(pedigree or {})}
        if pedigree and model and (cyclic_animals := find_cyclic_animals(self._pedigree)):
            raise UserError(
                f"--pedigree contradicts the model's: {cyclic_animals[0]} descends from itself."
            )
        proof_by_sire = select_latest_proofs(proofs)
        self._males = {*proof_by_sire, *(sire for sire, _ in self._pedigree.values() if sire)}
        self.sires = self._select_candidate_sires(proof_by_sire, requested_sires)
        estimates = model.estimates if model else NO_ESTIMATES
        values = estimates.merge_sire_values(proof_by_sire.values())
        self._breeding_values = np.array([values.get(sire, 0.0) for sire in self.sires])
        self._ranking_index, self._criterion = self._build_ranking_index(
            proof_by_sire, values, compute_farm_base(proof_by_sire.values(), estimates.daughters)
        )

    def list_breeding_candidates(self) -> list[str]:
        """Return the model's cows and heifers, and the females that only `pedigree` has."""
        model = self._model
        added = self._pedigree.keys() - self._males - (model.pedigree.keys() if model else set())
        return sorted(added.union(model.breeding_candidates if model else ()))

    def validate_cows(self, cows: Sequence[str]) -> None:
        """Reject unknown `cows`, because a mistyped id would bypass the inbreeding check."""
        females = {*self._pedigree, *(self._model.herds if self._model else ())} - self._males
        for cow in cows:
            if cow in self._males:
                raise UserError(f"{cow} is a sire. Name the cow that is to be served.")
            if cow not in females:
                raise _make_unknown_animal_error("cow", cow, sorted(females))

    def find_sires_without_pedigree(self) -> list[str]:
        """Return the sires whose kinship can be detected only with their own descendants."""
        return [
            sire
            for sire in self.sires
            if self._pedigree.get(sire, UNKNOWN_PARENTS) == UNKNOWN_PARENTS
        ]

    def rank_sires(self, cows: Sequence[str], max_sires: int) -> Iterator[Advice]:
        for start in range(0, len(cows), _CHUNK_SIZE):
            chunk = cows[start : start + _CHUNK_SIZE]
            inbreeding = compute_calf_inbreeding(self._pedigree, chunk, self.sires)
            for cow, cow_inbreeding in zip(chunk, inbreeding, strict=True):
                yield self._rank_for_cow(cow, cow_inbreeding, max_sires)

    def _select_candidate_sires(
        self, proof_by_sire: dict[str, Proof], requested_sires: Sequence[str]
    ) -> list[str]:
        model = self._model
        known_names = {*self._males, *self._pedigree}.difference(model.herds if model else ())
        for sire in requested_sires:
            if sire not in known_names:
                raise _make_unknown_animal_error("sire", sire, sorted(known_names))
        available = [sire for sire, proof in proof_by_sire.items() if proof.available]
        default_sires = model.recent_sires if model and not proof_by_sire else available
        if not (sires := sorted(set(requested_sires or default_sires))):
            raise UserError(
                "no candidate sires. List some with --proofs, or name them with --sire."
            )
        return sires

    def _build_ranking_index(
        self, proof_by_sire: dict[str, Proof], values: dict[str, float], farm_base: float
    ) -> tuple[FloatArray, str]:
        """Return each sire's index on the scale that the proofs use, and what that index is."""
        if self._settings.index and proof_by_sire:
            indexes = [proof_by_sire.get(sire, Proof(sire)).index for sire in self.sires]
            return np.array(indexes, dtype=float), f"his proof for {self._settings.index}"
        if not any(proof.kg is not None for proof in proof_by_sire.values()):
            return self._breeding_values.round(), "his breeding value for milk"
        published_kg = np.array([values.get(sire, np.nan) for sire in self.sires]) + farm_base
        if any(proof.is_pta for proof in proof_by_sire.values()):
            return (published_kg / 2).round(), "his PTA for milk, in kg"
        return published_kg.round(), "his breeding value for milk"

    def _rank_for_cow(self, cow: str, inbreeding: FloatArray, max_sires: int) -> Advice:
        model = self._model
        is_close_kin = inbreeding >= self._settings.inbreeding_limit - 1e-12

        def select_best(merit: FloatArray) -> IntArray:
            order = np.lexsort((inbreeding, -self._breeding_values, -merit))
            return order[~is_close_kin[order]][:max_sires]

        if model and model.beats_herd_mean and (inputs := self._build_inputs(model, cow)).size:
            expected_kg = model.network.predict(inputs)
            best = select_best(expected_kg)
            choices = [
                _build_yield_choice(
                    model,
                    self.sires[index],
                    float(inbreeding[index]),
                    float(expected_kg[index]),
                    model.rules[rule_index],
                )
                for index, rule_index in zip(
                    best, find_rule_indices(model.rules, inputs[best]), strict=True
                )
            ]
            basis = _YIELD_BASIS
        else:
            choices = [
                SireChoice(
                    sire=self.sires[index],
                    inbreeding=float(inbreeding[index]),
                    index=None if isnan(value := float(self._ranking_index[index])) else value,
                )
                for index in select_best(self._ranking_index)
            ]
            basis = f"{_explain_fallback(model)}, so each sire is ranked by {self._criterion}."
        return Advice(
            SireChoices(
                cow=cow,
                sires=tuple(choices),
                basis=basis,
                records_until=model.records_until if model else None,
            ),
            {self.sires[index]: float(inbreeding[index]) for index in np.flatnonzero(is_close_kin)},
        )

    def _build_inputs(self, model: MatingModel, cow: str) -> FloatArray:
        """Return the model's inputs for `cow` with each sire, or no rows if its herd is unknown.

        An uncalved heifer uses the dam's herd.
        """
        levels = model.estimates.herd_levels
        _, dam = self._pedigree.get(cow, UNKNOWN_PARENTS)
        herd = model.herds.get(cow) or model.herds.get(dam or "")
        if herd is None and len(levels) == 1:
            (herd,) = levels
        if (level := levels.get(herd or "")) is None:
            return np.empty((0, 3))
        cow_value = model.estimates.cows.get(cow, 0.0)
        return np.column_stack(np.broadcast_arrays(level, cow_value, self._breeding_values))


def _explain_fallback(model: MatingModel | None) -> str:
    if model is None:
        return "There is no model of this herd's yields"
    if model.beats_herd_mean:
        return "Her herd's level is not known"
    return "The model does not beat the herd mean here"


def _build_yield_choice(
    model: MatingModel, sire: str, inbreeding: float, expected_kg: float, rule: YieldRule
) -> SireChoice:
    yield_class = YIELD_CLASSES[np.digitize(expected_kg, model.edges_kg)]
    exception = "" if yield_class == rule.then else f" This mating is an exception: {yield_class}."
    low_offset, high_offset = model.range_kg
    return SireChoice(
        sire=sire,
        inbreeding=inbreeding,
        expected_kg=int(round(expected_kg, -1)),
        low_kg=int(round(expected_kg + low_offset, -1)),
        high_kg=int(round(expected_kg + high_offset, -1)),
        rule=rule.text + exception,
    )


def _make_unknown_animal_error(role: str, name: str, known_names: list[str]) -> UserError:
    suggestions = get_close_matches(name, known_names, n=1)
    hint = f"Did you mean {suggestions[0]}?" if suggestions else "Add it to the pedigree."
    return UserError(f"the records have no {role} {name!r}. {hint}")
