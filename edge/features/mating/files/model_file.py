"""Saves and loads the mating model as JSON."""

from pathlib import Path

import msgspec

from edge.common.system.files import save_file
from edge.common.types.errors import UserError
from edge.features.mating.model import MatingModel
from edge.features.mating.pedigree import find_cyclic_animals


def save_model(path: Path, model: MatingModel) -> None:
    save_file(path, msgspec.json.encode(model))


def load_model(path: Path) -> MatingModel:
    hint = (
        "Make one with `penside mating fit`, name another with --model, "
        "or pass --proofs and --pedigree to do without."
    )
    try:
        model = msgspec.json.decode(path.read_bytes(), type=MatingModel)
    except OSError as error:
        raise UserError(f"{path}: no mating model: {error.strerror}. {hint}") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not a mating model: {error}. {hint}") from None
    if cyclic_animals := find_cyclic_animals(model.pedigree):
        raise UserError(
            f"{path}: in its pedigree, {cyclic_animals[0]} descends from itself. {hint}"
        )
    return model
