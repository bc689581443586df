"""The conclusion that opens the network report: pairs, groups and isolated cows, by name."""

from collections import Counter, defaultdict

from edge.adapters.html_report.page import ReportTable
from edge.features.proximity.network.day import DayStudy
from edge.features.proximity.network.study import NetworkStudy

_MAX_PAIR_ROWS = 20
_MAX_NAMES_IN_SENTENCE = 10


def format_conclusion(study: NetworkStudy) -> list[str]:
    """Summarize the study in a farmer's words, a sentence for each finding."""
    day, threshold = _get_latest_day(study), _format_duration(study.options.edge_above_s)
    sentences = [
        f"On {day.title}, {day.metrics.edges:,} pairs among {day.metrics.nodes:,} cows were "
        f"together for more than {threshold}."
    ]
    if pair_rows := build_pairs_table(study).rows:
        first, second, _, duration = pair_rows[0]
        sentences.append(f"The closest pair is {first} and {second}, with {duration} a day.")
        degrees = zip(day.network.animals, day.network.degrees, strict=True)
        if isolated := [animal for animal, degree in degrees if not degree]:
            sentences.append(f"No such companion that day: {_format_names(isolated)}.")
    if withdrawn := [item.animal for item in study.withdrawals if item.date == day.network.date]:
        sentences.append(
            f"Check {_format_names(withdrawn)}: far less company than usual can mean illness."
        )
    return sentences


def build_pairs_table(study: NetworkStudy) -> ReportTable:
    """List the pairs with the most time above the threshold, over the days with stable ids."""
    days = study.tracked_days or [_get_latest_day(study)]
    seconds: Counter[tuple[str, ...]] = Counter()
    day_counts: Counter[tuple[str, ...]] = Counter()
    for day in days:
        names, edges = day.network.animals, day.network.edges
        for a, b, pair_s in zip(
            edges.a.tolist(), edges.b.tolist(), edges.seconds.tolist(), strict=True
        ):
            pair = tuple(sorted((names[a], names[b])))
            seconds[pair] += pair_s
            day_counts[pair] += 1
    rows = [
        (*pair, f"{day_counts[pair]} of {len(days)}", _format_duration(total_s / day_counts[pair]))
        for pair, total_s in seconds.most_common(_MAX_PAIR_ROWS)
    ]
    columns = ("cow", "with", "days as a pair", "together on such a day")
    return ReportTable(columns, rows, "The closest pairs")


def build_members_table(study: NetworkStudy) -> ReportTable:
    day, members = _get_latest_day(study), defaultdict(list)
    for animal, label in zip(day.network.animals, day.louvain.labels, strict=True):
        members[label].append(animal)
    rows = [
        (label + 1, len(animals), ", ".join(animals))
        for label, animals in sorted(members.items())
        if len(animals) > 1
    ]
    title = f"Communities on {day.title}: cows that are more with each other than with the rest"
    return ReportTable(("community", "cows", "members"), rows, title)


def _get_latest_day(study: NetworkStudy) -> DayStudy:
    days = [day for day in study.compared_days if day.metrics.nodes]
    return (days or study.days)[-1]


def _format_names(names: list[str]) -> str:
    hidden_count = len(names) - _MAX_NAMES_IN_SENTENCE
    suffix = f" and {hidden_count:,} more" if hidden_count > 0 else ""
    return ", ".join(names[:_MAX_NAMES_IN_SENTENCE]) + suffix


def _format_duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:g} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
