from itertools import permutations

import numpy as np
import pytest

from edge.training.labels.keypoints import derive_keypoints, derive_outline, sort_keypoints
from edge.vision.inference.shapes import compute_width_and_length
from tests.support.stalls import render_stall


@pytest.mark.parametrize("stall", [0, 1, 2])
@pytest.mark.parametrize("width", [0.035, 0.05])
def test_derived_keypoints_match_truth_for_slanted_and_round_outlines(stall, width):
    _, truth = render_stall(stall, looks=stall, vulva_width=width)
    derived = derive_keypoints(truth.outline)
    # From the side, a solid's silhouette is a little wider than its rim.
    assert compute_width_and_length(derived) == pytest.approx(
        compute_width_and_length(truth.keypoints), rel=0.06
    )
    assert derived == pytest.approx(truth.keypoints, abs=4)


def test_sort_keypoints_restores_every_permutation():
    _, truth = render_stall(stall=0)
    for order in permutations(range(4)):
        assert np.array_equal(sort_keypoints(truth.keypoints[list(order)]), truth.keypoints)


def test_keypoints_round_trip_through_outline():
    _, truth = render_stall(stall=2)
    round_tripped = derive_keypoints(derive_outline(truth.keypoints))
    assert round_tripped == pytest.approx(truth.keypoints, abs=2.5)
