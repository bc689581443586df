"""Parses conditions such as `(temperature and activity) or swelling`.

Precedence, from highest to lowest: `not`, `and`, `or`.
"""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass

from edge.common.types.errors import UserError

MAX_LENGTH = 2000
MAX_DEPTH = 20

_OPERATORS = {
    spelling: operator
    for operator, spellings in {
        "and": ("and", "&", "&&", "\N{LOGICAL AND}"),
        "or": ("or", "|", "||", "\N{LOGICAL OR}"),
        "not": ("not", "!", "\N{NOT SIGN}"),
    }.items()
    for spelling in spellings
}
_TOKEN = re.compile(r"\w[\w-]*|&&|\|\||\S")


@dataclass(frozen=True)
class SignCondition:
    name: str

    def is_satisfied(self, present: Container[str]) -> bool:
        return self.name in present

    def collect_names(self) -> frozenset[str]:
        return frozenset([self.name])

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class NotCondition:
    operand: "RuleCondition"

    def is_satisfied(self, present: Container[str]) -> bool:
        return not self.operand.is_satisfied(present)

    def collect_names(self) -> frozenset[str]:
        return self.operand.collect_names()

    def __str__(self) -> str:
        return f"not {_format_operand(self.operand)}"


@dataclass(frozen=True)
class CompoundCondition:
    operator: str
    operands: tuple["RuleCondition", ...]

    def is_satisfied(self, present: Container[str]) -> bool:
        combine = all if self.operator == "and" else any
        return combine(operand.is_satisfied(present) for operand in self.operands)

    def collect_names(self) -> frozenset[str]:
        return frozenset(name for operand in self.operands for name in operand.collect_names())

    def __str__(self) -> str:
        return f" {self.operator} ".join(map(_format_operand, self.operands))


RuleCondition = SignCondition | NotCondition | CompoundCondition


def parse_condition(text: str, resolve_name: Callable[[str], str] = str) -> RuleCondition:
    """Parse `text`. `resolve_name` maps each phrase to a sign name, or raises UserError."""
    if len(text) > MAX_LENGTH:
        raise UserError(f"longer than {MAX_LENGTH:,} characters. Split it into several rules.")
    return _Parser(text, resolve_name).parse_all()


def _format_operand(operand: RuleCondition) -> str:
    return f"({operand})" if isinstance(operand, CompoundCondition) else str(operand)


class _Parser:
    """A recursive descent parser."""

    def __init__(self, text: str, resolve_name: Callable[[str], str]) -> None:
        self._tokens = [_OPERATORS.get(token.lower(), token) for token in _TOKEN.findall(text)]
        self._resolve_name = resolve_name

    def parse_all(self) -> RuleCondition:
        condition = self._parse_disjunction(depth=0)
        if self._tokens:
            raise self._make_syntax_error("'and' or 'or'")
        return condition

    def _parse_disjunction(self, depth: int) -> RuleCondition:
        return self._parse_operator_chain(
            "or", lambda: self._parse_operator_chain("and", lambda: self._parse_unary(depth))
        )

    def _parse_operator_chain(
        self, operator: str, parse_operand: Callable[[], RuleCondition]
    ) -> RuleCondition:
        operands = [parse_operand()]
        while self._accept_token(operator):
            operands.append(parse_operand())
        return CompoundCondition(operator, tuple(operands)) if len(operands) > 1 else operands[0]

    def _parse_unary(self, depth: int) -> RuleCondition:
        if depth > MAX_DEPTH:
            raise UserError(f"nested more than {MAX_DEPTH} deep. Split it into several rules.")
        if self._accept_token("not"):
            return NotCondition(self._parse_unary(depth + 1))
        if not self._accept_token("("):
            return self._parse_name()
        inner = self._parse_disjunction(depth + 1)
        if not self._accept_token(")"):
            raise self._make_syntax_error("')'")
        return inner

    def _parse_name(self) -> SignCondition:
        words = []
        while self._tokens and self._tokens[0][0].isalnum() and self._tokens[0] not in _OPERATORS:
            words.append(self._tokens.pop(0))
        if not words:
            raise self._make_syntax_error("a sign")
        return SignCondition(self._resolve_name(" ".join(words)))

    def _accept_token(self, token: str) -> bool:
        is_match = self._tokens[:1] == [token]
        if is_match:
            del self._tokens[0]
        return is_match

    def _make_syntax_error(self, expected: str) -> UserError:
        location = f"before {self._tokens[0]!r}" if self._tokens else "at the end"
        return UserError(f"expected {expected} {location}")
