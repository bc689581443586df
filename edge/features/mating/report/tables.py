"""Formats a mating study as text, tables and JSON."""

import heapq
from collections.abc import Sequence

from msgspec import Struct

from edge.adapters.html_report.page import ReportTable
from edge.features.mating.predictors import INPUT_NAMES
from edge.features.mating.rules import YieldRule
from edge.features.mating.study import MatingStudy

_BEST_SIRE_COUNT = 10
_MODEL_NAMES = {
    "network": "the neural network",
    "blend": "a blend of the neural network and the linear model",
    "linear": "the linear model",
}


class SireSummary(Struct, frozen=True):
    sire: str
    # Half the breeding value: what the sire adds to a daughter, against the herd's average sire.
    daughter_gain_kg: int
    daughters: int


def list_best_sires(study: MatingStudy) -> list[SireSummary]:
    """Return the recent sires with the best progeny test in these records, best first."""
    estimates = study.model.estimates
    sires = [sire for sire in study.model.recent_sires if sire in estimates.sires]
    return [
        SireSummary(sire, int(round(estimates.sires[sire] / 2, -1)), int(estimates.daughters[sire]))
        for sire in heapq.nlargest(_BEST_SIRE_COUNT, sires, key=estimates.sires.__getitem__)
    ]


def format_conclusion(study: MatingStudy) -> str:
    """Name the best sires, and say how far the records can be trusted."""
    best_sires = ", ".join(
        f"{item.sire} ({item.daughter_gain_kg:+,} kg)" for item in list_best_sires(study)[:3]
    )
    ranking = (
        f"Of the sires used lately, these have the best daughters in your records: {best_sires}."
        if best_sires
        else "No sire that was used lately has daughters with a whole lactation yet."
    )
    if study.scores.beats_herd_mean:
        return (
            f"{ranking} Your records predict a heifer's yield better than the herd's average does, "
            "so `penside mating advise` ranks sires for each cow by her daughter's expected yield."
        )
    return (
        f"{ranking} Your records do not clearly predict a heifer's yield better than the herd's "
        "average does, so trust published proofs more: `penside mating advise` ranks by them."
    )


def format_method(study: MatingStudy) -> str:
    lower, upper = study.variants[0].edges_kg
    return (
        f"The model learned from {study.train_count:,} first lactations, on which "
        f"{_MODEL_NAMES[study.model_kind]} predicted best. It was tested on {study.scores.n:,} "
        f"that began on or after {study.test_from}. A daughter is low below {lower:,} kg "
        f"and high from {upper:,} kg. RMSE is the typical error of a predicted yield."
    )


def build_best_sires_table(study: MatingStudy) -> ReportTable:
    rows = [
        (item.sire, f"{item.daughter_gain_kg:+,}", item.daughters)
        for item in list_best_sires(study)
    ]
    columns = ("sire", "expected gain in a daughter (kg)", "daughters recorded")
    return ReportTable(columns, rows, "Best sires, against the herd's average sire")


def to_json_object(study: MatingStudy) -> dict[str, object]:
    return {
        "best_sires": list_best_sires(study),
        "model_kind": study.model_kind,
        "test_from": study.test_from,
        "train": {"n": study.train_count},
        "test": study.scores,
        "rules": study.model.rules,
        "range_kg": study.model.range_kg,
        "variants": study.variants,
        "sensitivity": study.sensitivity,
        "predictions": study.predictions,
    }


def build_study_tables(study: MatingStudy) -> list[ReportTable]:
    return [
        build_scores_table(study),
        build_variants_table(study),
        build_sensitivity_table(study),
        build_decision_table(study.model.rules),
    ]


def build_scores_table(study: MatingStudy) -> ReportTable:
    test = study.scores

    def format_row(
        name: str, accuracy: float | None, rmse: float | None
    ) -> tuple[str, str, str, str]:
        accuracy_text = "" if accuracy is None else f"{accuracy:.1%}"
        if rmse is None:
            return name, accuracy_text, "", ""
        return (
            name,
            accuracy_text,
            f"{rmse:,.0f}",
            f"{rmse / max(test.herd_mean_rmse_kg, 1e-9):.3f}",
        )

    rows = [
        format_row("herd mean", test.herd_mean_accuracy, test.herd_mean_rmse_kg),
        format_row("herd level alone", None, test.herd_level_rmse_kg),
        format_row("linear model", test.linear_accuracy, test.linear_rmse_kg),
        format_row(f"chosen model: {study.model_kind}", test.accuracy, test.rmse_kg),
        format_row("tree from the model", test.tree_accuracy, None),
        format_row("tree from the records", study.variants[0].direct.accuracy, None),
    ]
    return ReportTable(
        ("", "right class", "RMSE (kg)", "of the herd mean's"), rows, "On the test daughters"
    )


def build_variants_table(study: MatingStudy) -> ReportTable:
    rows = [
        (
            f"{variant.name}: {variant.inputs} inputs, {variant.classes} classes",
            source,
            f"{tree.accuracy:.1%}",
            f"{tree.precision_recall:.1%}",
            f"{tree.fidelity:.1%}",
            len(tree.rules),
        )
        for variant in study.variants
        for source, tree in (("model", variant.extracted), ("records", variant.direct))
    ]
    columns = ("variant", "tree from", "right class", "precision and recall", "fidelity", "rules")
    return ReportTable(columns, rows, "The four variants")


def build_decision_table(rules: Sequence[YieldRule], title: str = "Decision table") -> ReportTable:
    rows = [(*(interval.label for interval in rule.intervals), rule.then) for rule in rules]
    return ReportTable((*INPUT_NAMES, "daughter"), rows, title)


def build_sensitivity_table(study: MatingStudy) -> ReportTable:
    rows = [
        (
            item.factor,
            f"{item.yields_kg[-1] - item.yields_kg[0]:+,.0f}",
            f"{item.rmse_rise_kg:+.1f}",
        )
        for item in study.sensitivity
    ]
    columns = ("input", "yield from −1 to +1 SD (kg)", "RMSE without it (kg)")
    return ReportTable(columns, rows, "Sensitivity")
