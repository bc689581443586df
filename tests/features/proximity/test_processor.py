import json
from datetime import date

import pytest

from edge.common.types.readings import Fix
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.engine.store.message_queue import MessageQueue
from edge.features.herd.commands import RecordEvents
from edge.features.herd.events import Tag
from edge.features.proximity.store import load_stored_dates
from edge.features.proximity.summary import MAX_MESSAGE_BYTES
from tests.support.positions import (
    MIDNIGHT,
    NOON,
    PAIR,
    TODAY,
    flush_and_get_summaries,
    get_drop_counts,
    index_seconds_by_pair,
    make_distant_fixes,
    make_pair_fixes,
    make_stationary_fixes,
)

TOPIC = f"penside/oakfield/barn1/proximity/{TODAY}"


def get_retained_topics(box):
    topics = (n.topic for n in MessageQueue(box.db).read_after(0, 99) if n.retention == "retained")
    return {topic.split("/proximity/")[1] for topic in topics if "/proximity/" in topic}


def test_flush_publishes_up_to_last_fix_and_still_accepts_late_fixes(box):
    box = box()
    box.process_readings(make_pair_fixes(NOON, 100))
    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 100}}

    box.process_readings([Fix(NOON + 41, "b", 50, 0), Fix(NOON + 55, "b", 50, 0)])

    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 100}}
    box.process_readings([Fix(NOON + 50, "b", 50, 0)])
    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 90}}


def test_late_and_impossible_fixes_are_counted_and_dropped(box):
    box = box(zones={"walls": [[(0, 0), (120, 0), (120, 120)]]})
    invalid_fixes = [
        Fix(NOON + 89 - 2 * DAY, "c", 0, 0),
        Fix(NOON + 90, "a", 500, 0),
        Fix(-5, "a", 0, 0),
    ]

    box.process_readings(
        [*make_pair_fixes(NOON, 100), *invalid_fixes, Fix(NOON + 90, "b", float("nan"), 0)]
    )

    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 100}}
    assert get_drop_counts(box) == {"late": 1, "impossible": 3}


@pytest.mark.parametrize("offset_s", [50 * 60, 400 * DAY])
def test_future_dated_tag_changes_neither_watermark_nor_totals(box, offset_s):
    box = box()
    for fix in make_pair_fixes(NOON, 100):
        box.process_readings([Fix(fix.time + offset_s, "stray", 50, 50), fix])

    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 100}}
    assert load_stored_dates(box.db) == [date(2024, 5, 6)]
    assert get_drop_counts(box) == {}


@pytest.mark.parametrize(("silent_s", "seconds"), [(600, 400), (400 * DAY, 100)])
def test_flush_counts_up_to_single_last_fix_unless_timestamp_is_outlier(box, silent_s, seconds):
    box = box()

    box.process_readings([*make_pair_fixes(NOON, 100), Fix(NOON + silent_s, "a", 0, 0)])

    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): seconds}}


@pytest.mark.parametrize("offset_s", [-400 * DAY, 400 * DAY])
def test_outlier_timestamp_in_first_message_does_not_block_later_fixes(box, offset_s):
    box = box()
    box.process_readings([Fix(NOON + offset_s, "stray", 50, 50)])
    assert flush_and_get_summaries(box) == {}
    assert [day["static_tags"] for day in box.get_queued_messages().values() if "pairs" in day] == [
        ["stray"]
    ]

    box.process_readings(make_pair_fixes(NOON, 100))

    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 100}}
    assert get_drop_counts(box) == {}
    assert load_stored_dates(box.db)[-1] == date(2024, 5, 6)


def test_open_day_is_retained_and_closes_ten_minutes_after_midnight(box):
    box = box()

    def get_summary_state():
        (message,) = [n for n in MessageQueue(box.db).read_after(0, 99) if n.topic == TOPIC]
        return message.retention, json.loads(message.payload)["complete"]

    box.process_readings(make_pair_fixes(MIDNIGHT + DAY - HOUR, HOUR + 600))
    assert get_summary_state() == ("retained", False)
    box.process_readings(make_stationary_fixes(PAIR, MIDNIGHT + DAY + 600, MIDNIGHT + DAY + 601))

    assert get_summary_state() == ("retained", True)
    day = box.get_records("proximity")[0]
    assert (day["date"], day["complete"], day["edges"]) == (TODAY, True, [[0, 1, HOUR]])


def test_last_fix_is_held_for_max_age_across_multi_day_gap(box):
    box = box()

    box.process_readings(make_pair_fixes(NOON, 100))
    box.process_readings(make_pair_fixes(NOON + 5 * DAY, 100))

    assert flush_and_get_summaries(box) == {
        TODAY: {("a", "b"): 400},
        "2024-05-11": {("a", "b"): 100},
    }


def test_large_summary_is_split_below_max_message_bytes(box):
    box = box()
    tags = [f"tag-{n:04}" for n in range(2000)]
    clusters = {tag: (n // 40 * 5, 0) for n, tag in enumerate(tags)}

    box.process_readings(
        [*make_distant_fixes(tags, NOON - 1), *make_stationary_fixes(clusters, NOON, NOON + 1)]
    )
    box.engine.flush()

    messages = [n for n in MessageQueue(box.db).read_after(0, 99) if "/proximity/" in n.topic]
    parts = [json.loads(message.payload) for message in messages]
    assert [n.topic for n in messages] == [TOPIC, f"{TOPIC}/2", f"{TOPIC}/3"]
    assert max(len(message.payload) for message in messages) <= MAX_MESSAGE_BYTES
    assert [(part["part"], part["parts"]) for part in parts] == [(1, 3), (2, 3), (3, 3)]
    assert (
        len(index_seconds_by_pair(p for part in parts for p in part["pairs"])) == 50 * 40 * 39 / 2
    )


def test_history_batches_fill_past_days_and_extend_live_day(box):
    box = box()
    box.process_readings(make_pair_fixes(NOON, 100))

    box.process_readings(make_pair_fixes(NOON - 2 * DAY, 200), history=True)
    box.restart()
    box.process_readings(make_pair_fixes(NOON, 900), history=True)
    box.process_readings(make_pair_fixes(NOON - 9 * DAY, 300), history=True)
    box.process_readings(make_stationary_fixes(PAIR, NOON + 100, NOON + 110))

    seconds = {day: pairs["a", "b"] for day, pairs in flush_and_get_summaries(box).items()}
    assert seconds == {TODAY: 900, "2024-05-04": 500, "2024-04-27": 600}
    assert get_drop_counts(box) == {}


def test_backdated_tag_assignment_republishes_affected_days(box):
    box = box()
    for day in range(3):
        box.process_readings(make_pair_fixes(NOON + day * DAY, HOUR))

    tagged = Tag(animal="Ada", time=to_datetime(MIDNIGHT + DAY), tag="a")
    assert box.engine.apply_command(RecordEvents(events=(tagged,))).ok
    box.restart()
    box.engine.run_maintenance()

    days = sorted(box.get_records("proximity"), key=lambda day: day["date"])
    assert [day["animals"] for day in days] == [["a", "b"], ["Ada", "b"], ["Ada", "b"]]


def test_days_beyond_keep_days_are_pruned(box):
    box = box(proximity={"keep_days": 2})
    for day in range(4):
        box.process_readings(make_pair_fixes(NOON + day * DAY, 100))
    box.engine.run_maintenance()

    assert load_stored_dates(box.db) == [date(2024, 5, 8), date(2024, 5, 9)]
    assert get_retained_topics(box) == {"2024-05-08", "2024-05-09"}


def test_all_retained_parts_are_cleared_after_one_week(box, monkeypatch):
    monkeypatch.setattr("edge.features.proximity.summary.MAX_MESSAGE_BYTES", 300)
    box, positions = box(), {**PAIR, "c": (0, 1)}
    box.process_readings(
        [
            *make_distant_fixes(positions, NOON - 1),
            *make_stationary_fixes(positions, NOON, NOON + 100),
        ]
    )
    for day in (6, 7):
        box.process_readings(make_pair_fixes(NOON + day * DAY, 100))
    box.engine.run_maintenance()
    assert get_retained_topics(box) == {
        TODAY,
        f"{TODAY}/2",
        f"{TODAY}/3",
        "2024-05-12",
        "2024-05-13",
    }

    box.process_readings(make_pair_fixes(NOON + 8 * DAY, 100))
    box.engine.run_maintenance()

    assert get_retained_topics(box) == {"2024-05-12", "2024-05-13", "2024-05-14"}
    assert load_stored_dates(box.db)[0] == date(2024, 5, 6)


def test_raising_late_s_across_restart_does_not_double_count(box):
    strict = box(proximity={"late_s": 60})
    strict.process_readings(make_pair_fixes(NOON, 2000))
    strict.db.close()
    lenient = box(proximity={"late_s": HOUR})

    lenient.process_readings(make_stationary_fixes(PAIR, NOON, NOON + 3000))

    assert flush_and_get_summaries(lenient) == {TODAY: {("a", "b"): 3000}}


def test_open_day_summaries_are_rate_limited(box, monkeypatch):
    monkeypatch.setattr("edge.features.proximity.publishing._BURST_BYTES", 1)
    box = box()
    box.process_readings(make_pair_fixes(NOON, 100))
    box.process_readings(make_stationary_fixes(PAIR, NOON + 100, NOON + 110))
    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 110}}
    box.process_readings(make_stationary_fixes(PAIR, NOON + 110, NOON + 120))
    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 110}}

    box.now += 60
    box.engine.run_maintenance()

    assert index_seconds_by_pair(box.get_queued_messages()[TOPIC]["pairs"]) == {("a", "b"): 120}
