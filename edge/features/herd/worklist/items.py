"""The worklist's types. Texts are translation keys, which the panel resolves."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, tzinfo
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from edge.common.config.herd import HerdSettings
from edge.common.types.alerts import Alert, Urgency
from edge.common.types.messages import Text
from edge.common.types.times import to_local_date
from edge.features.herd.commands import Reply
from edge.features.herd.cycle import Cycle
from edge.features.herd.events import Species

Section = Literal[
    "inseminate",
    "boar",
    "look",
    "equipment",
    "overdue",
    "calving",
    "farrowing",
    "dry_off",
    "returns",
    "pregnancy",
    "first_service",
    "no_heat",
]
SECTIONS: tuple[Section, ...] = get_args(Section)

COW_REPLIES: tuple[Reply, ...] = ("served", "seen")
SOW_REPLIES: tuple[Reply, ...] = ("standing", "not_yet", "served")


class TranslatableMessage(NamedTuple):
    """A key of `words.yaml`, with the values for its placeholders."""

    key: str
    days: int | None = None
    time: float | None = None
    until: float | None = None
    text: str | None = None
    # Names that are translated and joined, to replace `text`.
    labels: tuple[str, ...] = ()


Reasons = tuple[TranslatableMessage | Text, ...]


@dataclass(frozen=True, slots=True)
class WorkItem:
    """One row of the worklist."""

    section: Section
    # The animal id, or the subject of an alert that is not about an animal.
    subject: str
    # A Text is a detector's whole alert text.
    action: TranslatableMessage | Text
    deadline: TranslatableMessage | None = None
    reasons: Reasons = ()
    # If empty, the item can only be acknowledged.
    replies: tuple[Reply, ...] = ()
    urgency: Urgency = "medium"
    # The ascending sort key within a section and an urgency.
    rank: float = 0
    alert: Alert | None = None

    @property
    def animal(self) -> str | None:
        return self.alert.animal if self.alert else self.subject


@dataclass(frozen=True)
class WorklistContext:
    """The time and the settings for which a worklist is built."""

    now: float
    zone: tzinfo
    settings: HerdSettings
    # The probability that a sow will soon be in standing heat. It ranks the "boar" section.
    estimate_heat_probability: Callable[[str, Cycle], float]

    @cached_property
    def _today(self) -> date:
        return to_local_date(self.now, self.zone)

    def count_days_since(self, time: float) -> int:
        return (self._today - to_local_date(time, self.zone)).days

    def get_pregnancy_check_day(self, is_sow: bool) -> int:
        settings = self.settings
        return settings.sow_pregnancy_check_day if is_sow else settings.cow_pregnancy_check_day


def get_heat_replies(species: Species | None) -> tuple[Reply, ...]:
    return SOW_REPLIES if species == "sow" else COW_REPLIES
