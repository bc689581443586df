"""NumPy array aliases. As in OpenCV, pixel (0, 0) is the centre of the first pixel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.signedinteger[Any]]
BoolArray = NDArray[np.bool_]


# OpenCV's annotations specify no dtype, so a narrower alias would need a cast at each call.
ImageArray = NDArray[Any]
"""uint8, with shape (rows, columns, 3) in BGR order, or (rows, columns) for greyscale."""
PointArray = NDArray[Any]
Region = tuple[int, int, int, int]
"""(left, top, right, bottom) in pixels; right and bottom are exclusive."""
