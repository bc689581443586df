"""Mine rules on the earlier batches, and test them on the later batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec import Struct

from edge.common.config.climate import CausesSettings, ClimateSettings
from edge.common.types.arrays import FloatArray
from edge.features.climate.analysis.candidates import (
    Candidate,
    deduplicate_candidates,
    mine_candidates,
    score_rules,
    split_conditions,
)
from edge.features.climate.conditions import describe_conditions, evaluate_soft_condition
from edge.features.climate.samples import AssessmentSamples, split_by_batch
from edge.features.climate.significance import PenComparison, PigComparison
from edge.features.climate.types import INTERVALS, Interval, Measures, PenRule, compute_rule_id

StudyVerdict = Literal["found", "nothing_found", "too_few_batches"]

# Per split. With fewer than MIN_PEN_BATCHES no rule is confirmed, and with fewer than
# CONCLUSIVE_PEN_BATCHES a negative result is inconclusive.
MIN_PEN_BATCHES = 5
CONCLUSIVE_PEN_BATCHES = 10
# A rule that matches in only one test pen-batch is not confirmed.
_MIN_MATCHING_PEN_BATCHES = 2
# A search on pure noise typically reaches at most _NOISE_SCORE. The test p-value of a rule with no
# higher training score is multiplied by _WEAK_RULE_P_MULTIPLIER.
_NOISE_SCORE = -4
_WEAK_RULE_P_MULTIPLIER = 4


class Factor(Struct, frozen=True):
    factor: str
    confirmed: bool
    # The factor's rank in each interval, by its best rule.
    ranks: dict[Interval, int]


@dataclass(frozen=True)
class ClimateStudy:
    verdict: StudyVerdict
    # Confirmed rules first, then by descending score.
    rules: list[PenRule]
    factors: list[Factor]
    train: AssessmentSamples
    # None when there is only one batch.
    test: AssessmentSamples | None


def run_study(
    samples: AssessmentSamples, climate: ClimateSettings, settings: CausesSettings
) -> ClimateStudy:
    if len(np.unique(samples.batch)) < 2:
        return ClimateStudy("too_few_batches", [], [], samples, None)
    train, test = split_by_batch(samples, settings.test_share)
    candidates = mine_candidates(train, climate, settings)
    selected = deduplicate_candidates(candidates, train, settings.most_rules)
    pen_batch_count = min(train.pen_batch_count, test.pen_batch_count)
    alpha = settings.chance if pen_batch_count >= MIN_PEN_BATCHES else 0

    multipliers = np.array(
        [1 if candidate.score > _NOISE_SCORE else _WEAK_RULE_P_MULTIPLIER for candidate in selected]
    )
    p_values = apply_weighted_holm(
        multipliers * [_compute_p_value(candidate, samples, test) for candidate in selected]
    )
    rules = [
        _build_rule(candidate, train, test, p_value, alpha)
        for candidate, p_value in zip(selected, p_values.tolist(), strict=True)
    ]
    combined_scores = [
        candidate.score + score_rules(test, [candidate.conditions], candidate.interval)[0]
        for candidate in selected
    ]
    order = sorted(
        range(len(rules)), key=lambda index: (not rules[index].confirmed, -combined_scores[index])
    )
    rules = [rules[index] for index in order]

    verdict: StudyVerdict = (
        "nothing_found" if pen_batch_count >= CONCLUSIVE_PEN_BATCHES else "too_few_batches"
    )
    if any(rule.confirmed for rule in rules):
        verdict = "found"
    return ClimateStudy(verdict, rules, _rank_factors(candidates, rules), train, test)


def apply_weighted_holm(p_values: FloatArray) -> FloatArray:
    """Apply the weighted Holm correction, with weight 1/n² for the n-th best in training.

    The weights are independent of the test split, so the family-wise error rate stays bounded, and
    the top candidate loses little power to the others.
    """
    weights = 1 / np.arange(1, len(p_values) + 1) ** 2
    order = np.argsort(p_values / weights, kind="stable")
    remaining_weight = np.cumsum(weights[order][::-1])[::-1]
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate((p_values / weights)[order] * remaining_weight)
    return corrected.clip(max=1)


def _compute_p_value(
    candidate: Candidate, samples: AssessmentSamples, test: AssessmentSamples
) -> float:
    interval = candidate.interval
    pig_conditions, pen_conditions = split_conditions(samples, candidate.conditions)
    if not pen_conditions:
        return PigComparison(
            test, test.evaluate_conditions(pig_conditions, interval)
        ).compute_p_value()

    def build_comparison(split: AssessmentSamples) -> tuple[PenComparison, FloatArray]:
        exposure = np.prod(
            [
                evaluate_soft_condition(condition, split.get_values(condition, interval))
                for condition in pen_conditions
            ],
            axis=0,
        )
        return PenComparison(split, split.evaluate_conditions(pig_conditions, interval)), exposure

    by_batch = PenComparison.is_clustered_by_batch(*build_comparison(samples))
    return PenComparison.compute_p_value(*build_comparison(test), by_batch)


def _build_rule(
    candidate: Candidate,
    train: AssessmentSamples,
    test: AssessmentSamples,
    p_value: float,
    alpha: float,
) -> PenRule:
    test_metrics = _compute_metrics(candidate, test)
    return PenRule(
        id=compute_rule_id(candidate.interval, candidate.conditions),
        conditions=candidate.conditions,
        interval=candidate.interval,
        text=describe_conditions(candidate.conditions, candidate.interval),
        confirmed=p_value <= alpha
        and test_metrics.pen_batches_met >= _MIN_MATCHING_PEN_BATCHES
        and (test_metrics.lift or 0) > 1,
        p_value=round(p_value, 4),
        train=_compute_metrics(candidate, train),
        test=test_metrics,
        merged=len(candidate.merged),
    )


def _compute_metrics(candidate: Candidate, split: AssessmentSamples) -> Measures:
    matches = split.evaluate_conditions(candidate.conditions, candidate.interval)
    is_known, is_match = ~np.isnan(matches), matches == 1
    pig_count = int(is_known.sum())
    case_count = int(split.necrosis[is_known].sum())
    matching_case_count = int(split.necrosis[is_match].sum())
    confidence = matching_case_count / int(is_match.sum()) if is_match.any() else None
    return Measures(
        support=round(matching_case_count / max(pig_count, 1), 4),
        confidence=None if confidence is None else round(confidence, 4),
        lift=None
        if confidence is None or not case_count
        else round(confidence * pig_count / case_count, 4),
        pen_batches_met=len(np.unique(split.pen_batch[split.visit[is_match]])),
        pen_batches=split.pen_batch_count,
    )


def _rank_factors(candidates: Sequence[Candidate], rules: Sequence[PenRule]) -> list[Factor]:
    """Sort the factors: those of confirmed rules first, then by summed reciprocal rank."""
    ranks: dict[str, dict[Interval, int]] = {}
    for interval in INTERVALS:
        names = (
            c.factor for item in candidates if item.interval == interval for c in item.conditions
        )
        for rank, name in enumerate(dict.fromkeys(names), 1):
            ranks.setdefault(name, {})[interval] = rank
    confirmed = {c.factor for rule in rules if rule.confirmed for c in rule.conditions}
    return sorted(
        (Factor(name, name in confirmed, factor_ranks) for name, factor_ranks in ranks.items()),
        key=lambda item: (not item.confirmed, -sum(1 / rank for rank in item.ranks.values())),
    )
