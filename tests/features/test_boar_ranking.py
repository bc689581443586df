import pytest

from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.boar_ranking import BoarRanking
from edge.features.herd.events import BoarCheck, Stall, Weaning
from edge.features.herd.registry import Herd
from edge.features.sow.detection.activity import compute_activity_ratio
from edge.features.sow.store import add_motion
from tests.support.cows import START

NOW = START + 4 * DAY + 7 * HOUR
SOWS = ("quiet", "usual", "restless")
MULTIPLES = {"quiet": 0.5, "usual": 1, "restless": 2}


def estimate_probabilities(device, events, sows=SOWS, now=NOW):
    herd = Herd([*events, *(Weaning(animal=sow, time=to_datetime(START)) for sow in sows)])
    ranking = BoarRanking(device.config, device.db, herd, now)
    return [ranking.estimate_heat_probability(sow, herd.get_cycle(sow, now)) for sow in sows]


def get_multiple(sow, time):
    return MULTIPLES[sow] if NOW - DAY <= time < NOW else 1


def test_steps_rank_sows_weaned_on_the_same_day(box):
    device = box()
    device.process_readings(
        Activity(time, sow, steps=300 * get_multiple(sow, time))
        for time in range(int(START), int(NOW + DAY), HOUR)
        for sow in SOWS
    )
    quiet, usual, restless, untagged = estimate_probabilities(device, [], (*SOWS, "untagged"))
    assert quiet < usual < restless
    assert usual == pytest.approx(untagged)


def test_stall_motion_ranks_sows_like_steps(box):
    device = box()
    with device.engine.open_transaction():
        for index, time in enumerate(range(int(START), int(NOW), HOUR // 8)):
            motion = {f"{sow} stall": index % 8 < 2 * get_multiple(sow, time) for sow in SOWS}
            add_motion(device.db, time, motion)
    stalls = [Stall(animal=sow, time=to_datetime(START), stall=f"{sow} stall") for sow in SOWS]
    quiet, usual, restless = estimate_probabilities(device, stalls)
    assert quiet < usual < restless


def test_calendar_follows_the_intervals_that_the_farm_recorded(box):
    device, weaned = box(), START - 30 * DAY
    history = [
        event
        for number in range(900)
        for event in (
            Weaning(animal=str(number), time=to_datetime(weaned)),
            BoarCheck(animal=str(number), time=to_datetime(weaned + 6.4 * DAY), standing=True),
        )
    ]

    def estimate_on_day(events, day):
        return estimate_probabilities(device, events, ["sow"], START + day * DAY + 7 * HOUR)[0]

    assert estimate_on_day([], 4) > 0.25 > 0.1 > estimate_on_day(history, 4)
    assert estimate_on_day(history, 7) > 0.7 > estimate_on_day([], 7)


@pytest.mark.parametrize(
    "levels", [{}, dict.fromkeys(range(60, 72), 5), dict.fromkeys(range(72), 0)]
)
def test_activity_ratio_is_none_without_a_baseline(levels):
    assert compute_activity_ratio(levels, 72) is None
