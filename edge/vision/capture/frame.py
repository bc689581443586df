"""The frame types, and the interface that every camera and recording implements."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from edge.common.types.arrays import ImageArray

# The time and file name of the last frame that was read from a recording.
RecordingCursor = tuple[float, str]


@dataclass(frozen=True)
class Frame:
    time: float
    image: ImageArray
    file: str = ""


@dataclass(frozen=True)
class PendingFrame:
    """A frame that has been received but not decoded, so that callers can limit the decoders."""

    time: float
    decode_image: Callable[[], ImageArray]
    file: str = ""
    # True for the last image that a directory holds so far.
    is_newest: bool = False


class FrameSource(Protocol):
    def fetch_frame(self) -> PendingFrame | None:
        """Return a camera's current frame or a recording's next one, and None after the last.

        This method and `decode_image` raise Unavailable if the source fails, and UserError for
        one corrupt file. The source stays usable after either. Both can block indefinitely inside
        a driver, so the daemon calls them in a process that it can kill.
        """

    def close(self) -> None: ...
