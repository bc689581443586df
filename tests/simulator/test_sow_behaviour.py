import numpy as np
import pytest

from edge.common.types.times import DAY, HOUR
from edge.simulator.sow_behaviour import SowProfile, sample_sow_profile, simulate_exposure


def test_sampled_profiles_match_published_distributions():
    profiles = [sample_sow_profile(seed) for seed in range(1000)]
    heats = np.array([profile.heat_onset for profile in profiles if profile.heat_onset]) / DAY
    assert 2.5 <= heats.min() < heats.mean() == pytest.approx(4.4, abs=0.1)
    assert heats.max() <= 7
    assert len(heats) == pytest.approx(900, abs=30)
    assert np.mean([profile.swelling == 0 for profile in profiles]) == pytest.approx(0.25, abs=0.04)
    assert max(profile.swelling for profile in profiles) == pytest.approx(0.2, abs=0.01)
    assert np.std([profile.width / SowProfile.width for profile in profiles]) == pytest.approx(
        0.075, abs=0.01
    )


def test_vulva_width_peaks_at_heat_and_returns_to_baseline():
    profile = SowProfile(1, heat_onset=4 * DAY, swelling=0.1)
    widths = [
        profile.simulate_instant(day * DAY, 0).vulva_width / profile.width for day in (1, 4, 8)
    ]
    assert widths == pytest.approx([1, 1.1, 1], abs=0.02)


def test_posture_position_tail_and_lighting_vary_deterministically():
    profile = sample_sow_profile(3)
    sows = [profile.simulate_instant(time, 0) for time in range(0, 3 * DAY, HOUR // 4)]
    standing = [sow for sow in sows if sow.posture == "standing"]
    assert 0.1 < len(standing) / len(sows) < 0.5
    assert np.ptp([sow.forward for sow in standing]) > 0.25
    assert 0.1 < np.mean([abs(sow.tail_deg) < 25 for sow in standing]) < 0.4
    assert (
        simulate_exposure(3, 16 * HOUR).brightness < 0.1 < simulate_exposure(3, 4 * HOUR).brightness
    )
    assert profile.simulate_instant(DAY, 0) == sows[96]
