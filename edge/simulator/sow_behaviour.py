"""Simulate a sow's posture and vulva size over the days after weaning.

Times are seconds since weaning, which is at 08:00.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from edge.common.types.times import DAY, HOUR, MINUTE
from edge.simulator.renderer.scene import Exposure, Posture, Sow

WEANED_AT_HOUR = 8
BOUT_S = 20 * MINUTE

_LIGHTS_ON = (6, 22)
_FEEDING_HOURS = (7, 15)
_HEAT_S = 60 * HOUR


@dataclass(frozen=True)
class SowProfile:
    """The parameters of one simulated sow."""

    seed: int
    width: float = 0.0377
    length: float = 0.0567
    height: float = 0.68
    # The onset of standing heat, or None if the sow has no heat.
    heat_onset: float | None = None
    # The peak width increase, as a fraction. Older sows swell in width only.
    swelling: float = 0.0
    length_swelling_ratio: float = 0.8
    # The times before `heat_onset` at which the swelling starts and peaks.
    swelling_lead_s: tuple[float, float] = (42 * HOUR, 4 * HOUR)
    # The probability of standing in lit hours outside feeding, and its multiplier around heat.
    standing_probability: float = 0.3
    restlessness_factor: float = 1.0

    def compute_swelling_phase(self, time: float) -> float:
        """Return the swelling at `time` as a fraction of its peak."""
        if self.heat_onset is None:
            return 0.0
        start, peak = (self.heat_onset - before for before in self.swelling_lead_s)
        fading = self.heat_onset + _HEAT_S / 2
        return _interpolate_smoothstep(time, start, peak) - _interpolate_smoothstep(
            time, fading, fading + 2 * DAY
        )

    def compute_vulva_size(self, time: float) -> tuple[float, float]:
        """Return the width and length in metres, with a day-to-day drift of about 1%."""
        day, fraction = divmod(time / DAY, 1)
        today, tomorrow = (_sample_uniforms(self.seed, 1, int(day) + n, 2) for n in (0, 1))
        drift = [
            0.016 * (a + fraction * (b - a) - 0.5) * 2 for a, b in zip(today, tomorrow, strict=True)
        ]
        increase = self.swelling * self.compute_swelling_phase(time)
        return (
            self.width * (1 + increase + drift[0]),
            self.length * (1 + increase * self.length_swelling_ratio + drift[1]),
        )

    def is_standing(self, time: float) -> bool:
        hour = get_hour_of_day(time)
        probability = self.standing_probability if is_lit(time) else 0.05
        if self.heat_onset is not None and -DAY / 2 < time - self.heat_onset < _HEAT_S:
            probability *= self.restlessness_factor
        is_fed = any(0 <= hour - feeding < 0.7 for feeding in _FEEDING_HOURS)
        return is_fed or _sample_uniforms(self.seed, 2, int(time // BOUT_S), 1)[0] < probability

    def simulate_instant(self, time: float, stall: int) -> Sow:
        """Return the sow at `time`. The pose is fixed per bout, with jitter while standing."""
        is_standing = self.is_standing(time)
        bout_rng = np.random.default_rng([self.seed, 3, int(time // BOUT_S)])
        forward, sideways = 0.25 + bout_rng.uniform(-0.15, 0.15), bout_rng.uniform(-0.06, 0.06)
        yaw, stance = bout_rng.normal(0, 4), bout_rng.normal(0, 0.007)
        lying: Posture = "lying_on_side" if bout_rng.random() < 0.7 else "lying_on_belly"
        instant_rng = np.random.default_rng([self.seed, 4, int(time)]) if is_standing else bout_rng
        tail = (
            instant_rng.normal(0, 20)
            if instant_rng.random() < 0.3
            else instant_rng.choice([-1, 1]) * instant_rng.uniform(40, 150)
        )
        width, length = self.compute_vulva_size(time)
        day = int(time // DAY)
        return Sow(
            stall=stall,
            looks=self.seed,
            vulva_width=width,
            vulva_length=length,
            vulva_height=self.height + stance,
            redness=self.compute_swelling_phase(time) * min(1.0, 8 * self.swelling),
            forward=forward + instant_rng.normal(0, 0.01),
            sideways=sideways + instant_rng.normal(0, 0.01),
            yaw_deg=yaw + instant_rng.normal(0, 1.5),
            posture="standing" if is_standing else lying,
            tail_deg=float(tail),
            dirt=0.8 * _sample_uniforms(self.seed, 5, day, 1)[0] ** 2,
            dirt_seed=self.seed + day,
        )


def sample_sow_profile(seed: int) -> SowProfile:
    """Sample a sow: 90% come into heat, 25% never swell, and the rest swell by up to 20%."""
    rng = np.random.default_rng([seed, 0])
    size = rng.normal(1, 0.07)
    heat = (2.5 + 4.5 * rng.beta(2.2, 3)) * DAY if rng.random() < 0.9 else None
    swells = heat is not None and rng.random() < 0.75 / 0.9
    return SowProfile(
        seed=seed,
        width=SowProfile.width * size * rng.normal(1, 0.03),
        length=SowProfile.length * size * rng.normal(1, 0.03),
        height=rng.normal(SowProfile.height, 0.03),
        heat_onset=heat,
        swelling=rng.uniform(0, 0.2) if swells else 0.0,
        length_swelling_ratio=0.0 if rng.random() < 0.25 else rng.uniform(0.6, 1.1),
        swelling_lead_s=(rng.uniform(30, 54) * HOUR, rng.uniform(0, 8) * HOUR),
        standing_probability=rng.uniform(0.18, 0.4),
        restlessness_factor=rng.uniform(1, 2),
    )


def simulate_exposure(seed: int, time: float) -> Exposure:
    """Return the exposure from lamps and variable daylight, with occasional blur."""
    rng = np.random.default_rng([seed, 6, int(time)])
    sun = max(0.0, math.sin(math.pi * (get_hour_of_day(time) - 7) / 12))
    clouds = _sample_uniforms(seed, 7, int(time // (3 * HOUR)), 1)[0]
    brightness = 0.55 + 0.6 * sun * clouds if is_lit(time) else 0.04
    return Exposure(
        brightness=brightness,
        warmth=0.5 - sun * clouds,
        blur_px=rng.uniform(2, 5) if rng.random() < 0.04 else rng.uniform(0.5, 0.9),
        noise=4 - 2 * sun * clouds,
        seed=int(rng.integers(2**31)),
    )


def get_hour_of_day(time: float) -> float:
    return (WEANED_AT_HOUR + time / HOUR) % 24


def is_lit(time: float) -> bool:
    return _LIGHTS_ON[0] <= get_hour_of_day(time) < _LIGHTS_ON[1]


def _interpolate_smoothstep(time: float, start: float, end: float) -> float:
    fraction = min(max((time - start) / (end - start), 0), 1)
    return fraction * fraction * (3 - 2 * fraction)


@lru_cache(maxsize=4096)
def _sample_uniforms(seed: int, stream_id: int, index: int, count: int) -> tuple[float, ...]:
    """Return values that depend only on the arguments, so any instant can be simulated alone."""
    return tuple(np.random.default_rng([seed, stream_id, index]).random(count).tolist())
