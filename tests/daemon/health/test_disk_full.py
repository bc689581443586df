"""Start the daemon process on a small tmpfs that is full."""

import subprocess
import urllib.error
import urllib.request
from contextlib import closing, suppress

import pytest

from tests.support.farm import DISK_FULL_EXIT_CODES, DaemonHarness
from tests.support.farm_inputs import POSITION_TOPIC, make_fix_payload
from tests.support.waiting import wait_until


@pytest.fixture
def disk(tmp_path):
    directory = tmp_path / "disk"
    directory.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=30m", "none", directory]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("needs permission to mount")
    yield directory
    subprocess.run(["umount", "--lazy", directory], check=True)


@pytest.fixture
def daemon(tmp_path, disk, mosquitto):
    with closing(
        DaemonHarness(tmp_path / "box", broker=mosquitto.settings, data_dir=str(disk))
    ) as harness:
        yield harness


def fill_disk(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def test_daemon_releases_reserve_and_runs_on_full_disk(daemon, disk):
    daemon.start().wait_until_online().stop()
    wait_until(lambda: daemon.get_status()["state"] == "stopped")
    (disk / "scratch-1").mkdir()
    fill_disk(disk)

    daemon.start().wait_until_online().mqtt.publish(POSITION_TOPIC, make_fix_payload(0))

    wait_until(lambda: daemon.get_received_count("position") == 1)
    assert "box_disk" in daemon.get_status()["open_alerts"]
    assert not [*disk.glob("scratch-*"), *disk.glob("spare-room")]


@pytest.mark.parametrize("has_run", [True, False])
def test_daemon_without_reserve_reports_error_and_loses_no_input(daemon, disk, has_run):
    if has_run:
        daemon.start().wait_until_online().stop()
        (disk / "spare-room").unlink()
    fill_disk(disk)

    daemon.start()

    assert "the store cannot be written" in wait_until(lambda: daemon.get_status().get("trouble"))
    assert daemon.get_status()["health"]["disk_free_mb"] == 0
    with pytest.raises(urllib.error.HTTPError) as raised:
        urllib.request.urlopen(f"http://127.0.0.1:{daemon.settings['panel']['port']}/")
    assert "disk" in raised.value.read().decode()

    daemon.mqtt.publish(POSITION_TOPIC, make_fix_payload(0))
    (disk / "filler").unlink()
    wait_until(lambda: daemon.get_received_count("position") == 1)
    assert "trouble" not in daemon.get_status()


def test_status_is_lost_when_stopped_before_store_is_writable(farm, mosquitto):
    daemon = farm(broker=mosquitto.settings).start()
    daemon.limit_file_size("run", 0)
    wait_until(lambda: daemon.get_status().get("trouble"))

    assert daemon.stop() in DISK_FULL_EXIT_CODES

    wait_until(lambda: daemon.get_status()["state"] == "lost")
