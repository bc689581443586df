"""Pedigree validation and inbreeding coefficients."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from edge.common.types.arrays import FloatArray

# Sire and dam; None is unknown.
Parents = tuple[str | None, str | None]
Pedigree = Mapping[str, Parents]

UNKNOWN_PARENTS: Parents = (None, None)
MAX_GENERATIONS = 12
# A name that occurs in the other role more often than this is a placeholder, not an entry error.
_MAX_ENTRY_ERRORS = 2


def find_cyclic_animals(pedigree: Pedigree) -> list[str]:
    """Return the animals that are their own ancestors."""
    names = list(pedigree)
    parent_matrix = _build_parent_matrix(pedigree, names)
    _, component = connected_components(parent_matrix, connection="strong")
    is_cyclic = (np.bincount(component)[component] > 1) | (parent_matrix.diagonal() > 0)
    return [names[index] for index in np.flatnonzero(is_cyclic)]


def find_invalid_parents(pedigree: Pedigree) -> tuple[set[str], set[str]]:
    """Return (invalid sires, invalid dams) among the names that occur in both roles.

    After an entry error, the majority role stays valid. Otherwise the name is a placeholder for
    "unknown", which would make hundreds of unrelated cows half-sisters.
    """
    sire_counts = Counter(sire for sire, _ in pedigree.values() if sire)
    dam_counts = Counter(dam for _, dam in pedigree.values() if dam)
    both = sire_counts.keys() & dam_counts.keys()

    def find_invalid_in_role(role: Counter[str], other: Counter[str]) -> set[str]:
        return {
            name for name in both if other[name] > _MAX_ENTRY_ERRORS or other[name] >= role[name]
        }

    invalid_sires = find_invalid_in_role(sire_counts, dam_counts)
    invalid_dams = find_invalid_in_role(dam_counts, sire_counts)
    return invalid_sires, invalid_dams


def compute_calf_inbreeding(
    pedigree: Pedigree, cows: Sequence[str], sires: Sequence[str]
) -> FloatArray:
    """Return Wright's inbreeding coefficient of the calf, with shape (cows, sires).

    It is half the parents' additive relationship. The relationship matrix is T·D·Tᵀ (Henderson,
    1976): T has each ancestor's genetic contribution to each animal, and D the Mendelian sampling
    variances.
    """
    names = _collect_ancestors(pedigree, [*cows, *sires])
    index_by_name = {name: index for index, name in enumerate(names)}
    transmission = _build_parent_matrix(pedigree, names) / 2
    contributions = step = sparse.identity(len(names), format="csr")
    while (step := step @ transmission).nnz:
        contributions = contributions + step

    # Inbred parents reduce the Mendelian variance. Each iteration fixes at least one generation.
    squares = contributions.multiply(contributions)
    relationship_diagonal, has_converged = np.ones(len(names)), False
    while not has_converged:
        mendelian_variance = 1 - transmission @ relationship_diagonal / 2
        previous, relationship_diagonal = relationship_diagonal, squares @ mendelian_variance
        has_converged = np.allclose(relationship_diagonal, previous, rtol=0, atol=1e-12)

    cow_contributions, sire_contributions = (
        contributions[[index_by_name[name] for name in mates]] for mates in (cows, sires)
    )
    inbreeding: FloatArray = (
        cow_contributions @ sparse.diags(mendelian_variance) @ sire_contributions.T
    ).toarray() / 2
    return inbreeding


def _collect_ancestors(pedigree: Pedigree, animals: Iterable[str]) -> list[str]:
    """Return `animals` and their ancestors, up to `MAX_GENERATIONS` back."""
    collected = generation = set(animals)
    for _ in range(MAX_GENERATIONS):
        parents = {parent for name in generation for parent in pedigree.get(name, ()) if parent}
        generation = parents - collected
        collected = collected | parents
    return sorted(collected)


def _build_parent_matrix(pedigree: Pedigree, names: list[str]) -> sparse.csr_matrix:
    """Return the adjacency matrix from each animal (row) to its parents among `names`."""
    index_by_name: dict[str | None, int] = {name: index for index, name in enumerate(names)}
    pairs = [
        (index_by_name[name], index_by_name[parent])
        for name in names
        for parent in pedigree.get(name, ())
        if parent in index_by_name
    ]
    cells = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    return sparse.csr_matrix((np.ones(len(pairs)), tuple(cells)), shape=(len(names), len(names)))
