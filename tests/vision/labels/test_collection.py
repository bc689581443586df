from collections import Counter
from pathlib import Path

from edge.vision.labels.collection import REQUIRED_LABEL_COUNT, rank_images

OUTCOMES = ["lying"] * 8 + ["empty"] * 2 + ["measured"] * 6 + ["tail"] * 2 + ["unclear"] * 2


def test_first_sixty_images_spread_over_sows_and_show_vulvas():
    outcome_by_path = {
        Path(f"sow-{sow}/{index:02}.jpg"): outcome
        for sow in range(15)
        for index, outcome in enumerate(OUTCOMES)
    }

    ranked = rank_images(outcome_by_path)

    assert sorted(ranked) == sorted(outcome_by_path)
    chosen = ranked[:REQUIRED_LABEL_COUNT]
    assert set(Counter(path.parent for path in chosen).values()) == {4}
    assert Counter(map(outcome_by_path.get, chosen)) == {"measured": 30, "unclear": 15, "tail": 15}
