import numpy as np
import pytest
from msgspec.structs import replace

from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.cow.queries import load_cow_activity
from edge.features.herd.events import (
    Calving,
    FalseAlert,
    Insemination,
    Left,
    PenMove,
    SeenHeat,
    SeenSign,
    Tag,
    Weaning,
)
from edge.simulator.cows import GroupDisturbance
from tests.support.cows import (
    ONSET,
    START,
    get_alert_states,
    get_day_start,
    make_cow_names,
    parse_timestamp,
    record_events,
    select_between,
    simulate_readings,
)


def test_heat_alert_opens_and_closes_by_animal_watermark(box):
    device, cow_readings = box(), simulate_readings()
    device.process_readings([Activity(get_day_start(400), "Far ahead", steps=1)])
    device.process_readings(select_between(cow_readings, end=ONSET + 12 * HOUR))
    [opened] = device.get_alerts("cow_heat")
    assert (opened["animal"], opened["state"], opened["urgency"]) == ("Bella", "open", "high")
    assert parse_timestamp(opened["due"]) == parse_timestamp(opened["onset"]) + DAY

    device.process_readings(select_between(cow_readings, start=ONSET + 12 * HOUR))
    [closed] = device.get_alerts("cow_heat")
    assert (closed["id"], closed["state"]) == (opened["id"], "closed")


def test_late_readings_are_evaluated_on_arrival(box):
    device, cow_readings = box(), simulate_readings()
    device.process_readings(
        select_between(cow_readings, end=ONSET)
        + select_between(cow_readings, ONSET + 14 * HOUR, ONSET + 20 * HOUR)
    )
    assert device.get_alerts("cow_heat") == []

    device.restart()
    device.process_readings(select_between(cow_readings, ONSET, ONSET + 14 * HOUR)[::-1])
    [alert] = device.get_alerts("cow_heat")
    assert alert["state"] == "open"
    assert abs(parse_timestamp(alert["onset"]) - ONSET) <= 3 * HOUR
    assert parse_timestamp(alert["detected"]) == ONSET + 19 * HOUR


@pytest.mark.parametrize("seed", range(4))
def test_late_readings_never_withdraw_an_alert_or_change_its_id(box, seed):
    device, cow_readings = (
        box(),
        select_between(simulate_readings(seed=seed), end=ONSET + 20 * HOUR),
    )
    is_late = np.random.default_rng(seed).random(len(cow_readings)) < 0.3
    device.process_readings(
        [reading for reading, late in zip(cow_readings, is_late, strict=True) if not late]
    )
    [first] = device.get_alerts("cow_heat")

    # The late readings contradict the heat: they report no steps.
    device.process_readings(
        [replace(cow_readings[index], steps=0) for index in np.flatnonzero(is_late)]
    )
    [updated] = device.get_alerts("cow_heat")
    assert (updated["id"], updated["onset"], updated["state"]) == (
        first["id"],
        first["onset"],
        "open",
    )


def prepare_uploads(device, **options):
    """Process all readings before ONSET. Return each cow's next 12 hours, Bella's first."""
    names = ["Bella", *make_cow_names(11)]
    herd_readings = simulate_readings(names, **options)
    device.process_readings(select_between(herd_readings, end=ONSET))
    return [
        [r for r in select_between(herd_readings, ONSET, ONSET + 12 * HOUR) if r.animal == n]
        for n in names
    ]


def advance_one_hour(device):
    device.engine.run_maintenance()
    device.now += HOUR
    device.engine.run_maintenance()


def test_group_disturbance_uploaded_per_cow_raises_no_alert(box):
    device = box()
    for upload in prepare_uploads(device, heats=(), disturbances=[GroupDisturbance(ONSET, 12)]):
        device.process_readings(upload)
        device.engine.run_maintenance()
    advance_one_hour(device)
    assert device.get_alerts("cow_heat") == []


def test_held_heat_is_raised_once_group_reports(box):
    device = box()
    cow_readings, *others = prepare_uploads(device)
    device.process_readings(cow_readings)
    assert device.get_alerts("cow_heat") == []

    for upload in others[:4]:
        device.process_readings(upload)
    [alert] = device.get_alerts("cow_heat")
    assert (alert["animal"], alert["details"]["action"]) == ("Bella", "inseminate")


@pytest.mark.parametrize("history", [False, True])
def test_held_heat_is_released_after_timeout(box, history):
    device = box()
    device.process_readings(prepare_uploads(device)[0], history=history)
    device.restart()
    advance_one_hour(device)
    texts = [alert["text"] for alert in device.get_alerts("cow_heat")]
    assert len(texts) == (not history)
    assert all(text.startswith("Watch") and "before her group had" in text for text in texts)


def test_duplicates_are_detected_after_restart(box):
    device, cow_readings = box(), simulate_readings()
    device.process_readings(cow_readings)
    before = device.get_alerts()
    device.restart()
    device.process_readings(cow_readings)
    assert device.get_alerts() == before
    assert device.engine.get_status()["readings"]["activity"]["dropped"] == {
        "repeat": len(cow_readings)
    }


def test_historical_readings_build_baseline_without_alerts(box):
    device, cow_readings = (
        box(),
        simulate_readings(
            days=14, heats=[("Bella", get_day_start(6)), ("Bella", get_day_start(12))]
        ),
    )
    device.process_readings(select_between(cow_readings, end=get_day_start(11)), history=True)
    assert device.get_alerts() == []

    device.process_readings(select_between(cow_readings, start=get_day_start(11)))
    [alert] = device.get_alerts("cow_heat")
    assert abs(parse_timestamp(alert["onset"]) - get_day_start(12)) <= 3 * HOUR


def test_tag_readings_resolve_to_assigned_cow(box):
    device = box()
    record_events(device, Tag(animal="Bella", time=to_datetime(START), tag="7"))
    device.process_readings(
        [replace(reading, animal=None, tag="7") for reading in simulate_readings()]
    )
    assert list(get_alert_states(device, "cow_heat")) == ["Bella"]


@pytest.mark.parametrize(("recorded", "alerts"), [(True, 0), (False, 6)])
def test_recorded_pen_move_forms_separate_correction_group(box, recorded, alerts):
    device, moved = box(), [f"heifer {number}" for number in range(6)]
    if recorded:
        record_events(
            device, *(PenMove(animal=name, time=to_datetime(ONSET), group="new") for name in moved)
        )
    disturbed = simulate_readings(moved, heats=(), disturbances=[GroupDisturbance(ONSET, 12, 4)])
    device.process_readings(disturbed + simulate_readings(make_cow_names(14), heats=()))
    assert len(device.get_alerts("cow_heat")) == alerts


def make_seen_sign(sign, at, animal="Bella"):
    return SeenSign(animal=animal, time=to_datetime(at), sign=sign)


def test_observed_standing_raises_alert_without_readings(box):
    device = box()
    record_events(device, make_seen_sign("standing", device.now))
    [alert] = device.get_alerts("cow_heat")
    assert (alert["details"]["action"], alert["signs"]) == ("inseminate", ["standing"])
    assert "Seen: standing to be mounted" in alert["text"]

    device.now += 2 * DAY
    device.engine.run_maintenance()
    assert get_alert_states(device, "cow_heat") == {"Bella": "closed"}


def test_observed_signs_matching_mined_rule_advise_watch(box):
    device = box()
    record_events(device, make_seen_sign("mucus", device.now - HOUR))
    assert device.get_alerts("cow_heat") == []
    record_events(device, make_seen_sign("redness", device.now))
    [alert] = device.get_alerts("cow_heat")
    assert (alert["details"]["action"], alert["details"]["rules"]) == (
        "watch",
        ["mucus and redness"],
    )


def make_noiseless_increase(multiple, hours=12):
    """Return constant steps that are multiplied by `multiple` from ONSET."""
    times = np.arange(START, ONSET + hours * HOUR, HOUR).tolist()
    return [Activity(t, "Bella", steps=100 * (multiple if t >= ONSET else 1)) for t in times]


def test_observed_sign_upgrades_action_until_withdrawn(box):
    device = box()
    device.process_readings(make_noiseless_increase(1.3))
    [watch] = device.get_alerts("cow_heat")
    mistaken_event = make_seen_sign("mucus", ONSET + 11 * HOUR)
    record_events(device, mistaken_event)
    [confirmed] = device.get_alerts("cow_heat")
    assert (watch["details"]["action"], confirmed["details"]["action"]) == ("watch", "inseminate")
    assert (confirmed["id"], confirmed["signs"]) == (watch["id"], ["mucus", "activity"])

    record_events(device, withdraw=(mistaken_event.id,))
    [reverted] = device.get_alerts("cow_heat")
    assert (reverted["details"]["action"], reverted["state"]) == ("watch", "open")


def test_observed_standing_after_window_opens_new_heat(box):
    device = box()
    device.process_readings(select_between(simulate_readings(), end=ONSET + 27 * HOUR))
    record_events(device, make_seen_sign("standing", ONSET + 27 * HOUR))
    assert parse_timestamp(device.get_alerts("cow_heat")[-1]["due"]) == ONSET + 27 * HOUR + DAY


def test_alert_closes_when_its_only_sign_is_withdrawn(box):
    device = box()
    mistaken_event = make_seen_sign("standing", device.now)
    record_events(device, mistaken_event)
    record_events(device, withdraw=(mistaken_event.id,))
    assert get_alert_states(device, "cow_heat") == {"Bella": "closed"}


@pytest.mark.parametrize("is_seen", [True, False])
def test_observed_sign_lowers_score_threshold(box, is_seen):
    device, cow_readings = box(), make_noiseless_increase(1.22)
    device.process_readings(select_between(cow_readings, end=ONSET + 2 * HOUR))
    if is_seen:
        record_events(device, make_seen_sign("mounting", ONSET + 2 * HOUR))
    device.process_readings(select_between(cow_readings, start=ONSET + 2 * HOUR))
    assert len(device.get_alerts("cow_heat")) == is_seen


def test_old_records_and_sows_raise_no_alert(box):
    device = box()
    record_events(device, SeenHeat(animal="Bella", time=to_datetime(device.now - 9 * DAY)))
    record_events(device, Weaning(animal="sow", time=to_datetime(device.now - DAY)))
    record_events(device, make_seen_sign("swelling", device.now, "sow"))
    assert device.get_alerts("cow_heat") == []


def test_a_late_answer_opens_no_second_alert(box):
    device = box()
    device.process_readings(simulate_readings())
    record_events(device, SeenHeat(animal="Bella", time=to_datetime(get_day_start(11))))
    assert len(device.get_alerts("cow_heat")) == 1


def test_silence_alert_closes_when_readings_resume(box):
    device, herd_readings = box(), simulate_readings(["Bella", *make_cow_names(3)], days=12)
    silent_from = ONSET + 8 * HOUR
    device.process_readings(
        [
            r
            for r in select_between(herd_readings, end=get_day_start(11))
            if r.animal != "Bella" or r.time < silent_from
        ]
    )
    device.engine.run_maintenance()
    assert get_alert_states(device, "cow_sensor_silent") == {"Bella": "open"}
    assert get_alert_states(device, "cow_heat") == {"Bella": "closed"}
    assert load_cow_activity(device.db, device.config, "Bella").state == "silent"

    device.process_readings(select_between(herd_readings, start=get_day_start(11)))
    device.engine.run_maintenance()
    assert get_alert_states(device, "cow_sensor_silent") == {"Bella": "closed"}


def test_simultaneous_sensor_silences_raise_one_alert(box):
    device, herd_readings = box(), simulate_readings(make_cow_names(15), days=3, heats=())
    device.process_readings(
        [r for r in herd_readings if r.animal in make_cow_names(3) or r.time < get_day_start(1)]
    )
    device.engine.run_maintenance()
    assert [alert["kind"] for alert in device.get_alerts()] == ["cow_sensors_silent"]


def test_no_heat_alert_opens_only_for_overdue_open_cows(box):
    device, names = box(), ["quiet", "cycling", "served", "fresh", "sold", "misjudged"]
    record_events(
        device,
        Insemination(animal="served", time=to_datetime(START)),
        Calving(animal="fresh", time=to_datetime(START)),
        Left(animal="sold", time=to_datetime(get_day_start(20))),
        FalseAlert(animal="misjudged", time=to_datetime(get_day_start(21))),
    )
    heats = [
        ("cycling", get_day_start(20)),
        ("misjudged", get_day_start(20)),
        ("quiet", get_day_start(37)),
    ]
    herd_readings = simulate_readings(names, days=39, heats=heats, interval_s=2 * HOUR, seed=1)
    device.process_readings(select_between(herd_readings, end=get_day_start(36)))
    device.engine.run_maintenance()
    assert get_alert_states(device, "cow_no_heat") == {"quiet": "open", "misjudged": "open"}

    device.process_readings(select_between(herd_readings, start=get_day_start(36)))
    device.engine.run_maintenance()
    assert get_alert_states(device, "cow_no_heat")["quiet"] == "closed"


def test_maintenance_prunes_expired_bins_and_cows(box):
    device, herd_readings = (
        box(cows={"keep_days": 30}),
        simulate_readings(make_cow_names(4), days=36, heats=()),
    )
    device.process_readings(
        [r for r in herd_readings if r.animal != "cow 3" or r.time < get_day_start(2)]
    )
    device.engine.run_maintenance()
    oldest, cows = device.db.execute(
        "SELECT min(hour), count(DISTINCT animal) FROM activity_bins"
    ).fetchone()
    assert (oldest * HOUR, cows) == (get_day_start(6) - HOUR, 3)
    assert load_cow_activity(device.db, device.config, "cow 3") is None
    device.process_readings([Activity(get_day_start(36), "cow 3", steps=5)])
    assert load_cow_activity(device.db, device.config, "cow 3").state == "learning"


def test_chart_series_peaks_above_baseline_during_heat(box):
    device = box()
    device.process_readings(simulate_readings(interval_s=2 * HOUR))
    activity = load_cow_activity(device.db, device.config, "Bella", day_count=9)
    series = activity.all_series[0]
    assert (activity.state, series.label, len(series.times)) == ("watched", "steps", 9 * 24 - 1)
    assert not np.isnan(series.values).any()
    assert np.isnan(series.baseline[0])
    peak = np.nanargmax(series.values / series.baseline)
    assert ONSET < series.times[peak] <= ONSET + 15 * HOUR
    assert series.values[peak] > 2.5 * series.baseline[peak]
