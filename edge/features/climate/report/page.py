"""The HTML report of `penside causes`, with one chart per rule."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from edge.adapters.html_report.figures import COLOURS, GREY, create_figure
from edge.adapters.html_report.page import ReportPage
from edge.features.climate.analysis.study import ClimateStudy
from edge.features.climate.conditions import describe_feature
from edge.features.climate.report import tables
from edge.features.climate.samples import AssessmentSamples
from edge.features.climate.types import Condition, PenRule

_SPLIT_STYLES = (("earlier batches", GREY), ("later batches", COLOURS[0]))


def build_causes_report(study: ClimateStudy) -> ReportPage:
    page = ReportPage("Pen conditions and necrosis")
    for paragraph in (*tables.format_conclusion(study), tables.format_summary(study)):
        page.add_text(paragraph)
    rules = tables.list_confirmed_rules(study)
    if study.test is None or not rules:
        return page
    page.add_section(tables.build_rule_table(rules))
    page.add_text(tables.METRIC_EXPLANATION)
    page.add_section(tables.build_factor_table(study))
    for rule in rules:
        page.add_heading(f"More necrosis when {rule.text}")
        splits = zip(_SPLIT_STYLES, (rule.train, rule.test), strict=True)
        page.add_table(
            ("", *tables.METRIC_HEADERS),
            [(name, *tables.format_metrics(m)) for (name, _), m in splits],
        )
        page.add_figure(
            _draw_rule_chart(rule, study.train, study.test),
            "Left: each dot is a pen-batch, and each bar the mean of its dots. In any further "
            "chart each dot is one assessment of a pen, and the rule's range is shaded.",
        )
    return page


def _draw_rule_chart(rule: PenRule, *splits: AssessmentSamples) -> Figure:
    measured = [condition for condition in rule.conditions if condition.before is not None]
    chart = create_figure(height=3.6)
    first, *others = chart.subplots(1, 1 + len(measured), sharey=True, squeeze=False)[0]
    for side, (split, (name, colour)) in enumerate(zip(splits, _SPLIT_STYLES, strict=True)):
        _plot_by_match(first, rule, split, (side - 0.5) * 0.4, colour)
        first.scatter([], [], color=colour, label=name)
    first.set_xticks((0, 1), ("rule not met", "rule met"))
    first.set(xlim=(-0.5, 1.5), ylabel="pigs with necrosis")
    first.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes, condition in zip(others, measured, strict=True):
        _plot_by_value(axes, rule, condition, splits)
    chart.legend(loc="outside upper left", ncols=2)
    return chart


def _plot_by_match(
    axes: Axes, rule: PenRule, split: AssessmentSamples, x_offset: float, colour: str
) -> None:
    matches = split.evaluate_conditions(rule.conditions, rule.interval)
    pen_batch_index = split.pen_batch_index[split.visit]
    for met in (0, 1):
        pig_counts = np.bincount(pen_batch_index, matches == met)
        case_counts = np.bincount(pen_batch_index, (matches == met) & split.necrosis)
        prevalences = case_counts[pig_counts > 0] / pig_counts[pig_counts > 0]
        if len(prevalences):
            x_positions = met + x_offset + np.linspace(-0.12, 0.12, len(prevalences) + 2)[1:-1]
            axes.scatter(x_positions, prevalences, s=18, color=colour, alpha=0.8, linewidth=0)
            axes.hlines(
                prevalences.mean(), met + x_offset - 0.16, met + x_offset + 0.16, color=colour
            )


def _plot_by_value(
    axes: Axes, rule: PenRule, condition: Condition, splits: tuple[AssessmentSamples, ...]
) -> None:
    for split, (_, colour) in zip(splits, _SPLIT_STYLES, strict=True):
        prevalences = np.bincount(split.visit, split.necrosis) / np.bincount(split.visit)
        values = split.get_values(condition, rule.interval)
        axes.scatter(values, prevalences, s=14, color=colour, alpha=0.7, linewidth=0)
    left, right = axes.get_xlim()
    low = left if condition.low is None else condition.low
    high = right if condition.high is None else condition.high
    axes.axvspan(low, high, color=COLOURS[1], alpha=0.12, linewidth=0)
    axes.set(xlim=(left, right), xlabel=fill(describe_feature(condition, rule.interval), 36))
