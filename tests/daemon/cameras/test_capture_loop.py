from hypothesis import given
from hypothesis import strategies as st

from edge.daemon.cameras.capture_loop import FrameSchedule


@given(st.lists(st.tuples(st.integers(0, 45), st.booleans())))
def test_each_elapsed_period_is_counted_once_as_captured_or_missed(attempts):
    schedule = FrameSchedule(start_time=3, interval_s=10)
    now = counted_periods = 0
    for duration_s, is_successful in attempts:
        now = max(now, schedule.due_time) + duration_s
        if is_successful:
            schedule.mark_captured()
        counted_periods += is_successful + schedule.expire_periods(now)

        assert schedule.due_time == 3 + 10 * counted_periods
        assert now - 10 < schedule.due_time <= now + 10
