"""Raspberry Pi camera modules, read with picamera2."""

import time
from contextlib import ExitStack
from typing import Any

from edge.common.config.camera import Camera
from edge.common.types.errors import UnavailableError
from edge.vision.capture.frame import PendingFrame

# The reciprocal of the distance in metres, for the mounting that docs/sows.md recommends.
_DEFAULT_FOCUS_DIOPTRES = 0.4
_AF_MODE_MANUAL = 0
_EXPOSURE_SETTLING_TIME_S = 1.5


class PiCamera:
    def __init__(self, camera: Camera) -> None:
        try:
            from picamera2 import Picamera2
        except ImportError:
            raise UnavailableError(
                "picamera2 is missing. Run `sudo apt install python3-picamera2`, "
                "and make Penside's virtual environment with --system-site-packages."
            ) from None
        try:
            self._device = Picamera2(int(camera.source.partition(":")[2] or 0))
        except (IndexError, RuntimeError):
            raise UnavailableError(
                "the Pi camera is not found, or another program has it. Check its ribbon cable; "
                "if Penside is running, stop it first."
            ) from None
        with ExitStack() as cleanup:
            # libcamera grants a camera to one owner, so an unclosed device fails every retry.
            cleanup.callback(self.close)
            try:
                self._device.configure(_build_configuration(self._device, camera))
                self._device.start()
            except (RuntimeError, OSError, TypeError, ValueError) as error:
                raise UnavailableError(
                    f"the Pi camera does not start ({error}). Check `size` and `focus` in the "
                    "config: a smaller size needs less memory."
                ) from None
            cleanup.pop_all()
        time.sleep(_EXPOSURE_SETTLING_TIME_S)

    def fetch_frame(self) -> PendingFrame:
        image = self._device.capture_array("main")
        return PendingFrame(time.time(), lambda: image)

    def close(self) -> None:
        self._device.close()


def _build_configuration(device: Any, camera: Camera) -> Any:
    dioptres = _DEFAULT_FOCUS_DIOPTRES if camera.focus is None else camera.focus
    focus_controls = {"AfMode": _AF_MODE_MANUAL, "LensPosition": dioptres}
    return device.create_still_configuration(
        # picamera2's "RGB888" is blue, green, red in memory, which is OpenCV's order.
        main={"size": camera.size or device.sensor_resolution, "format": "RGB888"},
        # By default, libcamera crops the sensor for smaller sizes.
        sensor={"output_size": device.sensor_resolution},
        controls=focus_controls if "AfMode" in device.camera_controls else {},
        # A queued frame would predate the request.
        queue=False,
    )
