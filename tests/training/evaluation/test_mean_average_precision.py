import numpy as np
import pytest

from edge.training.evaluation.mean_average_precision import MaskMetrics


def test_duplicate_mask_is_false_positive_and_missed_label_caps_recall():
    metrics = MaskMetrics()
    metrics.add_image([0.9, 0.8], np.array([[0.72], [0.61]]))
    metrics.add_image([0.7], np.array([[0.97, 0.0]]))
    metrics.add_image([], np.zeros((0, 1)))
    precisions = metrics.compute_average_precisions()
    # TP, FP, TP against four labels: precision is 1 up to recall 0.25, then 2/3 up to 0.5.
    assert precisions[0] == pytest.approx((26 + 25 * 2 / 3) / 101)
    assert precisions[-1] == pytest.approx(26 / 3 / 101)
    assert metrics.compute_mean_iou() == pytest.approx((0.72 + 0.97) / 4)
