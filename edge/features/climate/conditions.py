"""Evaluate and describe the conditions of pen rules."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.adapters.tables.columns import normalize_name
from edge.common.types.arrays import FloatArray
from edge.features.climate.types import Condition, Interval, PenRule
from edge.features.climate.weekly_features import FeatureSeries

_STATISTIC_LABELS = {
    "mean": "mean",
    "min": "lowest",
    "max": "highest",
    "change": "largest change in",
    "total": "total",
}


def evaluate_condition(condition: Condition, values: NDArray[Any]) -> FloatArray:
    """Return 1 where `condition` holds, 0 where it does not, and NaN for missing `values`."""
    if condition.equals is not None:
        return np.where(values == "", np.nan, values == condition.equals)
    low, high = _get_bounds(condition)
    return np.where(np.isnan(values), np.nan, (values >= low) & (values < high))


def evaluate_soft_condition(condition: Condition, values: NDArray[Any]) -> FloatArray:
    """Like `evaluate_condition`, but with a linear ramp of one std across each threshold.

    Pens just below and just above a threshold are similar. A hard threshold would add noise that
    hides real effects, and would favour thresholds that fit by chance.
    """
    if condition.equals is not None or np.isnan(values).all():
        return evaluate_condition(condition, values)
    width = max(float(np.nanstd(values)), 1e-9)
    low, high = _get_bounds(condition)
    return np.asarray((0.5 + np.minimum(values - low, high - values) / width).clip(0, 1))


def match_pen_conditions(rule: PenRule, week: Iterable[FeatureSeries]) -> dict[str, float] | None:
    """Return the measured values if `week` meets all sensor conditions of `rule`, else None."""
    features = {
        (normalize_name(s.factor), s.statistic): s.values
        for s in week
        if s.interval == rule.interval
    }
    measured = {}
    for condition in rule.conditions:
        if condition.before is None:
            continue
        series = features.get((normalize_name(condition.factor), condition.statistic), np.empty(0))
        value = series[condition.before - 1 : condition.before]
        if not len(value) or evaluate_condition(condition, value)[0] != 1:
            return None
        measured[describe_feature(condition, rule.interval)] = float(value[0])
    return measured or None


def describe_conditions(conditions: Iterable[Condition], interval: Interval) -> str:
    return " and ".join(
        f"{describe_feature(condition, interval)} is {_describe_range(condition)}"
        for condition in conditions
    )


def describe_remedy(rule: PenRule) -> str:
    """Tell a farmer how to stop `rule` from holding. Breaking any one condition is enough."""
    changes = [
        f"keep {describe_feature(condition, rule.interval)} {_describe_complement(condition)}"
        for condition in rule.conditions
        if condition.before is not None
    ]
    if not changes:
        return f"Look more often at pigs where {rule.text}."
    return f"Try to {', or '.join(changes)}."


def _describe_complement(condition: Condition) -> str:
    if condition.low is None:
        return f"at {condition.high:g} or more"
    if condition.high is None:
        return f"below {condition.low:g}"
    return f"below {condition.low:g}, or at {condition.high:g} or more"


def describe_feature(condition: Condition, interval: Interval) -> str:
    if condition.before is None:
        return f"the pig's {condition.factor}"
    label = f"{_STATISTIC_LABELS[condition.statistic]} {condition.factor}"
    if interval == "weekly":
        return f"the week's {label}"
    days, hour = divmod(condition.before - 1, 24 if interval == "hourly" else 1)
    time_range = f" from {23 - hour:02}:00 to {24 - hour:02}:00" if interval == "hourly" else ""
    return f"the {label}{time_range} " + (f"{days + 1} days before" if days else "the day before")


def _get_bounds(condition: Condition) -> tuple[float, float]:
    low, high = condition.low, condition.high
    return -np.inf if low is None else low, np.inf if high is None else high


def _describe_range(condition: Condition) -> str:
    if condition.equals is not None:
        return condition.equals
    if condition.low is None:
        return f"below {condition.high:g}"
    if condition.high is None:
        return f"{condition.low:g} or more"
    return f"{condition.low:g} to {condition.high:g}"
