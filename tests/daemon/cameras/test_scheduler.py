"""The daemon with its capture and measurement processes, observed over MQTT."""

import os
import signal
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest

from edge.common.config.calibration import save_calibration
from edge.common.config.load import load_config
from edge.common.types.times import DAY, HOUR
from edge.daemon.cameras.check import check_cameras
from edge.simulator.cows import SimulatedHeat, simulate_cows
from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure, Sow
from edge.simulator.sows import build_exact_calibration, compute_stall_box, write_sow_camera
from edge.vision.capture.images import encode_jpeg
from edge.vision.capture.preview import Preview
from tests.support.cli import run_penside
from tests.support.farm import DaemonHarness
from tests.support.positions import MIDNIGHT, make_distant_fixes, make_stationary_fixes
from tests.support.rtsp import (
    RtspServer,
    encode_clip,
    kill_capture_process,
    needs_rtsp,
    serve_hung_camera,
)
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def recording_settings(tmp_path_factory):
    (camera,) = write_sow_camera(tmp_path_factory.mktemp("camera"), time.time())
    return camera


def get_camera_status(farm, name):
    return farm.get_status().get("cameras", {}).get(name, {})


def test_recording_raises_the_swelling_alert_across_a_crash(tmp_path, recording_settings):
    paths = sorted(Path(recording_settings["source"]).iterdir())
    directory = tmp_path / "frames"
    directory.mkdir()
    for path in paths[:40]:
        (directory / path.name).symlink_to(path)
    # Opening a FIFO blocks, as a read from an unreachable network mount does.
    os.mkfifo(tmp_path / "blocked.mp4")
    cameras = [
        {"name": "blocked", "source": "blocked.mp4"},
        {**recording_settings, "name": "breeding-row", "source": "frames"},
    ]

    with closing(DaemonHarness(tmp_path, cameras=cameras).start()) as farm:

        def get_status():
            return get_camera_status(farm, "breeding-row")

        wait_until(lambda: get_status().get("state") == "ended")
        farm.stop(signal_number=signal.SIGKILL)
        for path in paths[40:]:
            (directory / path.name).symlink_to(path)
        (directory / "corrupt.jpg").write_text("not an image")
        farm.start()
        wait_until(lambda: get_status().get("frames", 0) >= len(paths))
        wait_until(lambda: get_status()["state"] == "ended")

        assert get_status()["frames"] == get_status()["frames_due"] == len(paths)
        assert farm.get_status()["readings"]["camera"]["dropped"] == {"unreadable": 1}
        states = [stall["state"] for stall in get_status()["stalls"].values()]
        assert states == ["swollen", "quiet", "quiet"]
        alerts = wait_until(lambda: farm.mqtt.get_payloads(f"{farm.base_topic}/alert/+"))
        assert {(alert["kind"], alert["animal"]) for alert in alerts} == {("sow_swelling", "1")}
        assert farm.stop() == 0


@needs_rtsp
def test_rtsp_camera_is_measured_despite_faulty_cameras_and_restarts(tmp_path):
    view, scene = CameraView(), BarnScene()
    calibration = build_exact_calibration("row", view, scene).model_copy(update={"mode": "network"})
    save_calibration(tmp_path / "row.yaml", calibration)
    with ExitStack() as stack:
        server = stack.enter_context(closing(RtspServer(tmp_path)))
        settings = {**server.get_camera_settings("row"), "every_s": 2}
        stalls = {str(stall): compute_stall_box(view, scene, stall) for stall in range(3)}
        cameras = [
            {"name": "hung", "source": stack.enter_context(serve_hung_camera())},
            {**settings, "name": "locked", "password": "p@ss wrong"},
            {**settings, "name": "row", "calibration": "row.yaml", "stalls": stalls},
        ]
        cameras[-1]["simulated"] = True
        farm = stack.enter_context(closing(DaemonHarness(tmp_path, cameras=cameras).start()))

        def publish_sow(stall):
            image, _ = render_scene(view, scene, [Sow(stall, 11)], Exposure())
            server.publish_clip("row", encode_clip([image] * 2, tmp_path / "clip.mov"))

        def get_status(name="row"):
            return get_camera_status(farm, name)

        wait_until(lambda: get_status().get("state") == "silent")
        publish_sow(stall=0)
        wait_until(lambda: get_status()["outcomes"].get("measured") == 1)
        wait_until(lambda: "rejects the login" in get_status("locked")["note"])
        server.close()
        wait_until(lambda: get_status()["state"] == "silent")
        publish_sow(stall=1)
        wait_until(lambda: get_status()["outcomes"].get("measured") == 2)
        assert get_status("locked")["frames_due"] > get_status("locked")["frames"] == 0
        assert get_status("locked")["time"] is None

        config = load_config(farm.config_path)
        preview = Preview(config.cameras[-1], config.data_dir)
        preview.request_updates()
        _, saved_time = preview.read_image()
        wait_until(lambda: preview.request_updates() or preview.read_image()[1] > saved_time)
        assert farm.stop() == 0

    output = farm.read_log() + str([message.payload for message in farm.mqtt.messages])
    assert "does not answer" in output
    assert "p@ss" not in output
    assert "p%40ss" not in output


def write_sensor_files(directory):
    """Write positions that give one edge, and step counts that give cow 101 one heat."""
    fixes = make_distant_fixes("ab", MIDNIGHT)
    fixes += make_stationary_fixes({"a": (0, 0), "b": (1, 0)}, MIDNIGHT + 10, MIDNIGHT + HOUR)
    heats = [SimulatedHeat("101", MIDNIGHT + 9 * DAY)]
    readings = simulate_cows(["101", "102"], MIDNIGHT, 11, heats=heats).to_readings()
    tables = {
        "positions.csv": ["tag,time,x,y", *(f"{f.tag},{f.time},{f.x},{f.y}" for f in fixes)],
        "steps.csv": ["animal,time,steps", *(f"{r.animal},{r.time},{r.steps}" for r in readings)],
    }
    for name, lines in tables.items():
        (directory / name).write_text("\n".join(lines))
    return [directory / name for name in tables]


@needs_rtsp
def test_all_inputs_reach_the_graph_despite_a_hung_camera_and_a_killed_capture_process(
    tmp_path, recording_settings, mosquitto
):
    """The short form of scripts/bench/main_job.py. The swelling comes from a recording here."""
    with ExitStack() as stack:
        server = stack.enter_context(closing(RtspServer(tmp_path)))
        image = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
        server.publish_clip("pen", encode_clip([image] * 2, tmp_path / "clip.mov"))
        cameras = [
            {"name": "pen", **server.get_camera_settings("pen"), "every_s": 1},
            {"name": "hung", "source": stack.enter_context(serve_hung_camera()), "every_s": 1},
            recording_settings,
        ]
        farm = DaemonHarness(tmp_path, cameras=cameras, broker=mosquitto.settings)
        stack.enter_context(closing(farm.start().start("sync")))

        frame_count = wait_until(lambda: get_camera_status(farm, "pen").get("frames"))
        kill_capture_process(farm.processes["run"].pid)
        for path in write_sensor_files(tmp_path):
            run_penside("replay", path, "--config", farm.config_path)
        wait_until(lambda: get_camera_status(farm, "pen")["frames"] >= frame_count + 5)
        wait_until(lambda: get_camera_status(farm, "breeding-row")["state"] == "ended")
        wait_until(lambda: get_camera_status(farm, "hung")["frames_due"])
        farm.wait_until_flushed(synced=True)

        recorded_count = len(list(Path(recording_settings["source"]).iterdir()))
        assert get_camera_status(farm, "breeding-row")["frames"] == recorded_count
        assert get_camera_status(farm, "hung")["frames"] == 0
        alerts = farm.query_graph(
            "MATCH (alert:Alert)-[:ABOUT]->(animal) RETURN alert.kind AS kind, animal.name AS name"
        )
        assert {("cow_heat", "101"), ("sow_swelling", "1")} <= {tuple(a.values()) for a in alerts}
        assert len(farm.query_graph("MATCH ()-[near:NEAR]->() RETURN near.seconds")) == 1


def test_check_reports_each_camera_and_its_calibration(tmp_path, recording_settings, box):
    (tmp_path / "grey").mkdir()
    (tmp_path / "grey" / "a.jpg").write_bytes(encode_jpeg(np.full((480, 640, 3), 128, np.uint8)))
    cameras = [
        recording_settings,
        {"name": "new", "source": recording_settings["source"]},
        {"name": "missing", "source": str(tmp_path / "missing")},
        {"name": "grey", "source": str(tmp_path / "grey")},
    ]
    checks = {check.name: check for check in check_cameras(box(cameras=cameras).config)}
    assert [name for name, check in checks.items() if check.result == "failed"] == [
        "calibration of new",
        "camera missing",
        "camera grey",
    ]
    assert "raises no alerts" in checks["sow model"].text
    assert "is in place" in checks["calibration of breeding-row"].text
    assert "penside calibrate lens" in checks["calibration of new"].text
    assert "one flat colour" in checks["camera grey"].text
