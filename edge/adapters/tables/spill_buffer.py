"""Buckets of arrays that spill from memory to a temporary file."""

from collections import defaultdict
from collections.abc import Iterator
from math import prod
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Any, NamedTuple
from weakref import finalize

import numpy as np
from numpy.typing import NDArray

from edge.common.types.errors import UnavailableError

# Above this size, the buffer moves to disk.
_MAX_IN_MEMORY_BYTES = 16 * 2**20


class _ArrayLocation(NamedTuple):
    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


class SpillBuffer:
    """Add all arrays first, then iterate any number of times."""

    def __init__(self) -> None:
        self._buckets: dict[int, list[_ArrayLocation]] = defaultdict(list)
        self._file = SpooledTemporaryFile(_MAX_IN_MEMORY_BYTES)  # noqa: SIM115 - closed by finalize
        finalize(self, self._file.close)

    def add_array(self, bucket: int, array: NDArray[Any]) -> None:
        self._buckets[bucket].append(_ArrayLocation(self._file.tell(), array.dtype, array.shape))
        try:
            self._file.write(array.tobytes())
            self._file.flush()
        except OSError as error:
            raise UnavailableError(
                f"{gettempdir()}: {error.strerror}. Set TMPDIR to a directory with more space."
            ) from None

    def __len__(self) -> int:
        return len(self._buckets)

    def __iter__(self) -> Iterator[list[NDArray[Any]]]:
        """Yield the buckets in key order, each with its arrays in insertion order."""
        for _, bucket in sorted(self._buckets.items()):
            yield list(map(self._read_array, bucket))

    def _read_array(self, location: _ArrayLocation) -> NDArray[Any]:
        self._file.seek(location.offset)
        content = self._file.read(location.dtype.itemsize * prod(location.shape))
        return np.frombuffer(content, location.dtype).reshape(location.shape)
