import numpy as np
from msgspec import structs

from edge.features.proximity.companions import find_companions
from edge.features.proximity.social_withdrawal import detect_withdrawals_per_day
from tests.support.positions import build_contacts_from_matrix


def simulate_days(cow_count, modify=lambda seconds, day: None, days=7):
    rng = np.random.default_rng(cow_count)
    sociable = rng.lognormal(0, 0.4, cow_count)
    for day in range(days):
        seconds = rng.exponential(300, (cow_count, cow_count)) * np.outer(sociable, sociable)
        modify(seconds, day)
        yield build_contacts_from_matrix(seconds, f"2024-05-{day + 1:02}")


def add_pair_contact(seconds, _day):
    seconds[0, 1] += 4000


def find_companion_ids(animal, days):
    return [companion.animal for companion in find_companions(animal, days)]


def test_companions_are_symmetric_in_large_and_small_herds():
    for days in (
        list(simulate_days(100, add_pair_contact)),
        list(simulate_days(12, add_pair_contact, days=3)),
    ):
        assert (find_companion_ids("0", days)[0], find_companion_ids("1", days)[0]) == ("1", "0")


def test_sociable_cows_and_pen_mates_are_not_companions():
    def split_into_pens(seconds, _day):
        seconds[:20, 20:] = 0

    days = list(simulate_days(100, split_into_pens))

    assert sum(bool(find_companion_ids(str(cow), days)) for cow in range(100)) <= 7


def test_no_companion_from_one_long_day_bed_contacts_or_two_days():
    def add_one_long_contact(seconds, day):
        seconds[0, 1] += 40_000 * (day == 3)

    in_bed = [structs.replace(day, zones=["bed"]) for day in simulate_days(100, add_pair_contact)]

    assert "1" not in find_companion_ids("0", simulate_days(100, add_one_long_contact))
    assert (
        find_companion_ids("0", in_bed)
        == find_companion_ids("0", simulate_days(100, add_pair_contact, days=2))
        == []
    )


def test_withdrawal_is_relative_to_cow_baseline_and_herd_median():
    def scale_contacts(seconds, day):
        # Cow 0 withdraws, cow 1 always has few contacts, and on day 6 the herd is at pasture.
        seconds[0] *= 0.1 if day == 8 else 1
        seconds[1] *= 0.1
        seconds *= 0.2 if day == 6 else 1

    withdrawals = detect_withdrawals_per_day(
        list(simulate_days(60, scale_contacts, days=10)), threshold_fraction=0.5
    )

    assert [(withdrawal.animal, withdrawal.date) for withdrawal in withdrawals] == [
        ("0", "2024-05-09")
    ]


def test_withdrawal_skips_cow_below_min_seen_time():
    def scale_contacts(seconds, day):
        seconds[0] *= 0.01 if day == 6 else 1

    *before, last = simulate_days(60, scale_contacts)
    last = structs.replace(last, seen_s=np.array([3 * 3600.0] + [86_400.0] * 59))

    assert detect_withdrawals_per_day([*before, last], threshold_fraction=0.5) == []
