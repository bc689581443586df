"""Opens the frame source that a camera's `source` setting names."""

from datetime import tzinfo

from edge.common.config.camera import Camera
from edge.vision.capture.frame import FrameSource, RecordingCursor


def open_source(
    camera: Camera, timezone: tzinfo, cursor: RecordingCursor | None = None
) -> FrameSource:
    """Return the source of `camera`. A recording resumes after `cursor`.

    The imports are local, so that a process loads only the decoding library that it uses.
    """
    match camera.kind:
        case "network":
            from edge.vision.capture.network_camera import NetworkCamera

            return NetworkCamera(camera)
        case "picamera":
            from edge.vision.capture.picamera import PiCamera

            return PiCamera(camera)
        case "usb":
            from edge.vision.capture.usb_camera import UsbCamera

            return UsbCamera(camera)
        case "recording":
            from edge.vision.capture.recordings import open_recording

            return open_recording(camera, timezone, cursor)
