from functools import cache

import pytest

from edge.common.types.times import DAY, to_datetime
from edge.features.herd.events import PregnancyCheck
from scripts.bench.chance_alerts import START, simulate_activity
from tests.support.cows import run_detector

COW_COUNT, DAY_COUNT = 100, 24


@cache
def count_alerts_per_1000_days(*, is_in_calf=False, **settings):
    readings = simulate_activity(1, 0.3, 0.15, COW_COUNT, DAY_COUNT)
    checks = [
        PregnancyCheck(animal=name, time=to_datetime(START), pregnant=True)
        for name in readings.names
        if is_in_calf
    ]
    heats = run_detector(readings, checks, cows=settings).list_heats()
    return 1000 * sum(heat.onset >= START + 10 * DAY for heat in heats) / (COW_COUNT * 14)


@pytest.mark.parametrize("is_in_calf", [False, True])
def test_noisy_herd_has_under_half_the_false_alerts_of_a_configured_watch_score(is_in_calf):
    uncalibrated_rate = count_alerts_per_1000_days(watch_score=3)
    assert count_alerts_per_1000_days(is_in_calf=is_in_calf) < min(uncalibrated_rate / 2, 10)
