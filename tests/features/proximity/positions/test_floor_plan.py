import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from edge.features.proximity.positions.floor_plan import FloorPlan
from edge.features.proximity.positions.types import BarnLayout


@given(st.integers(0, 10**6))
def test_zones_of_any_shape_agree_with_matplotlib(seed):
    rng = np.random.default_rng(seed)
    angles, radii = np.sort(rng.uniform(0, 2 * np.pi, 9)), rng.uniform(1, 9, 9)
    star = np.column_stack((radii * np.cos(angles), radii * np.sin(angles)))
    points = rng.uniform(-9, 9, (200, 2))

    zone = FloorPlan(BarnLayout({"feed": [star.tolist()]})).find_zones(*points.T)

    assert (zone == 0).tolist() == Path(star).contains_points(points).tolist()
