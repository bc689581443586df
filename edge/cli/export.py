"""`penside export`: stored records as CSV, JSON or ICAR ADE events."""

import sys
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, resolve_config
from edge.cli.output import print_json, print_stderr, print_table
from edge.common.system.files import save_file
from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from edge.integrations.export import ExportSource, ExportTable

app = typer.Typer()
group = typer.Typer(help="The box's records, as CSV or as ICAR ADE events.", no_args_is_help=True)
app.add_typer(group, name="export")

_MAX_PRINTED_ROWS = 20


def _make_date_option(flag: str, help_text: str) -> object:
    return typer.Option(flag, formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help_text)


FirstDate = Annotated[
    datetime | None, _make_date_option("--from", "The first day. [default: the oldest]")
]
LastDate = Annotated[
    datetime | None, _make_date_option("--to", "The last day. [default: the newest]")
]
OutputFile = Annotated[
    Path | None, typer.Option("--output", "-o", help="The file to write. [default: print it]")
]


def _add_table_command(name: str, help_text: str) -> None:
    """Register the subcommand that exports the table `name`."""

    @group.command(name=name, help=help_text)
    def export_table(
        first_date: FirstDate = None,
        last_date: LastDate = None,
        output: OutputFile = None,
        config_file: ConfigFile = DEFAULT_CONFIG,
        as_json: AsJson = False,
    ) -> None:
        from edge.integrations.export import TABLE_BUILDERS

        if output and as_json:
            raise UserError("--output writes CSV, and --json prints JSON. Give one of the two.")
        if output and output.suffix.lower() in (".xlsx", ".xls", ".ods", ".json"):
            raise UserError(f"{output}: this writes CSV, which Excel opens. End the name in .csv.")
        with _open_source(config_file, first_date, last_date) as source:
            _write_table(name, TABLE_BUILDERS[name](source), output, as_json)


_add_table_command("alerts", "This box's alerts, with their answers, as CSV.")
_add_table_command("events", "The herd's events as CSV, in the form that `herd import` reads.")
_add_table_command("pairs", "Each day's time that each pair spent together, as CSV.")


@group.command("icar")
def export_icar(
    first_date: FirstDate = None,
    last_date: LastDate = None,
    output: OutputFile = None,
    animal_scheme: Annotated[
        str | None,
        typer.Option(
            "--animal-scheme",
            help="If animals go by official numbers, their scheme, such as eu.bovine.",
        ),
    ] = None,
    location: Annotated[
        str | None,
        typer.Option("--location", metavar="SCHEME:ID", help="The holding's official number."),
    ] = None,
    include_imported: Annotated[
        bool, typer.Option("--imported", help="Also events that came from an imported list.")
    ] = False,
    include_deleted: Annotated[
        bool,
        typer.Option("--deleted", help="Also withdrawn events and false alerts, as isDeleted."),
    ] = False,
    config_file: ConfigFile = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Heats, services, checks, births and alerts as ICAR ADE events, in JSON."""
    from msgspec import json

    from edge.integrations.icar import IcarOptions, build_collections

    scheme, _, holding = (location or "").partition(":")
    if location is not None and not (scheme and holding):
        raise UserError(f"--location {location}: write its scheme, a colon and the number.")
    options = IcarOptions(
        animal_scheme,
        scheme,
        holding,
        include_imported=include_imported,
        include_deleted=include_deleted,
    )
    with _open_source(config_file, first_date, last_date) as source:
        collections_by_name = build_collections(source, options)
        if not include_imported and any(record.imported for record in source.load_records()):
            print_stderr("Events from imported lists are left out. --imported adds them.")
    if output:
        save_file(output, json.encode(collections_by_name))
        counts = ", ".join(
            f"{len(collection['member']):,} {name}"
            for name, collection in collections_by_name.items()
        )
        print_stderr(f"Wrote to {output}: {counts}")
    if as_json or not output:
        print_json(collections_by_name)


def _open_source(
    config_file: Path, first_date: datetime | None, last_date: datetime | None
) -> "AbstractContextManager[ExportSource]":
    from edge.integrations.export import open_export_source

    if first_date and last_date and first_date > last_date:
        raise UserError(f"--from {first_date.date()} is after --to {last_date.date()}. Swap them.")
    return open_export_source(
        resolve_config(config_file),
        first_date and first_date.date(),
        last_date and last_date.date(),
    )


def _write_table(name: str, table: "ExportTable", output: Path | None, as_json: bool) -> None:
    from edge.adapters.tables.write import write_csv

    if as_json:
        print_json({name: [dict(zip(table.header, row, strict=True)) for row in table.rows]})
    elif output:
        write_csv(output, *table)
        print_stderr(f"Wrote {output}")
    elif sys.stdout.isatty():
        _print_table_head(table)
    else:
        write_csv(sys.stdout, *table)


def _print_table_head(table: "ExportTable") -> None:
    """Print the first rows, without the empty columns, so that they fit a terminal."""
    rows = list(islice(table.rows, _MAX_PRINTED_ROWS))
    if not rows:
        print_stderr("Nothing is stored for these days.")
        return
    column_indices = [
        index
        for index in range(len(table.header))
        if any(row[index] not in (None, "") for row in rows)
    ]
    print_table(
        [table.header[index] for index in column_indices],
        ([row[index] for index in column_indices] for row in rows),
    )
    if len(rows) == _MAX_PRINTED_ROWS:
        print_stderr(
            f"These are the first {_MAX_PRINTED_ROWS} rows. --output FILE.csv writes them all."
        )
