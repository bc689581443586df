"""Chooses among a linear model, the network and their blend, by rolling-origin validation."""

from itertools import pairwise
from typing import Literal

import numpy as np

from edge.common.config.mating import MatingSettings
from edge.common.types.arrays import FloatArray, IntArray
from edge.features.mating.mlp import YieldNetwork, blend_networks, fit_linear_model, train_network

ModelKind = Literal["network", "blend", "linear"]

# Each fold fits on the calvings before one of these quantiles, and is scored up to the next.
_ORIGIN_QUANTILES = (1 / 2, 2 / 3, 5 / 6)
_MIN_FOLD_TRAINING_SIZE = 10


def fit_candidates(
    inputs: FloatArray, kg: FloatArray, calving: IntArray, settings: MatingSettings
) -> dict[ModelKind, YieldNetwork]:
    """Fit every kind of model, the most regularised first."""
    network = train_network(inputs, kg, float(np.ptp(calving)) / 365, settings)
    linear = fit_linear_model(inputs, kg)
    return {"network": network, "blend": blend_networks(network, linear), "linear": linear}


def select_model_kind(
    inputs: FloatArray, kg: FloatArray, calving: IntArray, settings: MatingSettings
) -> ModelKind:
    """Return the kind with the least squared error on daughters that calved after its fit."""
    squared_errors: dict[ModelKind, float] = {"network": 0}
    for origin, end in pairwise([*np.quantile(calving, _ORIGIN_QUANTILES), np.inf]):
        is_earlier, is_scored = calving < origin, (calving >= origin) & (calving < end)
        if is_earlier.sum() < _MIN_FOLD_TRAINING_SIZE:
            continue
        models = fit_candidates(inputs[is_earlier], kg[is_earlier], calving[is_earlier], settings)
        for kind, model in models.items():
            errors = kg[is_scored] - model.predict(inputs[is_scored])
            squared_errors[kind] = squared_errors.get(kind, 0) + float(errors @ errors)
    return min(squared_errors, key=squared_errors.__getitem__)
