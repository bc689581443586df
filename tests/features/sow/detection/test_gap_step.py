from dataclasses import replace

import numpy as np

from edge.common.types.times import DAY, HOUR, MINUTE
from edge.features.sow.detection.gap_step import has_unexplained_jump
from edge.features.sow.detection.size_bins import SizeBins
from edge.simulator.sow_behaviour import is_lit, sample_sow_profile
from tests.support.sows import make_dimensions

THIRD_NIGHT_S = 66 * HOUR


def collect_bins(profile, end_s, get_scale=lambda time: 1):
    """Return the sizes of a simulated sow, measured while it stands in the light."""
    bins, rng = SizeBins(), np.random.default_rng(profile.seed)
    for time in range(0, int(end_s), 30 * MINUTE):
        if is_lit(time) and profile.is_standing(time):
            sizes = np.divide(profile.compute_vulva_size(time), (profile.width, profile.length))
            bins.add_sizes(time, make_dimensions(*sizes * get_scale(time) * rng.normal(1, 0.01, 2)))
    return bins


def test_overnight_jump_stays_unexplained_for_days():
    profiles = [replace(sample_sow_profile(seed), heat_onset=None) for seed in range(20)]
    results = [
        has_unexplained_jump(
            collect_bins(profile, end_s, lambda time: 1 + 0.1 * (time > THIRD_NIGHT_S))
        )
        for profile in profiles
        for end_s in (3.5 * DAY, 6 * DAY)
    ]
    assert sum(results) >= 38


def test_gradual_swelling_is_explained_before_heat():
    profiles = [
        replace(sample_sow_profile(seed), heat_onset=4.3 * DAY, swelling=0.12) for seed in range(20)
    ]
    results = [has_unexplained_jump(collect_bins(profile, 4.2 * DAY)) for profile in profiles]
    assert sum(results) <= 1


def test_swelling_after_a_jump_is_explained():
    profile = replace(sample_sow_profile(1), heat_onset=6 * DAY, swelling=0.12)
    bins = collect_bins(profile, 6 * DAY, lambda time: 1 + 0.1 * (time > THIRD_NIGHT_S - DAY))
    assert not has_unexplained_jump(bins)
