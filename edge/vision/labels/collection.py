"""The images that a box has collected, and the order in which they are worth labelling."""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from edge.vision.labels.label_file import Annotation, get_label_path

REQUIRED_LABEL_COUNT = 60
REQUIRED_SOW_COUNT = 15

# Groups of the current model's outcomes. Any other, such as "lying" or "empty", is "missed".
_GROUP_BY_OUTCOME = {"measured": "clear", "unclear": "unsure", "blur": "unsure", "tail": "covered"}
# The group that each of a sow's images is preferably drawn from. Unsure images teach the most,
# and the model's check needs clear and covered vulvas. A missed image may hold a vulva that the
# model overlooks, but usually shows a lying sow, so it only fills in.
_GROUP_CYCLE = ("unsure", "clear", "covered", "clear")
_FALLBACK_GROUPS = ("unsure", "clear", "missed", "covered")


@dataclass(frozen=True)
class CollectionCounts:
    image_count: int
    sow_count: int
    labelled_count: int
    required_count: int = REQUIRED_LABEL_COUNT

    @property
    def missing_sow_count(self) -> int:
        return max(0, REQUIRED_SOW_COUNT - self.sow_count)


@dataclass(frozen=True)
class Proposal:
    """The model's view of an image: "measured" or a rejection reason, and its detections."""

    outcome: str
    marks: list[Annotation]


def get_collection_directory(data_dir: Path) -> Path:
    return data_dir / "collected"


def list_collected_images(directory: Path) -> list[Path]:
    """Return the images, which are in one subdirectory for each sow, in time order."""
    return sorted(directory.glob("*/*.jpg"))


def count_collected_images(directory: Path) -> CollectionCounts:
    paths = list_collected_images(directory)
    labelled_count = sum(get_label_path(path).exists() for path in paths)
    return CollectionCounts(len(paths), len({path.parent for path in paths}), labelled_count)


def rank_images(outcome_by_path: Mapping[Path, str]) -> list[Path]:
    """Return the most useful images first, taking turns between the sows."""
    groups_by_sow: dict[Path, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path, outcome in sorted(outcome_by_path.items()):
        groups_by_sow[path.parent][_GROUP_BY_OUTCOME.get(outcome, "missed")].append(path)
    rounds = itertools.zip_longest(*map(_rank_sow_images, groups_by_sow.values()))
    return [path for paths in rounds for path in paths if path]


def _rank_sow_images(paths_by_group: dict[str, list[Path]]) -> list[Path]:
    ranked: list[Path] = []
    for preferred_group in itertools.cycle(_GROUP_CYCLE):
        groups = (paths_by_group[group] for group in (preferred_group, *_FALLBACK_GROUPS))
        if (paths := next(filter(None, groups), None)) is None:
            break
        # Alternating between the earliest and the latest image varies the light and the dirt.
        ranked.append(paths.pop(-(len(ranked) % 2)))
    return ranked
