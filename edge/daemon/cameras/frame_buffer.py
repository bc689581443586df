"""Shared memory through which decoded frames pass from one child process to another."""

import os
import queue
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import reduction
from typing import Any

import numpy as np

from edge.common.types.arrays import ImageArray

# Limits the decoders and the decoded frames together, since a frame holds its buffer from the
# start of decoding to the end of measurement.
_BUFFER_COUNT = 3


class FrameBuffer:
    """An anonymous memory file. A child inherits it by receiving it as a start argument."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_buffer, (reduction.DupFd(self._descriptor),)

    def write_image(self, image: ImageArray) -> None:
        os.pwrite(self._descriptor, np.ascontiguousarray(image).data, 0)

    def read_image(self, shape: tuple[int, ...]) -> ImageArray:
        image = np.empty(shape, np.uint8)
        os.preadv(self._descriptor, [image.data], 0)
        return image

    def close(self) -> None:
        os.close(self._descriptor)


def _restore_buffer(inherited_descriptor: Any) -> FrameBuffer:
    return FrameBuffer(inherited_descriptor.detach())


class BufferTimeoutError(Exception):
    """Every buffer stayed in use for the whole timeout."""


class FrameBufferPool:
    def __init__(self) -> None:
        self.buffers = [FrameBuffer(os.memfd_create("penside-frame")) for _ in range(_BUFFER_COUNT)]
        self._free_indices: queue.LifoQueue[int] = queue.LifoQueue()
        for index in range(_BUFFER_COUNT):
            self._free_indices.put(index)

    @contextmanager
    def acquire_buffer(self, timeout_s: float | None = None) -> Iterator[int]:
        """Yield the index of a free buffer. Raises BufferTimeoutError after `timeout_s`."""
        try:
            index = self._free_indices.get(timeout=timeout_s)
        except queue.Empty:
            raise BufferTimeoutError from None
        try:
            yield index
        finally:
            self._free_indices.put(index)

    def close(self) -> None:
        for buffer in self.buffers:
            buffer.close()
