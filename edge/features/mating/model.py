"""The fitted mating model. It is stored as JSON, so loading it executes no code."""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from edge.features.mating.mlp import YieldNetwork
from edge.features.mating.pedigree import Parents
from edge.features.mating.predictors import PredictorEstimates
from edge.features.mating.rules import YieldRule

# The target coverage of the prediction interval.
INTERVAL_COVERAGE = 0.8


class MatingModel(Struct, frozen=True, kw_only=True):
    """Everything that `SireRanker` needs from a fit."""

    version: Literal[1]
    network: YieldNetwork
    rules: Annotated[tuple[YieldRule, ...], Meta(min_length=1)]
    # The lower bounds of the average and high yield classes.
    edges_kg: tuple[int, int]
    beats_herd_mean: bool
    # The prediction interval, as offsets from the predicted yield.
    range_kg: tuple[float, float]

    # The remaining fields use all records, including the test period.
    records_until: date
    estimates: PredictorEstimates = field(name="evidence")
    pedigree: dict[str, Parents]
    # Each cow's herd at its last calving.
    herds: dict[str, str]
    # Recently calved cows, and heifers that have not calved yet.
    breeding_candidates: tuple[str, ...] = field(name="to_serve")
    # The sires of the cows that first calved in recent years.
    recent_sires: tuple[str, ...]
