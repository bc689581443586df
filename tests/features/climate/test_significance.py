import numpy as np
import pytest

from edge.features.climate.analysis.study import apply_weighted_holm
from edge.features.climate.samples import assemble_samples, split_by_batch
from edge.features.climate.significance import PenComparison

BATCHES, PENS, WEEKS, PIGS = 4, 4, 5, 20
SHAPE = (BATCHES, PENS, WEEKS)
BATCH, PEN, WEEK = (axis.ravel() for axis in np.indices(SHAPE))


def simulate_samples(rng, log_odds):
    visit = np.arange(len(BATCH)).repeat(PIGS)
    necrosis = rng.logistic(size=len(visit)) < log_odds[visit]
    return assemble_samples(BATCH, PEN, [], visit, necrosis, {})


def simulate_p_value(rng, log_odds, exposure):
    samples = simulate_samples(rng, log_odds)
    comparison = PenComparison(samples, np.ones(len(samples.visit)))
    return comparison.compute_p_value(
        exposure * 1.0, comparison.is_clustered_by_batch(exposure * 1.0)
    )


def expand_to_visits(values):
    return values.repeat(WEEKS)


def test_p_values_are_calibrated_under_pen_effects_and_age_confounding():
    rng = np.random.default_rng(0)

    def run_trial():
        pen_effect, offset = (expand_to_visits(rng.normal(size=16)) for _ in range(2))
        return simulate_p_value(rng, -2 + 1.5 * pen_effect + 0.5 * WEEK, offset + 0.6 * WEEK > 1.5)

    p_values = np.array([run_trial() for _ in range(150)])
    assert (p_values <= 0.05).mean() <= 0.09
    assert 0.4 < p_values.mean() < 0.6


def test_batch_level_effect_is_not_significant():
    batch_log_odds = np.array([-3.0, 1.5, -1.0, 0.0])[BATCH]
    assert simulate_p_value(np.random.default_rng(0), batch_log_odds, BATCH % 2 == 1) > 0.1


def test_within_pen_effect_is_significant_despite_pen_variance():
    rng = np.random.default_rng(0)
    cold = rng.random(len(BATCH)) < 0.3
    assert simulate_p_value(rng, -1 + expand_to_visits(rng.normal(0, 1.5, 16)) + cold, cold) < 0.001


def test_weighted_holm_favours_first_hypothesis_and_steps_down():
    assert apply_weighted_holm(np.array([0.01, 0.02])) == pytest.approx([0.0125, 0.02])
    assert apply_weighted_holm(np.array([0.5, 0.02])) == pytest.approx([0.5, 0.1])


def test_split_by_batch_is_chronological_and_keeps_batches_whole():
    train, test = split_by_batch(
        simulate_samples(np.random.default_rng(0), np.zeros(len(BATCH))), 0.3
    )
    assert (set(train.batch), set(test.batch)) == ({0, 1, 2}, {3})
    assert len(test.necrosis) == PENS * WEEKS * PIGS
