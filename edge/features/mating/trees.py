"""Fits small decision trees to network predictions or to records, and converts them to rules."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from edge.common.types.arrays import FloatArray, IntArray
from edge.features.mating.class_boundaries import ClassBoundaries
from edge.features.mating.predictors import INPUT_NAMES
from edge.features.mating.rules import YIELD_CLASSES, InputInterval, YieldRule, build_yield_rule

_SYNTHETIC_SAMPLE_COUNT = 10_000
_MIN_LEAF_FRACTION = 0.01

Bounds = tuple[tuple[int | None, int | None], ...]


def sample_synthetic_inputs(populations: Iterable[Collection[float]]) -> FloatArray:
    """Return random matings, for distilling the model into a tree.

    Each input is an independent, smoothed bootstrap sample of its population. The training inputs
    would be too narrow, since in the first years most dams have no records.
    """
    rng = np.random.default_rng(0)
    columns = []
    for population in populations:
        values = np.array(list(population) or [0.0])
        noise = rng.normal(0, values.std() / 4, _SYNTHETIC_SAMPLE_COUNT)
        columns.append(rng.choice(values, _SYNTHETIC_SAMPLE_COUNT) + noise)
    return np.column_stack(columns)


def fit_tree_rules(
    inputs: FloatArray,
    classes: IntArray,
    max_rules: int,
    boundaries: Sequence[ClassBoundaries] | None = None,
) -> tuple[YieldRule, ...]:
    """Fit a tree and return a rule per leaf. With `boundaries`, inputs are first discretized."""
    if boundaries:
        inputs = np.column_stack(list(map(np.digitize, inputs.T, boundaries))).astype(float)
    tree = DecisionTreeClassifier(
        max_leaf_nodes=max_rules, min_samples_leaf=_MIN_LEAF_FRACTION, random_state=0
    ).fit(inputs, classes)
    leaves = _collect_leaves(tree, 0, ((None, None),) * len(INPUT_NAMES), boundaries)
    return tuple(
        build_yield_rule(list(_iter_intervals(bounds, boundaries)), YIELD_CLASSES[yield_class])
        for bounds, yield_class in leaves
    )


def _iter_intervals(
    bounds: Bounds, boundaries: Sequence[ClassBoundaries] | None
) -> Iterator[InputInterval]:
    for index, (low, high) in enumerate(bounds):
        label = _format_interval(low, high, boundaries[index] if boundaries else None)
        yield InputInterval(INPUT_NAMES[index], low, high, label)


def _collect_leaves(
    tree: Any, node: int, bounds: Bounds, boundaries: Sequence[ClassBoundaries] | None
) -> list[tuple[Bounds, int]]:
    """Return (bounds, class) for each leaf under `node`, merging subtrees of a single class."""
    nodes = tree.tree_
    if nodes.children_left[node] < 0:
        return [(bounds, int(tree.classes_[nodes.value[node].argmax()]))]
    input_index, threshold = nodes.feature[node], nodes.threshold[node]
    split_kg = boundaries[input_index][int(threshold)] if boundaries else int(round(threshold, -1))
    low, high = bounds[input_index]

    def collect_child_leaves(
        child: int, interval: tuple[int | None, int | None]
    ) -> list[tuple[Bounds, int]]:
        return _collect_leaves(
            tree, child, (*bounds[:input_index], interval, *bounds[input_index + 1 :]), boundaries
        )

    leaves = collect_child_leaves(nodes.children_left[node], (low, split_kg))
    leaves += collect_child_leaves(nodes.children_right[node], (split_kg, high))
    yield_classes = {yield_class for _, yield_class in leaves}
    return leaves if len(yield_classes) > 1 else [(bounds, yield_classes.pop())]


def _format_interval(low: int | None, high: int | None, boundaries: ClassBoundaries | None) -> str:
    if low is None and high is None:
        return "any"
    if boundaries:
        first = 0 if low is None else boundaries.index(low) + 1
        last = len(boundaries) if high is None else boundaries.index(high)
        return " or ".join(YIELD_CLASSES[first : last + 1])
    if low is None:
        return f"below {high:,} kg"
    return f"{low:,} kg or more" if high is None else f"{low:,} to {high:,} kg"
