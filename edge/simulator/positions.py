"""Simulate position fixes of cows in a small barn, in pairs that are often close together."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from edge.common.config.zones import ZoneArea, ZoneSettings
from edge.common.types.arrays import FloatArray
from edge.common.types.times import MINUTE
from edge.features.proximity.positions.types import BED, FEED, Fixes

WIDTH_M = 24
_LENGTH_PER_COW_M = 1.2
# The y ranges of the feed table, the alley and the beds.
_BANDS = np.array([(0, 3), (3, 15), (15, WIDTH_M)])
_BAND_PROBABILITIES = (0.25, 0.25, 0.5)
_BOUT_S = 20 * MINUTE
_COMPANION_PROBABILITY = 0.5
_NOISE_M = 0.15


def build_barn_zones(cow_count: int) -> ZoneSettings:
    """Return the `zones` config section for a barn of `cow_count` cows."""
    length = _compute_length_m(cow_count)

    def build_area(zone: str, low: float, high: float) -> ZoneArea:
        return ZoneArea(zone=zone, corners=((0, low), (length, low), (length, high), (0, high)))

    return ZoneSettings(areas=(build_area(FEED, *_BANDS[0]), build_area(BED, *_BANDS[2])))


def simulate_fixes(
    tags: Sequence[str],
    start: float,
    end: float,
    *,
    interval_s: float = MINUTE,
    seed: int = 0,
    alone_from: Mapping[str, float] | None = None,
) -> Iterator[Fixes]:
    """Yield fixes in time order, in 20-minute chunks. Tags 2n and 2n + 1 are companions.

    From its time in `alone_from`, a cow stays in a strip beyond the end of the barn.
    """
    rng = np.random.default_rng(seed)
    cow_count, length = len(tags), _compute_length_m(len(tags))
    phase = np.sort(rng.uniform(0, interval_s, cow_count))
    isolated_at = np.array([(alone_from or {}).get(tag, np.inf) for tag in tags])
    for bout in np.arange(start, end, _BOUT_S):
        positions = _draw_positions(rng, cow_count, length)
        positions[isolated_at <= bout, 0] += length + WIDTH_M
        sample_indices = np.arange(
            np.ceil((bout - start) / interval_s), (bout + _BOUT_S - start) / interval_s
        )
        time = (start + interval_s * sample_indices[:, None] + phase).ravel()
        tag = np.tile(np.arange(cow_count, dtype=np.int32), len(sample_indices))
        x, y = (positions[tag] + rng.normal(0, _NOISE_M, (len(tag), 2))).round(2).T
        yield Fixes(list(tags), tag, time.round(3), x, y).select_rows(time < end)


def _compute_length_m(cow_count: int) -> float:
    return max(20, cow_count * _LENGTH_PER_COW_M)


def _draw_positions(rng: np.random.Generator, cow_count: int, length: float) -> FloatArray:
    low, high = _BANDS[rng.choice(len(_BANDS), cow_count, p=_BAND_PROBABILITIES)].T
    positions = np.column_stack((rng.uniform(0, length, cow_count), rng.uniform(low, high)))
    followers = np.arange(1, cow_count, 2)
    followers = followers[rng.random(len(followers)) < _COMPANION_PROBABILITY]
    positions[followers] = positions[followers - 1] + (0.9, 0)
    return positions
