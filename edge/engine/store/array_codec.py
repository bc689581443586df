"""Compact, lossless MessagePack encoding of structs that contain one-dimensional arrays."""

from typing import Any, TypeVar

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

T = TypeVar("T")

# Sensors have at best millisecond and millimetre resolution.
_FIXED_POINT_SCALE = 1000
# A shorter array fits in its row's database page without compression.
_MIN_LENGTH_TO_COMPRESS = 100


def encode_struct(value: object) -> bytes:
    return msgpack.encode(value, enc_hook=_encode_array)


def decode_struct(body: bytes, struct_type: type[T]) -> T:
    return msgpack.decode(body, type=struct_type, dec_hook=_decode_array)


def _encode_array(array: NDArray[Any]) -> tuple[str, str, int | None, bytes]:
    """Encode as fixed-point offsets from the minimum, in the smallest dtype, if that is exact."""
    if len(array) >= _MIN_LENGTH_TO_COMPRESS:
        is_float = array.dtype.kind == "f"
        fixed_point = np.rint(array * _FIXED_POINT_SCALE).astype(np.int64) if is_float else array
        if not is_float or np.array_equal(fixed_point / _FIXED_POINT_SCALE, array):
            minimum = int(fixed_point.min())
            offsets = (fixed_point - minimum).astype(
                np.min_scalar_type(int(fixed_point.max()) - minimum)
            )
            return array.dtype.str, offsets.dtype.str, minimum, offsets.tobytes()
    return array.dtype.str, array.dtype.str, None, array.tobytes()


def _decode_array(_type: type, stored: Any) -> NDArray[Any]:
    dtype, stored_dtype, minimum, data = stored
    array: NDArray[Any] = np.frombuffer(data, stored_dtype)
    if minimum is None:
        return array
    array = array.astype(np.int64) + minimum
    if np.dtype(dtype).kind == "f":
        array = array / _FIXED_POINT_SCALE
    return np.asarray(array, dtype)
