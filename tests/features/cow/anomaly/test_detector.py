import numpy as np

from edge.common.types.times import DAY, HOUR
from edge.features.cow.anomaly.detector import FEATURES, REFIT_PERIOD_S, AnomalyDetector
from edge.features.cow.anomaly.model import AnomalyModel
from edge.features.cow.types import Heat
from edge.simulator.cows import SimulatedHeat, simulate_cows
from tests.support.cows import START, detect_heats, get_day_start, run_detector
from tests.support.knowledge import load_bundled_knowledge

NOW = 700 * REFIT_PERIOD_S + DAY


def make_heat(onset=NOW, **features):
    return Heat(
        animal="a", onset=onset, detected=0, updated=0, last_evidence_time=0, features=features
    )


def make_history(count, since=NOW - 60 * DAY):
    rng = np.random.default_rng(0)
    return [
        make_heat(
            since + number, activity_multiple=rng.normal(2, 0.3), lying_hours=rng.normal(-2, 0.5)
        )
        for number in range(count)
    ]


def describe_anomalies(heats, history):
    return AnomalyDetector(load_bundled_knowledge().graph).describe_anomalies(heats, history)


def test_detector_flags_outlier_against_farm_history():
    heats = [make_heat(activity_multiple=multiple, lying_hours=-2) for multiple in (2.1, 4.5)]
    assert describe_anomalies(heats, make_history(80)) == ["", "activity 4.5 times her usual"]


def test_detector_flags_nothing_without_enough_comparable_history():
    extreme = make_heat(activity_multiple=4.5, lying_hours=-2)
    assert describe_anomalies([extreme], make_history(30)) == [""]
    assert describe_anomalies([extreme], make_history(80, since=NOW)) == [""]
    assert describe_anomalies([make_heat(activity_multiple=4.5)], make_history(80)) == [""]


def test_model_flags_deviation_only_in_heavily_weighted_feature():
    examples = np.random.default_rng(0).normal(size=(300, 2))
    outliers = np.array([[3.5, 0], [0, 3.5]])
    assert AnomalyModel(examples, [0.95, 0.05]).predict_anomalies(outliers).tolist() == [
        True,
        False,
    ]
    assert AnomalyModel(examples, [0.05, 0.95]).predict_anomalies(outliers).tolist() == [
        False,
        True,
    ]


def test_heat_with_fever_is_reported_and_marked_abnormal():
    measures = ("steps", "lying_s", "rumination_s", "temperature_c")
    simulated_heats = [SimulatedHeat("Bella", get_day_start(8))]
    columns = simulate_cows(["Bella"], START, 10, heats=simulated_heats, measures=measures).columns
    [ordinary] = detect_heats(columns)
    assert set(run_detector(columns).list_heats()[0].features) == set(FEATURES) - {"milk_change"}

    # The features are 12-hour means from the estimated onset, which may be some hours early.
    columns.values["temperature_c"][columns.time >= get_day_start(8) - 6 * HOUR] += 1.8
    [feverish] = detect_heats(columns)
    assert (ordinary["abnormal"], feverish["abnormal"]) == (False, True)
    assert feverish["action"] == "inseminate"
    assert "closer look: temperature +2." in feverish["text"]
