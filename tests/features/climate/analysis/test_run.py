import re
from dataclasses import replace
from datetime import timezone

import numpy as np
import pytest

from edge.adapters.tables.columns import ReadOptions
from edge.common.config.climate import CausesSettings, ClimateSettings
from edge.common.config.schema import Config
from edge.common.types.errors import UserError
from edge.features.climate.analysis.assessments import read_assessments
from edge.features.climate.analysis.candidates import Candidate, deduplicate_candidates
from edge.features.climate.analysis.readings import build_samples, read_readings
from edge.features.climate.analysis.run import analyze_files
from edge.features.climate.analysis.study import run_study
from edge.features.climate.types import Condition
from tests.support.pens import RearingBarn

CONFIG = Config(farm="oakfield", device="barn1")


def make_barn(**settings):
    return RearingBarn(**{"seed": 0, "batches": 10, "weeks": 2, "step_s": 7200} | settings)


def analyze_simulated_barn(directory, **settings):
    return analyze_files(*make_barn(**settings).write_files(directory), ReadOptions(), CONFIG).study


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    readings, assessments = make_barn().write_files(tmp_path_factory.mktemp("barn"))
    table = read_assessments(assessments, ReadOptions())
    pen_readings = read_readings(readings, ReadOptions(), table, ClimateSettings())
    return build_samples(table, pen_readings, timezone.utc, ClimateSettings())


@pytest.fixture(scope="module")
def default_study(samples):
    return run_study(samples, ClimateSettings(), CausesSettings())


def test_study_ranks_low_air_temperature_as_first_confirmed_rule(default_study):
    best = default_study.rules[0]
    (condition,) = best.conditions
    assert (default_study.verdict, best.confirmed) == ("found", True)
    assert (condition.factor, condition.low) == ("air_temp", None)
    assert best.merged > 10
    assert default_study.factors[0].factor == "air_temp"
    assert set(default_study.factors[0].ranks) == {"hourly", "daily", "weekly"}


def test_rule_metrics_equal_counts_on_test_split(default_study):
    best, test = default_study.rules[0], default_study.test
    is_match = test.evaluate_conditions(best.conditions, best.interval) == 1
    confidence = test.necrosis[is_match].mean()
    expected = ((is_match & test.necrosis).mean(), confidence, confidence / test.necrosis.mean())
    assert (best.test.support, best.test.confidence, best.test.lift) == pytest.approx(
        expected, abs=1e-3
    )


def test_candidate_selection_is_independent_of_test_split(samples, default_study):
    is_test_pig = samples.batch[samples.visit] >= default_study.test.batch.min()
    inverted = replace(samples, necrosis=np.where(is_test_pig, ~samples.necrosis, samples.necrosis))
    inverted_study = run_study(inverted, ClimateSettings(), CausesSettings())
    assert {r.id: r.train for r in inverted_study.rules} == {
        r.id: r.train for r in default_study.rules
    }
    assert not next(r for r in inverted_study.rules if r.id == default_study.rules[0].id).confirmed


def test_build_samples_merges_batches_with_same_start_date(tmp_path):
    readings, assessments = make_barn(batches=3, pigs=2).write_files(tmp_path)
    assessments.write_text(re.sub(r",(P\d),B", r",\1,\1-", assessments.read_text()))
    table = read_assessments(assessments, ReadOptions())
    pen_readings = read_readings(readings, ReadOptions(), table, ClimateSettings())
    samples = build_samples(table, pen_readings, timezone.utc, ClimateSettings())
    assert len(table.get_text("batch").names) == samples.pen_batch_count == 12
    assert set(samples.batch) == {0, 1, 2}


def test_deduplication_never_merges_shorter_rule_into_longer(default_study):
    cold = Condition(factor="air_temp", statistic="mean", before=1, high=23)
    lit = Condition(factor="brightness", statistic="mean", before=1, low=0)
    longer, shorter = Candidate((cold, lit), "weekly", 9), Candidate((cold,), "weekly", 8)
    assert deduplicate_candidates([longer, shorter], default_study.train, 10) == [longer, shorter]
    assert deduplicate_candidates([shorter, longer], default_study.train, 10) == [shorter]


def test_study_uses_configured_bins(samples):
    climate = ClimateSettings(sensors={"air_temp": {"bins": [17.25, 23.25, 29.25]}})
    assert run_study(samples, climate, CausesSettings()).rules[0].conditions[0].high == 23.25


def test_study_confirms_only_the_simulated_pig_attribute(tmp_path):
    result = analyze_simulated_barn(tmp_path, cold_effect=0, male_effect=1.2)
    assert [rule.text for rule in result.rules if rule.confirmed] == ["the pig's sex is m"]


def test_study_confirms_nothing_with_only_random_effects(tmp_path):
    result = analyze_simulated_barn(tmp_path, cold_effect=0, pen_effect_std=1.2)
    assert result.verdict == "nothing_found"


@pytest.mark.parametrize("batches", [1, 2])
def test_study_is_inconclusive_with_too_few_batches(tmp_path, batches):
    result = analyze_simulated_barn(tmp_path, batches=batches, cold_effect=4)
    assert result.verdict == "too_few_batches"
    assert not any(rule.confirmed for rule in result.rules)


def test_analysis_ignores_text_column_and_skips_invalid_row(tmp_path):
    readings, assessments = make_barn(batches=1, pens=1, pigs=1).write_files(tmp_path)
    header, *rows = readings.read_text().splitlines()
    bad = "P1,1704067300,ERR"
    readings.write_text("\n".join([f"{header},remark", *(f"{row},fine" for row in rows), bad]))
    result = analyze_files(readings, assessments, ReadOptions(), CONFIG)
    assert result.skipped_rows.count == 1
    assert {"air_temp", "remark"} & {s.factor for s in result.study.train.features} == {"air_temp"}


def test_analysis_skips_and_reports_invalid_assessments(tmp_path):
    readings, assessments = make_barn(batches=1, pens=1, pigs=1).write_files(tmp_path)
    bad = ("x,P9,B1,2024-01-08,1,m,7", "y,P1,B1,2024-01-08,2,m,7", "z,P1,B1,2031-01-08,0,m,7")
    with assessments.open("a") as file:
        file.write("\n".join(bad))
    skipped_rows = analyze_files(readings, assessments, ReadOptions(), CONFIG).skipped_rows
    assert skipped_rows.count == 3
    for expected_text in (
        "row 4: unknown pen 'P9'",
        "row 5: necrosis '2'",
        "row 6: pen P1 has too few",
    ):
        assert expected_text in " ".join(skipped_rows.examples)

    assessments.write_text("animal,pen,batch,date,necrosis\n1,1,B1,2024-01-08,1\n")
    with pytest.raises(UserError, match="row 2: unknown pen '1'"):
        analyze_files(readings, assessments, ReadOptions(), CONFIG)


def test_readings_with_one_quantity_on_each_row_are_rejected(tmp_path):
    readings, assessments = make_barn(batches=3, pigs=2).write_files(tmp_path)
    readings.write_text("pen,time,variable,value\nP1,1714953600,air,20\nP1,1714953600,nh3,4\n")
    table = read_assessments(assessments, ReadOptions())
    with pytest.raises(UserError, match="'variable' says what each row measures"):
        read_readings(readings, ReadOptions(), table, ClimateSettings())
