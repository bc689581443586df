"""Reads a pedigree file: one row per animal, with its sire and dam."""

from pathlib import Path

import numpy as np

from edge.adapters.tables.columns import Column, ReadOptions, normalize_name
from edge.adapters.tables.formats.sheet import select_read_options
from edge.adapters.tables.read import read_table
from edge.adapters.tables.row_filters import find_duplicate_rows, skip_rows, skip_unnamed_rows
from edge.adapters.tables.table import SkippedRows
from edge.features.mating.files.milk_records import ANIMAL_COLUMN
from edge.features.mating.pedigree import Parents, find_cyclic_animals, find_invalid_parents

_PEDIGREE_COLUMNS = (
    ANIMAL_COLUMN,
    Column("sire", aliases=("father",), allow_empty=True),
    Column("dam", aliases=("mother",), allow_empty=True),
)
_UNKNOWN_PARENT_VALUES = {"", "na", "nan", "null", "none", "unknown", "unk"}


def read_pedigree(
    path: Path, read_options: ReadOptions
) -> tuple[dict[str, Parents], SkippedRows, list[str]]:
    """Return the pedigree, the skipped rows, and warnings about parents treated as unknown."""
    table = read_table(
        path, _PEDIGREE_COLUMNS, select_read_options(path, read_options), bad_rows="skip"
    )
    table = skip_unnamed_rows(table, "animal")
    names = table.get_values("animal")
    is_duplicate = find_duplicate_rows(table.get_text("animal").codes)
    table = skip_rows(table, is_duplicate, lambda index: f"{names[index]} already has a row")

    animals = table.get_values("animal")
    sires, dams = (map(_parse_parent, table.get_text(role).tolist()) for role in ("sire", "dam"))
    raw_pedigree = dict(zip(animals, zip(sires, dams, strict=True), strict=True))
    invalid_sires, invalid_dams = find_invalid_parents(raw_pedigree)
    pedigree = {
        animal: (None if sire in invalid_sires else sire, None if dam in invalid_dams else dam)
        for animal, (sire, dam) in raw_pedigree.items()
    }
    warnings = [
        f"{table.format_location(index)}: {name} is named both as a sire and as a dam, "
        f"so as a {role} it is taken as unknown, here and in later rows"
        for role, column, invalid_names in (("sire", 0, invalid_sires), ("dam", 1, invalid_dams))
        for name, index in _find_first_rows(
            [pair[column] for pair in raw_pedigree.values()], invalid_names
        ).items()
    ]

    cyclic_animals = set(find_cyclic_animals(pedigree))
    is_cyclic = np.array([animal in cyclic_animals for animal in animals])
    skip_rows(
        table, is_cyclic, lambda index: f"a loop: {animals[index]} is among its own ancestors"
    )
    acyclic_pedigree = {
        animal: parents for animal, parents in pedigree.items() if animal not in cyclic_animals
    }
    return acyclic_pedigree, table.skipped_rows, warnings


def _parse_parent(name: str) -> str | None:
    """Return `name`, or None for an unknown-parent marker such as 0, 000000, -, ? or NA."""
    return None if normalize_name(name).strip("0") in _UNKNOWN_PARENT_VALUES else name


def _find_first_rows(names: list[str | None], target_names: set[str]) -> dict[str, int]:
    rows: dict[str, int] = {}
    for index, name in enumerate(names):
        if name in target_names:
            rows.setdefault(name, index)
    return rows
