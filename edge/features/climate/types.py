"""Rules that link pen conditions to necrosis. They are associations, not proven causes."""

from hashlib import blake2b
from typing import Literal, get_args

from msgspec import Struct, field, json

from edge.common.types.commands import Command

Interval = Literal["weekly", "daily", "hourly"]
INTERVALS: tuple[Interval, ...] = get_args(Interval)
# "change" is the largest difference between consecutive hours, or days for an amount. "pig" denotes
# an attribute from the assessments.
Statistic = Literal["mean", "min", "max", "change", "total", "pig"]


class Condition(Struct, frozen=True, kw_only=True):
    """A numeric range [low, high), where None is unbounded, or a category given by `equals`."""

    factor: str
    statistic: Statistic
    # The 1-based count of intervals back from the last midnight. None for an attribute.
    before: int | None = None
    low: float | None = None
    high: float | None = None
    equals: str | None = None


# The class name is public: it is a `$defs` key of the published schemas.
class Measures(Struct, frozen=True):
    """A rule's metrics on one split, over the pigs for which it can be evaluated."""

    support: float
    confidence: float | None
    lift: float | None
    # The number of pen-batches that matched the rule, and the total number.
    pen_batches_met: int
    pen_batches: int


class PenRule(Struct, frozen=True, kw_only=True):
    id: str
    conditions: tuple[Condition, ...] = field(name="if")
    interval: Interval
    text: str
    confirmed: bool
    # On the test split, corrected for multiple comparisons.
    p_value: float
    train: Measures
    test: Measures
    # The number of similar rules that were merged into this one.
    merged: int
    # The vet's mark, or None if the rule is unmarked.
    plausible: bool | None = None


def compute_rule_id(interval: Interval, conditions: tuple[Condition, ...]) -> str:
    """Return a content hash, so that a vet's mark persists when the rule is mined again."""
    return blake2b(json.encode((interval, conditions)), digest_size=4).hexdigest()


class StoredRule(Struct, frozen=True):
    """A rule as stored. It loses `confirmed` when a later analysis omits it."""

    rule: PenRule
    # True once the rule has been confirmed, and thus synced to the graph.
    in_graph: bool


class AdoptRules(Command, frozen=True, tag="adopt_rules"):
    """Adopts the rules of a new analysis. From now on, only its confirmed rules raise alerts."""

    rules: tuple[PenRule, ...]


class MarkRule(Command, frozen=True, tag="mark_rule"):
    """Records a vet's opinion. A rule marked as not plausible raises no alerts."""

    rule: str
    plausible: bool
