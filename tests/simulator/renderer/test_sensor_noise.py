import cv2
import numpy as np
import pytest

from edge.simulator.renderer.scene import Exposure
from edge.simulator.renderer.sensor_noise import is_rendered
from tests.support.stalls import render_stall


def test_rendering_is_recognised_after_cropping_and_jpeg():
    image, _ = render_stall(exposure=Exposure(seed=3))
    _, encoded = cv2.imencode(".jpg", image[37:400, 101:500], [cv2.IMWRITE_JPEG_QUALITY, 75])
    assert is_rendered(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


@pytest.mark.parametrize("shape", [(1, 1), (40, 3000), (1080, 1920)])
def test_other_images_are_not_recognised(shape):
    assert not is_rendered(np.random.default_rng(1).integers(0, 256, (*shape, 3), np.uint8))
    assert not is_rendered(np.full((*shape, 3), 90, np.uint8))


def test_real_photos_are_not_recognised(shared_data):
    paths = sorted((shared_data / "pig-photos/images/val").glob("*.jpg"))[:20]
    assert [is_rendered(cv2.imread(str(path))) for path in paths] == [False] * 20
