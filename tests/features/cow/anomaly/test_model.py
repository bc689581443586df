import numpy as np
import pytest

from edge.features.cow.anomaly.model import AnomalyModel


@pytest.mark.parametrize(("heat_count", "feature_count"), [(50, 1), (200, 4), (500, 6)])
def test_model_flags_distant_points_and_few_training_examples(heat_count, feature_count):
    examples = np.random.default_rng(0).gamma(4, 0.5, (heat_count, feature_count)).round(2)
    model = AnomalyModel(examples, [1 / feature_count] * feature_count)
    typical, distant = np.median(examples, axis=0), examples.max(axis=0) * 2

    assert model.predict_anomalies(np.array([typical, distant])).tolist() == [False, True]
    assert model.predict_anomalies(examples).mean() <= 0.08


def test_model_flags_nothing_when_all_examples_are_identical():
    examples = np.ones((60, 2))
    assert not AnomalyModel(examples, [0.5, 0.5]).predict_anomalies(examples).any()
