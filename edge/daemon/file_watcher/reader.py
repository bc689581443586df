"""Read one file in a child process, so that the table libraries' memory is freed on exit."""

import os
import signal
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from edge.adapters.tables.columns import ReadOptions
from edge.adapters.tables.formats.sheet import select_read_options
from edge.common.system.subprocesses import ChildDiedError, WorkerProcess
from edge.common.types.commands import Command
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.readings import Batch
from edge.common.types.times import MINUTE
from edge.features.herd.importing.icar import is_json_file
from edge.features.herd.importing.mapping import ImportMapping
from edge.features.herd.importing.reader import has_herd_columns, read_herd_list

# Each batch is one transaction, short enough not to delay live input.
_READINGS_PER_BATCH = 10_000
_READ_TIMEOUT_S = 30 * MINUTE

ImportJob = Batch | Command


class ReadRequest(NamedTuple):
    """The file to read, and the times that separate history from current readings."""

    path: Path
    read_options: ReadOptions
    # Earlier readings are history.
    history_cutoff: float
    # The event-time watermark of the live positions.
    position_watermark: float
    # The headings and words of herd lists that the farm has mapped.
    mapping: ImportMapping = ImportMapping()


def read_in_child(
    request: ReadRequest, stop_event: threading.Event
) -> Generator[ImportJob, None, None]:
    """Yield the file's batches, or its herd list as one command.

    Raises UserError if the file is invalid, and UnavailableError if the read should be retried.
    """
    with closing(WorkerProcess(_send_jobs, request)) as reader:
        try:
            yield from iter(lambda: reader.receive_message(_READ_TIMEOUT_S, stop_event), None)
        except TimeoutError:
            if stop_event.is_set():
                raise UnavailableError("the daemon is stopping") from None
            raise UserError(
                f"{request.path}: reading timed out after {_READ_TIMEOUT_S} s. Split the file."
            ) from None
        except ChildDiedError:
            if reader.exit_code in (-signal.SIGTERM, -signal.SIGINT):
                raise UnavailableError(f"reading {request.path} was interrupted") from None
            raise UserError(
                f"{request.path}: the reader exited with code {reader.exit_code}. See the log; "
                "if memory ran out, split the file."
            ) from None


def _send_jobs(parent: Connection, request: ReadRequest) -> None:
    # Cameras and live input have priority.
    os.nice(10)
    try:
        for job in _iter_jobs(request):
            parent.send(job)
        parent.send(None)
    except OSError as error:
        raise UnavailableError(f"reading {request.path} will be retried: {error}") from None


def _iter_jobs(request: ReadRequest) -> Iterator[ImportJob]:
    from edge.features.recordings import detect_reading_kind, read_recording

    if is_json_file(request.path):
        yield read_herd_list(request.path, request.read_options).command
        return
    read_options = select_read_options(request.path, request.read_options)
    # An event log may have the columns of a recording: an animal or a pen, and a date.
    if has_herd_columns(request.path, read_options, request.mapping) or not detect_reading_kind(
        request.path, read_options
    ):
        yield _read_herd_command(request.path, read_options, request.mapping)
        return
    recording = read_recording(request.path, read_options)
    history_cutoff = request.history_cutoff
    if recording.time_range:
        # Unlike a current fix, a historical one is never dropped as late.
        history_cutoff = max(history_cutoff, request.position_watermark)
    for chunk in recording.iter_chunks(_READINGS_PER_BATCH):
        history_count = sum(reading.time < history_cutoff for reading in chunk)
        if history_count:
            yield Batch(chunk[:history_count], history=True)
        if history_count < len(chunk):
            yield Batch(chunk[history_count:])


def _read_herd_command(path: Path, read_options: ReadOptions, mapping: ImportMapping) -> Command:
    try:
        return read_herd_list(path, read_options, mapping).command
    except UserError as error:
        raise UserError(
            f"{error}\nIt was read as a herd list, because it lacks the columns of positions "
            "(tag, time, x, y), activity (animal, time, a measure) or climate (pen, time)."
        ) from None
