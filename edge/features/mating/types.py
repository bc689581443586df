"""Stored mating advice. `penside mating` computes it; the daemon only stores it."""

from datetime import date

from msgspec import Struct

from edge.common.types.commands import Command


class SireChoice(Struct, frozen=True, kw_only=True):
    sire: str
    # The daughter's predicted first 305-day yield. None if the model does not beat the herd mean.
    expected_kg: int | None = None
    low_kg: int | None = None
    high_kg: int | None = None
    rule: str | None = None
    # The fallback ranking value: the configured proof index, or else the proof for milk.
    index: float | None = None
    # The calf's inbreeding coefficient, from 0 to 1.
    inbreeding: float


class SireChoices(Struct, frozen=True, kw_only=True):
    cow: str
    # Best first.
    sires: tuple[SireChoice, ...]
    # One sentence that explains the ranking criterion.
    basis: str
    # None for advice from proofs and a pedigree alone.
    records_until: date | None


class PlanMatings(Command, frozen=True, tag="plan_matings"):
    """Replaces the whole plan."""

    cows: tuple[SireChoices, ...]
