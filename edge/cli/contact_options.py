"""Options that the proximity commands share."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, resolve_config
from edge.cli.output import show_progress
from edge.cli.table_options import FileOptions

if TYPE_CHECKING:
    from edge.common.config.schema import Config
    from edge.features.herd.registry import Herd
    from edge.features.proximity.types import Contacts


@dataclass
class PositionOptions(FileOptions):
    """Options for reading position files."""

    layout: Annotated[
        Path | None, typer.Option("--layout", help="A CowView layout file, for the barn's zones.")
    ] = None

    @cached_property
    def config(self) -> "Config":
        config = resolve_config(self.config_file, self.timezone)
        zones = config.zones.model_copy(update={"layout": self.layout or config.zones.layout})
        return config.model_copy(update={"zones": zones})

    @cached_property
    def herd(self) -> "Herd":
        from edge.features.herd.registry import Herd
        from edge.features.proximity.analysis.count_contacts import load_herd_if_present

        return load_herd_if_present(self.config) if self.config_file else Herd()


@dataclass
class ContactSources(PositionOptions):
    """Options that select the daily contacts to analyse."""

    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Matrices, the output of `contacts`, or positions. [default: the box's store]"
        ),
    ] = None
    tags: Annotated[
        Path | None,
        typer.Option(
            "--tags", help="A directory with a list of each matrix's tags, or one list for all."
        ),
    ] = None
    days: Annotated[
        int | None,
        typer.Option(
            "--days", min=1, max=3660, help="Only the last N days. [default: all; 14 of the store]"
        ),
    ] = None

    def __post_init__(self) -> None:
        # Without files, contacts come from the box's store, which requires its config.
        if not self.files:
            self.config_file = self.config_file or DEFAULT_CONFIG

    def load_contacts(self, *, with_static: bool = False) -> "list[Contacts]":
        from edge.features.proximity.analysis.load_contacts import ContactQuery, load_contact_days

        query = ContactQuery(
            self.files or (),
            self.config,
            self.herd,
            self.read_options,
            self.tags,
            self.days,
            with_static,
        )
        with show_progress("Reading") as set_progress:
            return load_contact_days(query, set_progress)
