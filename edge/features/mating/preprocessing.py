"""Evaluates the paper's four preprocessing variants, each with two decision trees."""

import numpy as np
from msgspec import Struct
from sklearn.metrics import precision_recall_fscore_support

from edge.common.types.arrays import FloatArray, IntArray
from edge.features.mating.class_boundaries import (
    BoundaryMethod,
    ClassBoundaries,
    compute_quartile_boundaries,
    fit_mixture_boundaries,
)
from edge.features.mating.mlp import YieldNetwork
from edge.features.mating.rules import YieldRule, classify_yields
from edge.features.mating.training_set import DaughterDataset
from edge.features.mating.trees import fit_tree_rules

_VARIANTS: dict[str, tuple[str, str, BoundaryMethod]] = {
    "A": ("continuous", "expert", compute_quartile_boundaries),
    "B": ("continuous", "EM", fit_mixture_boundaries),
    "C": ("classed", "expert", compute_quartile_boundaries),
    "D": ("classed", "EM", fit_mixture_boundaries),
}


class TreeEvaluation(Struct, frozen=True):
    """A tree's rules and its scores on the test set."""

    accuracy: float
    # The paper's measure: the mean of precision and recall over the classes.
    precision_recall: float
    # The fraction of predictions that agree with the network's class.
    fidelity: float
    rules: tuple[YieldRule, ...]


class Variant(Struct, frozen=True):
    """One variant's results. `extracted` is fitted to the network, `direct` to the records."""

    name: str
    inputs: str
    classes: str
    edges_kg: ClassBoundaries
    network_accuracy: float
    extracted: TreeEvaluation
    direct: TreeEvaluation


def compare_variants(
    network: YieldNetwork,
    train: DaughterDataset,
    test: DaughterDataset,
    synthetic_inputs: FloatArray,
    max_rules: int,
) -> list[Variant]:
    return [
        _evaluate_variant(name, network, train, test, synthetic_inputs, max_rules)
        for name in _VARIANTS
    ]


def compute_agreement(classes: IntArray, other_classes: IntArray) -> float:
    return float(np.mean(classes == other_classes))


def _evaluate_variant(
    name: str,
    network: YieldNetwork,
    train: DaughterDataset,
    test: DaughterDataset,
    synthetic_inputs: FloatArray,
    max_rules: int,
) -> Variant:
    inputs, classes, compute_boundaries = _VARIANTS[name]
    boundaries = compute_boundaries(train.kg)
    input_boundaries = (
        list(map(compute_boundaries, train.inputs.T)) if inputs == "classed" else None
    )
    actual_classes = np.digitize(test.kg, boundaries)
    network_classes = np.digitize(network.predict(test.inputs), boundaries)

    def evaluate_rules(rules: tuple[YieldRule, ...]) -> TreeEvaluation:
        predicted_classes = classify_yields(rules, test.inputs)
        precision, recall, *_ = precision_recall_fscore_support(
            actual_classes, predicted_classes, average="macro", zero_division=0
        )
        precision_recall = float(precision + recall) / 2
        return TreeEvaluation(
            compute_agreement(predicted_classes, actual_classes),
            precision_recall,
            compute_agreement(predicted_classes, network_classes),
            rules,
        )

    synthetic_classes = np.digitize(network.predict(synthetic_inputs), boundaries)
    return Variant(
        name,
        inputs,
        classes,
        boundaries,
        network_accuracy=compute_agreement(network_classes, actual_classes),
        extracted=evaluate_rules(
            fit_tree_rules(synthetic_inputs, synthetic_classes, max_rules, input_boundaries)
        ),
        direct=evaluate_rules(
            fit_tree_rules(
                train.inputs, np.digitize(train.kg, boundaries), max_rules, input_boundaries
            )
        ),
    )
