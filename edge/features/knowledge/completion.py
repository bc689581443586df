"""Graph completion: collects sets of co-occurring signs, and mines concomitant edges from them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from edge.common.config.knowledge_file import Concomitant
from edge.common.types.alerts import Alert
from edge.common.types.times import DAY
from edge.features.herd.events import Event, Insemination, SeenHeat, SeenSign
from edge.features.knowledge.graph import MIN_CONFIDENCE, MIN_SUPPORT
from edge.features.mining.baskets import Baskets
from edge.features.mining.rules import mine_rules
from edge.features.mining.search import SearchOptions

# Signs within this window of a confirmation belong to its heat. It allows for inseminations that
# have only a date, and so are timed at midnight.
_SIGN_WINDOW_S = 2 * DAY
# Confirmations closer together than this belong to one heat.
_MIN_HEAT_GAP_S = 2 * _SIGN_WINDOW_S


def collect_confirmed_heat_signs(
    events: Sequence[Event], alerts: Iterable[Alert]
) -> list[set[str]]:
    """Return the set of signs of each confirmed heat, omitting heats without signs.

    `events` (oldest first) and the heat `alerts` must belong to one cow.
    """
    observations = [(event.at, event.sign) for event in events if isinstance(event, SeenSign)]
    observations += [
        (alert.onset.timestamp(), sign)
        for alert in alerts
        if alert.answer != "false"
        for sign in alert.signs
    ]
    heat_times: list[float] = []
    for event in filter(_is_confirmation, events):
        if not heat_times or event.at - heat_times[-1] > _MIN_HEAT_GAP_S:
            heat_times.append(event.at)
    sign_sets = (
        {
            sign
            for observed_at, sign in observations
            if abs(observed_at - heat_time) <= _SIGN_WINDOW_S
        }
        for heat_time in heat_times
    )
    return [signs for signs in sign_sets if signs]


def _is_confirmation(event: Event) -> bool:
    is_standing = isinstance(event, SeenSign) and event.sign == "standing"
    return is_standing or isinstance(event, SeenHeat | Insemination)


# In a small data set, a single case exceeds any typical support and gives a confidence of 1.
MIN_CASE_COUNT = 3
_MAX_RULE_LENGTH = 3


def mine_edges(
    cases: Sequence[Collection[str]],
    source: str,
    min_support: float = MIN_SUPPORT,
    min_confidence: float = MIN_CONFIDENCE,
) -> list[Concomitant]:
    """Mine the strong rules, plus low-support pairs of high confidence. All have lift > 1."""
    strong_search = SearchOptions(
        min_support=min_support, min_confidence=min_confidence, max_length=_MAX_RULE_LENGTH
    )
    if len(cases) < MIN_CASE_COUNT:
        return []
    low_support_search = replace(strong_search, min_support=MIN_CASE_COUNT / len(cases))
    return [
        Concomitant(
            given=tuple(rule.given),
            then=rule.then,
            support=_round_significant(rule.support),
            confidence=_round_significant(rule.confidence),
            lift=_round_significant(rule.lift),
            source=source,
        )
        for rule in mine_rules(Baskets.from_transactions(cases), low_support_search)
        if _round_significant(rule.lift) > 1
        and (rule.support >= min_support or len(rule.given) == 1)
    ]


def _round_significant(value: float) -> float:
    return float(f"{value:.4g}")
