import pytest
from msgspec import json

from edge.common.types.confirmed_time import ConfirmedTime, Tolerances
from edge.common.types.times import DAY, HOUR

START = 1_800_000_000
YEAR = 365 * DAY
TOLERANCES = Tolerances(step_s=300, window_s=2 * DAY)
SOURCES = "abcde"


def observe_rounds(clock, offsets_s, sources=SOURCES, now=START):
    """Observe one timestamp per source at each offset from START, and return the new offset."""
    for offset_s in offsets_s:
        timestamps = [(START + offset_s, source) for source in sources]
        clock.observe_timestamps(timestamps, TOLERANCES, now, len(SOURCES))
    return clock.time - START


@pytest.fixture
def clock():
    clock = ConfirmedTime()
    assert observe_rounds(clock, [-20, -10, 0]) == 0
    return clock


@pytest.mark.parametrize("offset_s", [-27 * YEAR, HOUR, DAY, 9 * YEAR])
def test_two_rounds_of_wrong_timestamps_do_not_move_time(clock, offset_s):
    assert observe_rounds(clock, [offset_s, offset_s + 10]) == 0
    assert observe_rounds(clock, [10]) == 10


@pytest.mark.parametrize(("sources", "offset_s"), [("a", HOUR), ("ab", YEAR), ("ab", -YEAR)])
def test_minority_with_wrong_clock_does_not_move_time(clock, sources, offset_s):
    assert observe_rounds(clock, range(offset_s, offset_s + HOUR, 10), sources) == 0


def test_outliers_between_correct_timestamps_do_not_accumulate(clock):
    assert observe_rounds(clock, [YEAR, 10, YEAR + 10, 20, YEAR + 20, 30]) == 30


@pytest.mark.parametrize(("sources", "offset_s"), [("ab", HOUR), ("abc", YEAR)])
def test_time_follows_gap_to_last_timestamp_after_restart(clock, sources, offset_s):
    observe_rounds(clock, [offset_s, offset_s + 10], sources)
    restored = json.decode(json.encode(clock), type=ConfirmedTime)

    assert observe_rounds(restored, [offset_s + 20], sources) == offset_s + 20
    assert restored.ahead == {}


@pytest.mark.parametrize("now", [0, START])
def test_time_returns_after_all_sources_jumped_ahead(clock, now):
    assert observe_rounds(clock, [YEAR, YEAR + 10, YEAR + 20], now=now) == YEAR + 20
    assert observe_rounds(clock, [40, 50, 60], now=now) == 60


def test_retention_time_follows_jump_after_a_day(clock):
    observe_rounds(clock, range(YEAR, YEAR + DAY, 300))
    assert clock.get_retention_time() == START
    observe_rounds(clock, range(YEAR + DAY, YEAR + DAY + HOUR, 300))
    assert clock.get_retention_time() == clock.time


def test_wrong_first_time_returns_to_wall_clock():
    clock = ConfirmedTime()
    assert observe_rounds(clock, [YEAR, YEAR + 10, YEAR + 20, 0, 10, 20]) == 20


@pytest.mark.parametrize("now", [0, START + HOUR])
def test_old_backlog_does_not_move_time(clock, now):
    assert observe_rounds(clock, range(-4 * DAY, -4 * DAY + 12 * HOUR, 600), now=now) == 0


@pytest.mark.parametrize("offset_s", [-YEAR, YEAR])
def test_time_follows_minority_that_alone_reports_for_over_a_day(clock, offset_s):
    offsets_s = range(offset_s, offset_s + DAY + HOUR, 60)
    assert observe_rounds(clock, offsets_s, "ab") == offsets_s[-1]
