"""Late fixes, wrong timestamps and junk tags, through the whole engine."""

import random
from datetime import date

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec import structs

from edge.common.types.readings import Fix
from edge.common.types.times import DAY, HOUR, MINUTE, to_datetime
from edge.features.herd.commands import RecordEvents
from edge.features.herd.events import Tag
from edge.features.proximity.queries import load_stored_contacts
from edge.features.proximity.store import load_stored_dates
from edge.simulator.positions import simulate_fixes
from tests.support.box import EngineHarness
from tests.support.positions import (
    MIDNIGHT,
    NOON,
    PAIR,
    TODAY,
    aggregate_fixes,
    count_contacts_brute_force,
    flush_and_get_summaries,
    get_drop_counts,
    get_pair_seconds_by_date,
    make_distant_fixes,
    make_pair_fixes,
    make_random_fixes,
    make_stationary_fixes,
)

YEAR = 365 * DAY
TAGS = list("abcdef")


def get_today_summary(box):
    return box.get_queued_messages()[f"penside/oakfield/barn1/proximity/{TODAY}"]


def simulate_herd_fixes(start, end):
    chunks = simulate_fixes(TAGS, start, end, interval_s=30)
    return [fix for chunk in chunks for fix in chunk.to_readings()]


def process_in_batches(box, fixes, batch_size=60, **options):
    for start in range(0, len(fixes), batch_size):
        box.process_readings(fixes[start : start + batch_size], **options)


def count_stored_chunks(box):
    return box.db.execute("SELECT count(*) FROM position_chunks").fetchone()[0]


@given(seed=st.integers(0, 10**6))
@example(seed=161)
def test_any_arrival_order_with_repeats_strays_and_restarts_equals_file(tmp_path_factory, seed):
    box, rng = EngineHarness(tmp_path_factory.mktemp("data")), random.Random(seed)
    box.db.execute("PRAGMA synchronous = OFF")
    gap_s = rng.choice([20 * MINUTE, 3 * HOUR, DAY, 40 * HOUR])
    fixes = make_random_fixes(seed) + make_random_fixes(seed + 1, MIDNIGHT - 1500 + gap_s)
    max_delay_s = rng.choice([MINUTE, HOUR, YEAR])
    arriving = fixes + rng.sample(fixes, 20)
    arriving.sort(key=lambda fix: fix.time + rng.uniform(0, max_delay_s))
    for offset_s in rng.choices([5 * DAY, YEAR], k=2):
        stray = Fix(MIDNIGHT + offset_s, rng.choice(["t0", "t1", "stray"]), 50, 50)
        arriving.insert(rng.randrange(len(arriving)), stray)

    while arriving:
        size = rng.randint(1, 150)
        box.process_readings(arriving[:size])
        del arriving[:size]
        rng.choice([box.engine.flush, box.engine.flush, box.restart, box.engine.run_maintenance])()

    expected_days = aggregate_fixes(fixes)
    assert flush_and_get_summaries(box) == count_contacts_brute_force(fixes)
    actual_days = list(load_stored_contacts(box.db, box.config.proximity, box.herd, 9))
    assert get_pair_seconds_by_date(actual_days) == get_pair_seconds_by_date(expected_days)
    assert [day.static_tags for day in actual_days] == [day.static_tags for day in expected_days]
    assert get_drop_counts(box) == {}


@pytest.mark.parametrize(
    "get_arrival_time",
    [
        pytest.param(lambda fix: fix.time + 90 * (fix.tag < "d"), id="slow gateway"),
        pytest.param(lambda fix: fix.time - 50 * MINUTE * (fix.tag < "d"), id="fast gateway"),
        pytest.param(lambda fix: (fix.time // 900, fix.tag), id="upload every 15 minutes"),
    ],
)
def test_delayed_fixes_give_same_contacts_and_activity_as_ordered_ones(tmp_path, get_arrival_time):
    fixes = simulate_herd_fixes(MIDNIGHT - 2 * HOUR, MIDNIGHT + 2 * HOUR)
    ordered, delayed = EngineHarness(tmp_path / "ordered"), EngineHarness(tmp_path / "delayed")
    events = tuple(Tag(animal=tag, time=to_datetime(MIDNIGHT - DAY), tag=tag) for tag in TAGS)
    for box, arriving in ((ordered, fixes), (delayed, sorted(fixes, key=get_arrival_time))):
        box.engine.apply_command(RecordEvents(events=events))
        process_in_batches(box, arriving, batch_size=10)

    assert flush_and_get_summaries(delayed) == count_contacts_brute_force(fixes) != {}
    query = f"SELECT * FROM activity_bins WHERE hour < {MIDNIGHT // HOUR} ORDER BY 1, 2, 3"
    assert delayed.db.execute(query).fetchall() == ordered.db.execute(query).fetchall() != []


@pytest.mark.parametrize(("age_s", "is_history"), [(47 * HOUR, False), (9 * DAY, True)])
def test_fixes_that_fill_gap_republish_complete_day(box, age_s, is_history):
    box, fixes = box(), simulate_herd_fixes(NOON - HOUR, NOON + 3 * HOUR)
    gap_fixes = [fix for fix in fixes if NOON <= fix.time < NOON + 2 * HOUR]
    later_fixes = simulate_herd_fixes(NOON + age_s, NOON + age_s + 5 * MINUTE)
    box.process_readings([fix for fix in fixes if not NOON <= fix.time < NOON + 2 * HOUR])
    box.process_readings(later_fixes)
    box.engine.run_maintenance()
    first_summary, first_records = get_today_summary(box), box.get_records("proximity")
    box.restart()

    process_in_batches(box, gap_fixes, history=is_history)

    assert flush_and_get_summaries(box) == count_contacts_brute_force(fixes + later_fixes)
    assert first_summary["complete"] is get_today_summary(box)["complete"] is True
    assert get_today_summary(box)["version"] > first_summary["version"]
    assert first_records[0] not in box.get_records("proximity")
    assert get_drop_counts(box) == {}


def test_redelivery_and_restarts_do_not_change_activity_of_unassigned_tags(tmp_path):
    fixes = simulate_herd_fixes(MIDNIGHT, MIDNIGHT + 2 * HOUR)
    once, twice = EngineHarness(tmp_path / "once"), EngineHarness(tmp_path / "twice")
    once.process_readings(fixes)
    for start in range(0, len(fixes), 300):
        twice.process_readings(fixes[: start + 300])
        twice.restart()

    query = f"SELECT * FROM activity_bins WHERE hour = {MIDNIGHT // HOUR} ORDER BY 1, 2, 3"
    assert twice.db.execute(query).fetchall() == once.db.execute(query).fetchall() != []


def test_two_future_fixes_under_wrong_wall_clock_close_and_drop_nothing(box):
    box = box(proximity={"keep_days": 1})
    box.now = NOON + 20 * YEAR
    box.process_readings(make_pair_fixes(NOON, 100))

    box.process_readings(make_distant_fixes(PAIR, NOON + 10 * YEAR))
    box.restart()
    box.engine.run_maintenance()
    box.process_readings(make_stationary_fixes(PAIR, NOON + 100, NOON + 200))

    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 200}}
    assert not get_today_summary(box)["complete"]
    assert load_stored_dates(box.db) == [date(2024, 5, 6)]


def test_counting_resumes_after_all_tags_reported_wrong_year(box):
    box = box()
    box.now = NOON
    box.is_clock_trusted = False
    fixes = make_pair_fixes(NOON, 300)
    box.process_readings(fixes[:22])
    box.process_readings([structs.replace(fix, time=fix.time + YEAR) for fix in fixes])
    box.engine.flush()
    box.engine.run_maintenance()

    process_in_batches(box, fixes[22:], batch_size=2)

    assert flush_and_get_summaries(box)[TODAY] == {("a", "b"): 300}
    assert not get_today_summary(box)["complete"]
    (latest_day,) = load_stored_contacts(box.db, box.config.proximity, box.herd, 1)
    assert latest_day.date == TODAY


def test_tag_swap_recorded_late_splits_counted_day(box):
    box = box()
    box.process_readings(make_pair_fixes(NOON, 1000))
    box.process_readings(make_pair_fixes(NOON + DAY, 100))

    swap = Tag(animal="Ada", time=to_datetime(NOON + 400), tag="a")
    assert box.engine.apply_command(RecordEvents(events=(swap,))).ok

    assert flush_and_get_summaries(box)[TODAY] == {("a", "b"): 400, ("Ada", "b"): 900}


def test_junk_tags_displace_no_moving_or_assigned_tag_and_expire(box, monkeypatch):
    monkeypatch.setattr("edge.features.proximity.live.tag_limit.MAX_TAGS", 5)
    box = box()
    box.engine.apply_command(
        RecordEvents(events=(Tag(animal="b", time=to_datetime(MIDNIGHT), tag="b"),))
    )
    box.process_readings([Fix(NOON - 5, f"junk{n}", 50 + 9 * n, 0) for n in range(10)])

    box.process_readings(make_pair_fixes(NOON, 100))

    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 100}}
    assert get_drop_counts(box) == {"too_many_tags": 6}
    box.process_readings(make_pair_fixes(NOON + 3 * DAY, HOUR))
    box.process_readings([Fix(NOON + 3 * DAY + HOUR, "reference", 9, 9)])
    assert get_drop_counts(box) == {"too_many_tags": 6}


def test_crowd_at_origin_stores_no_pairs(box):
    box, crowd = box(), {f"spare{n}": (0, 0) for n in range(2000)}
    positions = crowd | {"a": (9, 9), "b": (9, 10)}

    box.process_readings(
        make_distant_fixes(positions, NOON - 1) + make_stationary_fixes(positions, NOON, NOON + 50)
    )

    assert flush_and_get_summaries(box) == {TODAY: {("a", "b"): 50}}


def test_fixes_beyond_quota_are_deleted_and_partial_file_keeps_fuller_day(box, monkeypatch):
    monkeypatch.setattr("edge.features.proximity.live.stream._MAX_STORED_FIX_BYTES", 1)
    box = box()
    box.process_readings(make_pair_fixes(NOON + 1, 1000))
    box.process_readings([Fix(NOON + 400 * DAY, "a", 0, 0)])
    for day in (3, 5):
        box.process_readings(make_pair_fixes(NOON + day * DAY + 1, 100))
    box.engine.run_maintenance()
    assert count_stored_chunks(box) == 2

    box.process_readings(make_pair_fixes(NOON, 100), history=True)

    assert flush_and_get_summaries(box)[TODAY] == {("a", "b"): 1290}
