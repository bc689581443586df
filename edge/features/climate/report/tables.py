"""The summary and tables of `penside causes`, for the terminal and the HTML report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from edge.adapters.html_report.page import ReportTable
from edge.features.climate.conditions import describe_remedy
from edge.features.climate.types import INTERVALS, Measures, PenRule

if TYPE_CHECKING:
    from edge.features.climate.analysis.study import ClimateStudy

_MAX_FACTORS = 10
_PLAUSIBILITY_LABELS = {None: "", True: "plausible", False: "not plausible"}
_VERDICT_TEXTS = {
    "found": "Confirmed rules are suggestions of where to look, not proven causes.",
    "nothing_found": "Nothing found: no rule did better than chance on the later batches.",
    "too_few_batches": "Too few batches to tell. Run this again when more have been assessed.",
}


METRIC_EXPLANATION = (
    "Confidence is the share of pigs with necrosis where the rule held, and lift is how many times "
    "the share among all pigs that is. Support is the share of all pigs that both met the rule and "
    "had necrosis. A pen-batch is one pen during one batch. p is the chance of so strong a link if "
    "there were none, allowing for the number of rules that were tried."
)


def list_confirmed_rules(study: "ClimateStudy") -> list[PenRule]:
    return [rule for rule in study.rules if rule.confirmed]


def format_conclusion(study: "ClimateStudy") -> list[str]:
    """Say what to change and why, in a farmer's words: a paragraph for each confirmed rule."""
    paragraphs = [
        f"{describe_remedy(rule)} When {rule.text}, {confidence:.0%} of pigs had necrosis, "
        f"against {confidence / lift:.0%} of all pigs."
        for rule in list_confirmed_rules(study)
        if rule.plausible is not False
        and (confidence := rule.test.confidence)
        and (lift := rule.test.lift)
    ]
    return paragraphs or ["These records give no reason to change anything in the pens yet."]


def format_summary(study: "ClimateStudy") -> str:
    if study.test is None:
        return f"There is only one batch. {_VERDICT_TEXTS[study.verdict]}"
    confirmed = len(list_confirmed_rules(study))
    return (
        f"Rules were sought in {study.train.pen_batch_count} earlier pen-batches, "
        f"and {len(study.rules)} tried on {study.test.pen_batch_count} later ones. "
        f"Confirmed: {confirmed}. {_VERDICT_TEXTS[study.verdict]}"
    )


def build_rule_table(rules: Sequence[PenRule]) -> ReportTable:
    rows = [
        (
            rule.id,
            "yes" if rule.confirmed else "no",
            rule.text,
            *format_metrics(rule.test),
            f"{rule.p_value:.3g}",
            _PLAUSIBILITY_LABELS[rule.plausible],
        )
        for rule in rules
    ]
    columns = ("id", "confirmed", "more necrosis when", *METRIC_HEADERS, "p", "vet")
    return ReportTable(columns, rows, "Rules, as they did on the later batches")


METRIC_HEADERS = ("support", "confidence", "lift", "pen-batches")


def format_metrics(metrics: Measures) -> tuple[str, ...]:
    return (
        f"{metrics.support:.0%}",
        "" if metrics.confidence is None else f"{metrics.confidence:.0%}",
        "" if metrics.lift is None else f"{metrics.lift:.2f}",
        f"{metrics.pen_batches_met} of {metrics.pen_batches}",
    )


def build_factor_table(study: "ClimateStudy") -> ReportTable:
    rows = [
        (factor.factor, "yes" if factor.confirmed else "no", *map(factor.ranks.get, INTERVALS))
        for factor in study.factors[:_MAX_FACTORS]
    ]
    return ReportTable(
        ("factor", "confirmed", *INTERVALS), rows, "Factors, by their rank in each interval"
    )
