"""The box's collected images, as the labelling page's image source."""

import threading
from collections.abc import Callable
from pathlib import Path

from edge.common.system.files import read_modification_time
from edge.panel.cameras.routes import run_job
from edge.vision.labels import collection
from edge.vision.labels.collection import Proposal
from edge.vision.labels.label_file import Annotation, Point, get_label_path


class CollectedImageSource:
    """Runs the installed model once on each image, and keeps its proposals in memory."""

    required_count: int | None = collection.REQUIRED_LABEL_COUNT
    segment_point: Callable[[Path, Point], list[Annotation]] | None = None

    def __init__(self, data_dir: Path) -> None:
        self.directory = collection.get_collection_directory(data_dir)
        self._data_dir = data_dir
        self._lock = threading.Lock()
        self._proposals: dict[Path, Proposal] = {}
        self._install_time: float | None = None

    def list_images(self) -> list[Path]:
        return collection.list_collected_images(self.directory)

    def rank_images(self) -> list[Path]:
        """Return the labelled images, and then the others by usefulness."""
        proposals = self._update_proposals(self.list_images())
        ranked = collection.rank_images({path: each.outcome for path, each in proposals.items()})
        return sorted(ranked, key=lambda path: not get_label_path(path).exists())

    def read_jpeg(self, path: Path) -> bytes:
        return path.read_bytes()

    def propose_marks(self, path: Path) -> list[Annotation]:
        # A page that stayed open over a restart will ask for the other images next.
        paths = [path] if path in self._proposals else self.list_images()
        proposal = self._update_proposals(paths).get(path)
        return proposal.marks if proposal else []

    def _update_proposals(self, paths: list[Path]) -> dict[Path, Proposal]:
        """Return the proposals for the readable images among `paths`."""
        with self._lock:
            install_time = read_modification_time(self._data_dir / "models" / "current")
            if install_time != self._install_time:
                self._proposals, self._install_time = {}, install_time
            if new_paths := [path for path in paths if path not in self._proposals]:
                job = "edge.features.sow.label_proposals:propose_labels_for_files"
                self._proposals |= run_job(job, self._data_dir, new_paths)
            return {path: self._proposals[path] for path in paths if path in self._proposals}
