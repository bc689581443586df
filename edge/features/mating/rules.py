"""Human-readable yield rules. The rules of one set partition the input space."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, field

from edge.common.types.arrays import BoolArray, FloatArray, IntArray

YIELD_CLASSES = ("low", "average", "high")


class InputInterval(Struct, frozen=True):
    """The half-open interval [low, high) of one input. None is unbounded."""

    factor: str
    low: int | None
    high: int | None
    label: str = field(name="words")


class YieldRule(Struct, frozen=True):
    # One interval per input, in `INPUT_NAMES` order.
    intervals: tuple[InputInterval, ...] = field(name="if")
    then: str
    text: str

    def match_inputs(self, inputs: FloatArray) -> BoolArray:
        low = [-np.inf if interval.low is None else interval.low for interval in self.intervals]
        high = [np.inf if interval.high is None else interval.high for interval in self.intervals]
        return np.asarray(((inputs >= low) & (inputs < high)).all(axis=1))


def build_yield_rule(intervals: Sequence[InputInterval], then: str) -> YieldRule:
    bounded = [interval for interval in intervals if (interval.low, interval.high) != (None, None)]
    conditions = " and ".join(f"the {interval.factor} is {interval.label}" for interval in bounded)
    prefix = f"If {conditions}" if bounded else "Whatever the mating"
    return YieldRule(tuple(intervals), then, f"{prefix}, the daughter's yield is {then}.")


def find_rule_indices(rules: Sequence[YieldRule], inputs: FloatArray) -> IntArray:
    """Return the index of the matching rule for each row of `inputs`."""
    return np.asarray(np.argmax([rule.match_inputs(inputs) for rule in rules], axis=0))


def classify_yields(rules: Sequence[YieldRule], inputs: FloatArray) -> IntArray:
    class_by_rule = np.array([YIELD_CLASSES.index(rule.then) for rule in rules])
    return class_by_rule[find_rule_indices(rules, inputs)]
