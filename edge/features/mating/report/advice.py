"""Formats sire advice as a summary, tables, notes and an HTML page."""

from collections import Counter
from collections.abc import Iterator, Sequence

from edge.adapters.html_report.page import ReportPage, ReportTable
from edge.features.mating.advice import Advice
from edge.features.mating.types import SireChoice

_COLUMNS = ("cow", "sire", "calf's inbreeding", "index", "daughter's yield (kg)", "rule")
_SUMMARY_SIRE_COUNT = 3
_REPORT_EXPLANATION = (
    "The calf's inbreeding is the chance that it gets the same gene from both parents through a "
    "shared ancestor: first cousins give 6.25%. Only the kinship in the pedigree is seen."
)


def format_advice_summary(advice: Sequence[Advice]) -> str:
    """Name the sires to use, in a farmer's words."""
    first_choices = Counter(item.choices.sires[0].sire for item in advice if item.choices.sires)
    if not first_choices:
        return "No sire can be advised: all on offer are close kin, or there is no cow to serve."
    if len(advice) == 1:
        return f"Serve {advice[0].choices.cow} with {advice[0].choices.sires[0].sire}."
    counts = ", ".join(
        f"{sire} for {count:,}" for sire, count in first_choices.most_common(_SUMMARY_SIRE_COUNT)
    )
    summary = f"Of {len(advice):,} cows and heifers, the first choice of sire is {counts}."
    if unmatched_count := len(advice) - first_choices.total():
        summary += f" For {unmatched_count:,}, every sire on offer is close kin."
    return summary


def build_advice_report(advice: Sequence[Advice]) -> ReportPage:
    page = ReportPage("Which sire for which cow")
    page.add_text(format_advice_summary(advice))
    for basis in _list_ranking_bases(advice):
        page.add_text(basis)
    page.add_text(_REPORT_EXPLANATION)
    rows = [
        (
            item.choices.cow,
            _format_choice(next(iter(item.choices.sires), None)),
            ", ".join(choice.sire for choice in item.choices.sires[1:]),
            ", ".join(item.close_kin),
        )
        for item in advice
    ]
    page.add_table(("cow", "first choice", "next best", "avoid: close kin"), rows)
    return page


def _format_choice(choice: SireChoice | None) -> str:
    if choice is None:
        return "none on offer"
    details = [f"calf's inbreeding {choice.inbreeding:.1%}"]
    if choice.index is not None:
        details.insert(0, f"index {choice.index:g}")
    if choice.expected_kg is not None:
        details.insert(0, f"daughter {_format_yield(choice)} kg")
    return f"{choice.sire}: {', '.join(details)}"


def _format_yield(choice: SireChoice) -> str:
    return f"{choice.expected_kg:,} ({choice.low_kg:,} to {choice.high_kg:,})"


def _list_ranking_bases(advice: Sequence[Advice]) -> list[str]:
    return list(dict.fromkeys(item.choices.basis for item in advice))


def build_advice_table(advice: Sequence[Advice]) -> ReportTable:
    """Build one row per cow and sire, omitting columns that are entirely empty."""
    rows = [
        (
            cow_advice.choices.cow,
            sire.sire,
            f"{sire.inbreeding:.1%}",
            None if sire.index is None else f"{sire.index:g}",
            sire.expected_kg and _format_yield(sire),
            sire.rule,
        )
        for cow_advice in advice
        for sire in cow_advice.choices.sires
    ]
    used_columns = [
        index for index in range(len(_COLUMNS)) if any(row[index] is not None for row in rows)
    ]
    return ReportTable(
        [_COLUMNS[index] for index in used_columns],
        [[row[index] for index in used_columns] for row in rows],
    )


def format_advice_notes(advice: Sequence[Advice]) -> Iterator[str]:
    for cow_advice in advice:
        if cow_advice.close_kin:
            yield (
                f"Left out for {cow_advice.choices.cow} as close kin: "
                f"{', '.join(cow_advice.close_kin)}"
            )
    yield from _list_ranking_bases(advice)
