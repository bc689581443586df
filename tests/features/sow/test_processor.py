import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.common.types.camera import Range
from edge.common.types.times import DAY, HOUR, MINUTE, to_datetime
from edge.features.herd.commands import Answer, RecordEvents
from edge.features.herd.events import BoarCheck, Calving, Stall, Weaning
from edge.features.sow import store
from edge.features.sow.store import find_latest_image, load_alert_images
from edge.features.sow.types import SizeIncrease
from tests.support.box import EngineHarness
from tests.support.sows import (
    CAMERAS,
    START,
    make_dimensions,
    make_frame,
    make_frames,
    make_swelling_curve,
)


@pytest.fixture
def farm(box):
    return box(cameras=CAMERAS)


def record_event(farm, kind, hour, animal="7", **fields):
    event = kind(animal=animal, time=to_datetime(START + hour * HOUR), **fields)
    assert farm.engine.apply_command(RecordEvents(events=(event,))).ok


def get_forecast(farm):
    return store.load_forecasts(farm.db)[0]


def get_baseline_start_hour(farm):
    return (store.load_occupancies(farm.db)["7"].since - START) / HOUR


def count_outcomes(farm):
    return dict(farm.db.execute("SELECT outcome, sum(pictures) FROM sow_counts GROUP BY outcome"))


def get_larger_scale(_hour):
    return 1.1, 1.1


@pytest.mark.parametrize("length_follows", [0.8, 0])
def test_swelling_opens_alert_with_trend_and_two_images(farm, length_follows):
    record_event(farm, Weaning, 0)
    farm.process_readings(make_frames(0, 96, make_swelling_curve(60, length_ratio=length_follows)))

    (alert,) = farm.get_alerts("sow_swelling")
    assert alert["text"].startswith("Check with the boar: the sow in stall 7")
    assert "day 4 after weaning" in alert["details"]["reasons"]
    trend = [point["width"] for point in alert["details"]["trend"]]
    assert abs(trend[0]) < 1.5 < 7 < trend[-1]
    before, after = load_alert_images(farm.db, alert["id"])
    assert before.time < START + 60 * HOUR < after.time < START + 90 * HOUR
    assert "jpeg" not in json.dumps([farm.get_queued_messages(), farm.get_records("alert")])
    assert get_forecast(farm).state == "swollen"


def test_unswollen_sow_gets_baseline_and_forecast_without_alert(farm):
    record_event(farm, Weaning, 0)
    farm.process_readings(make_frames(0, 5))
    assert get_forecast(farm).state == "learning"
    farm.process_readings(make_frames(5, 96))
    assert (get_forecast(farm).state, farm.get_alerts()) == ("quiet", [])
    assert 0.3 < get_forecast(farm).probability < 0.8


def test_outlier_frames_neither_alert_nor_reset_baseline(farm):
    farm.process_readings(
        make_frames(0, 96, lambda hour: (1.3, 1.3) if 50 <= hour < 51 or hour == 70 else (1, 1))
    )
    assert (farm.get_alerts(), get_baseline_start_hour(farm)) == ([], 0)


def test_sitting_is_rejected_but_smaller_sow_gets_new_baseline(farm):
    farm.process_readings(
        make_frames(0, 70, lambda hour: (0.66, 0.66) if 50 <= hour < 54 else (1, 1))
    )
    assert (count_outcomes(farm)["sitting"], get_baseline_start_hour(farm)) == (8, 0)
    farm.process_readings(make_frames(70, 110, lambda _hour: (0.7, 0.7)))
    assert (get_forecast(farm).state, farm.get_alerts()) == ("quiet", [])
    assert get_baseline_start_hour(farm) > 70


def test_larger_replacement_sow_resets_baseline_and_can_alert(farm):
    farm.process_readings(make_frames(0, 50) + make_frames(50, 100, get_larger_scale))
    assert (farm.get_alerts(), get_baseline_start_hour(farm)) == ([], 50)
    farm.process_readings(
        make_frames(100, 130, lambda hour: [1.1 * size for size in make_swelling_curve(100)(hour)])
    )
    assert len(farm.get_alerts()) == 1


def select_daytime_frames(frames):
    """Drop the frames from 22:00 to 06:00, when the lights are off."""
    return [frame for frame in frames if not 14 <= (frame.time - START) / HOUR % 24 < 22]


def test_rump_descriptor_distinguishes_overnight_replacement_from_swelling(tmp_path):
    def run_scenario(coat):
        farm = EngineHarness(tmp_path / str(coat(99)), cameras=CAMERAS)
        farm.process_readings(select_daytime_frames(make_frames(0, 60, coat=coat)))
        farm.restart()
        farm.process_readings(
            select_daytime_frames(
                make_frames(
                    60, 96, make_swelling_curve(62, max_increase=0.06, duration_h=14), coat=coat
                )
            )
        )
        return len(farm.get_alerts()), get_baseline_start_hour(farm)

    assert run_scenario(lambda _hour: 1) == (1, 0)
    assert run_scenario(lambda hour: 1 if hour < 66 else 2) == (0, 70)


def test_swelling_alerts_when_rump_descriptor_changes_nightly(farm):
    farm.process_readings(
        select_daytime_frames(
            make_frames(0, 96, make_swelling_curve(55), coat=lambda hour: int(hour + 6) // 24)
        )
    )
    assert (len(farm.get_alerts()), get_baseline_start_hour(farm)) == (1, 0)


def test_empty_stall_closes_alert_and_resets_baseline(farm):
    farm.process_readings(make_frames(0, 90, make_swelling_curve(50)))
    farm.process_readings([make_frame(90, "empty", "empty"), make_frame(90.01, "lying", "lying")])
    assert get_forecast(farm).state == "swollen"
    farm.process_readings([make_frame(hour, "empty", "empty") for hour in (91, 91.2)])
    assert (get_forecast(farm).state, farm.get_alerts()[0]["state"]) == ("empty", "closed")
    farm.process_readings(make_frames(99, 101))
    assert get_forecast(farm).state == "learning"


def test_baseline_resets_after_one_unobserved_day(farm):
    farm.process_readings(
        make_frames(0, 50) + [make_frame(hour, "unknown", "hidden") for hour in range(50, 80)]
    )
    assert get_forecast(farm).state == "not_seen"
    farm.process_readings(make_frames(80, 110, get_larger_scale))
    assert farm.get_alerts() == []


def test_baseline_resets_when_camera_setup_changes(farm):
    farm.process_readings(make_frames(0, 50) + make_frames(60, 70, get_larger_scale, setup="b"))
    assert (farm.get_alerts(), get_baseline_start_hour(farm)) == ([], 60)


def test_baseline_resets_to_time_of_recorded_stall_move(farm):
    farm.process_readings(make_frames(0, 60))
    record_event(farm, Stall, 20, animal="Zoë", stall="7")
    farm.process_readings(make_frames(60, 96, make_swelling_curve(60)))
    assert get_baseline_start_hour(farm) == 20
    (alert,) = farm.get_alerts()
    assert (alert["animal"], "sow Zoë in stall 7" in alert["text"]) == ("Zoë", True)


def test_no_alert_after_positive_boar_check(farm):
    record_event(farm, BoarCheck, 55, standing=True)
    farm.process_readings(make_frames(0, 96, make_swelling_curve(50)))
    assert farm.get_alerts() == []


def test_alert_closes_when_swelling_resolves_and_next_cycle_opens_another(farm):
    def compute_scale(hour):
        rise, fall = make_swelling_curve(50)(hour % 504), make_swelling_curve(110)(hour % 504)
        return rise[0] / fall[0], rise[1] / fall[1]

    farm.process_readings(make_frames(0, 600, compute_scale, every_s=HOUR))
    assert [alert["state"] for alert in farm.get_alerts()] == ["closed", "open"]


def test_boar_checks_label_knn_references(box):
    farm = box(cameras=CAMERAS, sows={"own_references": 3})
    for sow in range(6):
        stood = sow >= 3
        store.add_size_increase(farm.db, f"s{sow}", START, SizeIncrease(*[30 if stood else 8] * 3))
        record_event(farm, BoarCheck, 70, animal=f"s{sow}", standing=stood)
    farm.process_readings(make_frames(100, 200, make_swelling_curve(150)))
    assert get_forecast(farm).rise.width > 8
    assert farm.get_alerts() == []


@settings(max_examples=5)
@given(st.lists(st.integers(1, 479), max_size=4, unique=True))
def test_alerts_and_occupancy_are_invariant_to_restarts(tmp_path_factory, restart_indices):
    frames = make_frames(0, 30, every_s=15 * MINUTE) + make_frames(
        30, 120, make_swelling_curve(70), every_s=15 * MINUTE
    )
    uninterrupted, restarted = (
        EngineHarness(tmp_path_factory.mktemp("box"), cameras=CAMERAS) for _ in range(2)
    )
    uninterrupted.process_readings(frames)
    for start, end in zip(
        [0, *sorted(restart_indices)], [*sorted(restart_indices), None], strict=True
    ):
        restarted.process_readings(frames[start:end])
        restarted.restart()
    assert restarted.get_alerts() == uninterrupted.get_alerts() != []
    assert store.load_occupancies(restarted.db) == store.load_occupancies(uninterrupted.db)


def test_rejections_are_counted_by_reason_and_late_frame_is_dropped(farm):
    farm.process_readings(
        [
            make_frame(0, rejection_reason="tail"),
            make_frame(1, rejection_reason="tail"),
            make_frame(2, "lying", "lying"),
        ]
    )
    farm.process_readings(
        [make_frame(3, measured=make_dimensions()), make_frame(3, measured=make_dimensions())]
    )
    assert count_outcomes(farm) == {"tail": 2, "lying": 1, "measured": 1}
    assert farm.engine.get_status()["readings"]["camera"]["dropped"] == {"late": 1}


@pytest.mark.parametrize(
    ("offset_h", "frame_count", "max_lost_count"),
    [(365 * 24, 1, 0), (3, 1, 0), (-365 * 24, 1, 0), (365 * 24, 10, 2)],
)
def test_frames_with_wrong_time_cost_no_baseline_or_alert(
    farm, offset_h, frame_count, max_lost_count
):
    frames = make_frames(0, 96, make_swelling_curve(60))
    farm.now = START + 50 * HOUR
    farm.is_clock_trusted = False
    farm.process_readings(frames[:100])

    farm.process_readings(
        [
            make_frame(50.1 + offset_h + n / 2, measured=make_dimensions())
            for n in range(frame_count)
        ]
    )
    farm.restart()
    farm.engine.run_maintenance()
    farm.process_readings(frames[100:])

    stored_times = {time for time, _ in store.load_sizes(farm.db, "7")}
    assert len({frame.time for frame in frames} - stored_times) <= max_lost_count
    assert get_baseline_start_hour(farm) == 0
    assert [alert["state"] for alert in farm.get_alerts("sow_swelling")] == ["open"]


def test_increased_standing_time_adds_restlessness_sign(farm):
    lying = [make_frame(hour / 6 + 0.01, "lying", "lying") for hour in range(6 * 66)]
    farm.process_readings(
        sorted(
            make_frames(0, 96, make_swelling_curve(60), 10 * MINUTE) + lying,
            key=lambda frame: frame.time,
        )
    )
    assert farm.get_alerts()[0]["signs"] == ["swelling", "restlessness"]


def test_range_reading_replaces_estimated_distance(box):
    farm = box(cameras=[{**CAMERAS[0], "distance": "range"}])
    farm.process_readings(
        [Range(START - 1, "7", 1.54), Range(START + HOUR, "7", 0.5), Range(START, "8", 1.5)]
    )
    farm.process_readings(
        [make_frame(hour, measured=make_dimensions(distance_m=1.4)) for hour in range(3)]
    )
    ((_, ranged),) = store.load_sizes(farm.db, "7")
    assert (ranged.width_cm, ranged.distance_m) == pytest.approx((3.8 * 1.1, 1.54))
    assert count_outcomes(farm)["no_range"] == 2
    assert farm.engine.get_status()["readings"]["range"]["dropped"] == {"unwanted": 1}


def test_images_are_pruned_before_sizes(farm):
    for day in (0, 100, 130):
        farm.process_readings([make_frame(day * 24, measured=make_dimensions())])
        farm.process_readings([make_frame(day * 24 + hour, "lying") for hour in range(1, 30)])
    farm.engine.run_maintenance()
    assert [time for time, *_ in store.load_hourly_sizes(farm.db, "7", 0)] == [
        START + 100 * DAY,
        START + 130 * DAY,
    ]
    assert find_latest_image(farm.db, "7", 0, START + 101 * DAY) is None


def test_old_rump_descriptors_and_size_increases_are_pruned(farm):
    farm.process_readings(
        [make_frame(day * 24, measured=make_dimensions(), coat=int) for day in (0, 6)]
    )
    farm.process_readings([make_frame(6 * 24 + hour, "lying") for hour in range(1, 30)])
    for sow in range(4010):
        store.add_size_increase(farm.db, str(sow), START + sow, SizeIncrease(1, 1, 1))
    used = store.load_recent_size_increases(farm.db)
    farm.engine.run_maintenance()
    assert [time for time, _ in store.load_rump_descriptors(farm.db, "7", 0)] == [START + 6 * DAY]
    assert farm.db.execute("SELECT count(*) FROM sow_rises").fetchone() == (len(used),)
    assert store.load_recent_size_increases(farm.db) == used


def test_unconfigured_stall_alert_is_closed(box):
    box(cameras=CAMERAS).process_readings(make_frames(0, 90, make_swelling_curve(50)))
    cameraless_farm = box()
    assert (cameraless_farm.get_alerts()[0]["state"], store.load_forecasts(cameraless_farm.db)) == (
        "closed",
        [],
    )


def test_unconfigured_stall_is_pruned_after_retention(box):
    box(cameras=CAMERAS).process_readings(make_frames(0, 90, make_swelling_curve(50)))
    cameraless_farm = box()

    def count_rows_on_day(day):
        cameraless_farm.restart()
        cameraless_farm.now = START + day * DAY
        cameraless_farm.engine.run_maintenance()
        tables = "sizes", "counts", "pictures", "alert_pictures"
        return [
            cameraless_farm.db.execute(f"SELECT count(*) FROM sow_{t}").fetchone()[0]
            for t in tables
        ]

    assert count_rows_on_day(100) == [180, 90, 0, 1]
    assert count_rows_on_day(125) == [0, 0, 0, 0]


def test_answer_for_unrecorded_stall_leaves_cow_of_that_name_unchanged(farm):
    record_event(farm, Calving, -2000)
    farm.process_readings(make_frames(0, 96, make_swelling_curve(60)))
    (alert,) = farm.get_alerts("sow_swelling")
    assert farm.engine.apply_command(Answer(answer="served", alert=alert["id"])).ok
    assert [event.kind for event in farm.herd.get_events("7")] == ["calving"]
    assert farm.herd.get_cycle("stall 7", farm.now).served
