from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timezone

import numpy as np
import pytest

from edge.common.config.camera import Camera
from edge.common.types.errors import UnavailableError
from edge.daemon.cameras import capture_client
from edge.daemon.cameras.capture_client import CaptureClient, CapturePool
from edge.daemon.cameras.frame_buffer import BufferTimeoutError, FrameBufferPool
from tests.support.faulty_capture import IMAGE, serve_faulty_captures


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(capture_client, "serve_captures", serve_faulty_captures)
    with closing(FrameBufferPool()) as buffer_pool, closing(CapturePool(buffer_pool)) as pool:
        yield pool


def create_client(name, pool):
    return CaptureClient(Camera(name=name, source="usb"), timezone.utc, pool)


def assert_captures_image(client, pool):
    with client.capture_frame() as frame:
        image = pool.buffer_pool.buffers[frame.buffer_index].read_image(frame.shape)
    np.testing.assert_array_equal(image, IMAGE)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("decode-crash", "crashed"), ("fetch-crash", "crashed"), ("decode-hang", "hung")],
)
def test_faulty_camera_costs_other_cameras_no_frame(pool, monkeypatch, fault, message):
    if message == "hung":
        monkeypatch.setattr(capture_client, "_DECODE_TIMEOUT_S", 2)
    faulty_client = create_client(fault, pool)
    healthy_clients = [create_client(f"healthy-{index}", pool) for index in range(3)]

    def assert_fails():
        with pytest.raises(UnavailableError, match=message), faulty_client.capture_frame():
            pass

    with ThreadPoolExecutor() as executor:
        failure = executor.submit(assert_fails)
        while not failure.done():
            list(executor.map(assert_captures_image, healthy_clients, [pool] * 3))
        failure.result()

    shared_process = pool.get_shared_process()
    assert_fails()
    assert shared_process.is_running()


def test_frame_is_not_decoded_while_all_buffers_are_in_use(pool):
    client = create_client("healthy", pool)
    with ExitStack() as stack:
        for _ in pool.buffer_pool.buffers:
            stack.enter_context(pool.buffer_pool.acquire_buffer())
        with pytest.raises(BufferTimeoutError), client.capture_frame(buffer_timeout_s=0.01):
            pass
    assert_captures_image(client, pool)
