import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from edge.features.proximity.positions.pair_search import iter_close_pairs


def find_sorted_pairs(tick, x, y, distance):
    chunks = iter_close_pairs(tick, x, y, distance)
    return sorted(tuple(sorted(pair)) for a, b in chunks for pair in zip(a, b, strict=True))


@given(st.integers(0, 10**6), st.sampled_from([0, -3, 5.4e6]), st.sampled_from([0.01, 1.5, 4]))
def test_each_close_pair_is_found_once(seed, origin, distance):
    rng = np.random.default_rng(seed)
    tick, positions = rng.integers(0, 3, 80), origin + rng.uniform(0, 5 * distance, (80, 2))

    close = (squareform(pdist(positions)) < distance) & (tick[:, None] == tick)

    assert find_sorted_pairs(tick, *positions.T, distance) == list(
        map(tuple, np.argwhere(np.triu(close, 1)))
    )


def test_coincident_points_are_yielded_in_bounded_chunks_up_to_max_crowd_size():
    ticks = np.repeat(np.arange(11), [400] * 10 + [401])
    zeros = np.zeros(len(ticks))

    sizes = [len(a) for a, _ in iter_close_pairs(ticks, zeros, zeros, 1.5)]

    assert sum(sizes) == 10 * 400 * 399 / 2
    assert max(sizes) < 250_000
