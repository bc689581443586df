"""`penside mating`: fitting the yield model and ranking sires."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.daemon_client import execute_command
from edge.cli.option_groups import with_option_groups
from edge.cli.options import AsJson, OptionalConfigFile, ReportFile, resolve_config
from edge.cli.output import print_json, print_lines, print_stderr, print_table, show_progress
from edge.cli.table_options import TableOptions
from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from edge.common.config.mating import MatingSettings
    from edge.common.config.schema import Config
    from edge.features.mating.advice import Advice
    from edge.features.mating.model import MatingModel

app = typer.Typer()
group = typer.Typer(help="Predict daughters' yields, and rank sires.", no_args_is_help=True)
app.add_typer(group, name="mating")

MODEL_FILE = "mating-model.json"
PANEL_SIRE_COUNT = 3


@dataclass
class MatingOptions(TableOptions):
    """Options that `fit` and `advise` share."""

    proofs: Annotated[Path | None, typer.Option("--proofs", help="A list of sires and proofs.")] = (
        None
    )
    model: Annotated[
        Path | None,
        typer.Option("--model", help=f"[default: {MODEL_FILE}, here or in the config's data_dir]"),
    ] = None
    config_file: OptionalConfigFile = None

    @cached_property
    def config(self) -> "Config":
        return resolve_config(self.config_file)

    @property
    def mating_config(self) -> "MatingSettings":
        mating_config = self.config.mating
        return mating_config.model_copy(update={"proofs": self.proofs or mating_config.proofs})

    @property
    def model_path(self) -> Path:
        return self.model or (self.config.data_dir if self.config_file else Path()) / MODEL_FILE


@group.command("fit")
@with_option_groups
def fit_model(
    test_days: Annotated[Path, typer.Argument(help="Test days, or whole lactations.")],
    pedigree: Annotated[Path, typer.Argument(help="A table of animal, sire and dam.")],
    test_from: Annotated[
        str | None,
        typer.Option(
            "--test-from",
            metavar="DATE",
            help="Test on heifers calving from then. [default: last 30%]",
        ),
    ] = None,
    report: ReportFile = None,
    *,
    options: MatingOptions,
    as_json: AsJson = False,
) -> None:
    """Fit and score the model. With --config, each cow's best sires go to the panel."""
    from edge.features.mating.advice import SireRanker
    from edge.features.mating.files.inputs import read_records
    from edge.features.mating.report import tables
    from edge.features.mating.study import run_study

    config = options.config
    mating_config = options.mating_config
    first_test_day = _parse_test_date(test_from)
    with show_progress("Reading milk records") as set_progress:
        records, skipped_rows, warnings = read_records(
            test_days,
            pedigree,
            options.build_read_options(config.timezone),
            mating_config,
            set_progress,
        )
    print_stderr(*warnings)
    result = run_study(records, first_test_day)
    _try_save_model(result.model, options)
    if report:
        from edge.features.mating.report.page import build_mating_report

        build_mating_report(result).save_html(report)
    if as_json:
        print_json(tables.to_json_object(result) | {"set_aside": skipped_rows})
    else:
        print_lines(tables.format_conclusion(result), "")
        print_table(*tables.build_best_sires_table(result))
        print_lines(tables.format_method(result), "")
        for table in tables.build_study_tables(result):
            print_table(*table)
        print_lines(*(rule.text for rule in result.model.rules))
    if options.config_file:
        ranker = SireRanker(result.model, records.proofs, (), mating_config)
        _send_advice_to_panel(
            config, list(ranker.rank_sires(result.model.breeding_candidates, PANEL_SIRE_COUNT))
        )


@group.command("advise")
@with_option_groups
def advise_sires(
    cows: Annotated[
        list[str] | None, typer.Argument(help="[default: all cows and heifers in the herd]")
    ] = None,
    sire: Annotated[
        list[str] | None, typer.Option("--sire", help="Choose among these sires only.")
    ] = None,
    index: Annotated[
        str | None,
        typer.Option("--index", help="The proofs' column to rank by, if the model is too weak."),
    ] = None,
    sire_count: Annotated[
        int, typer.Option("--top", min=1, help="How many sires to show for each cow.")
    ] = 5,
    pedigree_file: Annotated[
        Path | None,
        typer.Option("--pedigree", help="Animal, sire and dam. With --proofs, no model is needed."),
    ] = None,
    report: ReportFile = None,
    *,
    options: MatingOptions,
    as_json: AsJson = False,
) -> None:
    """Rank the available sires. With --config and no cow named, the panel gets the result."""
    from edge.features.mating.advice import SireRanker
    from edge.features.mating.files.inputs import read_configured_proofs
    from edge.features.mating.files.model_file import load_model
    from edge.features.mating.files.pedigree import read_pedigree
    from edge.features.mating.report import advice as advice_report

    config = options.config
    mating_config = options.mating_config.model_copy(update={"index": index or config.mating.index})
    read_options = options.build_read_options(config.timezone)
    proofs, warnings = read_configured_proofs(mating_config, read_options)
    needs_model = options.model or options.model_path.exists() or not (pedigree_file and proofs)
    model = load_model(options.model_path) if needs_model else None
    pedigree = None
    if pedigree_file:
        pedigree, skipped_rows, pedigree_warnings = read_pedigree(pedigree_file, read_options)
        warnings += [*skipped_rows.format_warnings(), *pedigree_warnings]
    print_stderr(*warnings)
    ranker = SireRanker(model, proofs, sire or (), mating_config, pedigree)
    ranker.validate_cows(cows or ())
    if not (sire or proofs):
        print_stderr("No --proofs or --sire: ranking the sires of the last three years' heifers.")
    if unknown_sires := ranker.find_sires_without_pedigree():
        print_stderr(
            f"The pedigree has no parents for {len(unknown_sires):,} of the sires, such as "
            f"{unknown_sires[0]}: a cow may be closer kin to them than is shown."
        )
    advice = list(ranker.rank_sires(cows or ranker.list_breeding_candidates(), sire_count))
    if report:
        advice_report.build_advice_report(advice).save_html(report)
    if as_json:
        from msgspec.structs import asdict

        print_json(
            {
                "cows": [
                    asdict(cow_advice.choices) | {"close_kin": cow_advice.close_kin}
                    for cow_advice in advice
                ]
            }
        )
    else:
        print_lines(advice_report.format_advice_summary(advice), "")
        print_table(*advice_report.build_advice_table(advice))
        print_lines(*advice_report.format_advice_notes(advice))
    if options.config_file and not cows:
        _send_advice_to_panel(config, advice)


def _parse_test_date(text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text)
    except ValueError:
        raise UserError(f"--test-from {text}: write the date as in 2024-09-01.") from None


def _try_save_model(model: "MatingModel", options: MatingOptions) -> None:
    """Save `model`. Without --model, a write error is only a warning, so the scores still print."""
    from edge.features.mating.files.model_file import save_model

    path = options.model_path
    try:
        save_model(path, model)
    except UserError as error:
        if options.model:
            raise
        print_stderr(str(error))
        print_stderr(
            "The model is not saved. To get advice from it, name another file with --model."
        )
    else:
        print_stderr(f"The model is in {path}.")


def _send_advice_to_panel(config: "Config", advice: list["Advice"]) -> None:
    from msgspec.structs import replace

    from edge.features.mating.types import PlanMatings

    cows = tuple(
        replace(cow_advice.choices, sires=cow_advice.choices.sires[:PANEL_SIRE_COUNT])
        for cow_advice in advice
    )
    execute_command(config, PlanMatings(cows=cows))
    print_stderr(f"The panel now has the best sires for {len(cows):,} cows.")
