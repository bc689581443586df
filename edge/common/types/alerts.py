"""Findings, which detectors report, and the alerts that are derived from them."""

from datetime import datetime
from typing import Any, Literal, get_args

from msgspec import Struct

from edge.common.types.messages import Text

Urgency = Literal["low", "medium", "high"]
AlertState = Literal["open", "acknowledged", "answered", "closed"]
# In ascending order.
URGENCIES: tuple[Urgency, ...] = get_args(Urgency)

# Alert kinds that are used outside their own detector.
COW_HEAT = "cow_heat"
COW_ILLNESS = "cow_illness"
COW_CALVING = "cow_calving"
COW_NO_HEAT = "cow_no_heat"
SOW_SWELLING = "sow_swelling"
# A prefix, followed by a reading kind: the box receives no readings of that kind.
NO_READINGS_PREFIX = "box_no_"


class Finding(Struct, frozen=True, kw_only=True):
    """A detector's current result. Equal `kind`, `subject` and `episode` update the same alert."""

    kind: str
    # An animal's name, or a pen, camera or tag when `about_animal` is false.
    subject: str
    about_animal: bool = True
    # The episode's key among the subject's episodes. Unlike `onset`, it is never revised.
    episode: float
    onset: float
    # Event time, not wall-clock time.
    at: float
    # The detection time, if the alert was delayed until `at`.
    detected: float | None = None
    # What to do, by when, and why.
    text: Text
    # The evidence, as sentences without a full stop.
    reasons: tuple[Text, ...] = ()
    urgency: Urgency = "medium"
    due: float | None = None
    # The names, in the knowledge graph, of the signs that triggered the finding.
    signs: tuple[str, ...] = ()
    # Kind-specific data, as JSON values.
    details: dict[str, Any] = {}

    def build_details(self) -> dict[str, Any]:
        """Return `details` as published: with the English `reasons`, if there are any."""
        reasons = [str(reason) for reason in self.reasons]
        return self.details | {"reasons": reasons} if reasons else self.details


class Translatable(Struct, frozen=True):
    """An alert's `text` and `details["reasons"]` as templates, which the panel translates."""

    text: Text
    reasons: tuple[Text, ...] = ()


class OpenAlerts(Struct, frozen=True):
    """A summary of the open alerts, simple enough to drive an indicator light."""

    count: int
    urgency: Urgency | Literal["none"]
    # The text of the most urgent alert.
    first: str
    kinds: dict[str, int]


class Alert(Struct, frozen=True, kw_only=True):
    """An episode, as it is stored, published and synced."""

    id: str
    kind: str
    subject: str
    animal: str | None
    state: AlertState
    text: str
    urgency: Urgency
    onset: datetime
    detected: datetime
    updated: datetime
    due: datetime | None
    signs: tuple[str, ...]
    details: dict[str, Any]
    answer: str | None = None
    # The event time at which the processor closed the episode.
    ended: datetime | None = None
    version: int = 1
    translatable: Translatable | None = None

    @property
    def message(self) -> Text:
        """`text`, in translatable form if the alert has one."""
        return self.translatable.text if self.translatable else self.text

    @property
    def is_open(self) -> bool:
        """Whether the alert still requires action. Acknowledged means seen, not handled."""
        return self.state in ("open", "acknowledged")
