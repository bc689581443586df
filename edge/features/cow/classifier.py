"""Thresholds and rules that classify evidence as a heat and choose the advised action."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from edge.common.config.cow import CowSettings
from edge.common.types.arrays import BoolArray
from edge.features.cow.evidence import MIN_SIGN_SCORE, Evidence, decode_signs
from edge.features.cow.measures import MEASURES, SIGNS, SUPPORTING_SIGNS
from edge.features.cow.types import Heat
from edge.features.knowledge.rules.rule_set import Rule, RuleSet

# The score threshold is lower by this much when a heat is due, one cycle after the last.
DUE_THRESHOLD_REDUCTION = 0.5


@dataclass(frozen=True)
class HeatClassifier:
    """Applies the `cows` settings and the knowledge rules to scores and signs."""

    settings: CowSettings
    rules: RuleSet

    def get_score(self, evidence: Evidence, cell: tuple[int, int]) -> float:
        """Return the score at `cell`, capped at "watch" if no group can correct it."""
        score = float(evidence.score[cell])
        if not (evidence.ahead_of_group[cell] or evidence.is_unsettled[cell]):
            return score
        max_unconfirmed_score = max(
            round(self.settings.inseminate_score - 0.1, 1), self.settings.watch_score
        )
        return min(score, max_unconfirmed_score)

    def is_heat(
        self, score: float, sensed: Collection[str], seen: Collection[str], *, is_due: bool
    ) -> bool:
        """Classify a score together with the signs from sensors and those seen by a person."""
        if score >= self.settings.watch_score - DUE_THRESHOLD_REDUCTION * is_due:
            return True
        if not seen:
            return bool(self._rule_match_table[sum(1 << SIGNS.index(sign) for sign in sensed)])
        return score >= MIN_SIGN_SCORE or bool(self.match_rules(sensed, seen))

    def can_alert(self, measures: Collection[str]) -> bool:
        """Return whether `measures` alone can ever raise an alert."""
        signs = {MEASURES[name].sign for name in measures}
        return not signs.issubset(SUPPORTING_SIGNS) or bool(self.match_rules(signs, ()))

    def is_borderline(self, score: float) -> bool:
        """Return whether `score` reaches the threshold only if a heat is due."""
        return 0 < self.settings.watch_score - score <= DUE_THRESHOLD_REDUCTION

    def match_rules(self, sensed: Collection[str], seen: Collection[str]) -> list[Rule]:
        """Return the matching rules. A mined rule must include a sign in `seen`.

        Mining finds signs that co-occur in heat, not signs that are specific to it: reduced feeding
        with reduced milk yield also indicates illness.
        """
        matched = self.rules.find_satisfied_rules({*sensed, *seen})
        return [
            rule for rule in matched if rule.source == "config" or not rule.signs.isdisjoint(seen)
        ]

    def choose_action(self, heat: Heat) -> Literal["inseminate", "watch"]:
        is_confirmed = bool(heat.seen) and heat.score >= self.settings.watch_score
        is_certain = "standing" in heat.seen or heat.score >= self.settings.inseminate_score
        return "inseminate" if is_confirmed or is_certain else "watch"

    def find_candidate_hours(self, evidence: Evidence) -> BoolArray:
        """Return a mask of the cells that may be heats: a prefilter for per-cell evaluation."""
        min_score = min(MIN_SIGN_SCORE, self.settings.watch_score - DUE_THRESHOLD_REDUCTION)
        is_candidate = (evidence.score >= min_score) | self._rule_match_table[evidence.signs]
        return is_candidate & evidence.can_be_heat

    @cached_property
    def _rule_match_table(self) -> BoolArray:
        """Whether any rule matches, indexed by the bit mask of sensed signs."""
        combinations = map(decode_signs, range(1 << len(SIGNS)))
        return np.array([bool(self.match_rules(signs, ())) for signs in combinations])
