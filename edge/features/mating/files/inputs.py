"""Loads the input files of `penside mating`, and collects their warnings."""

from collections.abc import Callable
from math import inf
from pathlib import Path

from edge.adapters.tables.columns import ReadOptions
from edge.adapters.tables.table import SkippedRows
from edge.common.config.mating import MatingSettings
from edge.common.types.errors import UserError
from edge.features.mating.files.milk_records import read_lactations
from edge.features.mating.files.pedigree import read_pedigree
from edge.features.mating.files.proofs import read_proofs
from edge.features.mating.predictors import BreedingRecords
from edge.features.mating.proofs import Proof


def read_records(
    test_days_path: Path,
    pedigree_path: Path,
    read_options: ReadOptions,
    settings: MatingSettings,
    progress: Callable[[float], None] | None = None,
) -> tuple[BreedingRecords, SkippedRows, list[str]]:
    """Return the records, the skipped rows and the warnings."""
    lactations, skipped_milk_rows = read_lactations(test_days_path, read_options, progress)
    parents, skipped_pedigree_rows, pedigree_warnings = read_pedigree(pedigree_path, read_options)
    if parents.keys().isdisjoint(lactations.animals):
        raise UserError(
            f"{pedigree_path} has none of the cows in {test_days_path}, "
            f"such as {lactations.animals[0]!r}. Both files must use the same animal ids."
        )
    proofs, proof_warnings = read_configured_proofs(settings, read_options)
    skipped_rows = skipped_milk_rows + skipped_pedigree_rows
    warnings = [*skipped_rows.format_warnings(), *pedigree_warnings, *proof_warnings]
    if any(proof.published == inf for proof in proofs):
        warnings.append(
            "A proof with no date may hold the daughters' own yields: it is kept for advice."
        )
    return BreedingRecords(lactations, parents, proofs, settings), skipped_rows, warnings


def read_configured_proofs(
    settings: MatingSettings, read_options: ReadOptions
) -> tuple[list[Proof], list[str]]:
    """Return the proofs in `settings.proofs` (empty if unset) and the warnings."""
    if settings.proofs is None:
        if settings.index:
            raise UserError(f"the index {settings.index} needs a list of proofs: add --proofs.")
        return [], []
    proofs, skipped_rows = read_proofs(settings.proofs, read_options, settings.index)
    warnings = skipped_rows.format_warnings()
    if all(proof.kg is None for proof in proofs):
        warnings.append(
            f"{settings.proofs} has no milk_kg or pta_milk_kg: sires are judged by daughters here."
        )
    return proofs, warnings
