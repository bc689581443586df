"""The camera part of `penside check`: each camera, its calibration, and the model."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from edge.common.config.calibration import load_calibration, load_default_curves
from edge.common.config.camera import Camera
from edge.common.config.camera_list import load_cameras
from edge.common.config.schema import Config
from edge.common.types.arrays import ImageArray
from edge.common.types.checks import CheckResult
from edge.common.types.errors import UnavailableError, UserError
from edge.daemon.cameras.capture_client import CaptureClient, CapturePool
from edge.daemon.cameras.frame_buffer import FrameBufferPool
from edge.daemon.cameras.frame_processor import (
    FAULT_MESSAGES,
    UNIFORM_IMAGE_MESSAGE,
    explain_disabled_alerts,
)
from edge.features.sow.measurement.coverage import compute_stall_coverage
from edge.features.sow.measurement.stall_measurer import (
    build_camera_geometry,
    classify_camera_fault,
)
from edge.vision.capture.images import get_image_size
from edge.vision.capture.motion import create_thumbnail, is_dark, is_uniform
from edge.vision.capture.training_images import TrainingImageCollector
from edge.vision.capture.usb_camera import describe_stable_names
from edge.vision.inference.models import load_models


def check_cameras(config: Config) -> Iterator[CheckResult]:
    """Check all cameras concurrently, through the capture code that the daemon uses."""
    cameras = list(load_cameras(config).values())
    if not cameras:
        return
    yield _check_model(config, cameras)
    with (
        closing(FrameBufferPool()) as buffer_pool,
        ThreadPoolExecutor(len(cameras)) as executor,
        closing(CapturePool(buffer_pool)) as pool,
    ):
        for checks in executor.map(partial(_check_camera, config, pool), cameras):
            yield from checks


def _check_model(config: Config, cameras: list[Camera]) -> CheckResult:
    """A model that only collects images is a warning, since every farm starts with one."""
    try:
        models = load_models(config.data_dir)
    except UserError as error:
        return CheckResult("sow model", "failed", str(error))
    text = f"{models.id} runs on {models.provider}"
    reasons = (explain_disabled_alerts(camera, models) for camera in cameras)
    if reason := next(filter(None, reasons), None):
        collector = TrainingImageCollector(config.data_dir, config.sows.pictures_to_collect)
        return CheckResult(
            "sow model", "warning", f"{text}; {reason} {collector.describe_progress()}"
        )
    return CheckResult("sow model", "ok", text)


def _check_camera(config: Config, pool: CapturePool, camera: Camera) -> list[CheckResult]:
    try:
        with (
            closing(CaptureClient(camera, config.timezone, pool)) as client,
            client.capture_frame() as frame,
        ):
            if frame is None:
                raise UserError(f"{camera.source} holds no pictures")
            image = pool.buffer_pool.buffers[frame.buffer_index].read_image(frame.shape)
            return list(_check_image(camera, config, image))
    except (UnavailableError, UserError) as error:
        return [CheckResult(f"camera {camera.name}", "failed", str(error))]


def _check_image(camera: Camera, config: Config, image: ImageArray) -> Iterator[CheckResult]:
    name, thumbnail = f"camera {camera.name}", create_thumbnail(image)
    if is_dark(thumbnail):
        yield CheckResult(name, "warning", FAULT_MESSAGES["dark"])
        return
    if is_uniform(thumbnail):
        yield CheckResult(name, "failed", UNIFORM_IMAGE_MESSAGE)
        return
    width, height = get_image_size(image)
    text = f"gives pictures of {width}×{height}"
    if camera.kind == "usb" and not camera.source.startswith("/dev/v4l/"):
        yield CheckResult(name, "warning", f"{text}. {describe_stable_names()}")
    else:
        yield CheckResult(name, "ok", text)
    name = f"calibration of {camera.name}"
    try:
        yield CheckResult(name, "ok", _describe_mounting(camera, config, image))
    except UserError as error:
        yield CheckResult(name, "failed", str(error))


def _describe_mounting(camera: Camera, config: Config, image: ImageArray) -> str:
    """Raises UserError if the camera has moved since calibration, or cannot measure a stall."""
    size = get_image_size(image)
    optics, reference_view = build_camera_geometry(
        load_calibration(camera, config.data_dir, size), config.sows
    )
    if fault := classify_camera_fault(reference_view.compare_image(image)):
        raise UserError(FAULT_MESSAGES[fault])
    stalls = compute_stall_coverage(camera, size, optics, load_default_curves().resting)
    if problems := [text for stall in stalls if (text := stall.describe_problem())]:
        raise UserError(" ".join(problems))
    widths = ", ".join(f"{stall.width_px:.0f} px in stall {stall.stall}" for stall in stalls)
    return f"the camera is in place. A vulva's width is about {widths}."
