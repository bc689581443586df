import cv2
import numpy as np
import pytest

from edge.common.types.errors import UserError
from edge.vision.capture.images import IMAGE_SUFFIXES, read_image


@pytest.mark.parametrize("suffix", IMAGE_SUFFIXES)
def test_each_format_is_read_and_rejected_when_truncated(tmp_path, suffix):
    path = tmp_path / f"Zoë{suffix}"
    encoded = cv2.imencode(suffix, np.full((30, 40, 3), 90, np.uint8))[1].tobytes()
    path.write_bytes(encoded)
    assert read_image(path).shape == (30, 40, 3)
    for length in range(0, 30, 3):
        path.write_bytes(encoded[:length])
        with pytest.raises(UserError, match="not a picture"):
            read_image(path)
