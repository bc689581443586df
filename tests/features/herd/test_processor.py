import json
from random import Random

import msgspec
import pytest

from edge.common.types.times import DAY, HOUR
from edge.features.herd.commands import Answer, RecordEvents, ShareRecords, WeanBatch
from edge.features.herd.events import (
    BoarCheck,
    Calving,
    DoNotBreed,
    HerdRecord,
    Insemination,
    Left,
    PenMove,
    PregnancyCheck,
    SeenSign,
    Weaning,
)
from tests.support.box import EngineHarness
from tests.support.findings import make_finding, raise_alerts
from tests.support.herd import (
    NOON,
    make_cow_heat_finding,
    make_event_days_ago,
    make_swelling_finding,
    record_events,
)


@pytest.fixture
def device(box):
    device = box(timezone="Europe/Berlin")
    device.now = NOON
    return device


def list_events(box, animal="7"):
    return list(box.herd.get_events(animal))


def reload_alert(device, alert):
    return device.engine.context.alerts.get_alert(alert.id)


def test_correction_replaces_event_and_persists_across_restart(device):
    mistaken_event, corrected_event = (
        make_event_days_ago(3, Calving),
        make_event_days_ago(30, Calving),
    )
    record_events(device, mistaken_event)
    record_events(device, corrected_event, withdraw=[mistaken_event])
    device.restart()
    assert list_events(device) == [corrected_event]
    assert sorted(sent["version"] for sent in device.get_records("herd_event")) == [1, 2]
    record_events(device, mistaken_event)
    assert list_events(device) == [corrected_event, mistaken_event]


def test_equivalent_time_formats_give_one_event(device):
    for time in ("2026-06-01T10:00:00Z", "2026-06-01T12:00:00+02:00", "2026-06-01T12:00:00.4"):
        command = {"type": "record", "events": [{"kind": "calving", "animal": "7", "time": time}]}
        assert device.engine.apply_command(json.dumps(command).encode()).ok
    assert len(device.get_records("herd_event")) == 1


@pytest.mark.parametrize(
    ("command", "expected_error"),
    [
        (
            RecordEvents(
                events=(make_event_days_ago(1, Calving), make_event_days_ago(-2, Calving, "8"))
            ),
            "in the future",
        ),
        (
            RecordEvents(events=(make_event_days_ago(1, Calving),), withdraw=("abc",)),
            "no event has the id",
        ),
        (
            RecordEvents(
                events=(
                    make_event_days_ago(1, Calving),
                    make_event_days_ago(0, SeenSign, sign="mucas"),
                )
            ),
            "not a known sign",
        ),
        (WeanBatch(animals=("7", "8"), stalls="1"), "do not fit"),
        (WeanBatch(animals=("7",), stalls="x" * 201), "length <= 200"),
        (Answer(answer="served"), "needs an animal"),
        (Answer(answer="served", alert="none"), "has raised no alert"),
    ],
)
def test_rejected_command_records_no_event(device, command, expected_error):
    assert expected_error in device.engine.apply_command(command).error
    assert device.get_records("herd_event") == list_events(device) == []


def test_wean_batch_assigns_stalls_in_order(device):
    assert device.engine.apply_command(WeanBatch(animals=("007", "8"), stalls="A01-A12")).ok
    herd = device.herd
    assert [herd.resolve_stall(stall, NOON) for stall in ("A01", "A02")] == ["007", "8"]
    assert herd.get_cycle("8", NOON).weaned == NOON


@pytest.mark.parametrize("seed", range(4))
def test_replicated_records_converge_in_any_order(device, tmp_path, seed):
    rng, sent = Random(seed), []
    moves = [make_event_days_ago(1, PenMove, group=group) for group in "ABCD"]
    record_events(device, *moves)
    for _ in range(8):
        sent += device.get_records("herd_event")
        record_events(device, *rng.sample(moves, 1), withdraw=rng.sample(moves, 2))
    sent += device.get_records("herd_event")

    other = EngineHarness(tmp_path / "other", device="barn2")
    for body in rng.sample(sent, len(sent)):
        assert other.engine.apply_command(
            ShareRecords(records=(msgspec.convert(body, HerdRecord),))
        ).ok
    assert list_events(other) == list_events(device)
    other.restart()
    assert list_events(other) == list_events(device)
    assert other.get_records("herd_event") == []


def test_observation_raises_alert_only_on_originating_device(device, tmp_path):
    record_events(device, make_event_days_ago(0, SeenSign, sign="standing to be mounted"))
    other = EngineHarness(tmp_path / "other", device="barn2")
    other.now = NOON
    shared = msgspec.convert(device.get_records("herd_event"), tuple[HerdRecord, ...])
    assert other.engine.apply_command(ShareRecords(records=shared)).ok
    assert (len(device.get_alerts("cow_heat")), other.get_alerts()) == (1, [])


OVERRIDE_CASES = [
    (make_event_days_ago(30, Calving), "waiting period, 30 days after calving", "low"),
    (make_event_days_ago(0, DoNotBreed), "marked do-not-breed", "low"),
    (make_event_days_ago(20, PregnancyCheck, pregnant=True), "possible loss", "high"),
    (make_event_days_ago(5, Left), "having left", "low"),
]


@pytest.mark.parametrize(("event", "text", "urgency"), OVERRIDE_CASES)
def test_breeding_blocker_overrides_inseminate_advice(device, event, text, urgency):
    record_events(device, event)
    (alert,) = raise_alerts(device, make_cow_heat_finding())
    assert text in alert.text
    assert alert.urgency == urgency
    assert "inseminate" not in f"{alert.text} {alert.details}".lower()
    assert "best_from" not in alert.details


@pytest.mark.parametrize(("event", "text", "urgency"), OVERRIDE_CASES)
def test_a_later_record_changes_the_advice_and_its_withdrawal_restores_it(
    device, event, text, urgency
):
    (alert,) = raise_alerts(device, make_cow_heat_finding())
    device.restart()
    record_events(device, event)
    assert (
        text
        in device.get_queued_messages()[device.config.topics.build_alert_topic(alert.id)]["text"]
    )
    record_events(device, withdraw=[event])
    assert (reload_alert(device, alert).text, reload_alert(device, alert).due) == (
        alert.text,
        alert.due,
    )


@pytest.mark.parametrize(
    ("event", "text"),
    [
        (make_event_days_ago(50, Calving), "Inseminate 7."),
        (
            make_event_days_ago(21, Insemination),
            "Inseminate 7. A return was due: she was served 21 days ago.",
        ),
        (
            make_event_days_ago(30, Insemination),
            "First make sure that 7 is not pregnant: she was served 30 days ago. Inseminate 7.",
        ),
        (make_event_days_ago(1.2, Insemination), "Inseminate 7."),
        (make_event_days_ago(0.1, Insemination), "7 shows signs of heat, and has been served."),
    ],
)
def test_earlier_events_adjust_advice_text(device, event, text):
    record_events(device, event)
    assert raise_alerts(device, make_cow_heat_finding())[0].text == text


@pytest.mark.parametrize(
    ("heat", "answer", "kinds", "state"),
    [
        (make_cow_heat_finding(), "served", ["insemination"], "answered"),
        (make_cow_heat_finding(), "false", ["false_alert"], "answered"),
        (make_swelling_finding(), "standing", ["boar_check"], "answered"),
        (make_swelling_finding(), "not_yet", ["boar_check"], "open"),
        (make_swelling_finding(), "served", ["boar_check", "insemination"], "answered"),
    ],
)
def test_an_answer_is_recorded_and_can_be_undone(device, heat, answer, kinds, state):
    (alert,) = raise_alerts(device, heat)
    assert device.engine.apply_command(Answer(alert=alert.id, answer=answer)).ok
    assert [(event.kind, event.at) for event in list_events(device)] == [
        (kind, NOON) for kind in kinds
    ]
    assert reload_alert(device, alert).state == state
    assert reload_alert(device, alert).answer == (answer if state == "answered" else None)
    record_events(device, withdraw=list_events(device))
    assert (reload_alert(device, alert).state, reload_alert(device, alert).answer) == ("open", None)


def test_late_answer_is_backdated_to_alert_window(device):
    (alert,) = raise_alerts(device, make_cow_heat_finding(onset=NOON - 3650 * DAY))
    assert device.engine.apply_command(Answer(alert=alert.id, answer="served")).ok
    assert (list_events(device)[0].time, reload_alert(device, alert).answer) == (
        alert.due,
        "served",
    )


def test_late_swelling_answer_uses_current_time_and_closes_alert(device):
    (alert,) = raise_alerts(device, make_swelling_finding(at=NOON - 6 * DAY))
    assert device.engine.apply_command(Answer(alert=alert.id, answer="served")).ok
    assert (list_events(device)[-1].at, reload_alert(device, alert).state) == (NOON, "closed")


def test_false_answer_is_unchanged_by_later_heat(device):
    device.now = NOON - DAY
    (false_alert,) = raise_alerts(device, make_cow_heat_finding(onset=NOON - 30 * HOUR))
    device.engine.apply_command(Answer(alert=false_alert.id, answer="false"))
    device.now = NOON
    (real_alert,) = raise_alerts(device, make_cow_heat_finding())
    device.engine.flush()
    assert reload_alert(device, real_alert).state == "open"
    record_events(device, make_event_days_ago(0, Insemination))
    assert (reload_alert(device, false_alert).answer, reload_alert(device, real_alert).answer) == (
        "false",
        "served",
    )
    assert (
        "Withdraw" in device.engine.apply_command(Answer(alert=real_alert.id, answer="false")).error
    )


def test_late_alert_is_answered_from_existing_events(device):
    record_events(
        device, make_event_days_ago(4, Weaning), make_event_days_ago(0.01, BoarCheck, standing=True)
    )
    (alert,) = raise_alerts(device, make_swelling_finding())
    device.engine.flush()
    assert reload_alert(device, alert).answer == "standing"


def test_done_answer_to_non_heat_alert_records_no_event(device):
    (alert,) = raise_alerts(device, make_finding(kind="tag_still"))
    assert device.engine.apply_command(Answer(alert=alert.id, answer="done")).ok
    assert (reload_alert(device, alert).answer, list_events(device)) == ("done", [])


def test_negative_pregnancy_check_removes_return_warning(device):
    record_events(device, make_event_days_ago(40, Insemination))
    (alert,) = raise_alerts(device, make_cow_heat_finding())
    record_events(device, make_event_days_ago(0, PregnancyCheck, pregnant=False))
    assert reload_alert(device, alert).text == "Inseminate 7."


def test_repeated_served_answer_records_one_insemination(device):
    (alert,) = raise_alerts(device, make_cow_heat_finding())
    for hours in (0, 1):
        device.now = NOON + hours * HOUR
        assert device.engine.apply_command(Answer(alert=alert.id, answer="served")).ok
    assert [event.at for event in list_events(device)] == [NOON]
    device.now = NOON + 8 * HOUR
    assert device.engine.apply_command(Answer(animal="7", answer="served")).ok
    assert len(list_events(device)) == 2


@pytest.mark.parametrize("end", ["served", "false", "barred", "too late"])
def test_open_alert_count_includes_seen_heat_while_insemination_is_due(device, end):
    def get_open_alert_summary():
        return device.get_queued_messages()[device.config.topics.open_alerts]

    record_events(device, make_event_days_ago(0.25, SeenSign, sign="standing"))
    (alert,) = device.engine.context.alerts.list_open_alerts()
    assert device.engine.apply_command(Answer(answer="seen", alert=alert.id)).ok
    assert reload_alert(device, alert).state == "answered"
    assert alert.text.startswith("Inseminate 7 ")
    expected_summary = {
        "count": 1,
        "urgency": "high",
        "first": alert.text,
        "kinds": {"cow_heat": 1},
    }
    assert get_open_alert_summary() == expected_summary
    device.restart()
    assert get_open_alert_summary() == expected_summary

    device.now += HOUR
    if end == "too late":
        device.now += 18 * HOUR
        device.engine.run_maintenance()
    elif end == "barred":
        record_events(device, make_event_days_ago(0, DoNotBreed))
    else:
        assert device.engine.apply_command(Answer(answer=end, alert=alert.id)).ok
    assert get_open_alert_summary()["count"] == 0
