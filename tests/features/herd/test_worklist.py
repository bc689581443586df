from datetime import timezone
from zoneinfo import ZoneInfo

import pytest

from edge.common.config.herd import HerdSettings
from edge.common.types.times import DAY, HOUR
from edge.engine.alerts.transitions import open_alert
from edge.features.herd.events import (
    Abortion,
    Birth,
    BoarCheck,
    Calving,
    DoNotBreed,
    DryOff,
    Farrowing,
    Illness,
    Insemination,
    Left,
    PregnancyCheck,
    Recovered,
    SeenHeat,
    Weaning,
)
from edge.features.herd.registry import Herd
from edge.features.herd.worklist.items import WorklistContext
from edge.features.herd.worklist.ranking import build_worklist
from tests.support.findings import make_finding
from tests.support.herd import (
    NOON,
    make_cow_heat_finding,
    make_event_days_ago,
    make_swelling_finding,
)


def make_context(probabilities=None, zone=timezone.utc):
    return WorklistContext(
        NOON, zone, HerdSettings(), lambda sow, _cycle: (probabilities or {}).get(sow, 0)
    )


def build_items(events=(), findings=(), **options):
    herd = Herd(events)
    cycles = {animal: herd.get_cycle(animal, NOON) for animal in herd.get_animals()}
    alerts = [open_alert("barn1", alert_finding) for alert_finding in findings]
    sections = build_worklist(alerts, herd, cycles, make_context(**options))
    return [item for section in sections.values() for item in section]


def list_actions(*events, findings=(), **options):
    return [
        item.action.key.removeprefix("what.") for item in build_items(events, findings, **options)
    ]


STOOD, NOT_YET = {"standing": True}, {"standing": False}


@pytest.mark.parametrize(
    ("events", "expected_actions"),
    [
        ([make_event_days_ago(79, Calving)], []),
        ([make_event_days_ago(80, Calving)], ["no_heat"]),
        ([make_event_days_ago(90, Calving), make_event_days_ago(10, SeenHeat)], []),
        ([make_event_days_ago(90, Calving), make_event_days_ago(5, DoNotBreed)], []),
        ([make_event_days_ago(90, Calving), make_event_days_ago(5, Left)], []),
        ([make_event_days_ago(17, Insemination)], []),
        ([make_event_days_ago(18, Insemination)], ["return"]),
        ([make_event_days_ago(24, Insemination)], ["return"]),
        ([make_event_days_ago(25, Insemination)], []),
        ([make_event_days_ago(32, Insemination)], ["pregnancy"]),
        (
            [
                make_event_days_ago(35, Insemination),
                make_event_days_ago(1, PregnancyCheck, pregnant=True),
            ],
            [],
        ),
        (
            [make_event_days_ago(21, Insemination), make_event_days_ago(0.1, SeenHeat)],
            ["inseminate"],
        ),
        ([make_event_days_ago(0.2, Insemination), make_event_days_ago(0.1, SeenHeat)], []),
        ([make_event_days_ago(30, Calving), make_event_days_ago(0.1, SeenHeat)], []),
        (
            [
                make_event_days_ago(9, PregnancyCheck, pregnant=True),
                make_event_days_ago(0.1, SeenHeat),
            ],
            ["possible_loss"],
        ),
        (
            [
                make_event_days_ago(9, PregnancyCheck, pregnant=True),
                make_event_days_ago(3, SeenHeat),
            ],
            ["possible_loss"],
        ),
        (
            [
                make_event_days_ago(0.2, SeenHeat),
                make_event_days_ago(0.1, PregnancyCheck, pregnant=True),
            ],
            [],
        ),
        (
            [make_event_days_ago(45, Insemination), make_event_days_ago(0.1, SeenHeat)],
            ["odd_return"],
        ),
        ([make_event_days_ago(0.9, SeenHeat)], ["window_passed"]),
    ],
)
def test_cow_calendar_items(events, expected_actions):
    assert list_actions(*events) == expected_actions


@pytest.mark.parametrize(
    ("events", "expected_actions"),
    [
        ([make_event_days_ago(20, Farrowing)], []),
        ([make_event_days_ago(2, Weaning)], []),
        ([make_event_days_ago(3, Weaning)], ["boar"]),
        ([make_event_days_ago(60, Weaning)], ["boar"]),
        ([make_event_days_ago(4, Weaning), make_event_days_ago(0.1, BoarCheck, **NOT_YET)], []),
        ([make_event_days_ago(4, Weaning), make_event_days_ago(1, BoarCheck, **NOT_YET)], ["boar"]),
        (
            [make_event_days_ago(4, Weaning), make_event_days_ago(0.1, BoarCheck, **STOOD)],
            ["serve"],
        ),
        (
            [
                make_event_days_ago(4, Weaning),
                make_event_days_ago(0.2, Insemination),
                make_event_days_ago(0.1, BoarCheck, **STOOD),
            ],
            [],
        ),
        ([make_event_days_ago(5, Weaning), make_event_days_ago(1, Insemination)], ["boar_again"]),
        (
            [
                make_event_days_ago(5, Weaning),
                make_event_days_ago(1, Insemination),
                make_event_days_ago(0.1, BoarCheck, **STOOD),
            ],
            ["serve"],
        ),
        (
            [
                make_event_days_ago(5, Weaning),
                make_event_days_ago(1, Insemination),
                make_event_days_ago(0.4, BoarCheck, **NOT_YET),
            ],
            [],
        ),
        (
            [
                make_event_days_ago(22, Weaning),
                make_event_days_ago(18, Insemination),
                make_event_days_ago(17, Insemination),
            ],
            ["return_boar"],
        ),
        ([make_event_days_ago(32, Weaning), make_event_days_ago(28, Insemination)], ["pregnancy"]),
        (
            [
                make_event_days_ago(34, Weaning),
                make_event_days_ago(30, Insemination),
                make_event_days_ago(1, PregnancyCheck, pregnant=False),
            ],
            ["boar"],
        ),
    ],
)
def test_sow_calendar_items(events, expected_actions):
    assert list_actions(*events) == expected_actions


def test_day_counts_use_farm_time_zone():
    weaned = make_event_days_ago(2.2, Weaning)
    assert list_actions(weaned) == []
    assert list_actions(weaned, zone=ZoneInfo("Pacific/Auckland")) == ["boar"]


def test_heat_probability_ranks_boar_section_without_filtering():
    weaned = [make_event_days_ago(4, Weaning, sow) for sow in "abcd"]
    items = build_items(
        weaned, [make_swelling_finding("d")], probabilities={"a": 0.01, "b": 0.6, "c": 0.3}
    )
    assert [(item.section, item.subject) for item in items] == [("boar", sow) for sow in "dbca"]


def test_cow_items_are_ranked_by_insemination_window():
    hours = {"later": 3, "now": 8, "last chance": 23, "missed": 25}
    heats = [make_cow_heat_finding(cow, NOON - since * HOUR) for cow, since in hours.items()]
    items = build_items(findings=[*heats, make_cow_heat_finding("weak", action="watch")])
    assert [(item.subject, item.action.key) for item in items] == [
        ("last chance", "what.inseminate"),
        ("now", "what.inseminate"),
        ("later", "what.inseminate_later"),
        ("weak", "what.watch"),
        ("missed", "what.window_passed"),
    ]


def test_heat_alert_replaces_calendar_item_until_answered():
    assert list_actions(
        make_event_days_ago(21, Insemination), findings=[make_cow_heat_finding()]
    ) == ["inseminate"]
    assert (
        list_actions(make_event_days_ago(0.1, Insemination), findings=[make_cow_heat_finding()])
        == []
    )
    assert list_actions(
        make_event_days_ago(0.1, SeenHeat), findings=[make_cow_heat_finding(action="watch")]
    ) == ["inseminate"]


@pytest.mark.parametrize(
    ("events", "expected_actions"),
    [
        ([make_event_days_ago(30, Calving)], ["waiting"]),
        ([make_event_days_ago(0, DoNotBreed)], ["do_not_breed"]),
        ([make_event_days_ago(30, Calving), make_event_days_ago(0.1, SeenHeat)], []),
        ([make_event_days_ago(0.1, SeenHeat), make_event_days_ago(0, DoNotBreed)], []),
        (
            [
                make_event_days_ago(9, PregnancyCheck, pregnant=True),
                make_event_days_ago(0.1, SeenHeat),
            ],
            ["possible_loss"],
        ),
        ([make_event_days_ago(45, Insemination)], ["odd_return"]),
        # The onset is at 02:00. Yesterday morning is too early for it, but a date-only event at
        # yesterday's midnight may belong to it.
        ([make_event_days_ago(1.2, Insemination)], ["inseminate"]),
        ([make_event_days_ago(1.5, Insemination)], []),
        (
            [
                make_event_days_ago(45, Insemination),
                make_event_days_ago(1, PregnancyCheck, pregnant=False),
            ],
            ["inseminate"],
        ),
    ],
)
def test_herd_records_override_stale_alert_advice(events, expected_actions):
    assert list_actions(*events, findings=[make_cow_heat_finding()]) == expected_actions


def test_generic_alert_items_use_alert_text():
    items = build_items(
        findings=[
            make_finding("row", kind="camera_dirty", about_animal=False),
            make_finding("7", kind="cow_sensor_silent"),
            make_finding("8", kind="tag_still"),
            make_finding("9", details={"score": "from another version"}),
        ]
    )
    assert [(item.section, item.subject, item.action) for item in items] == [
        ("look", "8", "In heat"),
        ("look", "9", "In heat"),
        ("equipment", "7", "In heat"),
        ("equipment", "row", "In heat"),
    ]


def list_sections(events, days_later, findings=()):
    now = NOON + days_later * DAY
    herd = Herd(events)
    context = WorklistContext(now, timezone.utc, HerdSettings(), lambda _sow, _cycle: 0)
    alerts = [open_alert("barn1", finding) for finding in findings]
    sections = build_worklist(alerts, herd, {"7": herd.get_cycle("7", now)}, context)
    return [section for section, items in sections.items() if items]


def make_history(*entries):
    return [make_event_days_ago(-day, kind, **dict(fields)) for day, kind, *fields in entries]


PREGNANT = ("pregnant", True)
COW_LIFE = make_history(
    (0, Birth), (410, SeenHeat), (410.5, Insemination), (445, PregnancyCheck, PREGNANT),
    (703, Calving), (790, Insemination), (890, PregnancyCheck, PREGNANT), (1012, DryOff),
    (1070, Calving), (1125, SeenHeat),
)  # fmt: skip
SOW_LIFE = make_history(
    (0, Birth, ("species", "sow")), (225, Insemination), (255, PregnancyCheck, PREGNANT),
    (344, Farrowing), (370, Weaning), (375, Insemination), (405, PregnancyCheck, PREGNANT),
    (490, Farrowing),
)  # fmt: skip


@pytest.mark.parametrize(
    ("events", "section_by_day"),
    [
        (
            COW_LIFE,
            {
                394: None, 395: "first_service", 410.1: "inseminate", 412: None, 431: "returns",
                443: "pregnancy", 660: None, 684: "calving", 702: "overdue", 704: None,
                783: "no_heat", 889: "pregnancy", 1009: None, 1010: "dry_off", 1013: None,
                1063: "calving", 1071: None, 1125.1: "inseminate",
            },
        ),
        (
            SOW_LIFE,
            {
                219: None, 220: "first_service", 226: "boar", 246: "returns", 253: "pregnancy",
                332: None, 333: "farrowing", 343: "overdue", 345: None, 373: "boar",
                403: "pregnancy", 485: "farrowing", 491: None,
            },
        ),
    ],
)  # fmt: skip
def test_animal_is_in_exactly_one_section_at_each_stage(events, section_by_day):
    assert {day: list_sections(events, day) for day in section_by_day} == {
        day: [section] if section else [] for day, section in section_by_day.items()
    }


@pytest.mark.parametrize(
    ("event", "expected_action"),
    [
        (make_event_days_ago(300, Birth), "too_young"),
        (make_event_days_ago(9, DoNotBreed), "do_not_breed"),
    ],
)
def test_blocked_animal_is_never_listed_for_insemination(event, expected_action):
    assert list_actions(event, findings=[make_cow_heat_finding()]) == [expected_action]
    assert list_actions(event, make_event_days_ago(0.1, SeenHeat)) == []


@pytest.mark.parametrize(
    ("days_ago", "later_events", "is_named"),
    [(7, [], True), (8, [], False), (3, [make_event_days_ago(1, Recovered)], False)],
)
def test_heat_stays_listed_and_names_recent_illness(days_ago, later_events, is_named):
    illness = make_event_days_ago(days_ago, Illness, diagnosis="mastitis")
    (item,) = build_items([illness, *later_events], [make_cow_heat_finding()])
    assert item.section == "inseminate"
    assert ("mastitis" in repr(item.reasons)) == is_named


def test_negative_boar_check_cancels_earlier_standing():
    stood = make_event_days_ago(0.1, BoarCheck, **STOOD)
    assert list_actions(stood) == ["serve"]
    assert list_actions(stood, make_event_days_ago(0.05, BoarCheck, **NOT_YET)) == []


def test_service_outcome_takes_effect_only_when_it_could_be_known():
    events = make_history((0, Insemination, ("outcome", "pregnant")), (1, Insemination))
    assert [Herd(events).get_cycle("7", NOON + day * DAY).pregnant for day in (21, 28)] == [
        False,
        True,
    ]
    assert list_sections([*events, *make_history((100, Abortion))], 130) == ["no_heat"]
