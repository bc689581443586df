"""The event types that users record about an animal.

To add one, define it here and add it to `AnyEvent`. Storage, MQTT, the graph, the importer, the CLI
and the panel's form are derived from its fields. Add its panel label to `words.yaml`.
"""

from datetime import datetime, timezone
from hashlib import blake2b
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct, json

Species = Literal["cow", "sow"]
# The kind of export that a record came from. A list holds only an animal's latest events, but a
# series of frequent lists misses none.
Origin = Literal["log", "list", "list_series"]
Text = Annotated[str, Meta(min_length=1, max_length=200)]

# The time given to an imported attribute that has no date, such as an animal's first tag.
UNDATED = datetime(1970, 1, 1, tzinfo=timezone.utc)


class Event(
    Struct,
    frozen=True,
    kw_only=True,
    gc=False,
    tag_field="kind",
    omit_defaults=True,
    forbid_unknown_fields=True,
):
    animal: Text
    time: datetime

    @property
    def at(self) -> float:
        return self.time.timestamp()

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def id(self) -> str:
        """A content hash, so the same event entered twice, on any device, is deduplicated."""
        return blake2b(json.encode(self, order="sorted"), digest_size=8).hexdigest()


class Details(Event, frozen=True, tag="details"):
    """Updates an animal's attributes. An omitted field keeps its value."""

    species: Species | None = None
    name: Text | None = None
    parity: Annotated[int, Meta(ge=0, le=30)] | None = None


class Tag(Event, frozen=True, tag="tag"):
    """Assigns a tag until it is removed or reassigned. An animal may have several tags."""

    tag: Text


class TagRemoved(Event, frozen=True, tag="tag_removed"):
    tag: Text


class Stall(Event, frozen=True, tag="stall"):
    """Moves the animal into `stall`, or out of its stall if `stall` is omitted."""

    stall: Text | None = None


class PenMove(Event, frozen=True, tag="pen_move"):
    group: Text


class Birth(Event, frozen=True, tag="birth"):
    """The animal's own birth. `Calving` and `Farrowing` are the dam's events."""

    species: Species | None = None


class Calving(Event, frozen=True, tag="calving"):
    pass


class Farrowing(Event, frozen=True, tag="farrowing"):
    pass


class Weaning(Event, frozen=True, tag="weaning"):
    pass


class SeenSign(Event, frozen=True, tag="seen_sign"):
    """An observed sign of heat, by its name in the knowledge graph."""

    sign: Text


class SeenHeat(Event, frozen=True, tag="seen_heat"):
    pass


class BoarCheck(Event, frozen=True, tag="boar_check"):
    standing: bool


class Insemination(Event, frozen=True, tag="insemination"):
    sire: Text | None = None
    # Set by herd programs that store the result on the insemination, without a check date.
    outcome: Literal["pregnant", "open"] | None = None


class Synchronised(Event, frozen=True, tag="synchronised"):
    """The animal was given a hormone treatment that induces heat together with its group."""


class FalseAlert(Event, frozen=True, tag="false_alert"):
    """The animal was checked after an alert, and was not in heat."""


class PregnancyCheck(Event, frozen=True, tag="pregnancy_check"):
    pregnant: bool


class ListedStatus(Event, frozen=True, tag="listed_status"):
    """A reproductive status from a herd list. It is not an examination.

    `time` only orders it among the other events: see `importing/statuses.py`.
    """

    status: Literal["unconfirmed", "open", "pregnant", "dry"]


class Abortion(Event, frozen=True, tag="abortion"):
    pass


class DryOff(Event, frozen=True, tag="dry_off"):
    pass


class Illness(Event, frozen=True, tag="illness"):
    diagnosis: Text | None = None


class Recovered(Event, frozen=True, tag="recovered"):
    """Ends every earlier `Illness`."""


class Note(Event, frozen=True, tag="note"):
    text: Text


class DoNotBreed(Event, frozen=True, tag="do_not_breed"):
    pass


class BreedAgain(Event, frozen=True, tag="breed_again"):
    """Cancels `do_not_breed`."""


class Left(Event, frozen=True, tag="left"):
    """The animal was sold, was culled or died. This releases its tags and its stall."""


class Assessment(Event, frozen=True, tag="assessment"):
    """The result of examining a pig for necrosis."""

    pen: Text
    batch: Text
    necrosis: bool
    sex: Text | None = None
    sire: Text | None = None
    dam: Text | None = None
    weight_kg: Annotated[float, Meta(gt=0, le=1000)] | None = None


# Events with equal times, as in a list with only dates, are applied in this order.
AnyEvent = (
    Birth
    | TagRemoved
    | Tag
    | Stall
    | PenMove
    | Calving
    | Farrowing
    | Details
    | Weaning
    | Synchronised
    | SeenSign
    | FalseAlert
    | SeenHeat
    | BoarCheck
    | Insemination
    | PregnancyCheck
    | Abortion
    | DryOff
    | ListedStatus
    | Illness
    | Recovered
    | Note
    | DoNotBreed
    | BreedAgain
    | Assessment
    | Left
)
KINDS: dict[str, type[Event]] = {kind.__struct_config__.tag: kind for kind in get_args(AnyEvent)}
# The kinds that a user can enter. Only an import creates a `ListedStatus`.
MANUAL_KINDS = tuple(name for name, kind in KINDS.items() if kind is not ListedStatus)
_FORMAT_2_KINDS = (Birth, Synchronised, ListedStatus, Abortion, DryOff, Illness, Recovered, Note)


def get_shipment_format(event: Event) -> Literal[1, 2]:
    """Return the lowest `Shipment.format` whose consumers can decode `event`."""
    has_outcome = isinstance(event, Insemination) and event.outcome is not None
    return 2 if has_outcome or isinstance(event, _FORMAT_2_KINDS) else 1


class HerdRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A versioned event, as it is stored, synced and replicated between devices.

    Records are append-only. Withdrawing or re-entering an event appends its next version: odd
    versions are active, and the highest version wins regardless of arrival order.
    """

    event: AnyEvent
    version: Annotated[int, Meta(ge=1, le=2**31)]
    entered: Annotated[datetime, Meta(tz=True)]
    imported: bool = False
    origin: Origin | None = None
    # The offset of the farm's zone at the event's time, which recovers the date that was meant.
    utc_offset_s: Annotated[int, Meta(gt=-86_400, lt=86_400)] | None = None

    @property
    def id(self) -> str:
        return self.event.id

    @property
    def is_active(self) -> bool:
        return self.version % 2 == 1

    @property
    def is_complete(self) -> bool:
        """Whether the animal's other events around this one are recorded too."""
        return self.origin != "list" and not (self.imported and self.origin is None)


class Listing(Struct, frozen=True):
    """What the latest lists said of an animal, and when they were imported."""

    at: float
    status: str | None = None
    status_at: float = 0
    do_not_breed: bool | None = None
    # The event that stands for the status "left".
    left: Left | None = None
