import shutil
import time
from concurrent.futures import Future

import pytest

from edge.common.types.errors import UnavailableError
from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.daemon.file_watcher.watcher import FileWatcher
from edge.daemon.state import DaemonState
from tests.support.waiting import wait_until

QUIET_S = 60
NOW = int(time.time())
STEPS_CSV = f"animal,time,steps\n7,{NOW - 9 * DAY},5\n7,{NOW - HOUR},6\n"


class SynchronousWorkQueue:
    """A work queue that calls a real engine synchronously, and records the batches."""

    def __init__(self, engine):
        self._engine = engine
        self.batches = []
        self.is_closed = False

    def submit_batch(self, batch):
        if self.is_closed:
            raise UnavailableError("the daemon is stopping")
        self.batches.append(batch)
        return make_completed_future(self._engine.process_batches(batch))

    def submit_command(self, command):
        return make_completed_future(self._engine.apply_command(command))


def make_completed_future(result):
    future = Future()
    future.set_result(result)
    return future


class WatcherHarness:
    def __init__(self, box, directory, **settings):
        directory.mkdir()
        self.directory = directory
        self.box = box(inputs={"folder": {"path": directory, **settings}})
        self.work_queue = SynchronousWorkQueue(self.box.engine)
        self.state = DaemonState()
        self.now = 0
        self.restart_watcher()

    def restart_watcher(self):
        self.watcher = FileWatcher(
            self.box.config, self.box.config.inputs.folder, self.work_queue, self.state
        )

    def advance_and_poll(self, seconds=QUIET_S):
        self.watcher.import_ready_files(self.now)
        self.now += seconds
        self.watcher.import_ready_files(self.now)


@pytest.fixture
def harness(box, tmp_path):
    return WatcherHarness(box, tmp_path / "inbox", columns={"animal": "Cow No"})


def test_watcher_imports_file_once_and_marks_old_rows_as_history(harness):
    (harness.directory / "steps.csv").write_text(STEPS_CSV)
    harness.advance_and_poll()
    harness.restart_watcher()
    harness.advance_and_poll()
    imported = [
        (b.history, [r.steps for r in b.get_readings(Activity)]) for b in harness.work_queue.batches
    ]
    assert imported == [(True, [5]), (False, [6])]
    assert (harness.directory / "steps.csv").read_text() == STEPS_CSV


def test_watcher_imports_event_log_with_pen_column_and_icar_file(harness):
    (harness.directory / "log.csv").write_text("ID,PEN,Event,Date\n7,4,FRESH,01/15/26\n")
    (harness.directory / "ade.json").write_text(
        '{"animal": {"id": "8"}, "eventDateTime": "2026-03-28T09:00:00Z", "doNotBreed": true}'
    )
    harness.advance_and_poll()
    kinds = [event.kind for animal in "78" for event in harness.box.herd.get_events(animal)]
    assert kinds == ["calving", "do_not_breed"]


@pytest.mark.parametrize(("history_after_h", "alerts"), [(36, False), (1e6, True)])
def test_watcher_raises_no_heat_alerts_for_history(
    box, tmp_path, shared_data, history_after_h, alerts
):
    harness = WatcherHarness(box, tmp_path / "inbox", history_after_h=history_after_h)
    shutil.copy(shared_data / "danish-pedometers" / "activity.csv", harness.directory)
    harness.advance_and_poll()
    assert harness.work_queue.batches
    assert bool(harness.box.get_alerts("cow_heat")) == alerts


def test_watcher_skips_temporary_and_incomplete_files(harness):
    for temporary_name in ("steps.csv.part", ".steps.csv.x1Yz", "~$steps.xlsx"):
        (harness.directory / temporary_name).write_text(STEPS_CSV)
    (harness.directory / "link.csv").symlink_to(harness.directory / "steps.csv.part")
    for end in (STEPS_CSV.index("\n") + 1, STEPS_CSV.rindex("\n7") + 1):
        (harness.directory / "steps.csv").write_text(STEPS_CSV[:end])
        harness.advance_and_poll(QUIET_S - 1)
    (harness.directory / "steps.csv").write_text(STEPS_CSV[:-1])
    harness.advance_and_poll(4 * QUIET_S)
    assert not harness.work_queue.batches
    harness.advance_and_poll()
    assert len(harness.work_queue.batches) == 2


def test_watcher_repeats_import_interrupted_by_shutdown(harness):
    (harness.directory / "steps.csv").write_text(STEPS_CSV)
    harness.work_queue.is_closed = True
    with pytest.raises(UnavailableError):
        harness.advance_and_poll()
    harness.work_queue.is_closed = False
    harness.restart_watcher()
    harness.advance_and_poll()
    assert len(harness.work_queue.batches) == 2


def test_watcher_quarantines_invalid_file_with_reason(harness):
    failed = harness.directory / "failed"
    failed.mkdir()
    (failed / "steps.csv").write_text("an earlier one")
    (harness.directory / "steps.csv").write_text(STEPS_CSV + f"7,{NOW},many\n")
    (harness.directory / "then-herd.csv").write_text("Cow No,tag\n007,A1\n")
    harness.advance_and_poll()
    assert (failed / "steps.csv").read_text() == "an earlier one"
    assert (failed / "2-steps.csv").read_text().startswith(STEPS_CSV)
    assert "row 4: steps 'many'" in (failed / "2-steps.csv.reason.txt").read_text()
    counts = harness.box.engine.get_status()["readings"]
    assert (counts["file"]["dropped"], "activity" in counts) == ({"unreadable": 1}, False)
    assert harness.box.herd.resolve_tag("A1", time.time() + 1) == "007"


@pytest.mark.parametrize(
    ("first", "live_until", "history"),
    [(NOW - HOUR, None, [False]), (NOW - HOUR, NOW, [True]), (NOW - 3 * DAY, None, [True, False])],
    ids=["recent", "behind the live feed", "begins long ago"],
)
def test_old_positions_and_those_behind_live_feed_are_history(harness, first, live_until, history):
    harness.state.set_status({"position_time": to_datetime(live_until)} if live_until else {})
    (harness.directory / "fixes.csv").write_text(f"tag,time,x,y\n7,{first},1,1\n7,{NOW - 60},2,2\n")
    harness.advance_and_poll()
    assert [batch.history for batch in harness.work_queue.batches] == history


def test_daemon_imports_file_from_watched_directory(farm, mosquitto):
    daemon = farm(
        broker={"host": "127.0.0.1", "port": mosquitto.port},
        inputs={"folder": {"path": "inbox", "quiet_s": 0.2}},
    )
    daemon.start().wait_until_online()
    wait_until((daemon.directory / "inbox").is_dir)
    fixes = [{"tag": tag, "time": NOW, "x": 1, "y": 1} for tag in "78"]
    daemon.mqtt.publish(f"{daemon.base_topic}/in/position", fixes)
    wait_until(lambda: daemon.get_status().get("position_time"))
    (daemon.directory / "inbox" / "steps.csv").write_text(STEPS_CSV)
    wait_until(lambda: daemon.get_received_count("activity") == 2)
    assert daemon.stop() == 0
