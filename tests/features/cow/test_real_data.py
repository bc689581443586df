"""The shipped scores on the public data sets. They were fitted on three of them, so these are
regression checks: scripts/bench/heat_accuracy.py gives the cross-validated figures.
"""

import numpy as np
import pytest

from edge.common.types.alerts import COW_ILLNESS
from scripts.bench.cow_datasets import DAILY_DATASET, DailyRecording, Recording
from scripts.bench.heat_accuracy import count_hourly_outcomes, count_luteal_alerts


def select_all_rows(recording):
    return np.ones(len(recording.animals), bool)


@pytest.mark.parametrize(
    ("name", "heat_count", "min_f1"),
    [("heatime-collars", 24, 0.85), ("inrae-time-budgets", 15, 0.35)],
)
def test_hourly_data_f1(shared_data, name, heat_count, min_f1):
    recording = Recording(shared_data / name)
    found, heats, alerts, *_ = count_hourly_outcomes(
        recording, recording.run_detector(), select_all_rows(recording)
    )
    assert heats == heat_count
    assert 2 * found / (heats + alerts) >= min_f1


def test_pedometer_data_detects_every_heat(shared_data):
    recording = Recording(shared_data / "danish-pedometers")
    run = recording.run_detector()
    found, heats, *_ = count_hourly_outcomes(recording, run, select_all_rows(recording))
    assert (found, heats) == (5, 5)
    assert count_luteal_alerts(recording, run) <= 1


def test_daily_totals_detect_heats_and_illness_within_false_alert_rates(shared_data):
    herd = DailyRecording(shared_data / DAILY_DATASET)
    run = herd.run_detector()
    for labels, findings, min_sensitivity, max_false_rate in (
        (herd.heat_labels, run.describe_heats(), 0.48, 0.006),
        (herd.illness_labels, run.describe_episodes(COW_ILLNESS), 0.3, 0.01),
    ):
        found, cases, false_alerts, days = labels.count_outcomes(
            herd.mark_onsets(findings), select_all_rows(herd)
        )
        assert found / cases >= min_sensitivity
        assert false_alerts / days <= max_false_rate
