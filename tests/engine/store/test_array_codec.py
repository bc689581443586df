import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge.engine.store.array_codec import decode_struct, encode_struct
from edge.features.proximity.positions.types import Fixes
from edge.features.proximity.types import KeyedSeconds


def make_fixes(seed, decimals):
    rng = np.random.default_rng(seed)
    time, x, y = (
        rng.uniform(*span, 1000).round(decimals) for span in ((1.7e9, 1.7e9 + 2), (-9, 50), (0, 99))
    )
    return Fixes([str(n) for n in range(500)], np.arange(1000, dtype=np.int32) // 2, time, x, y)


@given(st.integers(0, 10**6), st.integers(0, 9))
def test_encoding_round_trip_is_lossless(seed, decimals):
    fixes = make_fixes(seed, decimals)
    keys = np.random.default_rng(seed).integers(0, 2**62, 200)

    assert decode_struct(encode_struct(fixes), Fixes).to_readings() == fixes.to_readings()
    assert (
        decode_struct(encode_struct(KeyedSeconds(keys, keys[:0])), KeyedSeconds).keys.tolist()
        == keys.tolist()
    )


def test_millimetre_fixes_encode_to_under_half_the_size():
    assert len(encode_struct(make_fixes(0, 3))) < len(encode_struct(make_fixes(0, 9))) / 2
