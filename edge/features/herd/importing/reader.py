"""Read a herd program's export, and build the command that imports it."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from edge.adapters.tables.columns import ReadOptions
from edge.common.types.errors import UserError
from edge.features.herd.commands import MAX_EVENTS, ImportHerd
from edge.features.herd.event_fields import reject_future_event
from edge.features.herd.events import (
    UNDATED,
    AnyEvent,
    Calving,
    Details,
    Farrowing,
    Stall,
    Tag,
    Weaning,
)
from edge.features.herd.importing import icar
from edge.features.herd.importing.mapping import ImportMapping
from edge.features.herd.importing.parser import AnimalRowParser, EventRowParser, UnknownStatusError
from edge.features.herd.importing.vocabulary import STATUSES

if TYPE_CHECKING:
    from edge.features.herd.importing.table_rows import HerdTable

_NO_MAPPING = ImportMapping()
_MAX_STATUSES_SHOWN = 10


@dataclass
class HerdList:
    """What was read from a file. If `error` is set, `command` is empty."""

    command: ImportHerd = field(default_factory=ImportHerd)
    error: str | None = None
    # The column that each heading is read as, or None.
    headings: dict[str, str | None] = field(default_factory=dict)
    # The first row of each status word that is not understood.
    unknown_statuses: dict[str, int] = field(default_factory=dict)
    # The number of rows of each kind of event that is skipped.
    skipped_kinds: dict[str, int] = field(default_factory=dict)

    @property
    def unused_columns(self) -> tuple[str, ...]:
        return tuple(heading for heading, column in self.headings.items() if column is None)


def read_herd_list(
    path: Path, read_options: ReadOptions, mapping: ImportMapping = _NO_MAPPING
) -> HerdList:
    """Read a table or an ICAR ADE file. Raises UserError if it cannot be imported."""
    herd_list = inspect_herd_list(path, read_options, mapping)
    if herd_list.error:
        raise UserError(herd_list.error)
    return herd_list


def inspect_herd_list(
    path: Path, read_options: ReadOptions, mapping: ImportMapping = _NO_MAPPING
) -> HerdList:
    """Like `read_herd_list`, but return an error that another `mapping` could resolve."""
    # Imported here because the daemon imports this module, and must not load Polars.
    from edge.features.herd.importing.table_rows import HerdTable

    if icar.is_json_file(path):
        events, skipped_kinds = icar.read_ade_events(path, time.time(), read_options.zone)
        command = ImportHerd(events=tuple(events), undated=tuple(_iter_gilts(events)))
        return HerdList(command, skipped_kinds=skipped_kinds)
    table = HerdTable(path, read_options, mapping)
    herd_list = HerdList(headings=table.headings)
    try:
        herd_list.command = _build_command(table, mapping, read_options.zone, herd_list)
    except UserError as error:
        herd_list.error = str(error)
    return herd_list


def has_herd_columns(path: Path, read_options: ReadOptions, mapping: ImportMapping) -> bool:
    """Return whether the table has an animal column, and events or breeding dates."""
    from edge.features.herd.importing.table_rows import HerdTable

    columns = set(HerdTable(path, read_options, mapping).used_columns)
    return "animal" in columns and bool(columns & {"event", "calving", "farrowing", "insemination"})


def _build_command(
    table: "HerdTable", mapping: ImportMapping, zone: tzinfo, herd_list: HerdList
) -> ImportHerd:
    """Parse the rows, and add the unknown and the skipped words to `herd_list`."""
    rows, now, collector = table.read_rows(), time.time(), _EventCollector()
    parser: EventRowParser | AnimalRowParser
    if table.is_log:
        parser = EventRowParser(
            mapping, {row.cells.get("event", "") for row in rows}, table.is_of_sows
        )
        herd_list.skipped_kinds = parser.skipped_kinds
    else:
        parser = AnimalRowParser(mapping, table.used_columns, now)
    for row in rows:
        try:
            for event in parser.parse_row(row.cells):
                reject_future_event(event, now, zone)
                collector.add_event(event, row.number)
        except UnknownStatusError as error:
            herd_list.unknown_statuses.setdefault(str(error), row.number)
        except UserError as error:
            raise UserError(f"{table.path}, row {row.number}: {error}") from None
    if herd_list.unknown_statuses:
        raise UserError(_describe_unknown_statuses(table.path, herd_list.unknown_statuses))
    if herd_list.skipped_kinds and not collector.dated:
        raise UserError(
            f"{table.path}: has no known kind of event, only "
            f"{format_skipped_kinds(herd_list.skipped_kinds)}. Map them with --kind WORD=KIND."
        )
    return ImportHerd(
        events=tuple(collector.dated),
        undated=(
            *collector.row_by_undated_event,
            *_iter_gilts(collector.dated if table.is_log else ()),
        ),
        source="log" if table.is_log else "list",
        mapping=mapping,
    )


def format_skipped_kinds(skipped_kinds: dict[str, int]) -> str:
    return ", ".join(f"{word:.40} ({n:,})" for word, n in Counter(skipped_kinds).most_common(30))


def _describe_unknown_statuses(path: Path, row_by_word: dict[str, int]) -> str:
    shown = list(row_by_word.items())[:_MAX_STATUSES_SHOWN]
    lines = [f"{path}, row {row}: the status {word!r:.60} is not known." for word, row in shown]
    return "\n".join(lines) + (
        f" Correct it, or map it in the panel's preview or with "
        f"--status '{shown[0][0]:.60}=STATUS', where STATUS is one of: {', '.join(STATUSES)}."
    )


def _iter_gilts(events: Sequence[AnyEvent]) -> Iterable[Details]:
    """In a log of sows, state the species of each animal whose own events do not imply it."""
    if any(isinstance(event, Calving) for event in events):
        return ()
    sows = {event.animal for event in events if isinstance(event, (Farrowing, Weaning))}
    if not any(isinstance(event, Farrowing) for event in events):
        return ()
    stated = {event.animal for event in events if getattr(event, "species", None)}
    served = {event.animal for event in events if event.kind == "insemination"}
    return (Details(animal=a, time=UNDATED, species="sow") for a in sorted(served - sows - stated))


class _EventCollector:
    """Collects a file's events. Undated ones all apply at once, so a conflict is an error."""

    def __init__(self) -> None:
        self.dated: list[AnyEvent] = []
        self.row_by_undated_event: dict[AnyEvent, int] = {}
        self._event_by_topic: dict[str, AnyEvent] = {}

    def add_event(self, event: AnyEvent, row_number: int) -> None:
        if len(self.dated) + len(self.row_by_undated_event) >= MAX_EVENTS:
            raise UserError(f"more than {MAX_EVENTS:,} events. Import the list in parts.")
        if event.time != UNDATED:
            self.dated.append(event)
            return
        self.row_by_undated_event.setdefault(event, row_number)
        topics = [f"the {event.kind} of {event.animal}"]
        if isinstance(event, Tag):
            topics.append(f"who wears tag {event.tag}")
        if isinstance(event, Stall):
            topics.append(f"who stands in stall {event.stall}")
        for topic in topics:
            first = self._event_by_topic.setdefault(topic, event)
            if first != event:
                raise UserError(
                    f"conflicts with row {self.row_by_undated_event[first]} on {topic}. "
                    "Remove one of the rows."
                )
