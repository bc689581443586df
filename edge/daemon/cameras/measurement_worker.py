"""The measurement process, which runs the models on one frame at a time."""

from collections.abc import Sequence
from multiprocessing.connection import Connection

import cv2

from edge.common.config.schema import Config
from edge.daemon.cameras.frame_buffer import FrameBuffer
from edge.daemon.cameras.frame_processor import FrameProcessor, ModelCache
from edge.daemon.cameras.measurement_client import LOADING_MESSAGE, MeasurementRequest
from edge.vision.capture.frame import Frame
from edge.vision.capture.images import encode_jpeg
from edge.vision.capture.preview import Preview
from edge.vision.capture.training_images import TrainingImageCollector


def serve_measurements(
    connection: Connection, config: Config, buffers: Sequence[FrameBuffer]
) -> None:
    # OpenCV's thread pool costs memory, and does not speed up images of this size.
    cv2.setNumThreads(1)
    model_cache = ModelCache(config, on_load=lambda: connection.send(LOADING_MESSAGE))
    collector = TrainingImageCollector(config.data_dir, config.sows.pictures_to_collect)
    processors: dict[str, FrameProcessor] = {}
    while True:
        request: MeasurementRequest = connection.recv()
        camera = request.camera
        if camera.name not in processors or processors[camera.name].camera != camera:
            processors[camera.name] = FrameProcessor(camera, config, model_cache, collector)
        image = buffers[request.frame.buffer_index].read_image(request.frame.shape)
        result = None
        if not request.is_preview_only:
            frame = Frame(request.frame.time, image, request.frame.file)
            result = processors[camera.name].process_frame(frame, request.stall_animals)
        preview = Preview(camera, config.data_dir)
        is_dark = result is not None and result.problem == "dark"
        is_watched = camera.kind != "recording" and preview.is_watched
        if is_watched or ((preview.is_stale or request.frame.is_newest) and not is_dark):
            preview.save_image(encode_jpeg(image, quality=80))
        connection.send(result)
