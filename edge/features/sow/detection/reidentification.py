"""Detects a replaced sow by comparing rump descriptors with those of the previous days.

Sizes alone cannot distinguish an overnight swelling from an unrecorded move of a larger sow. The
threshold is relative to this sow's own day-to-day similarity, so a sow whose appearance changes
nightly with dirt is never reported as replaced.
"""

from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.common.types.arrays import FloatArray
from edge.common.types.camera import MARKINGS_SIDE
from edge.common.types.times import DAY, HOUR
from edge.features.sow.detection.size_bins import BIN_S

# Longer than the lighting period, so that every comparison spans a night.
_MIN_REFERENCE_AGE_S = 18 * HOUR
_MAX_REFERENCE_AGE_S = 2 * DAY
# The rump shifts relative to the vulva by up to this many cells as the sow turns.
_MAX_SHIFT_CELLS = 3
_MIN_SIMILARITY_SAMPLES = 4
# Of the median similarity. A different sow scores 0.25 to 0.45, and a spray mark 0.5.
_MISMATCH_RATIO = 0.47
_MIN_MISMATCH_BINS = 3


@dataclass(frozen=True)
class _Sample:
    time: float
    descriptor: bytes
    similarity: float | None
    """Similarity to the previous days' descriptors, or None if there are none."""
    is_mismatch: bool


class RumpHistory:
    """One stall's recent rump descriptors, and whether each matched the earlier ones."""

    def __init__(self) -> None:
        self._samples: list[_Sample] = []

    def add_descriptor(self, time: float, descriptor: bytes) -> None:
        """Add `descriptor`, unless its bin already has one."""
        if self._samples and time // BIN_S == self._samples[-1].time // BIN_S:
            return
        samples = [sample for sample in self._samples if sample.time > time - _MAX_REFERENCE_AGE_S]
        references = [
            sample.descriptor for sample in samples if sample.time <= time - _MIN_REFERENCE_AGE_S
        ]
        past_similarities = [
            sample.similarity for sample in samples if sample.similarity is not None
        ]
        similarity = _compute_similarity(descriptor, references) if references else None
        is_mismatch = (
            similarity is not None
            and len(past_similarities) >= _MIN_SIMILARITY_SAMPLES
            and similarity < _MISMATCH_RATIO * median(past_similarities)
        )
        self._samples = [*samples, _Sample(time, descriptor, similarity, is_mismatch)]

    def reset_from(self, since: float) -> None:
        """Discard the samples before `since`, and recompute the others' similarities."""
        retained, self._samples = [sample for sample in self._samples if sample.time >= since], []
        for sample in retained:
            self.add_descriptor(sample.time, sample.descriptor)

    def is_identity_ambiguous(self, now: float) -> bool:
        """Return whether the latest descriptor is a mismatch.

        The result lasts through a night, but expires if the rump stays unobserved for longer.
        """
        if not self._samples:
            return False
        last = self._samples[-1]
        return last.is_mismatch and now - last.time < _MIN_REFERENCE_AGE_S

    def find_replacement_time(self) -> float | None:
        """Return the first time of the last `_MIN_MISMATCH_BINS` samples, if all mismatch."""
        last = self._samples[-_MIN_MISMATCH_BINS:]
        return last[0].time if last and all(sample.is_mismatch for sample in last) else None


def _compute_similarity(descriptor: bytes, references: list[bytes]) -> float:
    """Return the mean correlation with `references`, each at its best shift."""
    centre_crops = _decode_descriptors(references)[
        :, _MAX_SHIFT_CELLS:-_MAX_SHIFT_CELLS, _MAX_SHIFT_CELLS:-_MAX_SHIFT_CELLS
    ]
    shifted = sliding_window_view(_decode_descriptors([descriptor])[0], centre_crops.shape[1:])
    cell_count = centre_crops[0].size
    correlations = (
        _normalize_rows(shifted.reshape(-1, cell_count))
        @ _normalize_rows(centre_crops.reshape(-1, cell_count)).T
    )
    return float(correlations.max(axis=0).mean())


def _decode_descriptors(descriptors: list[bytes]) -> FloatArray:
    cells = np.frombuffer(b"".join(descriptors), np.int8)
    return cells.reshape(-1, MARKINGS_SIDE, MARKINGS_SIDE).astype(float)


def _normalize_rows(rows: FloatArray) -> FloatArray:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1))
