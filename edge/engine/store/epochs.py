"""Epochs, which keep consumers' cursors valid when a store is restored from a backup."""

from dataclasses import dataclass
from uuid import uuid4

from edge.common.types.replication import Cursor
from edge.engine.store.database import Database
from edge.engine.store.key_value import get_value, set_value
from edge.engine.store.outbox import get_last_outbox_number

# A consumer that was offline for more restarts than this receives the whole outbox again.
_MAX_STORED_EPOCHS = 200


@dataclass(frozen=True)
class Epochs:
    """The history of the store's epochs.

    A restored store cannot be detected, but reuses outbox sequence numbers that consumers have
    already seen. So every start begins a new epoch, and records the last number of the previous
    one.
    """

    current: str
    # The last sequence number of each epoch. None for the current epoch.
    last_numbers: dict[str, int | None]

    def resolve_cursor(self, cursor: Cursor) -> int:
        """Return the sequence number up to which a consumer at `cursor` matches this store."""
        end = self.last_numbers.get(cursor.epoch, 0)
        return cursor.through if end is None else min(cursor.through, end)


def begin_epoch(db: Database) -> Epochs:
    last_number = get_last_outbox_number(db)
    previous_epochs = list((get_value(db, "epochs", dict[str, int | None]) or {}).items())
    last_numbers: dict[str, int | None] = {
        epoch: last_number if end is None else end
        for epoch, end in previous_epochs[-_MAX_STORED_EPOCHS:]
    }
    current = uuid4().hex
    last_numbers[current] = None
    set_value(db, "epochs", last_numbers)
    return Epochs(current, last_numbers)
