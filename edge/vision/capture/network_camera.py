"""RTSP and HTTP cameras, read with PyAV.

Each frame uses a new connection, and only that connection's first keyframe is decoded. So no stale
frame waits in a buffer, a camera that was offline needs no reconnection logic, and the decoder
never sees a frame whose references are missing.
"""

import socket
import time
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

import av
from av.container import InputContainer

from edge.common.config.camera import Camera
from edge.common.types.arrays import ImageArray
from edge.common.types.errors import UnavailableError
from edge.vision.capture.frame import PendingFrame

# For connecting, for each read, and for the first keyframe. Keyframes may be 10 s apart.
_TIMEOUT_S = 15.0
_MAX_PIXELS = 100_000_000
# "none" matches no decoder. FFmpeg would otherwise decode frames to probe the stream.
_COMMON_OPTIONS = {"codec_whitelist": "none", "fpsprobesize": "0"}
# Cameras have self-signed certificates, and FFmpeg's default depends on its version.
_TLS_OPTIONS = {"tls_verify": "0"}
_RTSP_OPTIONS = {
    # Over UDP, a lost packet corrupts the frame.
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    # The session description already names the codec. This is FFmpeg's minimum.
    "probesize": "32",
}
# FLV and MPEG-TS declare their streams in their first packets. The unit is microseconds.
_HTTP_OPTIONS = {"analyzeduration": "200000"}

_TIMEOUT_MESSAGE = "the camera does not answer. Check its power and cable, and its `source`."
_CODEC_ADVICE = "Set the camera to H.264, H.265 or MJPEG."
_KEYFRAME_ADVICE = (
    "Set its keyframe (I-frame) interval to 10 s or less, and turn off intra refresh "
    "and smart codecs such as H.264+."
)
# FFmpeg's own messages contain the URL, and so the password.
_ERROR_MESSAGES: tuple[tuple[type[Exception] | tuple[type[Exception], ...], str], ...] = (
    (
        (av.HTTPUnauthorizedError, av.HTTPForbiddenError),
        "the camera rejects the login. Check `username` and the password.",
    ),
    (
        (av.HTTPNotFoundError, av.HTTPBadRequestError),
        "the camera has no stream at that path. Check `source` against the camera's manual.",
    ),
    (
        ConnectionRefusedError,
        "the camera does not answer on that port. Check the address and port in `source`.",
    ),
    (
        av.HTTPServerError,
        "the camera refuses the request. Check that `source` names a stream with video, and that "
        "the camera allows another viewer.",
    ),
    (
        av.InvalidDataError,
        "the address gives neither video nor a picture. Check `source` against the camera's "
        "manual.",
    ),
)


@dataclass(frozen=True)
class Keyframe:
    codec_name: str
    # The parameter sets from the session description or the container's header.
    extradata: bytes | None
    data: bytes

    def decode_image(self) -> ImageArray:
        """Return the BGR image. Raises Unavailable unless the whole frame decodes without error."""
        decoder = av.CodecContext.create(self.codec_name, "r")
        decoder.extradata = self.extradata
        decoder.thread_count = 1
        decoder.options = {"err_detect": "explode", "max_pixels": str(_MAX_PIXELS)}
        try:
            # None flushes a decoder that holds the frame back for reordering.
            frames = [*decoder.decode(av.Packet(self.data)), *decoder.decode(None)]
        except av.FFmpegError:
            frames = []
        if not frames or not isinstance(frames[0], av.VideoFrame) or frames[0].is_corrupt:
            raise UnavailableError(
                f"the camera sends an incomplete or damaged picture ({self.codec_name}). "
                f"Check its network connection. {_KEYFRAME_ADVICE}"
            )
        return frames[0].to_ndarray(format="bgr24")


class NetworkCamera:
    def __init__(self, camera: Camera) -> None:
        self._url = build_url(camera.source, camera.username, camera.get_password())
        scheme = urlsplit(self._url).scheme
        if scheme.startswith("rtsp"):
            self._options = _COMMON_OPTIONS | _RTSP_OPTIONS
        else:
            self._options = _COMMON_OPTIONS | _HTTP_OPTIONS
            # FFmpeg treats a URL that ends in .jpg as a pattern for image files. A fragment, which
            # is not sent, makes it detect the format from the content.
            self._url += "#"
        if scheme.endswith("s"):
            self._options |= _TLS_OPTIONS

    def fetch_frame(self) -> PendingFrame:
        deadline = time.monotonic() + _TIMEOUT_S
        try:
            with av.open(
                self._url, container_options=dict(self._options), timeout=_TIMEOUT_S
            ) as container:
                keyframe = _read_keyframe(container)
        except av.FFmpegError as error:
            # The RTSP demuxer reports a timeout as invalid data.
            has_timed_out = time.monotonic() >= deadline
            message = _TIMEOUT_MESSAGE if has_timed_out else self._describe_error(error)
            raise UnavailableError(message) from None
        return PendingFrame(time.time(), keyframe.decode_image)

    def close(self) -> None:
        pass

    def _describe_error(self, error: av.FFmpegError) -> str:
        for error_types, message in _ERROR_MESSAGES:
            if isinstance(error, error_types):
                return message
        # FFmpeg reports a failed name lookup as a general I/O error.
        hostname = urlsplit(self._url).hostname
        try:
            socket.getaddrinfo(hostname, None)
        except (OSError, UnicodeError):
            return f"the host name {hostname} is unknown. Check `source` in the config."
        return f"the connection failed ({error.strerror}). Check the camera's cable, and `source`."


def build_url(address: str, username: str | None, password: str | None) -> str:
    """Return `address` with the percent-encoded credentials inserted."""
    parts = urlsplit(address)
    if username is None:
        return parts.geturl()
    credentials = f"{quote(username, safe='')}:{quote(password or '', safe='')}"
    return parts._replace(netloc=f"{credentials}@{parts.netloc}").geturl()


def _read_keyframe(container: InputContainer) -> Keyframe:
    if not container.streams.video:
        raise UnavailableError(f"the stream has no video. Check `source`. {_CODEC_ADVICE}")
    stream = container.streams.video[0]
    if not (codec := stream.codec_context):
        raise UnavailableError(f"the stream's codec is not supported. {_CODEC_ADVICE}")
    deadline = time.monotonic() + _TIMEOUT_S
    packets = (packet for packet in container.demux(stream) if packet.size)
    for packet in packets:
        # When a connection ends in mid-frame, the demuxer returns the part that arrived. The H.265
        # decoder does not detect that, so its keyframe counts only if another packet follows.
        is_intact_keyframe = packet.is_keyframe and not packet.is_corrupt
        if is_intact_keyframe and (codec.name != "hevc" or next(packets, None) is not None):
            return Keyframe(codec.name, codec.extradata, bytes(packet))
        if time.monotonic() > deadline:
            raise UnavailableError(f"no keyframe arrived in {_TIMEOUT_S:g} s. {_KEYFRAME_ADVICE}")
    raise UnavailableError("the camera answers, but sends no whole picture. Switch it off and on.")
