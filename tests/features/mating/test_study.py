from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from msgspec import structs

from edge.adapters.tables.columns import ReadOptions
from edge.common.config.mating import MatingSettings
from edge.common.types.errors import UserError
from edge.features.mating.advice import SireRanker
from edge.features.mating.files.inputs import read_records
from edge.features.mating.files.model_file import load_model, save_model
from edge.features.mating.proofs import Proof
from edge.features.mating.study import run_study
from edge.features.mating.training_set import split_by_date
from tests.support.dairy import DairySimulator

TEST_FROM = date(2020, 7, 1)
TEST_DAY = (TEST_FROM - date(1970, 1, 1)).days
DAIRY = DairySimulator(0)


def load_records(test_days, pedigree):
    return read_records(test_days, pedigree, ReadOptions(), MatingSettings())[0]


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    return load_records(*DAIRY.write_files(tmp_path_factory.mktemp("dairy")))


@pytest.fixture(scope="module")
def baseline_study(records):
    return run_study(records, TEST_FROM)


def scale_yields(records, selection, factor):
    kg = np.where(selection, records.lactations.kg * factor, records.lactations.kg)
    return replace(records, lactations=replace(records.lactations, kg=kg))


def get_predictions(result):
    return {item.animal: item.predicted_kg for item in result.predictions}


def test_model_beats_herd_mean_and_recovers_sire_values(baseline_study):
    assert baseline_study.scores.beats_herd_mean
    assert baseline_study.scores.tree_fidelity > 0.85
    estimates = baseline_study.model.estimates.sires
    assert np.corrcoef(list(estimates.values()), [DAIRY.sires[s] for s in estimates])[0, 1] > 0.6


def test_prediction_is_independent_of_own_yields(records, baseline_study):
    daughter = baseline_study.predictions[0].animal
    is_own_lactation = records.lactations.animal == records.lactations.animals.index(daughter)
    changed = run_study(scale_yields(records, is_own_lactation, 2), TEST_FROM)
    assert changed.predictions[0].actual_kg > 1.9 * baseline_study.predictions[0].actual_kg
    assert get_predictions(changed)[daughter] == get_predictions(baseline_study)[daughter]


def test_first_year_training_inputs_exclude_own_yields(records):
    train, _ = split_by_date(records, TEST_DAY)
    calving = records.lactations.calving
    assert calving[train.lactation].min() < calving.min() + 150
    index = calving[train.lactation].argmin()
    is_own_lactation = (
        records.lactations.animal == records.lactations.animal[train.lactation[index]]
    )
    changed, _ = split_by_date(scale_yields(records, is_own_lactation, 2), TEST_DAY)
    assert changed.kg[index] == 2 * train.kg[index]
    assert changed.inputs[index].tolist() == train.inputs[index].tolist()


def test_save_model_overwrites_existing_model(baseline_study, tmp_path):
    path = tmp_path / "model.json"
    untrusted_model = structs.replace(baseline_study.model, beats_herd_mean=False)
    save_model(path, baseline_study.model)
    save_model(path, untrusted_model)
    assert load_model(path) == untrusted_model


def test_fit_is_independent_of_test_period(records, baseline_study):
    is_test_period = records.lactations.end_day >= TEST_DAY
    changed = run_study(scale_yields(records, is_test_period, 1.5), TEST_FROM)
    assert changed.model.network == baseline_study.model.network
    for actual, expected in zip(changed.variants, baseline_study.variants, strict=True):
        assert (actual.extracted.rules, actual.direct.rules) == (
            expected.extracted.rules,
            expected.direct.rules,
        )


def test_predictions_use_only_earlier_proofs(records, baseline_study):
    def with_proofs(published):
        proofs = [Proof(sire, kg, published=published) for sire, kg in DAIRY.sires.items()]
        return run_study(replace(records, proofs=proofs), TEST_FROM)

    assert get_predictions(with_proofs(np.inf)) == get_predictions(baseline_study)
    assert get_predictions(with_proofs(TEST_DAY)) == get_predictions(baseline_study)
    assert with_proofs(0).scores.rmse_kg < baseline_study.scores.rmse_kg


def test_exactly_one_rule_matches_any_input(baseline_study):
    inputs = np.random.default_rng(0).normal([7500, 0, 0], 1500, (5000, 3)).round(-1)
    for variant in baseline_study.variants:
        for tree in (variant.extracted, variant.direct):
            assert (sum(rule.match_inputs(inputs).astype(int) for rule in tree.rules) == 1).all()


def test_too_few_daughters_raises_user_error(records):
    with pytest.raises(UserError, match=r"0 to test on.*Move --test-from"):
        run_study(records, date(2030, 1, 1))


def test_advice_ranks_by_expected_yield_and_excludes_own_sire(baseline_study):
    cow = DAIRY.cows[-1]
    (advice,) = SireRanker(baseline_study.model, [], [], MatingSettings()).rank_sires(
        [cow.name], 100
    )
    sires = advice.choices.sires
    assert advice.close_kin[cow.sire] >= 0.25
    assert cow.sire not in [item.sire for item in sires]
    assert [item.expected_kg for item in sires] == sorted(
        (e.expected_kg for e in sires), reverse=True
    )
    assert all(item.low_kg < item.expected_kg < item.high_kg and item.rule for item in sires)


def test_unknown_herd_falls_back_to_breeding_value(baseline_study):
    model = structs.replace(
        baseline_study.model, pedigree=baseline_study.model.pedigree | {"new": (None, None)}
    )
    (advice,) = SireRanker(model, [], [], MatingSettings()).rank_sires(["new"], 100)
    values = [item.index for item in advice.choices.sires]
    assert values == sorted(values, reverse=True)
    assert "herd's level is not known" in advice.choices.basis


def test_prediction_interval_covers_80_percent(baseline_study):
    low_offset, high_offset = baseline_study.model.range_kg
    is_covered = [
        low_offset <= item.actual_kg - item.predicted_kg <= high_offset
        for item in baseline_study.predictions
    ]
    assert 0.75 < np.mean(is_covered) < 0.87


def test_untrusted_model_falls_back_to_configured_index(baseline_study):
    untrusted_model = structs.replace(baseline_study.model, beats_herd_mean=False)
    proofs = [
        Proof("A", 900, 10),
        Proof("B", 100, 30),
        Proof("C", 500),
        Proof("D", 0, 99, available=False),
    ]
    (advice,) = SireRanker(untrusted_model, proofs, [], MatingSettings(index="TPI")).rank_sires(
        [DAIRY.cows[-1].name], 5
    )
    ranked = [(item.sire, item.index, item.expected_kg) for item in advice.choices.sires]
    assert ranked == [("B", 30, None), ("A", 10, None), ("C", None, None)]
    assert "does not beat the herd mean" in advice.choices.basis
    assert "TPI" in advice.choices.basis


def test_model_is_untrusted_without_genetic_variance(tmp_path):
    records = load_records(*DairySimulator(1, herds=2, genetic_sd=0).write_files(tmp_path))
    assert not run_study(records, TEST_FROM).model.beats_herd_mean


def test_model_matches_linear_baseline_on_french_herds(shared_data):
    directory = shared_data / "milk-records"
    records = load_records(directory / "test-days.csv", directory / "pedigree.csv")
    scores = run_study(records, date(2008, 9, 1)).scores
    assert scores.n > 1500
    assert scores.rmse_kg <= min(0.974 * scores.herd_mean_rmse_kg, scores.linear_rmse_kg)
    assert scores.tree_accuracy >= scores.accuracy - 0.03
