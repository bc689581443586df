"""The event loop with a processor that raises, and with a small in-flight window."""

import threading
from types import SimpleNamespace

from edge.common.config.load import load_config
from edge.common.types.readings import Climate
from edge.daemon import work_queue as work_queue_module
from edge.daemon.run import run_daemon
from edge.daemon.work_queue import WorkQueue
from edge.features.climate.processor import ClimateProcessor
from tests.support.waiting import wait_until


def test_event_loop_drops_only_the_reading_that_raises(farm, mosquitto, monkeypatch):
    stored, process_batch = [], ClimateProcessor.process_batch

    def process_or_raise(processor, batch):
        process_batch(processor, batch)
        if any(reading.pen == "poison" for reading in batch.get_readings(Climate)):
            raise ZeroDivisionError
        stored.extend(reading.pen for reading in batch.get_readings(Climate))

    monkeypatch.setattr(ClimateProcessor, process_batch.__name__, process_or_raise)
    harness, stop = farm(broker=mosquitto.settings), threading.Event()
    daemon_thread = threading.Thread(
        target=run_daemon, args=(load_config(harness.config_path), stop)
    )
    daemon_thread.start()
    try:
        pens = ["a", "b", "c", "poison", "d"]
        readings = [{"pen": pen, "time": 1_600_000_000, "co2": 900} for pen in pens]
        harness.wait_until_online().mqtt.publish("penside/oakfield/in/climate", readings)
        wait_until(lambda: harness.get_received_count("climate") == 5)
    finally:
        stop.set()
        daemon_thread.join()

    assert stored == ["a", "b", "c", "d"]
    assert harness.get_status()["readings"]["climate"]["dropped"] == {"failed": 1}


def test_short_idle_period_triggers_commit_only_at_estimated_window_size(monkeypatch):
    now, work_queue = 0.0, WorkQueue()
    monkeypatch.setattr(work_queue_module, "time", SimpleNamespace(monotonic=lambda: now))

    def is_due_after(message_count, idle_s):
        nonlocal now
        for _ in range(message_count):
            work_queue.enqueue_message([], None, SimpleNamespace(payload=b"{}", timestamp=now))
        now += idle_s
        return work_queue.is_commit_due() and bool(work_queue.drain_messages())

    assert not is_due_after(20, idle_s=0.05)
    assert is_due_after(0, idle_s=1)
    assert not is_due_after(19, idle_s=0.05)
    assert is_due_after(1, idle_s=0.05)
    now += 120
    assert not is_due_after(20, idle_s=0.05)
