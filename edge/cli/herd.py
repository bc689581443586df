"""`penside herd`: entering, correcting, importing and listing herd records."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.daemon_client import execute_command
from edge.cli.option_groups import with_option_groups
from edge.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, resolve_config
from edge.cli.output import print_json, print_lines, print_stderr, print_table
from edge.cli.table_options import TableOptions
from edge.common.types.errors import UserError
from edge.common.types.ids import normalize_id

if TYPE_CHECKING:
    from edge.common.config.schema import Config
    from edge.engine.store.database import Database
    from edge.features.herd.events import Event
    from edge.features.herd.registry import Herd
    from edge.panel.translations import Translator

app = typer.Typer()
group = typer.Typer(
    help="Herd records: enter, correct, import and show them, and their rates.",
    no_args_is_help=True,
)
app.add_typer(group, name="herd")

_TIME_FORMATS = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S%z"]
EventTime = Annotated[
    datetime | None,
    typer.Option(
        "--time", formats=_TIME_FORMATS, metavar="'2024-05-02 14:30'", help="[default: now]"
    ),
]
FirstDate = Annotated[
    datetime | None,
    typer.Option(
        "--from", formats=["%Y-%m-%d"], metavar="DATE", help="[default: the first record]"
    ),
]
LastDate = Annotated[
    datetime | None,
    typer.Option("--to", formats=["%Y-%m-%d"], metavar="DATE", help="[default: today]"),
]
SkipQuestions = Annotated[
    bool, typer.Option("--yes", "-y", help="Also if an animal seems mistyped, or has left.")
]
_MAX_PREVIEW_EVENTS = 20


@group.command("list")
def list_animals(config_file: ConfigFile = DEFAULT_CONFIG, as_json: AsJson = False) -> None:
    """List every animal with its breeding state."""
    from edge.features.herd.summary import summarize_animal

    config = resolve_config(config_file)
    with _open_herd(config) as (_, herd):
        animals = [
            summarize_animal(herd, name, time.time(), config.herd, config.timezone)
            for name in herd.get_animals()
        ]
    if as_json:
        print_json({"animals": animals})
    elif animals:
        print_table(
            list(animals[0]),
            [[_format_cell(value) for value in summary.values()] for summary in animals],
        )
    else:
        print_lines("No herd records yet. `penside herd import FILE` reads a list.")


@group.command("show")
def show_animal(
    animal: str, config_file: ConfigFile = DEFAULT_CONFIG, as_json: AsJson = False
) -> None:
    """List one animal's events, with the ids that corrections refer to."""
    from edge.features.herd.summary import summarize_animal

    animal, config = normalize_id(animal), resolve_config(config_file)
    with _open_herd(config) as (_, herd):
        if animal not in herd.get_animals():
            raise UserError(
                f"nothing is recorded for {animal!r}. `penside herd list` lists the animals."
            )
    summary = summarize_animal(herd, animal, time.time(), config.herd, config.timezone)
    _print_events(config, list(herd.get_events(animal)), summary, as_json)


@group.command("record")
def record_event(
    kind: Annotated[str, typer.Argument(help="Such as calving, insemination or pen_move.")],
    animal: str,
    fields: Annotated[list[str] | None, typer.Argument(metavar="[FIELD=VALUE]...")] = None,
    local_time: EventTime = None,
    replaced_id: Annotated[
        str | None, typer.Option("--replaces", help="The id of the event that it corrects.")
    ] = None,
    skip_confirmation: SkipQuestions = False,
    config_file: ConfigFile = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Record one event."""
    from edge.features.herd.commands import RecordEvents
    from edge.features.herd.event_fields import (
        make_event,
        parse_event_kind,
        parse_field_pairs,
        to_utc,
    )

    config, kind = resolve_config(config_file), parse_event_kind(kind)
    event_time = to_utc(local_time or datetime.now(config.timezone), config.timezone)
    event = make_event(kind, animal, event_time, parse_field_pairs(kind, fields or ()))
    _confirm_entry(config, [event], skip_confirmation)
    execute_command(
        config, RecordEvents(events=(event,), withdraw=(replaced_id,) if replaced_id else ())
    )
    with _open_herd(config) as (_, herd):
        recorded_events = [
            e for e in herd.get_events(event.animal) if (e.kind, e.time) == (kind, event_time)
        ]
    _print_events(config, recorded_events, {}, as_json)


@group.command("withdraw")
def withdraw_events(
    ids: list[str], config_file: ConfigFile = DEFAULT_CONFIG, as_json: AsJson = False
) -> None:
    """Withdraw events that were recorded in error."""
    from edge.features.herd.commands import RecordEvents

    execute_command(resolve_config(config_file), RecordEvents(withdraw=tuple(ids)))
    if as_json:
        print_json({"withdrawn": ids})
    else:
        print_lines(f"Withdrawn: {', '.join(ids)}")


@group.command("wean")
def record_weaning(
    sows: Annotated[list[str], typer.Argument(help="Numbers, or ranges such as 101-112.")],
    stalls: Annotated[
        str, typer.Option("--stalls", help="Such as 1-12,15. The sows fill them in order.")
    ] = "",
    local_time: EventTime = None,
    skip_confirmation: SkipQuestions = False,
    config_file: ConfigFile = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Wean a batch of sows into a run of stalls."""
    from edge.features.herd.commands import RecordEvents
    from edge.features.herd.event_fields import to_utc
    from edge.features.herd.stalls import build_weaning_events

    config = resolve_config(config_file)
    event_time = to_utc(local_time or datetime.now(config.timezone), config.timezone)
    sow_ids = [sow for part in sows for sow in map(str.strip, part.split(",")) if sow]
    with _open_herd(config) as (_, herd):
        events = build_weaning_events(sow_ids, stalls, event_time, herd.get_animals())
    _confirm_entry(config, events, skip_confirmation)
    execute_command(config, RecordEvents(events=tuple(events)))
    _print_events(config, list(events), {}, as_json)


@group.command("import")
@with_option_groups
def import_herd_list(
    file: Path,
    skip_confirmation: Annotated[
        bool, typer.Option("--yes", "-y", help="Import without asking.")
    ] = False,
    statuses: Annotated[
        list[str] | None,
        typer.Option(
            "--status", metavar="WORD=STATUS", help="Map a status word, for later imports too."
        ),
    ] = None,
    kinds: Annotated[
        list[str] | None,
        typer.Option(
            "--kind", metavar="WORD=KIND", help="Map an event word, for later imports too."
        ),
    ] = None,
    *,
    table_options: TableOptions,
    config_file: ConfigFile = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Preview the new events of a CSV, Excel or ICAR ADE file, and import them all at once."""
    from edge.features.herd.importing.mapping import ImportMapping
    from edge.features.herd.importing.preview import build_import_preview
    from edge.features.herd.importing.reader import format_skipped_kinds, read_herd_list
    from edge.features.herd.store import read_saved_mapping

    config = resolve_config(config_file)
    mapping = read_saved_mapping(config.data_dir).merge(
        ImportMapping(statuses=_parse_meanings(statuses), kinds=_parse_meanings(kinds))
    )
    herd_list = read_herd_list(file, table_options.build_read_options(config.timezone), mapping)
    with _open_herd(config) as (db, herd):
        import_preview = build_import_preview(herd_list.command, db, herd, config.timezone)
    if herd_list.unused_columns:
        print_stderr(f"These columns are not read: {', '.join(herd_list.unused_columns)}")
    if herd_list.skipped_kinds:
        print_stderr(f"These events are skipped: {format_skipped_kinds(herd_list.skipped_kinds)}")
    if not as_json:
        _print_events(config, list(import_preview.news[:_MAX_PREVIEW_EVENTS]), {}, as_json=False)
        counts_text = "".join(
            f"\n  {count:,} {kind}" for kind, count in import_preview.count_by_kind.items()
        )
        print_lines(f"Animals: {import_preview.animals:,}, new: {import_preview.new_animals:,}.")
        print_lines(f"New records: {len(import_preview.news):,}{counts_text}")
        if import_preview.withdrawn:
            print_lines(f"Earlier records that it corrects: {len(import_preview.withdrawn):,}")
            _print_events(config, list(import_preview.withdrawn[:_MAX_PREVIEW_EVENTS]), {}, as_json)
    if is_confirmed := skip_confirmation or (
        sys.stdin.isatty() and not as_json and typer.confirm("Import?")
    ):
        execute_command(config, herd_list.command)
    print_stderr("Imported." if is_confirmed else "This was a preview. Add --yes to import.")
    if as_json:
        print_json(
            {
                **import_preview._asdict(),
                "unread": herd_list.unused_columns,
                "skipped": herd_list.skipped_kinds,
                "imported": is_confirmed,
            }
        )


@group.command("rates")
def show_rates(
    first: FirstDate = None,
    last: LastDate = None,
    config_file: ConfigFile = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Print the fertility figures, from the periods whose history is complete."""
    from edge.features.herd.rates.metrics import RateWindow
    from edge.features.herd.rates.report import compute_figures

    if first and last and first > last:
        raise UserError(f"--from {first.date()} is after --to {last.date()}. Swap them.")
    config = resolve_config(config_file)
    window = RateWindow.from_dates(first, last, time.time(), config.timezone, config.herd)
    with _open_herd(config) as (_, herd):
        figures = compute_figures(herd, window)
    if as_json:
        means = {figure.key: figure.rate.mean for figure in figures}
        print_json({**means, "counts": {figure.key: figure.rate for figure in figures}})
    else:
        rows = [(f.label, f.format_value(), f.rate.cases, f.rate.unknown) for f in figures]
        print_table(("figure", "value", "cases", "outcome not known"), rows)


def _parse_meanings(pairs: list[str] | None) -> dict[str, str]:
    parts = (pair.rpartition("=") for pair in pairs or ())
    return {word.strip(): meaning.strip() for word, _, meaning in parts}


def _confirm_entry(config: "Config", events: Sequence["Event"], is_confirmed: bool) -> None:
    """Ask about likely mistakes. Without a terminal, only a new number passes unconfirmed."""
    from edge.features.herd.entry_checks import find_entry_warnings

    with _open_herd(config) as (_, herd):
        warnings = find_entry_warnings(herd, events)
    for warning in warnings:
        print_stderr(_create_translator(config).format_message(warning))
    if is_confirmed or not warnings:
        return
    if sys.stdin.isatty():
        is_confirmed = typer.confirm("Record it as typed?", err=True)
    else:
        is_confirmed = all(warning.key == "ask.new_animal" for warning in warnings)
    if not is_confirmed:
        raise UserError("nothing was recorded. Correct the number, or confirm it with --yes.")


def _create_translator(config: "Config") -> "Translator":
    from edge.panel.catalogs import Languages
    from edge.panel.translations import Translator

    return Translator(Languages(config.panel.words).get_catalog(), config.timezone, time.time())


@contextmanager
def _open_herd(config: "Config") -> Iterator[tuple["Database | None", "Herd"]]:
    """Yield a store snapshot and its herd, or None and an empty herd if there is no store."""
    from edge.engine.store.database import STORE_FILE_NAME, open_snapshot
    from edge.features.herd.registry import Herd
    from edge.features.herd.store import load_herd

    if not (config.data_dir / STORE_FILE_NAME).exists():
        yield None, Herd()
        return
    with open_snapshot(config.data_dir) as db:
        yield db, load_herd(db)


def _print_events(
    config: "Config", events: list["Event"], summary: dict[str, object], as_json: bool
) -> None:
    from msgspec import to_builtins

    if as_json:
        print_json({**summary, "events": [{"id": e.id, **to_builtins(e)} for e in events]})
    elif events:
        translator = _create_translator(config)
        rows = [
            (e.id, e.animal, translator.format_event_time(e), translator.format_event(e))
            for e in events
        ]
        print_table(("id", "animal", "when", "event"), rows)


def _format_cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.date()
    if isinstance(value, list):
        return ", ".join(value)
    return ("yes" if value else None) if isinstance(value, bool) else value
