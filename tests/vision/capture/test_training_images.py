import numpy as np

from edge.common.types.times import HOUR
from edge.vision.capture.training_images import REQUIRED_SOW_COUNT, TrainingImageCollector
from tests.support.sows import START


def make_image(seed):
    return (
        np.random.default_rng(seed)
        .integers(0, 255, (4, 4, 3), np.uint8)
        .repeat(20, 0)
        .repeat(20, 1)
    )


def list_image_directories(collector):
    return sorted(str(path.parent.name) for path in collector.directory.rglob("*.jpg"))


def test_collector_skips_near_duplicates_and_images_within_20_minutes(tmp_path):
    collector = TrainingImageCollector(tmp_path, required_image_count=300)
    for hour, seed in [(0, 1), (0.1, 2), (1, 3), (2, 3), (3, 1), (4, 4)]:
        collector.add_candidate("7", START + hour * HOUR, make_image(seed))
    assert list_image_directories(collector) == ["sow-7"] * 3
    assert "needs 57 more, with at least 14 more sows" in collector.describe_progress()


def test_collector_stops_at_the_per_sow_limit_and_at_the_required_count(tmp_path):
    collector = TrainingImageCollector(tmp_path, required_image_count=30)
    for hour in range(60):
        collector.add_candidate("7", START + hour * HOUR, make_image(hour))
    assert len(list_image_directories(collector)) == 20
    for sow in range(100, 140):
        collector.add_candidate(str(sow), START, make_image(sow))
    assert len(set(list_image_directories(collector))) == REQUIRED_SOW_COUNT
    collector = TrainingImageCollector(tmp_path, required_image_count=300)
    for sow in range(140, 166):
        collector.add_candidate(str(sow), START, make_image(sow))
    assert "label its pictures on the panel" in collector.describe_progress()


def test_sow_name_is_escaped_to_one_directory_name(tmp_path):
    collector = TrainingImageCollector(tmp_path, required_image_count=300)
    for sow in ("..", "a/b#"):
        collector.add_candidate(sow, START, make_image(1))
    assert list_image_directories(collector) == ["sow-..", "sow-a%2Fb%23"]
