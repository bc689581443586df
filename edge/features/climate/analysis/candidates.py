"""Mine candidate rules from the training split, for evaluation on the test split."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import ceil, floor, log, log10
from typing import Any

import numpy as np
from msgspec.structs import replace

from edge.common.config.climate import CausesSettings, ClimateSettings
from edge.common.types.arrays import FloatArray, IntArray
from edge.features.climate.analysis.feature_selection import (
    extract_features,
    sample_balanced_classes,
    select_features,
)
from edge.features.climate.conditions import evaluate_condition, evaluate_soft_condition
from edge.features.climate.samples import AssessmentSamples
from edge.features.climate.significance import PenComparison, PigComparison
from edge.features.climate.types import INTERVALS, Condition, Interval
from edge.features.mining.baskets import Baskets
from edge.features.mining.rules import mine_rules
from edge.features.mining.search import SearchOptions

Conditions = tuple[Condition, ...]

_NECROSIS = "necrosis"
_MAX_BINS = 20
# The approximate number of independent tests among one feature's thresholds.
_EFFECTIVE_THRESHOLD_COUNT = 4
# The best of n tests scores about 2·ln(n) under the null, and more with few pen-batches.
_SEARCH_PENALTY = 3.0
# Thresholds that score within about this of the best one fit about equally well.
_THRESHOLD_SOFTMAX_SCALE = 4.0
# Of two features that fit equally well, prefer a mean or a total, which is easier to interpret.
_EXTREME_STATISTIC_PENALTY = 2.0
# Rules that share a factor are merged when their matching pigs correlate at least this much.
_MIN_MERGE_CORRELATION = 0.5
_CHUNK_SIZE = 500


@dataclass
class Candidate:
    conditions: Conditions
    interval: Interval
    # The association score, minus a penalty for the size of the search.
    score: float
    merged: list["Candidate"] = field(default_factory=list)

    @property
    def factors(self) -> set[str]:
        return {condition.factor for condition in self.conditions}


def mine_candidates(
    train: AssessmentSamples, climate: ClimateSettings, settings: CausesSettings
) -> list[Candidate]:
    """Return the candidates of all intervals in descending score order."""
    pig_indices = sample_balanced_classes(train)
    if not len(pig_indices):
        return []
    candidates = [
        candidate
        for interval in INTERVALS
        for candidate in _mine_interval(train, pig_indices, interval, climate, settings)
    ]
    return sorted(candidates, key=lambda candidate: -round(candidate.score, 6))


def deduplicate_candidates(
    candidates: Sequence[Candidate], train: AssessmentSamples, max_count: int
) -> list[Candidate]:
    """Select up to `max_count` distinct candidates, merging similar weaker ones into each.

    A rule is never merged into a longer one, whose extra condition may only reflect the season.
    """
    selected: list[tuple[Candidate, FloatArray]] = []
    for candidate in candidates:
        centred = np.nan_to_num(train.evaluate_conditions(candidate.conditions, candidate.interval))
        centred -= centred.mean()
        centred /= max(float(np.linalg.norm(centred)), 1e-9)
        similar = (
            better
            for better, better_centred in selected
            if better.factors & candidate.factors
            and len(better.conditions) <= len(candidate.conditions)
            and better_centred @ centred >= _MIN_MERGE_CORRELATION
        )
        if better := next(similar, None):
            better.merged.append(candidate)
        elif len(selected) < max_count:
            selected.append((candidate, centred))
    return [candidate for candidate, _ in selected]


def score_rules(
    samples: AssessmentSamples,
    rules: Sequence[Conditions],
    interval: Interval,
    compute_exposure: Callable[[Condition, Any], FloatArray] = evaluate_soft_condition,
) -> FloatArray:
    """Return each rule's association score.

    Pig conditions select the subgroup in which pens are compared. A rule with only pig conditions
    is tested within pens.
    """
    exposure_by_condition = {
        condition: compute_exposure(condition, samples.get_values(condition, interval))
        for condition in set().union(*rules)
    }
    rules_by_subgroup: dict[Conditions, list[tuple[int, Conditions]]] = defaultdict(list)
    result = np.empty(len(rules))
    for index, rule in enumerate(rules):
        pig_conditions, pen_conditions = split_conditions(samples, rule)
        if pen_conditions:
            rules_by_subgroup[pig_conditions].append((index, pen_conditions))
        else:
            result[index] = PigComparison(
                samples, samples.evaluate_conditions(pig_conditions, interval)
            ).compute_score()
    for pig_conditions, members in rules_by_subgroup.items():
        comparison = PenComparison(samples, samples.evaluate_conditions(pig_conditions, interval))
        for start in range(0, len(members), _CHUNK_SIZE):
            indices, parts = zip(*members[start : start + _CHUNK_SIZE], strict=True)
            exposures = [
                np.prod([exposure_by_condition[condition] for condition in part], axis=0)
                for part in parts
            ]
            result[list(indices)] = comparison.compute_score(np.array(exposures))
    return result


def split_conditions(samples: AssessmentSamples, rule: Conditions) -> tuple[Conditions, Conditions]:
    """Return the pig-level conditions and the pen-level conditions of `rule`."""
    pig_conditions = tuple(filter(samples.is_pig_condition, rule))
    return pig_conditions, tuple(condition for condition in rule if condition not in pig_conditions)


def _mine_interval(
    train: AssessmentSamples,
    pig_indices: IntArray,
    interval: Interval,
    climate: ClimateSettings,
    settings: CausesSettings,
) -> Iterator[Candidate]:
    features = extract_features(train, interval, pig_indices)
    selected_features = select_features(features, train.necrosis[pig_indices], settings.features)
    items = [
        item
        for feature in selected_features
        for item in _select_thresholds(train, feature, interval, climate)
    ]
    if not items:
        return
    rules = _mine_frequent_rules(train, pig_indices, items, interval, settings)
    penalties = {
        item: _SEARCH_PENALTY * log(len(features) * _EFFECTIVE_THRESHOLD_COUNT)
        + _EXTREME_STATISTIC_PENALTY * (item.statistic in ("min", "max", "change"))
        for item in items
    }
    all_rules = list(dict.fromkeys([*((item,) for item in items), *rules]))
    gains = score_rules(train, all_rules, interval).tolist()
    scores = {
        rule: gain - sum(map(penalties.__getitem__, rule))
        for rule, gain in zip(all_rules, gains, strict=True)
        if gain > 0
    }
    for rule in rules:
        shorter = (part for size in range(1, len(rule)) for part in combinations(rule, size))
        # Keep a rule only if it outscores every subset of its conditions.
        if rule in scores and all(scores.get(part, -np.inf) < scores[rule] for part in shorter):
            yield Candidate(_merge_ranges(rule), interval, scores[rule])


def _mine_frequent_rules(
    train: AssessmentSamples,
    pig_indices: IntArray,
    items: list[Condition],
    interval: Interval,
    settings: CausesSettings,
) -> list[Conditions]:
    """Run FP-Growth on the undersampled pigs, with necrosis as the consequent."""
    item_masks = [train.evaluate_conditions((item,), interval)[pig_indices] == 1 for item in items]
    table = np.column_stack([*item_masks, train.necrosis[pig_indices]])
    baskets = Baskets(
        (*map(str, range(len(items))), _NECROSIS), len(pig_indices), *np.nonzero(table)
    )
    search = SearchOptions(
        min_support=settings.min_support,
        min_confidence=settings.min_confidence,
        max_length=settings.most_conditions + 1,
        consequent=_NECROSIS,
    )
    item_indices = sorted(sorted(map(int, rule.given)) for rule in mine_rules(baskets, search))
    return [tuple(items[index] for index in rule) for rule in item_indices]


def _select_thresholds(
    train: AssessmentSamples, feature: Condition, interval: Interval, climate: ClimateSettings
) -> Iterator[Condition]:
    """Yield the upper and the lower threshold of `feature` that best predict necrosis.

    Single bins would split one effect, such as cold, among several weak rules.
    """
    if feature.equals is not None:
        yield feature
        return
    edges = _compute_bin_edges(train.get_values(feature, interval), feature, interval, climate)
    if not edges:
        return
    below = [replace(feature, high=edge) for edge in edges]
    # Alerts use the hard threshold, so score the hard condition, not the soft one.
    gains = score_rules(train, [(threshold,) for threshold in below], interval, evaluate_condition)
    above = [replace(feature, low=edge) for edge in edges]
    for thresholds, gain in ((below, gains), (above, -gains)):
        if gain.max() > 0:
            # The softmax-weighted median threshold is more robust than the argmax.
            weights = np.exp((gain - gain.max()) / _THRESHOLD_SOFTMAX_SCALE) * (gain > 0)
            cumulative_weights = np.cumsum(weights)
            yield thresholds[np.searchsorted(cumulative_weights, cumulative_weights[-1] / 2)]


def _compute_bin_edges(
    values: FloatArray, feature: Condition, interval: Interval, climate: ClimateSettings
) -> Sequence[float]:
    bins = climate.get_sensor_settings(feature.factor).bins
    # Configured bins apply only to a level or to a daily total.
    is_level = feature.statistic not in ("total", "change")
    if bins and (is_level or (feature.statistic, interval) == ("total", "daily")):
        return bins
    low, high = np.nanquantile(values, (0.02, 0.98))
    if high <= low:
        return ()
    power = 10.0 ** floor(log10((high - low) / _MAX_BINS))
    step = next(power * m for m in (1, 2, 5, 10) if power * m * _MAX_BINS >= high - low)
    return [round(n * step, 6) for n in range(floor(low / step) + 1, ceil(high / step) + 1)]


def _merge_ranges(rule: Conditions) -> Conditions:
    """Merge a lower and an upper threshold on the same feature into one range."""
    bands: dict[Condition, Condition] = {}
    for condition in rule:
        band = bands.setdefault(replace(condition, low=None, high=None), condition)
        low = band.low if condition.low is None else condition.low
        high = band.high if condition.high is None else condition.high
        bands[replace(condition, low=None, high=None)] = replace(band, low=low, high=high)
    return tuple(bands.values())
