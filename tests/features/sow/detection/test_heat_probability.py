from itertools import starmap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.common.config.calibration import load_initial_references
from edge.common.config.sow import SowSettings
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.herd.cycle import Cycle
from edge.features.herd.events import BoarCheck, Insemination
from edge.features.sow.detection.baseline import BaselineComparison
from edge.features.sow.detection.heat_probability import (
    compute_cycle_prior,
    detect_restlessness,
    estimate_heat_probability,
)
from edge.features.sow.detection.knn import SwellingClassifier, derive_heat_label
from edge.features.sow.types import SizeIncrease
from tests.support.sows import START


def compute_prior_on_day(day, **cycle):
    return compute_cycle_prior(Cycle(**cycle), START + day * DAY, SowSettings())


def test_cycle_prior_peaks_after_weaning_and_three_weeks_after_service():
    weaned = [compute_prior_on_day(day, weaned=START) for day in (0, 4, 12)]
    assert [prior.reason and str(prior.reason) for prior in weaned] == [
        None,
        "day 4 after weaning",
        None,
    ]
    assert weaned[1].probability > 0.6 > 0.1 > max(weaned[0].probability, weaned[2].probability)
    served = [compute_prior_on_day(day, served=START, last_heat=START) for day in (1, 10, 20)]
    assert [prior.in_heat for prior in served] == [True, False, False]
    assert str(served[2].reason) == "day 20 after service"
    assert served[2].probability > served[1].probability
    assert compute_prior_on_day(20, served=START, last_heat=START, pregnant=True).reason is None


@given(st.floats(-60, 300), st.floats(0, 20), st.floats(0.9, 5), st.floats(0, 30))
def test_heat_probability_is_monotonic_in_increase_and_at_least_half_the_prior(
    increase, extra, error, day
):
    prior = compute_prior_on_day(day, weaned=START)
    low, high = (
        estimate_heat_probability(
            prior,
            BaselineComparison(SizeIncrease(0, 0, 0), percent, error, None, 0, 0),
            is_restless=False,
        )
        for percent in (increase, increase + extra)
    )
    assert prior.probability / 2 <= low <= high + 1e-9 < 1


def test_restlessness_requires_full_baseline_day():
    now = START // HOUR
    days = dict.fromkeys(range(now - 72, now - 23), (3, 10))
    calm, restless = (dict.fromkeys(range(now - 23, now + 1), (stood, 10)) for stood in (3, 5))
    assert detect_restlessness(days | restless, START)
    assert not detect_restlessness(days | calm, START)
    assert not detect_restlessness({now - 24: (30, 200)} | restless, START)


@pytest.mark.parametrize(
    ("increase", "swollen"),
    [
        ((0, 0, 0), False),
        ((2, 2, 2), False),
        ((0, 7, 5), False),
        ((6, 0, 2), True),
        ((9, 8, 8), True),
    ],
)
def test_default_references_classify_typical_increases(increase, swollen):
    assert (
        SwellingClassifier(load_initial_references(), [], min_per_class=20).is_swollen(
            SizeIncrease(*increase)
        )
        == swollen
    )


def test_classifier_is_majority_of_three_nearest_by_euclidean_distance():
    rng = np.random.default_rng(0)
    increases, queries = rng.normal(3, 5, (2, 200, 3))
    stood = increases[:, 0] + rng.normal(0, 3, 200) > 4
    classifier = SwellingClassifier(
        load_initial_references(),
        zip(starmap(SizeIncrease, increases), stood, strict=True),
        min_per_class=20,
    )
    nearest = np.linalg.norm(queries[:, None] - increases, axis=2).argsort(axis=1)[:, :3]
    votes = stood[nearest].sum(axis=1) >= 2
    assert [
        classifier.is_swollen(SizeIncrease(*increase)) for increase in queries
    ] == votes.tolist()


def test_farm_references_replace_defaults_at_min_per_class():
    farm_references = [(SizeIncrease(2, 2, 2), False)] * 3 + [(SizeIncrease(25, 25, 25), True)] * 3
    assert SwellingClassifier(
        load_initial_references(), farm_references[:-1], min_per_class=3
    ).is_swollen(SizeIncrease(9, 8, 8))
    assert not SwellingClassifier(
        load_initial_references(), farm_references, min_per_class=3
    ).is_swollen(SizeIncrease(9, 8, 8))


@pytest.mark.parametrize(
    ("checks", "label"),
    [
        ({24: False, 48: True}, True),
        ({72: False, 96: True}, False),
        ({24: False}, None),
        ({-24: True, 10: True}, None),
        ({}, None),
    ],
)
def test_heat_label_follows_boar_checks_within_72_hours(checks, label):
    events = [
        BoarCheck(animal="7", time=to_datetime(START + hour * HOUR), standing=stood)
        for hour, stood in checks.items()
    ]
    assert derive_heat_label(events, START) == label


def test_insemination_gives_positive_heat_label():
    assert derive_heat_label([Insemination(animal="7", time=to_datetime(START + DAY))], START)
