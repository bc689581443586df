import pytest

from edge.common.types.camera import CaptureFailure, MissedFrames
from edge.common.types.times import HOUR, MINUTE
from tests.support.sows import CAMERAS, START, make_frame


@pytest.fixture
def camera_box(box):
    return box(cameras=CAMERAS)


def make_faulty_frames(fault, *hours):
    return [make_frame(hour, "unknown", fault, problem=fault, note="repair it") for hour in hours]


def list_alerts(camera_box):
    return [(alert["kind"], alert["state"]) for alert in camera_box.get_alerts()]


def test_brief_occlusion_and_one_night_raise_no_alert(camera_box):
    camera_box.process_readings(
        [
            *make_faulty_frames("moved", 0, 0.05),
            make_frame(0.1, "lying", "lying"),
            *make_faulty_frames("dark", 1, 12),
        ]
    )
    assert list_alerts(camera_box) == []


def test_moved_alert_stays_open_across_darkness_and_restart_until_resolved(camera_box):
    camera_box.process_readings(
        make_faulty_frames("moved", 0, 0.5) + make_faulty_frames("dark", 10, 18)
    )
    camera_box.restart()
    camera_box.process_readings(make_faulty_frames("moved", 19, 20))
    assert list_alerts(camera_box) == [("camera_moved", "open")]
    assert camera_box.get_alerts()[0]["text"] == "Camera row is not measuring: repair it"
    camera_box.process_readings([make_frame(21, "lying", "lying")])
    assert list_alerts(camera_box) == [("camera_moved", "closed")]


def test_silent_alert_closes_on_any_frame(camera_box):
    camera_box.process_readings(
        [CaptureFailure(START + hour * HOUR, "row", "silent", "no answer") for hour in (0, 0.2)]
    )
    assert list_alerts(camera_box) == [("camera_silent", "open")]
    camera_box.process_readings(make_faulty_frames("dark", 1))
    assert list_alerts(camera_box) == [("camera_silent", "closed")]


def test_outdated_model_check_raises_an_alert_at_once_that_outlasts_the_night(camera_box):
    camera_box.process_readings(make_faulty_frames("recheck", 0) + make_faulty_frames("dark", 1))
    assert list_alerts(camera_box) == [("camera_recheck", "open")]


def test_ended_recording_keeps_the_reason_it_was_not_measured(camera_box):
    camera_box.process_readings(
        [*make_faulty_frames("collecting", 0, 30), CaptureFailure(camera_box.now, "row", "ended")]
    )
    status = camera_box.engine.get_status()["cameras"]["row"]
    assert (status["state"], status["note"], status["frames"]) == ("ended", "repair it", 2)
    assert status["time"].timestamp() == START + 30 * HOUR
    assert list_alerts(camera_box) == []


def test_removing_a_camera_closes_its_alert(camera_box, box):
    camera_box.process_readings(make_faulty_frames("dirty", 0, 2))
    assert list_alerts(box()) == [("camera_dirty", "closed")]


def test_status_of_a_dead_camera_shows_its_last_frame_and_missed_frames(camera_box):
    camera_box.process_readings([make_frame(0, "lying", "lying")])
    assert camera_box.engine.get_status()["cameras"]["row"]["stalls"]["7"]["state"] == "learning"

    failure_time = START + HOUR
    camera_box.process_readings([CaptureFailure(failure_time, "row", "silent")])
    camera_box.process_readings([MissedFrames(failure_time, "row", 119, is_overload=False)])
    camera_box.restart()

    status = camera_box.engine.get_status()
    camera, counts = status["cameras"]["row"], status["readings"]["camera"]
    assert (camera["frames"], camera["frames_due"], camera["frames_skipped"]) == (1, 120, 0)
    assert camera["time"].timestamp() == counts["newest"].timestamp() == START
    assert counts["received"] == 1
    assert camera["stalls"]["7"]["state"] == "not_seen"


def test_overload_alert_follows_skipped_frames_and_ignores_camera_failures(camera_box):
    def run_window(first_hour, missed_count, *, is_overload):
        camera_box.process_readings(
            [make_frame(first_hour + n / 100, "lying", "lying") for n in range(20)]
        )
        camera_box.process_readings([MissedFrames(START, "row", missed_count, is_overload)])
        camera_box.now += 6 * MINUTE
        camera_box.process_readings([make_frame(first_hour + 0.5, "lying", "lying")])
        return list_alerts(camera_box)

    assert run_window(0, 50, is_overload=False) == []
    assert run_window(1, 1, is_overload=True) == []
    assert run_window(2, 7, is_overload=True) == [("camera_overload", "open")]
    assert "skipped 25% of their pictures" in camera_box.get_alerts()[0]["text"]
    camera_box.restart()
    assert run_window(3, 9, is_overload=True) == [("camera_overload", "open")]
    assert run_window(4, 0, is_overload=True) == [("camera_overload", "closed")]
