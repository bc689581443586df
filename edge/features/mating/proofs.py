"""Published sire proofs, and their conversion to the farm's genetic base."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import inf
from statistics import fmean


@dataclass(frozen=True)
class Proof:
    sire: str
    # The breeding value for milk, on the publisher's base.
    kg: float | None = None
    index: float | None = None
    # In days since 1970. An undated proof (inf) may include any daughter's yield, so it is used for
    # advice but never for fitting.
    published: float = inf
    available: bool = True
    # The list gave a transmitting ability, which is half of `kg`.
    is_pta: bool = False


def select_latest_proofs(proofs: Iterable[Proof], cutoff_day: float = inf) -> dict[str, Proof]:
    """Return each sire's latest proof before `cutoff_day`.

    Without a cutoff, undated proofs count as the latest.
    """
    sorted_proofs = sorted(proofs, key=lambda proof: proof.published)
    return {
        proof.sire: proof
        for proof in sorted_proofs
        if proof.published < cutoff_day or cutoff_day == inf
    }


def compute_farm_base(proofs: Iterable[Proof], daughters: Mapping[str, float]) -> float:
    """Return the daughter-weighted mean proof of the herd's sires, which its level includes.

    If none of those sires has a proof, the base is the mean of `proofs`.
    """
    values = {proof.sire: proof.kg for proof in proofs if proof.kg is not None}
    weights = [daughters.get(sire, 0) for sire in values]
    if not any(weights):
        return fmean(values.values()) if values else 0
    return sum(w * kg for w, kg in zip(weights, values.values(), strict=True)) / sum(weights)
