"""Options of the commands that read tables, for what cannot be inferred from a file."""

from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from edge.adapters.tables import columns
from edge.adapters.tables.columns import DECIMAL_MARKS, ReadOptions
from edge.cli.options import OptionalConfigFile, Timezone, resolve_config
from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from edge.common.config.schema import Config

ColumnMap = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="OURS=THEIRS", help="Read a column that has another name."),
]
DateOrder = Annotated[
    columns.DateOrder | None,
    typer.Option("--date-order", help="How to read a date such as 01/02/2024."),
]
Decimal = Annotated[
    Literal["point", "comma"] | None,
    typer.Option("--decimal", help="How to read a number such as 1.234."),
]
Encoding = Annotated[
    str | None, typer.Option(help="The text encoding, such as cp1250. [default: detected]")
]


@dataclass
class TableOptions:
    """Overrides for how a table is parsed."""

    column: ColumnMap = None
    date_order: DateOrder = None
    decimal: Decimal = None
    encoding: Encoding = None

    def build_read_options(self, zone: tzinfo) -> ReadOptions:
        header_names = dict(map(_parse_column_mapping, self.column or ()))
        return ReadOptions(
            zone, header_names, self.date_order, DECIMAL_MARKS.get(self.decimal), self.encoding
        )


@dataclass
class FileOptions(TableOptions):
    """Options of a command that reads files, with or without a box's config."""

    config_file: OptionalConfigFile = None
    timezone: Timezone = None
    unit: Annotated[
        columns.LengthUnit | None,
        typer.Option("--unit", help="Of x and y, if their headers name none. [default: m]"),
    ] = None
    id_from_name: Annotated[
        bool, typer.Option("--id-from-name", help="Each file is one animal, and is named for it.")
    ] = False

    @cached_property
    def config(self) -> "Config":
        return resolve_config(self.config_file, self.timezone)

    @property
    def read_options(self) -> ReadOptions:
        read_options = self.build_read_options(self.config.timezone)
        return replace(read_options, length_unit=self.unit, id_from_name=self.id_from_name)


def _parse_column_mapping(mapping: str) -> tuple[str, str]:
    column_name, _, header_name = map(str.strip, mapping.partition("="))
    if not (column_name and header_name):
        raise UserError(f"--column {mapping}: write it as OURS=THEIRS, such as animal='Cow No'.")
    return column_name, header_name
