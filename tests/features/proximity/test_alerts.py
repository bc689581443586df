"""Activity readings, stationary-tag alerts and withdrawal alerts derived from positions."""

from msgspec import structs

from edge.common.types.readings import Activity, Batch, Fix
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.herd.commands import RecordEvents
from edge.features.herd.context import HerdContext
from edge.features.herd.events import Insemination, PenMove, PregnancyCheck, Tag
from edge.features.proximity.processor import ProximityProcessor
from edge.simulator.positions import build_barn_zones, simulate_fixes
from tests.support.positions import MIDNIGHT, make_stationary_fixes

TAGS = [str(n) for n in range(1, 13)]


def assign_tags(box, *tags, since=MIDNIGHT - DAY):
    events = tuple(Tag(animal=f"cow {tag}", time=to_datetime(since), tag=tag) for tag in tags)
    assert box.engine.apply_command(RecordEvents(events=events)).ok


def simulate_herd_fixes(start_h, end_h, **options):
    start, end = MIDNIGHT + start_h * HOUR, MIDNIGHT + end_h * HOUR
    chunks = simulate_fixes(TAGS, start, end, interval_s=240, **options)
    return [fix for chunk in chunks for fix in chunk.to_readings()]


def make_stationary(fixes, *tags):
    return [structs.replace(f, x=7 + f.x / 50, y=9) if f.tag in tags else f for f in fixes]


def test_distance_and_zone_times_are_added_to_batch_as_activity(box):
    harness = box(zones=build_barn_zones(2))
    processor = ProximityProcessor(HerdContext(**vars(harness.engine.context), herd=harness.herd))
    # Five minutes at the feed table, 20 m across the barn, and then in a cubicle.
    path = [1] * 30 + [5, 9, 13, 17] + [21 + n % 2 / 2 for n in range(70)]
    cow = [Fix(MIDNIGHT + 10 * n, "cow", 5, y) for n, y in enumerate(path)]
    brief_fixes = [Fix(MIDNIGHT, "glimpse", 0, 0), Fix(MIDNIGHT + 10, "glimpse", 9, 9)]
    reference_fixes = make_stationary_fixes({"post": (1, 1)}, MIDNIGHT, MIDNIGHT + 1040)
    batch = Batch(sorted(cow + brief_fixes + reference_fixes, key=lambda fix: fix.time))

    processor.process_batch(batch)

    assert batch.get_readings(Activity) == [
        Activity(MIDNIGHT, tag="cow", distance_m=20, trough_s=300, alley_s=30, cubicle_s=570)
    ]


def test_stationary_assigned_tag_has_one_alert_until_it_moves(box):
    box = box()
    assign_tags(box, "1", "2")
    assign_tags(box, "4", since=MIDNIGHT + 5 * HOUR)
    box.process_readings(make_stationary(simulate_herd_fixes(0, 5.9), "1", "3", "4"))
    assert box.get_alerts("tag_still") == []

    box.restart()
    box.process_readings(make_stationary(simulate_herd_fixes(5.9, 7), "1", "3", "4"))
    box.process_readings(make_stationary(simulate_herd_fixes(7, 8), "1", "3", "4"))
    (alert,) = box.get_alerts("tag_still")
    assert (alert["animal"], alert["state"], alert["version"]) == ("cow 1", "open", 1)
    assert "down cow or lost tag" in alert["text"]

    box.process_readings(simulate_herd_fixes(8, 9))
    assert [alert["state"] for alert in box.get_alerts("tag_still")] == ["closed"]


def test_stationary_cow_near_her_due_date_may_be_calving(box):
    box = box()
    assign_tags(box, "1", "2")
    events = (
        Insemination(animal="cow 1", time=to_datetime(MIDNIGHT - 278 * DAY)),
        PregnancyCheck(animal="cow 1", time=to_datetime(MIDNIGHT - 240 * DAY), pregnant=True),
    )
    assert box.engine.apply_command(RecordEvents(events=events)).ok
    box.process_readings(make_stationary(simulate_herd_fixes(0, 7), "1"))
    assert [(a["kind"], a["state"]) for a in box.get_alerts()] == [("cow_calving", "open")]

    box.process_readings(simulate_herd_fixes(7, 8))
    assert [alert["state"] for alert in box.get_alerts("cow_calving")] == ["closed"]


def test_time_without_fixes_does_not_count_as_stationary(box):
    box = box()
    assign_tags(box, "1")

    box.process_readings(
        make_stationary(simulate_herd_fixes(0, 1) + simulate_herd_fixes(9, 10), "1")
    )

    assert box.get_alerts("tag_still") == []


def test_all_tags_stationary_opens_one_positions_frozen_alert(box):
    box = box()
    assign_tags(box, *TAGS)

    box.process_readings(make_stationary(simulate_herd_fixes(0, 7), *TAGS))

    assert (len(box.get_alerts("positions_frozen")), box.get_alerts("tag_still")) == (1, [])


def test_withdrawal_alerts_unless_cow_changed_pen(box):
    box = box(zones=build_barn_zones(len(TAGS)))
    moved = PenMove(animal="3", time=to_datetime(MIDNIGHT + 7 * DAY), group="calving pen")
    assert box.engine.apply_command(RecordEvents(events=(moved,))).ok
    box.process_readings(simulate_herd_fixes(0, 7 * 24))
    assert box.get_alerts("cow_withdrawn") == []

    box.process_readings(simulate_herd_fixes(7 * 24, 8 * 24 + 1, seed=1, alone_from={"1": 0}))
    box.process_readings(
        simulate_herd_fixes(8 * 24 + 1, 9 * 24 + 1, seed=2, alone_from={"1": 0, "3": 0})
    )
    alerts = {alert["animal"]: alert for alert in box.get_alerts("cow_withdrawn")}
    assert (alerts["1"]["state"], alerts["1"]["onset"]) == ("open", "2024-05-13T00:00:00Z")
    # The withdrawn cows' companions also lose most of their contact time.
    assert alerts.keys() <= {"1", "2", "4"}

    box.process_readings(simulate_herd_fixes(9 * 24 + 1, 10 * 24 + 1, seed=3))
    assert {alert["state"] for alert in box.get_alerts("cow_withdrawn")} == {"closed"}
