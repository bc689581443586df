"""Run batches and commands through the processors."""

import operator
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce

import msgspec

from edge.common.config.schema import Config
from edge.common.types.commands import Command, Response
from edge.common.types.errors import UserError
from edge.common.types.readings import Batch
from edge.common.types.times import HOUR, to_datetime
from edge.engine.alerts.manager import AlertManager
from edge.engine.input_counters import InputCounters
from edge.engine.processor import Processor, ProcessorContext
from edge.engine.store.command_log import is_command_applied, mark_command_applied
from edge.engine.store.database import Database, open_transaction, translate_decode_errors
from edge.engine.store.message_queue import MessageQueue
from edge.engine.store.outbox import Outbox

# A reading whose time is further ahead of a trusted wall clock is dropped.
MAX_CLOCK_SKEW_S = HOUR
_get_time = operator.attrgetter("time")


class Engine:
    """Owns the processors and the write connection. Each public method is one transaction."""

    def __init__(
        self,
        config: Config,
        db: Database,
        create_processors: Callable[[ProcessorContext], list[Processor]],
        now: Callable[[], float] = time.time,
        is_clock_trusted: Callable[[], bool] = lambda: True,
    ) -> None:
        self._config = config
        self._db = db
        self._now = now
        self._is_clock_trusted = is_clock_trusted
        self._create_processors = create_processors
        self._processors: list[Processor] = []
        with self.open_transaction():
            command_union = reduce(operator.or_, self._collect_handlers())
        self._decode_command = msgspec.json.Decoder(command_union).decode

    def process_batches(self, *batches: Batch) -> None:
        """Pass each batch to every processor, in order."""
        with self.open_transaction():
            for batch in map(self._drop_future_readings, batches):
                for processor in self._processors:
                    processor.process_batch(batch)

    def flush(self) -> None:
        with self.open_transaction():
            for processor in self._processors:
                processor.flush()

    def run_maintenance(self) -> None:
        with self.open_transaction():
            for processor in self._processors:
                processor.run_maintenance()

    def apply_command(self, command: Command | bytes) -> Response:
        """Apply a command, or its JSON, atomically and at most once per command id."""
        if isinstance(command, bytes):
            return self._apply_json(command)
        try:
            with self.open_transaction():
                return self._apply_once(command)
        except UserError as error:
            return Response(command.id, ok=False, error=str(error))

    def get_status(self) -> dict[str, object]:
        with self.open_transaction():
            processor_status = {
                key: value
                for processor in self._processors
                for key, value in processor.get_status().items()
            }
            return {"readings": self.context.counters.summarize_counts(), **processor_status}

    @contextmanager
    def open_transaction(self) -> Iterator[ProcessorContext]:
        """Run the block in one transaction. Code outside the processors may use it too."""
        try:
            with open_transaction(self._db):
                self._processors = self._processors or self._restore_processors()
                yield self.context
                self.context.counters.save_if_changed()
                self.context.alerts.refresh_summary()
        except BaseException:
            # The processors' in-memory state may include rolled-back changes, so rebuild them.
            self._processors = []
            raise

    def _apply_once(self, command: Command) -> Response:
        if not is_command_applied(self._db, command.id):
            initial_change_count = self._db.total_changes
            try:
                self._collect_handlers()[type(command)](command)
            except UserError as error:
                if self._db.total_changes != initial_change_count:
                    raise
                # No rows changed, so avoid the rollback and the slow rebuild of the processors.
                return Response(command.id, ok=False, error=str(error))
            mark_command_applied(self._db, command.id)
        return Response(command.id, ok=True)

    def _apply_json(self, payload: bytes) -> Response:
        try:
            command = self._decode_command(payload)
        except (ValueError, RecursionError) as error:
            return Response(_extract_command_id(payload), ok=False, error=f"not a command: {error}")
        return self.apply_command(command)

    def _restore_processors(self) -> list[Processor]:
        db = self._db
        self.context = ProcessorContext(
            config=self._config,
            db=db,
            alerts=AlertManager(db, self._config.topics, self._now),
            outbox=Outbox(db),
            message_queue=MessageQueue(db),
            counters=InputCounters(db),
            now=self._now,
        )
        with translate_decode_errors():
            return self._create_processors(self.context)

    def _collect_handlers(self) -> dict[type[Command], Callable[[Command], object]]:
        return {
            command_type: handler
            for processor in self._processors
            for command_type, handler in processor.get_handlers().items()
        }

    def _drop_future_readings(self, batch: Batch) -> Batch:
        """Update the input counters, and return a copy of `batch` without future readings."""
        accepted_batch = Batch(history=batch.history)
        counters, now = self.context.counters, self._now()
        for fault in batch.faults:
            counters.count_received(fault.kind, fault.count)
            counters.count_dropped(fault.kind, fault.reason, fault.count, fault.detail)
        max_time = now + MAX_CLOCK_SKEW_S if self._is_clock_trusted() else float("inf")
        for reading_type, readings in batch.by_type.items():
            if not reading_type.is_counted:
                accepted_batch.by_type[reading_type] = readings
                continue
            accepted = accepted_batch.by_type[reading_type] = [
                reading for reading in readings if reading.time <= max_time
            ]
            counters.count_received(reading_type.kind, len(readings))
            if accepted and not batch.history:
                counters.set_latest_time(reading_type.kind, max(map(_get_time, accepted)))
            hint = f"Check the sender's clock: the box's time is {to_datetime(now)}."
            counters.count_dropped(reading_type.kind, "future", len(readings) - len(accepted), hint)
        return accepted_batch


class _CommandId(msgspec.Struct):
    id: str


def _extract_command_id(payload: bytes) -> str | None:
    """Return the id of an invalid command, so that its sender can match the error response."""
    try:
        return msgspec.json.decode(payload, type=_CommandId).id
    except (ValueError, RecursionError):
        return None
