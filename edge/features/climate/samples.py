"""The analysis data set: assessments with the climate features of the preceding week.

A visit is one pen on one date. A pen-batch is one group of pigs in one pen, with all its visits.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.features.climate.conditions import evaluate_condition
from edge.features.climate.types import Condition, Interval
from edge.features.climate.weekly_features import FeatureSeries


@dataclass(frozen=True)
class AssessmentSamples:
    """Parallel arrays at two levels: per visit, and per assessed pig."""

    # Per visit, sorted by pen-batch and then by date. Batches are numbered by start date.
    batch: IntArray
    pen_batch: IntArray
    features: list[FeatureSeries]
    # Attributes that all pigs of a visit share, such as the floor type, are pen conditions.
    pen_attributes: Mapping[str, NDArray[Any]]
    # Per assessed pig. `visit` is an index into the per-visit arrays.
    visit: IntArray
    necrosis: BoolArray
    pig_attributes: Mapping[str, NDArray[Any]]

    @property
    def pen_batch_count(self) -> int:
        return len(np.unique(self.pen_batch))

    @property
    def pen_batch_index(self) -> IntArray:
        """Each visit's pen-batch, numbered consecutively from 0."""
        return np.unique(self.pen_batch, return_inverse=True)[1]

    @property
    def age(self) -> IntArray:
        """Each visit's index within its pen-batch, a proxy for the pigs' age."""
        return np.arange(len(self.batch)) - np.searchsorted(self.pen_batch, self.pen_batch)

    def select_visits(self, visit_mask: BoolArray) -> "AssessmentSamples":
        pig_mask = visit_mask[self.visit]
        return replace(
            self,
            batch=self.batch[visit_mask],
            pen_batch=self.pen_batch[visit_mask],
            features=[
                series._replace(values=series.values[visit_mask]) for series in self.features
            ],
            pen_attributes={
                name: values[visit_mask] for name, values in self.pen_attributes.items()
            },
            visit=(np.cumsum(visit_mask) - 1)[self.visit[pig_mask]],
            necrosis=self.necrosis[pig_mask],
            pig_attributes={name: values[pig_mask] for name, values in self.pig_attributes.items()},
        )

    def is_pig_condition(self, condition: Condition) -> bool:
        return condition.statistic == "pig" and condition.factor in self.pig_attributes

    def get_values(self, condition: Condition, interval: Interval) -> NDArray[Any]:
        """Return the feature's values: per pig for a pig condition, otherwise per visit."""
        if condition.before is None:
            return {**self.pen_attributes, **self.pig_attributes}[condition.factor]
        key = (condition.factor, interval, condition.statistic)
        return next(s.values[:, condition.before - 1] for s in self.features if s[:3] == key)

    def evaluate_conditions(
        self, conditions: tuple[Condition, ...], interval: Interval
    ) -> FloatArray:
        """Return per pig 1 if all `conditions` hold, 0 if not, or NaN if a value is missing."""
        matches = np.ones(len(self.visit))
        for condition in conditions:
            result = evaluate_condition(condition, self.get_values(condition, interval))
            matches *= result if self.is_pig_condition(condition) else result[self.visit]
        return matches


def assemble_samples(
    batch: IntArray,
    pen: IntArray,
    features: list[FeatureSeries],
    visit: IntArray,
    necrosis: BoolArray,
    attributes: Mapping[str, NDArray[Any]],
) -> AssessmentSamples:
    """Build the samples, and divide `attributes` into pen-level and pig-level ones.

    `batch`, `pen` and `features` are per visit, sorted by batch, pen and date. The other arguments
    are per pig.
    """
    first_pig_indices = np.unique(visit, return_index=True)[1]
    pen_attributes = {
        name: values[first_pig_indices]
        for name, values in attributes.items()
        if np.array_equal(
            values, values[first_pig_indices][visit], equal_nan=values.dtype.kind == "f"
        )
    }
    pig_attributes = {
        name: values for name, values in attributes.items() if name not in pen_attributes
    }
    return AssessmentSamples(
        batch,
        batch * (pen.max() + 1) + pen,
        features,
        pen_attributes,
        visit,
        necrosis,
        pig_attributes,
    )


def split_by_batch(
    samples: AssessmentSamples, test_fraction: float
) -> tuple[AssessmentSamples, AssessmentSamples]:
    """Split chronologically into (train, test). `samples` must have at least two batches."""
    batches = samples.batch[samples.age == 0]
    starts = np.flatnonzero(np.diff(batches)) + 1
    first_test_batch = batches[starts[np.abs(1 - starts / len(batches) - test_fraction).argmin()]]
    is_test = samples.batch >= first_test_batch
    return samples.select_visits(~is_test), samples.select_visits(is_test)
