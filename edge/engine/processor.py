"""The interface between the engine and the features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from edge.common.config.schema import Config
from edge.common.types.commands import Command
from edge.common.types.readings import Batch
from edge.engine.alerts.manager import AlertManager
from edge.engine.input_counters import InputCounters
from edge.engine.store.database import Database
from edge.engine.store.message_queue import MessageQueue
from edge.engine.store.outbox import Outbox

CommandHandlers = Mapping[type[Command], Callable[[Any], object]]


@dataclass(frozen=True)
class ProcessorContext:
    """The services that the engine provides to every processor."""

    config: Config
    db: Database
    alerts: AlertManager
    outbox: Outbox
    message_queue: MessageQueue
    counters: InputCounters
    # Wall-clock time, for staleness checks and users' answers. Detectors use event time.
    now: Callable[[], float]


class Processor:
    """Connects one feature's detector to the store.

    The constructor restores the state from the store. Every method runs inside the engine's
    transaction, and must persist what a restart needs. After a rollback the engine rebuilds all
    processors, so in-memory state never diverges from the store.
    """

    def __init__(self, context: ProcessorContext) -> None:
        self.context = context

    def process_batch(self, batch: Batch) -> None:
        """Process new readings. Readings that are added to `batch` reach the later processors."""

    def flush(self) -> None:
        """Evaluate and publish everything that is buffered. Called when input is idle."""

    def run_maintenance(self) -> None:
        """Detect missing input and prune old rows. Called about once a minute."""

    def get_handlers(self) -> CommandHandlers:
        """Return this processor's handler for each command type.

        To reject a command, a handler raises UserError before it changes any in-memory state.
        """
        return {}

    def get_status(self) -> dict[str, object]:
        """Return keys for the status message. Called after each commit, so it must be cheap."""
        return {}
