"""`penside causes`: pen conditions that are associated with necrosis."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.daemon_client import execute_command
from edge.cli.option_groups import with_option_groups
from edge.cli.options import AsJson, ReportFile
from edge.cli.output import print_json, print_lines, print_stderr, print_table, show_progress
from edge.cli.table_options import FileOptions
from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from edge.common.config.schema import Config
    from edge.features.climate.analysis.run import AnalysisResult
    from edge.features.climate.analysis.study import ClimateStudy

app = typer.Typer()


@app.command("causes")
@with_option_groups
def analyze_causes(
    readings: Annotated[
        Path | None, typer.Argument(help="Pen readings. [default: the box's own]")
    ] = None,
    assessments: Annotated[Path | None, typer.Argument(help="Necrosis assessments.")] = None,
    report: ReportFile = None,
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Have the box monitor the rules found in the files.")
    ] = False,
    list_rules: Annotated[bool, typer.Option("--list", help="Show the box's rules.")] = False,
    plausible: Annotated[
        list[str] | None,
        typer.Option("--plausible", metavar="ID", help="Mark a rule of the box as plausible."),
    ] = None,
    implausible: Annotated[
        list[str] | None,
        typer.Option("--implausible", metavar="ID", help="Mark one as not: it stops alerting."),
    ] = None,
    *,
    options: FileOptions,
    as_json: AsJson = False,
) -> None:
    """Find pen conditions that are associated with necrosis.

    With --config and no files, it analyses the box's store, and the box then monitors its pens for
    the confirmed rules.
    """
    plausibility_by_rule = dict.fromkeys(plausible or (), True)
    plausibility_by_rule |= dict.fromkeys(implausible or (), False)
    if readings and (list_rules or plausibility_by_rule or not assessments):
        raise UserError(
            "give both READINGS and ASSESSMENTS, or neither to work on the box's rules."
        )
    if not options.config_file and (adopt or not readings):
        raise UserError("give READINGS and ASSESSMENTS, or name the box with --config.")
    config = options.config
    if list_rules or plausibility_by_rule:
        _mark_and_list_rules(config, plausibility_by_rule, as_json)
        return

    from edge.features.climate.analysis.run import (
        analyze_files,
        analyze_store,
        apply_plausibility_marks,
    )

    with show_progress("Reading pen climate") as set_progress:
        if readings and assessments:
            result = analyze_files(
                readings, assessments, options.read_options, config, set_progress
            )
        else:
            result = analyze_store(config)
    study = apply_plausibility_marks(result.study, config) if options.config_file else result.study
    _print_study(study, result, as_json)
    if report:
        from edge.features.climate.report.page import build_causes_report

        build_causes_report(study).save_html(report)
    if adopt or not readings:
        _submit_rules(config, study)


def _print_study(study: "ClimateStudy", result: "AnalysisResult", as_json: bool) -> None:
    from edge.features.climate.report import tables

    print_stderr(*result.skipped_rows.format_warnings(), *result.warnings)
    if as_json:
        print_json(
            {
                "verdict": study.verdict,
                "advice": tables.format_conclusion(study),
                "summary": tables.format_summary(study),
                "rules": study.rules,
                "factors": study.factors,
                "set_aside": result.skipped_rows,
                "remarks": result.warnings,
            }
        )
        return
    print_lines(*tables.format_conclusion(study), "", tables.format_summary(study), "")
    if rules := tables.list_confirmed_rules(study):
        print_table(*tables.build_rule_table(rules))
        print_lines(tables.METRIC_EXPLANATION, "")
        print_table(*tables.build_factor_table(study))


def _submit_rules(config: "Config", study: "ClimateStudy") -> None:
    from edge.features.climate.types import AdoptRules

    if study.verdict == "too_few_batches":
        print_stderr("The box keeps the rules that it had.")
        return
    execute_command(config, AdoptRules(rules=tuple(study.rules)))
    print_stderr("The box now monitors its pens for the confirmed rules, and for no others.")


def _mark_and_list_rules(
    config: "Config", plausibility_by_rule: dict[str, bool], as_json: bool
) -> None:
    from edge.features.climate.analysis.run import load_pen_rules
    from edge.features.climate.report import tables
    from edge.features.climate.types import MarkRule

    for rule_id, is_plausible in plausibility_by_rule.items():
        execute_command(config, MarkRule(rule=rule_id, plausible=is_plausible))
    rules = load_pen_rules(config)
    if as_json:
        print_json({"rules": rules})
    elif rules:
        print_table(*tables.build_rule_table(rules))
    else:
        print_lines("The box has no rules yet.")
