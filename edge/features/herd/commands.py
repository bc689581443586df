"""Commands that change herd records. Naive datetimes are in the farm's time zone."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from edge.common.types.commands import Command
from edge.features.herd.events import AnyEvent, HerdRecord, Text
from edge.features.herd.importing.mapping import ImportMapping

MAX_EVENTS = 500_000
MAX_WEANING_BATCH = 2_000

Events = Annotated[tuple[AnyEvent, ...], Meta(max_length=MAX_EVENTS)]
Reply = Literal[
    "served",
    "seen",
    "false",
    "standing",
    "not_yet",
    "pregnant",
    "not_pregnant",
    "calved",
    "farrowed",
    "dried_off",
    "done",
    "unused",
]


class RecordEvents(Command, frozen=True, tag="record"):
    """Records `events` and withdraws the event ids in `withdraw`. A correction does both."""

    events: Events = ()
    withdraw: Annotated[tuple[Text, ...], Meta(max_length=MAX_EVENTS)] = ()


class WeanBatch(Command, frozen=True, tag="wean"):
    """Weans `animals` and assigns them in order to `stalls`, such as "1-12, 15" or "A01-A12"."""

    animals: Annotated[tuple[Text, ...], Meta(min_length=1, max_length=MAX_WEANING_BATCH)]
    stalls: str = ""
    time: datetime | None = None


class ImportHerd(Command, frozen=True, tag="import_herd"):
    """Imports a herd list. Only new events are recorded, and withdrawn ones stay withdrawn."""

    events: Events = ()
    # Attributes that the list gives without a date: details, tag, stall, group and statuses.
    undated: Events = ()
    # A "list" has only each animal's latest events, so it can correct dates but gives no rates.
    source: Literal["log", "list"] = "log"
    # Remembered for later imports.
    mapping: ImportMapping = ImportMapping()


class Answer(Command, frozen=True, tag="answer"):
    """A user's answer to an alert, or to a worklist item about an animal."""

    answer: Reply
    alert: Text | None = None
    animal: Text | None = None
    # For the answer "served".
    sire: Text | None = None
    time: datetime | None = None


class ShareRecords(Command, frozen=True, tag="share_records"):
    """Records replicated from another device of the farm, which also syncs them to the graph."""

    records: Annotated[tuple[HerdRecord, ...], Meta(max_length=MAX_EVENTS)]
