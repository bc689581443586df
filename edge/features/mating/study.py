"""Fits the mating model on earlier daughters, and evaluates it on later ones."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from msgspec import Struct
from scipy import stats

from edge.common.types.arrays import FloatArray
from edge.common.types.errors import UserError
from edge.features.mating.class_boundaries import ClassBoundaries
from edge.features.mating.lactations import STANDARD_DAYS, Lactations
from edge.features.mating.mlp import YieldNetwork
from edge.features.mating.model import INTERVAL_COVERAGE, MatingModel
from edge.features.mating.model_selection import ModelKind, fit_candidates, select_model_kind
from edge.features.mating.pedigree import UNKNOWN_PARENTS
from edge.features.mating.predictors import INPUT_NAMES, BreedingRecords
from edge.features.mating.preprocessing import Variant, compare_variants, compute_agreement
from edge.features.mating.training_set import DaughterDataset, rebuild_inputs_as_of, split_by_date
from edge.features.mating.trees import sample_synthetic_inputs

MIN_DAUGHTERS = 10
_DEFAULT_TEST_FRACTION = 0.3
_MILKING_DAYS = 600
_RECENT_SIRE_DAYS = 3 * 365
# For the one-sided paired t-test of the model's squared errors against the herd mean's.
_SIGNIFICANCE_LEVEL = 0.05
# A smaller test set mostly comes from a single season.
_MIN_TEST_DAUGHTERS_TO_TRUST = 30


class Scores(Struct, frozen=True):
    """Test set metrics of the selected model and its baselines."""

    n: int
    accuracy: float
    rmse_kg: float
    tree_accuracy: float
    tree_fidelity: float
    herd_mean_accuracy: float
    herd_mean_rmse_kg: float
    # The herd level alone, as an ablation of the dam and sire inputs.
    herd_level_rmse_kg: float
    linear_accuracy: float
    linear_rmse_kg: float
    beats_herd_mean: bool


class Sensitivity(Struct, frozen=True):
    factor: str
    # The input swept over its mean ± 1 standard deviation, with the other inputs at their means.
    values_kg: list[float]
    yields_kg: list[float]
    # The increase in test RMSE when this input is replaced by its mean.
    rmse_rise_kg: float


class Prediction(Struct, frozen=True):
    animal: str
    predicted_kg: float
    actual_kg: float


@dataclass(frozen=True)
class MatingStudy:
    """A fitted model with its evaluation."""

    model: MatingModel
    model_kind: ModelKind
    test_from: date
    train_count: int
    scores: Scores
    # The model uses the rules of the first variant.
    variants: list[Variant]
    sensitivity: list[Sensitivity]
    predictions: list[Prediction]


def run_study(records: BreedingRecords, test_from: date | None) -> MatingStudy:
    """Fit and evaluate a model. By default, the last 30% of first lactations are the test set."""
    lactations = records.lactations
    day = _choose_default_test_day(lactations) if test_from is None else _to_epoch_day(test_from)
    train, test = split_by_date(records, day)
    _validate_sample_sizes(train, test, lactations, _to_date(day))

    training_data = train.inputs, train.kg, lactations.calving[train.lactation], records.settings
    candidates, model_kind = fit_candidates(*training_data), select_model_kind(*training_data)
    network = candidates[model_kind]
    estimates = records.estimate_predictors(day)
    sire_values = records.compute_sire_values(estimates, day)
    synthetic_inputs = sample_synthetic_inputs(
        (train.inputs[:, 0].tolist(), estimates.cows.values(), sire_values.values())
    )
    variants = compare_variants(network, train, test, synthetic_inputs, records.settings.most_rules)
    predicted = network.predict(test.inputs)
    scores = _compute_scores(
        predicted, candidates["linear"].predict(test.inputs), variants[0], test
    )
    # Advice predicts years ahead, so calibrate the interval without records from the test period.
    forecast_set = rebuild_inputs_as_of(records, test, day)
    range_kg = _compute_prediction_interval(
        network, forecast_set if len(forecast_set) >= MIN_DAUGHTERS else test
    )
    names = lactations.get_animal_names(test.lactation)
    return MatingStudy(
        _build_model(records, network, variants[0], scores, range_kg),
        model_kind,
        _to_date(day),
        len(train),
        scores,
        variants,
        [
            _compute_sensitivity(network, test, input_index)
            for input_index in range(len(INPUT_NAMES))
        ],
        list(map(Prediction, names, predicted.round(1).tolist(), test.kg.round(1).tolist())),
    )


def _choose_default_test_day(lactations: Lactations) -> int:
    calvings = lactations.calving[lactations.find_first_lactations()]
    return (
        int(np.quantile(calvings, 1 - _DEFAULT_TEST_FRACTION))
        if len(calvings)
        else lactations.last_record_day
    )


def _validate_sample_sizes(
    train: DaughterDataset, test: DaughterDataset, lactations: Lactations, test_from: date
) -> None:
    if min(len(train), len(test)) >= MIN_DAUGHTERS:
        return
    calvings = lactations.calving[lactations.find_first_lactations()]
    summary = "no whole first lactation"
    if len(calvings):
        summary = (
            f"{len(calvings):,} whole first lactations, "
            f"begun from {_to_date(calvings.min())} to {_to_date(calvings.max())}"
        )
    raise UserError(
        f"testing from {test_from} leaves {len(train):,} daughters to learn from and "
        f"{len(test):,} to test on, and each needs {MIN_DAUGHTERS}. The records hold {summary}. "
        f"Those to learn from must have calved {STANDARD_DAYS} days before the test. "
        "Move --test-from, or add more years of records."
    )


def _compute_scores(
    predicted: FloatArray, linear: FloatArray, variant: Variant, test: DaughterDataset
) -> Scores:
    error_reduction = (test.kg - test.herd_mean) ** 2 - (test.kg - predicted) ** 2
    min_reduction = stats.t.isf(_SIGNIFICANCE_LEVEL, len(test) - 1) * stats.sem(error_reduction)
    is_significant = bool(error_reduction.mean() > min_reduction)
    return Scores(
        n=len(test),
        accuracy=variant.network_accuracy,
        rmse_kg=_compute_rmse(predicted, test),
        tree_accuracy=variant.extracted.accuracy,
        tree_fidelity=variant.extracted.fidelity,
        herd_mean_accuracy=_compute_accuracy(test.herd_mean, test, variant.edges_kg),
        herd_mean_rmse_kg=_compute_rmse(test.herd_mean, test),
        herd_level_rmse_kg=_compute_rmse(test.inputs[:, 0], test),
        linear_accuracy=_compute_accuracy(linear, test, variant.edges_kg),
        linear_rmse_kg=_compute_rmse(linear, test),
        beats_herd_mean=len(test) >= _MIN_TEST_DAUGHTERS_TO_TRUST and is_significant,
    )


def _compute_prediction_interval(
    network: YieldNetwork, daughters: DaughterDataset
) -> tuple[float, float]:
    errors = daughters.kg - network.predict(daughters.inputs)
    # Weibull quantiles give the expected coverage on new daughters even for a small sample.
    tail = (1 - INTERVAL_COVERAGE) / 2
    low, high = np.quantile(errors, [tail, 1 - tail], method="weibull").tolist()
    return min(low, 0.0), max(high, 0.0)


def _compute_sensitivity(
    network: YieldNetwork, test: DaughterDataset, input_index: int
) -> Sensitivity:
    varied = np.tile(network.input_mean, (9, 1))
    varied[:, input_index] += np.linspace(-1, 1, len(varied)) * network.input_std[input_index]
    ablated = test.inputs.copy()
    ablated[:, input_index] = network.input_mean[input_index]
    return Sensitivity(
        INPUT_NAMES[input_index],
        varied[:, input_index].round(1).tolist(),
        network.predict(varied).round(1).tolist(),
        _compute_rmse(network.predict(ablated), test)
        - _compute_rmse(network.predict(test.inputs), test),
    )


def _build_model(
    records: BreedingRecords,
    network: YieldNetwork,
    variant: Variant,
    scores: Scores,
    range_kg: tuple[float, float],
) -> MatingModel:
    lactations = records.lactations
    age = lactations.last_record_day - lactations.calving
    heifers = lactations.get_animal_names((lactations.parity == 1) & (age < _RECENT_SIRE_DAYS))
    sires = {records.pedigree.get(heifer, UNKNOWN_PARENTS)[0] for heifer in heifers}
    by_calving = np.argsort(lactations.calving)
    herds = (lactations.herds[herd] for herd in lactations.herd[by_calving])
    return MatingModel(
        version=1,
        network=network,
        rules=variant.extracted.rules,
        edges_kg=variant.edges_kg,
        beats_herd_mean=scores.beats_herd_mean,
        range_kg=range_kg,
        records_until=_to_date(lactations.last_record_day),
        estimates=records.estimate_predictors(np.inf),
        pedigree=dict(records.pedigree),
        herds=dict(zip(lactations.get_animal_names(by_calving), herds, strict=True)),
        breeding_candidates=_find_breeding_candidates(records),
        recent_sires=tuple(sorted(filter(None, sires))),
    )


def _find_breeding_candidates(records: BreedingRecords) -> tuple[str, ...]:
    """Return the milking cows and the uncalved heifers.

    A heifer appears only in the pedigree, as a recorded cow's calf that is not itself a parent.
    """
    lactations = records.lactations
    milking = set(
        lactations.get_animal_names(lactations.last_record_day - lactations.calving < _MILKING_DAYS)
    )
    recorded = set(lactations.animals)
    adults = recorded.union(*records.pedigree.values())
    calves = {calf for calf, (_, dam) in records.pedigree.items() if dam in recorded}
    return tuple(sorted(milking | (calves - adults)))


def _compute_rmse(predicted: FloatArray, daughters: DaughterDataset) -> float:
    return float(np.sqrt(np.mean((daughters.kg - predicted) ** 2)))


def _compute_accuracy(
    predicted: FloatArray, daughters: DaughterDataset, boundaries: ClassBoundaries
) -> float:
    return compute_agreement(
        np.digitize(predicted, boundaries), np.digitize(daughters.kg, boundaries)
    )


def _to_epoch_day(value: date) -> int:
    return (value - date(1970, 1, 1)).days


def _to_date(day: int) -> date:
    return date.fromordinal(date(1970, 1, 1).toordinal() + int(day))
