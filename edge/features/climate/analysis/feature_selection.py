"""Undersampling and recursive feature elimination. Use them on the training split only."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.features.climate.conditions import evaluate_condition
from edge.features.climate.samples import AssessmentSamples
from edge.features.climate.types import Condition, Interval

# Rarer categories, such as a free-text note or one sow's name, cannot support a rule.
_MIN_CATEGORY_FRACTION = 0.02
_MAX_FOREST_SAMPLES = 1500


def sample_balanced_classes(samples: AssessmentSamples) -> IntArray:
    """Return shuffled pig indices with equal counts with and without necrosis at each age."""
    rng = np.random.default_rng(0)
    age = samples.age[samples.visit]
    chosen = []
    for age_index in np.unique(age):
        classes = [
            np.flatnonzero((age == age_index) & (samples.necrosis == label)) for label in (0, 1)
        ]
        size = min(map(len, classes))
        chosen += [rng.choice(pig_indices, size, replace=False) for pig_indices in classes]
    return rng.permutation(np.concatenate(chosen))


def extract_features(
    samples: AssessmentSamples, interval: Interval, pig_indices: IntArray
) -> dict[Condition, FloatArray]:
    """Return each non-constant feature's values by pig, keyed by a condition without bounds."""
    pig_indices = pig_indices[:_MAX_FOREST_SAMPLES]
    visit = samples.visit[pig_indices]
    features: dict[Condition, FloatArray] = {}
    for factor, series_interval, statistic, values in samples.features:
        if series_interval == interval:
            for before, column in enumerate(values[visit].T, 1):
                features[Condition(factor=factor, statistic=statistic, before=before)] = column
    for name, attribute_values in samples.pen_attributes.items():
        features.update(_encode_one_hot(name, attribute_values[visit]))
    for name, attribute_values in samples.pig_attributes.items():
        features.update(_encode_one_hot(name, attribute_values[pig_indices]))
    return {
        feature: values
        for feature, values in features.items()
        if np.fmin.reduce(values) < np.fmax.reduce(values)
    }


def select_features(
    features: dict[Condition, FloatArray], necrosis: BoolArray, feature_count: int
) -> list[Condition]:
    """Drop the less important half by random forest until `feature_count` features remain."""
    names = list(features)
    if len(names) <= feature_count:
        return names
    table = np.array(list(features.values()), dtype=np.float32).T
    table = np.where(np.isnan(table), np.nanmedian(table, axis=0), table)
    remaining = np.arange(len(names))
    while len(remaining) > feature_count:
        # Deeper trees would overfit to individual pen-batches.
        forest = RandomForestClassifier(40, max_depth=3, max_samples=0.5, random_state=0)
        importance = forest.fit(table[:, remaining], necrosis[: len(table)]).feature_importances_
        retained_count = max(len(remaining) // 2, feature_count)
        remaining = np.sort(remaining[np.argsort(-importance, kind="stable")[:retained_count]])
    return [names[index] for index in remaining]


def _encode_one_hot(name: str, values: NDArray[Any]) -> Iterator[tuple[Condition, FloatArray]]:
    attribute = Condition(factor=name, statistic="pig")
    if values.dtype.kind == "f":
        yield attribute, values
        return
    for text, count in zip(*np.unique(values, return_counts=True), strict=True):
        if text and count >= _MIN_CATEGORY_FRACTION * len(values):
            condition = replace(attribute, equals=str(text))
            yield condition, evaluate_condition(condition, values)
