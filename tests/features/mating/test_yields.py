import numpy as np
import pytest

from edge.common.config.mating import MatingSettings
from edge.features.mating.class_boundaries import (
    compute_boundary,
    compute_quartile_boundaries,
    fit_mixture_boundaries,
)
from edge.features.mating.lactations import compute_interval_yields, normalize_yields
from edge.features.mating.mlp import train_network
from edge.features.mating.model_selection import fit_candidates, select_model_kind


def compute_yield(tests):
    day, kg = np.array(tests).T
    yields, _ = compute_interval_yields(np.zeros(len(day), int), day, kg.astype(float), 1)
    return yields[0]


def test_interval_yield_matches_manual_calculation():
    tests = [(20, 30), (100, 26), (190, 20), (280, 14)]
    assert compute_yield(tests) == 20 * 30 + 80 * 28 + 90 * 23 + 90 * 17 + 25 * 14
    assert compute_yield([(2, 9), *tests, (400, 50)]) == compute_yield(tests)


def test_day_305_is_interpolated_from_the_next_test():
    day, kg = np.array([(20, 30), (100, 26), (190, 20), (280, 14), (330, 6), (360, 50)]).T
    yields, last_day = compute_interval_yields(np.zeros(6, int), day, kg.astype(float), 1)
    # Day 305 is halfway from 14 kg to 6 kg.
    assert yields[0] == 20 * 30 + 80 * 28 + 90 * 23 + 90 * 17 + 25 * (14 + 10) / 2
    assert last_day[0] == 330


@pytest.mark.parametrize("days", [(90, 170, 250), (20, 140, 220, 290), (20, 100, 180), (400,)])
def test_late_start_gap_or_early_end_gives_nan(days):
    assert np.isnan(compute_yield([(day, 25) for day in days]))


def test_lactations_are_normalized_to_305_days():
    short, exact, long, incomplete = normalize_yields(
        np.full(4, 8000), np.array([260, 305, 400, 100])
    )
    assert exact == 8000
    assert 8000 < short < 8000 * 305 / 260
    assert 8000 * 305 / 400 < long < 8000
    assert np.isnan(incomplete)


def test_quartile_boundaries_split_25_50_25():
    kg = np.arange(5000.5, 9000)
    fractions = np.bincount(np.digitize(kg, compute_quartile_boundaries(kg))) / len(kg)
    assert fractions == pytest.approx([0.25, 0.5, 0.25], abs=0.001)


def test_mixture_boundaries_follow_paper_formula():
    assert compute_boundary(4000, 100, 6000, 300) == 4500
    rng = np.random.default_rng(0)
    kg = rng.normal([4000, 7000, 11000], [300, 600, 400], (2000, 3)).ravel()
    assert fit_mixture_boundaries(kg) == pytest.approx((5000, 9400), abs=200)


@pytest.mark.parametrize(("herd_slope", "offset_kg"), [(1, 0), (1, 700), (0.5, 3500), (1.3, -2500)])
def test_selected_model_is_as_accurate_as_linear_when_theory_is_wrong(herd_slope, offset_kg):
    rng = np.random.default_rng(0)
    inputs = rng.normal([7000, 0, 0], [1200, 300, 200], (3000, 3))
    true_kg = inputs @ [herd_slope, 0.3, 0.5] + offset_kg
    training_data = inputs[:600], true_kg[:600] + rng.normal(0, 1000, 600), np.arange(600)
    models = fit_candidates(*training_data, MatingSettings())

    rmse_kg = {
        kind: np.sqrt(np.mean((model.predict(inputs) - true_kg) ** 2) + 1000**2)
        for kind, model in models.items()
    }

    assert rmse_kg[select_model_kind(*training_data, MatingSettings())] < 1.005 * rmse_kg["linear"]
    assert models["blend"].predict(inputs) == pytest.approx(
        (models["network"].predict(inputs) + models["linear"].predict(inputs)) / 2
    )


def test_network_learns_nonlinear_interaction():
    rng = np.random.default_rng(0)
    inputs = rng.normal([7000, 0, 0], [1000, 300, 400], (2000, 3))
    # An interaction, as in the paper: the sire's value matters only at a high herd level.
    true_kg = inputs[:, 0] + np.where(inputs[:, 0] > 7000, 2, 0) * inputs[:, 2]
    network = train_network(inputs, true_kg + rng.normal(0, 300, 2000), 5, MatingSettings())
    predicted_kg = network.predict(
        np.array([[5800, 0, 400], [5800, 0, 0], [8200, 0, 400], [8200, 0, 0.0]])
    )
    assert predicted_kg[0] - predicted_kg[1] < 200
    assert predicted_kg[2] - predicted_kg[3] > 600
