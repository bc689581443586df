"""Evaluates Boolean rules against a cow's observed signs."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass

from edge.common.types.errors import UserError
from edge.features.knowledge.rules.parser import (
    CompoundCondition,
    RuleCondition,
    SignCondition,
    parse_condition,
)


@dataclass(frozen=True)
class Rule:
    condition: RuleCondition
    source: str

    @property
    def text(self) -> str:
        return str(self.condition)

    @property
    def signs(self) -> frozenset[str]:
        return self.condition.collect_names()


@dataclass(frozen=True)
class RuleSet:
    rules: tuple[Rule, ...] = ()

    def find_satisfied_rules(self, present: Container[str]) -> list[Rule]:
        return [rule for rule in self.rules if rule.condition.is_satisfied(present)]


def parse_config_rule(text: str, resolve_name: Callable[[str], str]) -> Rule:
    condition = parse_condition(text, resolve_name)
    if condition.is_satisfied(()):
        raise UserError("a cow with no sign at all would meet it. Add a required sign.")
    return Rule(condition, "config")


def build_mined_rules(groups: Iterable[tuple[frozenset[str], str]]) -> list[Rule]:
    """Build one conjunction per (signs, source) group.

    Supersets of another group are omitted, because they can only match when that group does.
    """
    minimal_groups: dict[frozenset[str], str] = {}
    for signs, source in sorted(groups, key=lambda group: len(group[0])):
        if not any(smaller <= signs for smaller in minimal_groups):
            minimal_groups[signs] = source
    return [
        Rule(CompoundCondition("and", tuple(map(SignCondition, sorted(signs)))), source)
        for signs, source in minimal_groups.items()
    ]
