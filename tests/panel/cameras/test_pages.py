from edge.common.types.camera import CaptureFailure, FrameResult, MissedFrames, StallObservation
from edge.common.types.times import MINUTE
from edge.features.herd.events import Weaning
from tests.support.herd import NOON, make_event_days_ago


def test_every_page_shows_a_dead_camera_as_dead(make_panel):
    panel = make_panel(cameras=[{"name": "row", "source": "usb"}]).start()
    readings = [
        FrameResult(NOON - 10 * MINUTE, "row", (StallObservation("row", "lying", "lying"),)),
        CaptureFailure(NOON, "row", "silent", "the camera does not answer."),
        MissedFrames(NOON, "row", 17, is_overload=False),
        MissedFrames(NOON, "row", 2, is_overload=True),
    ]
    panel.run_on_engine_thread(panel.box.process_readings, readings)
    panel.status = panel.run_on_engine_thread(panel.box.engine.get_status)

    for path in ("/cameras", "/box"):
        text = panel.get_page_text(path)
        assert "the camera does not answer." in text
        assert "1 of 20 pictures taken, 2 skipped because the box was too busy, newest" in text
    assert 'class="good"' not in panel.http.get("/box").text
    assert "no clear view" in panel.get_page_text("/cameras")
    assert "no clear view" in panel.get_page_text("/animal", name="row")


def test_overview_shows_what_each_camera_needs_next(make_panel):
    cameras = [
        {"name": "bare", "source": "usb:0"},
        {"name": "drawn", "source": "usb:1", "stalls": {"11": [0, 0, 0.5, 1]}},
    ]
    text = make_panel(cameras=cameras).start().get_page_text("/cameras")

    assert "bare Next, aim it and draw its stalls. Open" in text
    assert "drawn Next, tap the stalls’ corners. Stall 11" in text


def test_sow_under_an_untrained_model_ranks_by_the_calendar(make_panel):
    camera = {"name": "row", "source": "usb", "stalls": {"watched": [0, 0, 0.5, 1]}}
    panel = make_panel(cameras=[camera]).start()
    observations = (StallObservation("watched", "unknown", "collecting"),)
    frame = FrameResult(NOON - MINUTE, "row", observations, "collecting")
    panel.run_on_engine_thread(panel.box.process_readings, [frame])
    panel.record_events(
        make_event_days_ago(4, Weaning, "watched"), make_event_days_ago(3, Weaning, "later")
    )

    text = panel.get_page_text()

    assert text.index("watched") < text.index("later")
