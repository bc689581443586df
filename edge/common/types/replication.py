"""The protocol that replicates a box's outbox to a consumer: the sync service or another box.

It tolerates lost, duplicated and reordered messages.
"""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

SequenceNumber = Annotated[int, Meta(ge=0, le=2**62)]
Epoch = Annotated[str, Meta(max_length=64)]

# The kind of the records that only other boxes use: the activity history of a cow that has moved.
HANDOVER_KIND = "cow_handover"


class Record(Struct, frozen=True):
    """One version of one finding. A higher `version` of the same kind and key replaces it."""

    number: SequenceNumber
    kind: str
    key: str
    version: SequenceNumber
    body: Raw


class Cursor(Struct, frozen=True):
    """A consumer has a box's records up to sequence number `through`, as numbered in `epoch`.

    The consumer stores it with the records, and returns it as the acknowledgement (receipt).
    """

    epoch: Epoch = ""
    through: SequenceNumber = 0


class RecoveryRequest(Struct, frozen=True):
    """Sent by a box whose store lacks records that it once shipped, as after a restore."""

    # The key of the last herd record that was returned, or "" for the first page.
    after: str
    # Sent with the first page. The graph closes the box's other open alerts.
    open_alerts: list[str] = []


class RecoveryPage(Struct, frozen=True):
    """The herd records of a box that follow the key `after`, in key order. Empty at the end."""

    after: str
    records: list[Record]


class Receipt(Cursor, frozen=True):
    """A cursor, with the answer to a RecoveryRequest."""

    recovery: RecoveryPage | UnsetType = UNSET


class Shipment(Struct, frozen=True, kw_only=True):
    """The next records for a consumer at `follows`. If empty, it only polls for the cursor."""

    # A consumer rejects a format that it does not know, so its cursor stays before those records.
    format: Literal[1, 2] = 1
    epoch: Epoch
    follows: Cursor | None = None
    records: list[Record] = []
    recovery: RecoveryRequest | UnsetType = UNSET

    def advance_cursor(self, cursor: Cursor) -> Cursor | None:
        """Return `cursor` after these records, or None to skip them (duplicate, gap or poll)."""
        if self.follows != cursor or not self.records:
            return None
        return Cursor(self.epoch, self.records[-1].number)
