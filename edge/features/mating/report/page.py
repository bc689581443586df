"""Builds the HTML report of `penside mating fit`."""

from matplotlib.figure import Figure

from edge.adapters.html_report.figures import COLOURS, GREY, create_chart, create_figure
from edge.adapters.html_report.page import ReportPage
from edge.features.mating.report import tables
from edge.features.mating.study import MatingStudy


def build_mating_report(study: MatingStudy) -> ReportPage:
    page = ReportPage("Mating model")
    page.add_text(tables.format_conclusion(study).replace("`", ""))
    page.add_section(tables.build_best_sires_table(study))
    page.add_text("A sire with few daughters is drawn towards the average, as they may be chance.")
    page.add_section(tables.build_scores_table(study))
    page.add_text(tables.format_method(study))
    page.add_figure(
        _plot_predictions(study),
        "Each dot is a test daughter. The band is the range that advice gives around a prediction.",
    )
    page.add_heading("Rules from the model")
    page.add_text("A dam's yield and a sire's value are kg above or below the herd's own average.")
    for rule in study.model.rules:
        page.add_text(rule.text)
    page.add_section(tables.build_decision_table(study.model.rules))
    classed = next(variant for variant in study.variants if variant.inputs == "classed")
    page.add_section(
        tables.build_decision_table(classed.extracted.rules, "With inputs as classes (variant C)")
    )
    page.add_section(
        tables.build_decision_table(
            study.variants[0].direct.rules, "Grown straight from the records"
        )
    )
    page.add_section(tables.build_variants_table(study))
    page.add_text(
        "The variants differ in how yields are divided into classes. Fidelity is how often a "
        "tree's rules give the same class as the model."
    )
    page.add_section(tables.build_sensitivity_table(study))
    page.add_figure(
        _plot_sensitivity(study),
        "Each input from one standard deviation below its mean to one above, with the others held.",
    )
    page.add_figure(
        _plot_ablation(study), "How much worse the predictions get when an input is taken away."
    )
    return page


def _plot_predictions(study: MatingStudy) -> Figure:
    figure, axes = create_chart()
    predicted = [prediction.predicted_kg for prediction in study.predictions]
    x_limits = min(predicted), max(predicted)
    lower, upper = ([limit + offset for limit in x_limits] for offset in study.model.range_kg)
    axes.fill_between(x_limits, lower, upper, color=GREY, alpha=0.2, linewidth=0)
    axes.plot(x_limits, x_limits, color=GREY)
    actual = [prediction.actual_kg for prediction in study.predictions]
    axes.scatter(predicted, actual, s=9, alpha=0.5, linewidth=0)
    axes.set(xlabel="predicted first lactation (kg)", ylabel="recorded (kg)")
    return figure


def _plot_sensitivity(study: MatingStudy) -> Figure:
    figure = create_figure(height=3.2)
    panels = figure.subplots(1, len(study.sensitivity), sharey=True)
    for axes, sensitivity, colour in zip(panels, study.sensitivity, COLOURS, strict=False):
        axes.plot(sensitivity.values_kg, sensitivity.yields_kg, color=colour, linewidth=2)
        axes.set_xlabel(f"{sensitivity.factor} (kg)")
    panels[0].set_ylabel("daughter's yield (kg)")
    return figure


def _plot_ablation(study: MatingStudy) -> Figure:
    figure, axes = create_chart(height=2.2)
    names = [sensitivity.factor for sensitivity in study.sensitivity]
    bars = axes.barh(
        names, [sensitivity.rmse_rise_kg for sensitivity in study.sensitivity], color=COLOURS
    )
    axes.bar_label(bars, fmt="{:+.1f}", padding=4)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel("rise in RMSE on the test daughters (kg)")
    return figure
