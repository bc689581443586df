from edge.common.types.times import DAY, HOUR
from edge.features.cow.evaluation import DetectionScore, score_alerts
from edge.features.cow.types import AnimalWatermark

WATERMARKS = {"a": AnimalWatermark(0, 40 * DAY, 40 * DAY)}


def test_score_matches_each_alert_to_at_most_one_heat_within_window():
    known = [("a", 10 * DAY), ("a", 10 * DAY + HOUR), ("a", 30 * DAY)]
    alerts = [("a", 10 * DAY + 12 * HOUR), ("a", 30 * DAY - 7 * HOUR)]
    assert score_alerts(alerts, known, WATERMARKS, (-6, 12)) == DetectionScore(
        3, 2, 1, 0.333, 0.5, 0.4
    )


def test_score_excludes_warm_up_and_onsets_outside_recording():
    unscored = [("a", 6 * DAY), ("a", 50 * DAY), ("stranger", 10 * DAY)]
    assert score_alerts(unscored, unscored, WATERMARKS, (-6, 12)) == DetectionScore(
        0, 0, 0, None, None, None
    )
