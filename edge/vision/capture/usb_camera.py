"""USB cameras, read through Video4Linux with OpenCV."""

import time
from pathlib import Path

import cv2

from edge.common.config.camera import Camera
from edge.common.types.errors import UnavailableError
from edge.vision.capture.frame import PendingFrame

# A driver clamps a requested size to the largest that it supports.
_MAX_SIZE = (10_000, 10_000)
_EXPOSURE_SETTLING_TIME_S = 1.5
_STABLE_NAME_DIRECTORY = Path("/dev/v4l/by-id")


class UsbCamera:
    """Opens the device for each frame, so that no stale frame waits in the driver's queue."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera

    def fetch_frame(self) -> PendingFrame:
        source = self._camera.source
        # `usb:N` is /dev/videoN.
        device = source if source.startswith("/") else int(source.partition(":")[2] or 0)
        capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
        try:
            if not capture.isOpened():
                raise UnavailableError(
                    f"{source} cannot be opened as a camera. Check its cable, and that this user "
                    f"is in the group `video`. {describe_stable_names()}"
                )
            self._configure_capture(capture)
            deadline = time.monotonic() + _EXPOSURE_SETTLING_TIME_S
            while capture.grab() and time.monotonic() < deadline:
                pass
            has_image, image = capture.read()
        finally:
            capture.release()
        if not has_image:
            raise UnavailableError(
                "the camera answers, but sends no picture. Switch it off and on."
            )
        return PendingFrame(time.time(), lambda: image)

    def close(self) -> None:
        pass

    def _configure_capture(self, capture: cv2.VideoCapture) -> None:
        width, height = self._camera.size or _MAX_SIZE
        # Most USB 2 cameras offer their full size only as MJPEG.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        # Focusing changes the magnification.
        capture.set(cv2.CAP_PROP_AUTOFOCUS, 0)
        if self._camera.focus is not None:
            capture.set(cv2.CAP_PROP_FOCUS, self._camera.focus)


def describe_stable_names() -> str:
    """Return advice that lists the connected cameras by their udev names.

    A webcam registers a capture node (index0) and a metadata node, a Pi's codecs register more,
    and the kernel numbers all of them in the order of detection.
    """
    paths = sorted(map(str, _STABLE_NAME_DIRECTORY.glob("*-video-index0")))
    return (
        "Device numbers do not count cameras, and can change at a restart: set `source` to "
        f"{' or '.join(paths) or f'the name of the camera in {_STABLE_NAME_DIRECTORY}/'}."
    )
