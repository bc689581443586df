"""The yield network: trained with scikit-learn, stored as plain weights, evaluated with NumPy."""

import warnings

import numpy as np
from msgspec import Struct, field, structs

from edge.common.config.mating import MatingSettings
from edge.common.types.arrays import FloatArray

_HIDDEN_UNITS = 6
# How far a farm's slopes plausibly are from the theoretical ones, in `INPUT_NAMES` order.
_SLOPE_PRIOR_STD = np.array([0.1, 0.15, 0.2])
# A year effect is shared by all daughters, so the bias's standard error depends on the number of
# years of data, not on the number of daughters.
_YEAR_EFFECT_STD_KG = 200

InputVector = tuple[float, float, float]


class HiddenUnit(Struct, frozen=True):
    weights: InputVector
    bias: float
    output: float


class YieldNetwork(Struct, frozen=True):
    """A perceptron with one tanh hidden layer and a linear skip connection.

    With no hidden units, it is a linear model.
    """

    linear_weights: InputVector = field(name="straight")
    input_mean: InputVector = field(name="centre")
    input_std: InputVector = field(name="spread")
    hidden: tuple[HiddenUnit, ...]
    bias: float

    def standardize_inputs(self, inputs: FloatArray) -> FloatArray:
        return np.asarray((inputs - self.input_mean) / self.input_std)

    def predict(self, inputs: FloatArray) -> FloatArray:
        scaled = self.standardize_inputs(inputs)
        kg: FloatArray = inputs @ self.linear_weights + self.bias
        for unit in self.hidden:
            kg += unit.output * np.tanh(scaled @ unit.weights + unit.bias)
        return kg


def fit_linear_model(inputs: FloatArray, kg: FloatArray) -> YieldNetwork:
    """Fit the yields `kg` by ordinary least squares."""
    input_mean = inputs.mean(axis=0)
    slopes = np.linalg.lstsq(inputs - input_mean, kg - kg.mean(), rcond=None)[0]
    return _build_network(inputs, slopes, float(kg.mean() - input_mean @ slopes))


def blend_networks(first: YieldNetwork, second: YieldNetwork) -> YieldNetwork:
    """Return the network that predicts the mean of two that were fitted on the same inputs."""
    return structs.replace(
        first,
        linear_weights=tuple(np.mean([first.linear_weights, second.linear_weights], 0).tolist()),
        hidden=tuple(
            structs.replace(unit, output=unit.output / 2) for unit in first.hidden + second.hidden
        ),
        bias=(first.bias + second.bias) / 2,
    )


def train_network(
    inputs: FloatArray, kg: FloatArray, years: float, settings: MatingSettings
) -> YieldNetwork:
    """Fit the network to the yields `kg`. `years` is the time span of the calvings.

    The skip connection is a ridge regression towards the slopes of quantitative genetics, and the
    hidden layer fits its residuals. With few records, predictions therefore fall back to theory.
    """
    # Imported here, because it takes over a second and prediction does not need it.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    slopes, bias = _fit_skip_connection(inputs, kg, years, settings)
    linear_model = _build_network(inputs, slopes, bias)
    residuals = kg - linear_model.predict(inputs)
    scale = max(float(residuals.std()), 1)
    # This weight decay suppresses slopes within about two standard errors of zero.
    weight_decay = 2 * np.sqrt(len(kg))
    regressor = MLPRegressor(
        hidden_layer_sizes=(_HIDDEN_UNITS,),
        activation="tanh",
        solver="lbfgs",
        alpha=weight_decay,
        max_iter=500,
        random_state=0,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        regressor.fit(
            linear_model.standardize_inputs(inputs), (residuals - residuals.mean()) / scale
        )

    (weights, outputs), (biases, output_bias) = regressor.coefs_, regressor.intercepts_
    units = zip(weights.T.tolist(), biases.tolist(), (outputs[:, 0] * scale).tolist(), strict=True)
    return structs.replace(
        linear_model,
        hidden=tuple(HiddenUnit(tuple(weights), bias, output) for weights, bias, output in units),
        bias=linear_model.bias + float(output_bias[0] * scale),
    )


def _fit_skip_connection(
    inputs: FloatArray, kg: FloatArray, years: float, settings: MatingSettings
) -> tuple[FloatArray, float]:
    """Return the slopes and the bias, each shrunk towards its theoretical value."""
    # A daughter inherits half of each parent's genes, and only part of the dam's yield deviation is
    # genetic.
    prior_slopes = np.array([1.0, min(settings.heritability / settings.repeatability, 1) / 2, 0.5])
    residuals = kg - inputs @ prior_slopes
    offset, input_mean = float(residuals.mean()), inputs.mean(axis=0)
    centred = inputs - input_mean
    penalty = np.diag(max(float(residuals.var()), 1) / _SLOPE_PRIOR_STD**2)
    corrections = np.linalg.solve(centred.T @ centred + penalty, centred.T @ (residuals - offset))
    # An offset within a year effect is mostly discarded, and a larger one is mostly kept.
    offset *= offset**2 / (offset**2 + _YEAR_EFFECT_STD_KG**2 / max(years, 1))
    return prior_slopes + corrections, offset - float(input_mean @ corrections)


def _build_network(inputs: FloatArray, slopes: FloatArray, bias: float) -> YieldNetwork:
    return YieldNetwork(
        linear_weights=tuple(slopes.tolist()),
        input_mean=tuple(inputs.mean(axis=0).tolist()),
        input_std=tuple(inputs.std(axis=0).clip(min=1).tolist()),
        hidden=(),
        bias=bias,
    )
