"""Poll the watched directory, and import the recordings and herd lists that appear in it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from edge.adapters.tables.columns import DECIMAL_MARKS, ReadOptions
from edge.common.config.inputs import WatchedDirectorySettings
from edge.common.config.schema import Config
from edge.common.system.logging_utils import ThrottledLogger
from edge.common.system.runtime import run_in_thread
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.readings import Batch, InputFault
from edge.common.types.times import CLOCK_SET_AFTER, HOUR, MINUTE
from edge.daemon.file_watcher.file_tracker import FileSignature, FileTracker, read_signature
from edge.daemon.file_watcher.reader import ReadRequest, read_in_child
from edge.daemon.state import DaemonState
from edge.daemon.work_queue import WorkQueue
from edge.features.herd.store import read_saved_mapping

log = logging.getLogger(__name__)
_throttled_log = ThrottledLogger(log)

_POLL_INTERVAL_S = 5.0


@contextmanager
def run_file_watcher(config: Config, work_queue: WorkQueue, state: DaemonState) -> Iterator[None]:
    if config.inputs.folder is None:
        yield
        return
    watcher = FileWatcher(config, config.inputs.folder, work_queue, state)
    with run_in_thread("inbox", watcher.poll_until_stopped, watcher.stop_event):
        yield


class FileWatcher:
    """Imports each complete file through the work queue, and quarantines invalid files."""

    def __init__(
        self,
        config: Config,
        settings: WatchedDirectorySettings,
        work_queue: WorkQueue,
        state: DaemonState,
    ) -> None:
        self.stop_event = threading.Event()
        self._settings = settings
        self._work_queue = work_queue
        self._state = state
        self._data_dir = config.data_dir
        self._tracker = FileTracker(settings, config.data_dir)
        decimal = DECIMAL_MARKS.get(settings.decimal)
        self._read_options = ReadOptions(
            config.timezone,
            settings.columns,
            settings.date_order,
            decimal,
            settings.encoding,
            length_unit=settings.unit,
        )

    def poll_until_stopped(self) -> None:
        delay_s = 0.0
        while not self.stop_event.wait(delay_s):
            # The delay after a failure, so that a large file is not reread constantly on a full
            # disk.
            delay_s = MINUTE
            try:
                self.import_ready_files(time.monotonic())
                delay_s = min(_POLL_INTERVAL_S, self._settings.quiet_s)
            except (OSError, UnavailableError) as error:
                _throttled_log.log_warning("directory", "watched directory: %s", error)
            except Exception:  # noqa: BLE001 - no input may stop the watcher
                _throttled_log.log_warning(
                    "failure", "polling the watched directory failed", exc_info=True
                )

    def import_ready_files(self, now: float) -> None:
        """Import the files that are ready.

        A file is marked as imported only after its last commit, so an interrupted import is
        repeated.
        """
        # With an unset clock, history cannot be distinguished from current readings.
        if time.time() < CLOCK_SET_AFTER:
            return
        for path, signature in self._tracker.list_ready_files(now):
            try:
                if self._import_file(path, signature):
                    self._tracker.mark_imported(path, signature)
                    log.info("imported %s", path)
            except UserError as error:
                if read_signature(path) == signature:
                    self._reject_file(path, signature, str(error))

    def _import_file(self, path: Path, signature: FileSignature) -> bool:
        """Import one file. Returns False if it was modified while it was being read."""
        history_cutoff = time.time() - self._settings.history_after_h * HOUR
        request = ReadRequest(
            path,
            self._read_options,
            history_cutoff,
            self._state.get_position_watermark(),
            read_saved_mapping(self._data_dir),
        )
        with closing(read_in_child(request, self.stop_event)) as jobs:
            for index, job in enumerate(jobs):
                # The child reads the whole file before it sends anything, so one check suffices.
                if index == 0 and read_signature(path) != signature:
                    return False
                if isinstance(job, Batch):
                    self._work_queue.submit_batch(job).result()
                elif not (response := self._work_queue.submit_command(job).result()).ok:
                    raise UserError(f"{path}: {response.error}")
        return True

    def _reject_file(self, path: Path, signature: FileSignature, reason: str) -> None:
        # A file name with invalid Unicode could be neither stored nor published.
        reason = reason.encode(errors="replace").decode()
        log.warning("quarantined %s", reason)
        self._work_queue.submit_batch(
            Batch(faults=[InputFault("file", "unreadable", reason)])
        ).result()
        self._tracker.quarantine_file(path, signature, reason)
